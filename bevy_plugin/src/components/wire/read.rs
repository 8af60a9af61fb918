//! Reads the lists and values of registered types, from bytes that cannot be trusted.

use rmp::{Marker, decode};
use serde::de::DeserializeOwned;

pub type Decoded<T> = Result<T, String>;

/// Calls `each` with every id in a list, and with its value's bytes, or `None` if the list removes the id.
pub fn read_list(mut bytes: &[u8], mut each: impl FnMut(u64, Option<&[u8]>) -> Decoded<()>) -> Decoded<()> {
    let broken = || "a record is not a list of ids or of ids and values".to_owned();
    let is_map =
        matches!(bytes.first().copied().map(Marker::from_u8), Some(Marker::FixMap(_) | Marker::Map16 | Marker::Map32));
    let count = if is_map { decode::read_map_len(&mut bytes) } else { decode::read_array_len(&mut bytes) };
    for _ in 0..count.map_err(|_| broken())? {
        let id = decode::read_int(&mut bytes).map_err(|_| broken())?;
        let value = if is_map { Some(take_value(&mut bytes).ok_or_else(broken)?) } else { None };
        each(id, value)?;
    }
    if bytes.is_empty() { Ok(()) } else { Err(broken()) }
}

pub fn read_value<T: DeserializeOwned>(bytes: &[u8]) -> Decoded<T> {
    tickreel_player::from_msgpack(bytes).map_err(|error| format!("a value does not fit its type: {error}"))
}

/// Splits one MessagePack value off `bytes` without decoding it. `rmp::decode::MessageLen` could measure the value, but
/// it panics on an extension type.
pub fn take_value<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (mut rest, mut values_left) = (*bytes, 1_u64);
    while values_left > 0 {
        let marker = Marker::from_u8(*rest.split_off_first()?);
        let mut length = |width| Some(rest.split_off(..width)?.iter().fold(0, |sum, byte| sum << 8 | u64::from(*byte)));
        // The bytes of data that follow the marker, and the number of values that are nested in this one.
        let (data, items) = match marker {
            Marker::FixPos(_) | Marker::FixNeg(_) | Marker::Null | Marker::True | Marker::False => (0, 0),
            Marker::U8 | Marker::I8 => (1, 0),
            Marker::U16 | Marker::I16 | Marker::FixExt1 => (2, 0),
            Marker::U32 | Marker::I32 | Marker::F32 => (4, 0),
            Marker::U64 | Marker::I64 | Marker::F64 => (8, 0),
            Marker::FixStr(len) => (len.into(), 0),
            Marker::Str8 | Marker::Bin8 => (length(1)?, 0),
            Marker::Str16 | Marker::Bin16 => (length(2)?, 0),
            Marker::Str32 | Marker::Bin32 => (length(4)?, 0),
            Marker::FixArray(len) => (0, len.into()),
            Marker::Array16 => (0, length(2)?),
            Marker::Array32 => (0, length(4)?),
            Marker::FixMap(len) => (0, 2 * u64::from(len)),
            Marker::Map16 => (0, 2 * length(2)?),
            Marker::Map32 => (0, 2 * length(4)?),
            Marker::FixExt2 => (3, 0),
            Marker::FixExt4 => (5, 0),
            Marker::FixExt8 => (9, 0),
            Marker::FixExt16 => (17, 0),
            Marker::Ext8 => (1 + length(1)?, 0),
            Marker::Ext16 => (1 + length(2)?, 0),
            Marker::Ext32 => (1 + length(4)?, 0),
            Marker::Reserved => return None,
        };
        rest = rest.get(usize::try_from(data).ok()?..)?;
        values_left = values_left - 1 + items;
    }
    bytes.split_off(..bytes.len() - rest.len())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rmp::encode;

    use super::*;

    #[test]
    fn a_value_of_any_kind_is_split_off_whole_or_not_at_all() {
        let map = |len: u32| (0..len).map(|key| (key, ())).collect::<BTreeMap<_, _>>();
        let numbers = (-1, -100, -1000, -100_000, i64::MIN, 200, 1000, 100_000, u64::MAX, 0.5_f32, 0.5, true);
        let texts = [1, 40, 300, 70_000].map(|len| "x".repeat(len));
        let lists = (vec![1; 20], vec![1; 70_000], map(2), map(20), map(70_000));
        let mut values = vec![rmp_serde::to_vec(&(numbers, texts, lists)).unwrap()];
        for len in [1, 2, 3, 4, 8, 16, 300, 70_000] {
            let (mut binary, mut extension) = (Vec::new(), Vec::new());
            encode::write_bin(&mut binary, &vec![0xc1; len]).unwrap();
            encode::write_ext_meta(&mut extension, len as u32, 7).unwrap();
            values.extend([binary, [extension, vec![0xc1; len]].concat()]);
        }
        for value in values {
            let followed = [&value[..], b"\x01"].concat();
            assert_eq!(take_value(&mut &followed[..]), Some(&value[..]));
            assert_eq!(take_value(&mut &value[..value.len() - 1]), None);
        }
    }
}
