//! Changes a reflected value in place, so that the fields which are not recorded keep their values.
//!
//! Bevy's `apply` never shortens a list, and overwrites `#[reflect(skip_serializing)]` fields.

use bevy::{prelude::*, reflect::ReflectMut};

use super::shape::{Field, Kind, Shapes};

/// Makes `old` equal to `new` in all that is recorded. It takes what it needs out of `new`.
pub fn merge(shapes: &Shapes, shape: usize, old: &mut dyn PartialReflect, new: &mut dyn PartialReflect) {
    let merge_some = |shape, old: Option<&mut dyn PartialReflect>, new: Option<&mut dyn PartialReflect>| {
        if let Some((old, new)) = old.zip(new) {
            merge(shapes, shape, old, new);
        }
    };
    match (&shapes.get(shape).kind, old.reflect_mut(), new.reflect_mut()) {
        (Kind::Struct { fields, .. }, ReflectMut::Struct(old), ReflectMut::Struct(new)) => {
            stored(shapes, fields)
                .for_each(|(at, shape)| merge_some(shape, old.field_at_mut(at), new.field_at_mut(at)));
        }
        (Kind::TupleStruct(fields), ReflectMut::TupleStruct(old), ReflectMut::TupleStruct(new)) => {
            stored(shapes, fields).for_each(|(at, shape)| merge_some(shape, old.field_mut(at), new.field_mut(at)));
        }
        (Kind::Tuple(fields), ReflectMut::Tuple(old), ReflectMut::Tuple(new)) => {
            stored(shapes, fields).for_each(|(at, shape)| merge_some(shape, old.field_mut(at), new.field_mut(at)));
        }
        (Kind::Array(item, count), ReflectMut::Array(old), ReflectMut::Array(new)) => {
            (0..*count).for_each(|at| merge_some(*item, old.get_mut(at), new.get_mut(at)));
        }
        (Kind::List(item), ReflectMut::List(old), ReflectMut::List(new)) => {
            while old.len() > new.len() {
                old.pop();
            }
            for (at, mut value) in new.drain().into_iter().enumerate() {
                match old.get_mut(at) {
                    Some(old) => merge(shapes, *item, old, &mut *value),
                    None => old.push(value),
                }
            }
        }
        (Kind::Set(_), ReflectMut::Set(old), ReflectMut::Set(new)) => {
            old.drain();
            new.drain().into_iter().for_each(|value| _ = old.insert_boxed(value));
        }
        (Kind::Map(_, item), ReflectMut::Map(old), ReflectMut::Map(new)) => {
            // The map is refilled, since some maps keep their order. Removing is cheapest from the end of such a map.
            let mut entries = new.drain();
            for (key, value) in entries.iter_mut().rev() {
                if let Some(mut kept) = old.remove(&**key) {
                    merge(shapes, *item, &mut *kept, &mut **value);
                    *value = kept;
                }
            }
            old.drain();
            entries.into_iter().for_each(|(key, value)| _ = old.insert_boxed(key, value));
        }
        (Kind::Option(item), ReflectMut::Enum(old), ReflectMut::Enum(new)) if old.field_len() == new.field_len() => {
            merge_some(*item, old.field_at_mut(0), new.field_at_mut(0));
        }
        (Kind::Enum(variants), ReflectMut::Enum(old), ReflectMut::Enum(new))
            if old.variant_index() == new.variant_index() =>
        {
            for (at, shape) in stored(shapes, &variants[old.variant_index()].fields) {
                merge_some(shape, old.field_at_mut(at), new.field_at_mut(at));
            }
        }
        // Both have the same type, so applying cannot fail.
        (Kind::Serde(..), ..) => match new.reflect_clone().ok().zip(old.try_as_reflect_mut()) {
            Some((new, old)) => _ = old.set(new),
            None => _ = old.try_apply(new),
        },
        _ => _ = old.try_apply(new),
    }
}

/// The index and the shape of each field that is recorded.
fn stored(shapes: &Shapes, fields: &[Field]) -> impl Iterator<Item = (usize, usize)> {
    let is_stored = |field: &Field| field.skipped.is_none() && !matches!(shapes.get(field.shape).kind, Kind::Opaque);
    fields.iter().enumerate().filter(move |(_, field)| is_stored(field)).map(|(index, field)| (index, field.shape))
}
