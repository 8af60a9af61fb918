//! Writes a reflected value as MessagePack, in the form that serde's derives would give it.

use bevy::{
    asset::UntypedHandle,
    prelude::*,
    reflect::{ReflectRef, enums::Enum},
};
use rmp::{Marker, encode};
use serde::Serialize;

use super::shape::{Field, Kind, Shapes, Style, Variant};

type Written = Result<(), String>;

/// What writing needs from the world.
pub trait Source {
    fn write_handle(&self, handle: &UntypedHandle, type_path: &str, out: &mut Vec<u8>) -> Written;

    /// Reports that a field is left out, since reflection cannot see inside its type.
    fn leave_out(&self, field: &'static str, type_path: &'static str);
}

pub fn write(shapes: &Shapes, value: &dyn PartialReflect, source: &dyn Source, out: &mut Vec<u8>) -> Written {
    Writer { shapes, source, out }.value(0, value)
}

struct Writer<'a> {
    shapes: &'a Shapes,
    source: &'a dyn Source,
    out: &'a mut Vec<u8>,
}

// Writing to a `Vec` cannot fail, so the results of `encode` are ignored.
impl Writer<'_> {
    fn value(&mut self, shape: usize, value: &dyn PartialReflect) -> Written {
        let shape = self.shapes.get(shape);
        let opaque = || format!("reflection cannot see inside {}", shape.type_path);
        match (&shape.kind, value.reflect_ref()) {
            (Kind::Entity, _) => self.serde(value.try_downcast_ref::<Entity>().ok_or_else(opaque)?),
            (Kind::Handle(handle), _) => {
                let handle = value.try_as_reflect().and_then(|value| handle.downcast_handle_untyped(value.as_any()));
                self.source.write_handle(&handle.ok_or_else(opaque)?, shape.type_path, self.out)
            }
            (Kind::Serde(serde, _), _) => {
                self.serde(&*serde.get_serializable(value.try_as_reflect().ok_or_else(opaque)?))
            }
            (Kind::Struct { fields, default }, ReflectRef::Struct(value)) => {
                let default = default.as_ref().and_then(|default| default.reflect_ref().as_struct().ok());
                let is_default = |index, field: &dyn PartialReflect| {
                    default.and_then(|default| default.field_at(index)?.reflect_partial_eq(field)) == Some(true)
                };
                self.named(fields, |index| value.field_at(index).filter(|field| !is_default(index, *field)))
            }
            (Kind::TupleStruct(fields), ReflectRef::TupleStruct(value)) => {
                self.unnamed(fields, true, value.iter_fields())
            }
            (Kind::Tuple(fields), ReflectRef::Tuple(value)) => self.unnamed(fields, false, value.iter_fields()),
            (Kind::List(item), ReflectRef::List(list)) => self.items(*item, list.len(), list.iter()),
            (Kind::Array(item, _), ReflectRef::Array(array)) => self.items(*item, array.len(), array.iter()),
            (Kind::Set(item), ReflectRef::Set(set)) => self.items(*item, set.len(), set.iter()),
            (Kind::Map(keys, values), ReflectRef::Map(map)) => {
                let _ = encode::write_map_len(self.out, map.len() as u32);
                map.iter().try_for_each(|(key, value)| self.value(*keys, key).and_then(|()| self.value(*values, value)))
            }
            (Kind::Option(item), ReflectRef::Enum(option)) => match option.field_at(0) {
                Some(some) if self.shapes.can_be_nil(*item) => self.items(*item, 1, std::iter::once(some)),
                Some(some) => self.value(*item, some),
                None => self.serde(&()),
            },
            (Kind::Enum(variants), ReflectRef::Enum(value)) => {
                self.variant(variants.get(value.variant_index()).ok_or_else(opaque)?, value)
            }
            _ => Err(opaque()),
        }
    }

    fn serde(&mut self, value: &(impl Serialize + ?Sized)) -> Written {
        rmp_serde::encode::write_named(self.out, value).map_err(|error| error.to_string())
    }

    fn variant(&mut self, variant: &Variant, value: &dyn Enum) -> Written {
        if !matches!(variant.style, Style::Unit) {
            let _ = encode::write_map_len(self.out, 1);
        }
        let _ = encode::write_str(self.out, variant.name);
        match variant.style {
            Style::Unit => Ok(()),
            Style::Tuple => self.unnamed(&variant.fields, true, value.iter_fields().map(|field| field.value())),
            Style::Struct => self.named(&variant.fields, |index| value.field_at(index)),
        }
    }

    /// Writes a map of the fields for which `value_at` has a value.
    fn named<'v>(&mut self, fields: &[Field], value_at: impl Fn(usize) -> Option<&'v dyn PartialReflect>) -> Written {
        // The header is filled in at the end. Its short form counts up to 15.
        let (start, is_short, mut count) = (self.out.len(), fields.len() < 16, 0_u16);
        self.out.extend_from_slice(if is_short { &[0] } else { &[0; 3] });
        for (index, field) in fields.iter().enumerate().filter(|(_, field)| field.skipped.is_none()) {
            let shape = self.shapes.get(field.shape);
            if matches!(shape.kind, Kind::Opaque) {
                self.source.leave_out(field.name, shape.type_path);
            } else if let Some(value) = value_at(index) {
                let _ = encode::write_str(self.out, field.name);
                self.value(field.shape, value)?;
                count += 1;
            }
        }
        if is_short {
            self.out[start] = Marker::FixMap(count as u8).to_u8();
        } else {
            self.out[start] = Marker::Map16.to_u8();
            self.out[start + 1..start + 3].copy_from_slice(&count.to_be_bytes());
        }
        Ok(())
    }

    /// Writes an array of the fields. With `may_unwrap`, an only field is written without the array.
    fn unnamed<'v>(
        &mut self,
        fields: &[Field],
        may_unwrap: bool,
        values: impl Iterator<Item = &'v dyn PartialReflect>,
    ) -> Written {
        let count = fields.iter().filter(|field| field.skipped.is_none()).count();
        if !(may_unwrap && fields.len() == 1 && count == 1) {
            let _ = encode::write_array_len(self.out, count as u32);
        }
        let mut stored = fields.iter().zip(values).filter(|(field, _)| field.skipped.is_none());
        stored.try_for_each(|(field, value)| self.value(field.shape, value))
    }

    fn items<'v>(
        &mut self,
        shape: usize,
        count: usize,
        mut items: impl Iterator<Item = &'v dyn PartialReflect>,
    ) -> Written {
        let _ = encode::write_array_len(self.out, count as u32);
        items.try_for_each(|item| self.value(shape, item))
    }
}
