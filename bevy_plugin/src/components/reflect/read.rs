//! Reads a reflected value from bytes that cannot be trusted.
//!
//! Bevy's own deserializer refuses unknown fields, and panics on a map whose keys do not reflect `Hash`.

use std::any::TypeId;

use bevy::{
    asset::UntypedHandle,
    prelude::*,
    reflect::{
        ReflectMut,
        array::DynamicArray,
        enums::{DynamicEnum, DynamicVariant},
        list::DynamicList,
        map::DynamicMap,
        set::DynamicSet,
        structs::DynamicStruct,
        tuple::DynamicTuple,
        tuple_struct::DynamicTupleStruct,
    },
};
use rmp::{Marker, decode};
use serde::de::IgnoredAny;

use super::shape::{Field, Kind, Shape, Shapes, Style, Variant};
use crate::components::wire::{Decoded, read_value, take_value};

/// The most values that one value may hold at any depth, since each takes an allocation. A record of the recorder's
/// default size has no more bytes than this.
const VALUES_MAX: usize = 1 << 20;

type Value = Box<dyn PartialReflect>;

/// What reading needs from the viewer's world.
pub trait Target {
    fn map_entity(&mut self, entity: Entity) -> Entity;

    /// Reads a handle to an asset of the type `asset`. `handle` is the handle's own type.
    fn read_handle(&mut self, bytes: &[u8], asset: TypeId, handle: TypeId) -> Decoded<UntypedHandle>;
}

pub fn read<T: FromReflect>(shapes: &Shapes, bytes: &[u8], target: &mut dyn Target) -> Decoded<T> {
    // This pass limits the nesting, and with it the recursion below.
    read_value::<IgnoredAny>(bytes)?;
    let value = Reader { shapes, bytes, target, values_left: VALUES_MAX }.value(0)?;
    T::from_reflect(&*value).ok_or_else(|| misfit(shapes.get(0)))
}

fn misfit(shape: &Shape) -> String {
    format!("a value does not fit its type, {}", shape.type_path)
}

struct Reader<'a> {
    shapes: &'a Shapes,
    bytes: &'a [u8],
    target: &'a mut dyn Target,
    values_left: usize,
}

impl<'a> Reader<'a> {
    fn value(&mut self, shape: usize) -> Decoded<Value> {
        let too_many = || format!("a value has more than {VALUES_MAX} parts");
        self.values_left = self.values_left.checked_sub(1).ok_or_else(too_many)?;
        let shape = self.shapes.get(shape);
        Ok(match &shape.kind {
            Kind::Entity => {
                let entity = read_value(self.take(shape)?)?;
                Box::new(self.target.map_entity(entity))
            }
            Kind::Handle(handle) => {
                let (bytes, asset) = (self.take(shape)?, handle.asset_type_id());
                let own_type = handle.typed(UntypedHandle::default_for_type(asset)).as_any().type_id();
                handle.typed(self.target.read_handle(bytes, asset, own_type)?).into_partial_reflect()
            }
            Kind::Serde(_, serde) => {
                let value = serde.deserialize(&mut rmp_serde::Deserializer::from_read_ref(self.take(shape)?));
                value.map_err(|error| format!("{}: {error}", misfit(shape)))?.into_partial_reflect()
            }
            Kind::Struct { fields, .. } => {
                let (value, is_whole) = self.named(shape, fields)?;
                if is_whole { Box::new(value) } else { concrete(shape, Box::new(value))? }
            }
            Kind::TupleStruct(fields) => Box::new(DynamicTupleStruct::from_iter(self.unnamed(shape, fields, true)?)),
            Kind::Tuple(fields) => Box::new(DynamicTuple::from_iter(self.unnamed(shape, fields, false)?)),
            Kind::List(item) => Box::new(DynamicList::from_iter(self.items(shape, *item, None)?)),
            Kind::Array(item, count) => Box::new(DynamicArray::new(self.items(shape, *item, Some(*count))?.into())),
            Kind::Set(item) => self.collection(shape, Box::new(DynamicSet::default()), *item, None)?,
            Kind::Map(key, value) => self.collection(shape, Box::new(DynamicMap::default()), *key, Some(*value))?,
            Kind::Option(_) if self.bytes.first() == Some(&Marker::Null.to_u8()) => {
                self.take(shape)?;
                none()
            }
            Kind::Option(item) => {
                let is_wrapped = self.shapes.can_be_nil(*item);
                let some = if is_wrapped { self.items(shape, *item, Some(1))? } else { vec![self.value(*item)?] };
                Box::new(DynamicEnum::new("Some", DynamicTuple::from_iter(some)))
            }
            Kind::Enum(variants) => self.variant(shape, variants)?,
            Kind::Opaque => return Err(format!("reflection cannot see inside {}", shape.type_path)),
        })
    }

    /// The next value's bytes.
    fn take(&mut self, shape: &Shape) -> Decoded<&'a [u8]> {
        take_value(&mut self.bytes).ok_or_else(|| misfit(shape))
    }

    fn name(&mut self, shape: &Shape) -> Decoded<&'a str> {
        decode::read_str_from_slice(self.take(shape)?).map(|(name, _)| name).map_err(|_| misfit(shape))
    }

    /// Reads a map's header if one is next.
    fn map_len(&mut self) -> Option<u32> {
        let mut rest = self.bytes;
        decode::read_map_len(&mut rest).ok().inspect(|_| self.bytes = rest)
    }

    fn array_len(&mut self, shape: &Shape, expected: Option<usize>) -> Decoded<u32> {
        let count = decode::read_array_len(&mut self.bytes).ok();
        count.filter(|count| expected.is_none_or(|expected| expected == *count as usize)).ok_or_else(|| misfit(shape))
    }

    fn variant(&mut self, shape: &Shape, variants: &[Variant]) -> Decoded<Value> {
        let entries = self.map_len();
        let name = self.name(shape)?;
        let unknown = || format!("{} has no variant {name:.64}", shape.type_path);
        let variant = variants.iter().find(|variant| variant.name == name).ok_or_else(unknown)?;
        let (fields, is_whole): (DynamicVariant, _) = match (&variant.style, entries) {
            (Style::Unit, None) => (DynamicVariant::Unit, true),
            (Style::Tuple, Some(1)) => {
                (DynamicTuple::from_iter(self.unnamed(shape, &variant.fields, true)?).into(), true)
            }
            (Style::Struct, Some(1)) => {
                self.named(shape, &variant.fields).map(|(fields, is_whole)| (fields.into(), is_whole))?
            }
            _ => return Err(misfit(shape)),
        };
        let value = Box::new(DynamicEnum::new(variant.name, fields));
        if is_whole { Ok(value) } else { concrete(shape, value) }
    }

    /// Reads a struct's fields, and says whether all were there. If not, the caller must check that the type has
    /// defaults for the rest, or else an enclosing type with a default would silently drop the whole struct.
    fn named(&mut self, shape: &Shape, fields: &[Field]) -> Decoded<(DynamicStruct, bool)> {
        let mut value = DynamicStruct::default();
        let Some(count) = self.map_len() else {
            // Serde stores a unit struct and a vector as an array.
            for (field, item) in fields.iter().zip(self.unnamed(shape, fields, false)?) {
                value.insert_boxed(field.name, item);
            }
            return Ok((value, true));
        };
        for _ in 0..count {
            let name = self.name(shape)?;
            match fields.iter().find(|field| field.name == name && field.skipped.is_none()) {
                Some(field) => value.insert_boxed(field.name, self.value(field.shape)?),
                None => _ = self.take(shape)?,
            }
        }
        let is_whole = value.field_len() == fields.len();
        let from_reflect = shape.from_reflect.as_ref();
        if !is_whole && from_reflect.is_none_or(|from_reflect| from_reflect.from_reflect(&value).is_none()) {
            // The type lacks a default of its own for some field. As in serde, a missing `Option` is `None`.
            for (index, field) in fields.iter().enumerate() {
                let is_option = matches!(self.shapes.get(field.shape).kind, Kind::Option(_));
                if let Some(default) = skipped_value(field, index).or_else(|| is_option.then(none))
                    && value.field(field.name).is_none()
                {
                    value.insert_boxed(field.name, default);
                }
            }
        }
        Ok((value, is_whole))
    }

    /// Reads an array of fields. With `may_unwrap`, an only field is stored without the array.
    fn unnamed(&mut self, shape: &Shape, fields: &[Field], may_unwrap: bool) -> Decoded<Vec<Value>> {
        let count = fields.iter().filter(|field| field.skipped.is_none()).count();
        if !(may_unwrap && fields.len() == 1 && count == 1) {
            self.array_len(shape, Some(count))?;
        }
        let field = |(index, field)| skipped_value(field, index).map_or_else(|| self.value(field.shape), Ok);
        fields.iter().enumerate().map(field).collect()
    }

    fn items(&mut self, shape: &Shape, item: usize, expected: Option<usize>) -> Decoded<Vec<Value>> {
        (0..self.array_len(shape, expected)?).map(|_| self.value(item)).collect()
    }

    /// Reads a map, or for no `values` a set, given an `empty` dynamic one.
    fn collection(&mut self, shape: &Shape, empty: Value, keys: usize, values: Option<usize>) -> Decoded<Value> {
        let mut all = concrete(shape, empty)?;
        let count = match values {
            Some(_) => self.map_len().ok_or_else(|| misfit(shape))?,
            None => self.array_len(shape, None)?,
        };
        for _ in 0..count {
            // Inserting panics on a key or value that does not convert, so they are converted first.
            let key = concrete(self.shapes.get(keys), self.value(keys)?)?;
            if all.is_dynamic() && (key.reflect_hash().is_none() || key.reflect_partial_eq(&*key) != Some(true)) {
                return Err(format!("the keys of {} need #[reflect(Hash, PartialEq)]", shape.type_path));
            }
            match (all.reflect_mut(), values) {
                (ReflectMut::Map(map), Some(values)) => {
                    map.insert_boxed(key, concrete(self.shapes.get(values), self.value(values)?)?);
                }
                (ReflectMut::Set(set), None) => _ = set.insert_boxed(key),
                _ => return Err(misfit(shape)),
            }
        }
        Ok(all)
    }
}

/// Converts a dynamic value to its own type, if that has registered `FromReflect`.
fn concrete(shape: &Shape, value: Value) -> Decoded<Value> {
    let Some(from_reflect) = shape.from_reflect.as_ref().filter(|_| value.is_dynamic()) else { return Ok(value) };
    let lacking = || format!("{}: it lacks a field that has no #[reflect(default)]", misfit(shape));
    from_reflect.from_reflect(&*value).map(PartialReflect::into_partial_reflect).ok_or_else(lacking)
}

fn skipped_value(field: &Field, index: usize) -> Option<Value> {
    field.skipped.as_ref()?.generate_default(index).map(PartialReflect::into_partial_reflect)
}

fn none() -> Value {
    Box::new(DynamicEnum::new("None", DynamicVariant::Unit))
}
