//! Payloads and players' text, made fit to show.

use rmpv::ValueRef;

use crate::record::DEPTH_MAX;

/// The largest payload that is converted to JSON. It is limited because a decoded value takes up to 32 times its bytes.
const MSGPACK_BYTES_MAX: usize = 1 << 20;
const PREVIEW_BYTES: usize = 24;

/// A payload's size and first bytes, such as `3 bytes: 0a0b0c`.
pub(crate) fn preview(bytes: &[u8]) -> String {
    let shown = hex::encode(&bytes[..bytes.len().min(PREVIEW_BYTES)]);
    match bytes.len() {
        0 => "0 bytes".into(),
        1 => format!("1 byte: {shown}"),
        len @ ..=PREVIEW_BYTES => format!("{len} bytes: {shown}"),
        len => format!("{len} bytes: {shown}..."),
    }
}

pub(crate) fn msgpack_as_json(mut bytes: &[u8]) -> Option<String> {
    if bytes.len() > MSGPACK_BYTES_MAX {
        return None;
    }
    let value = rmpv::decode::read_value_ref_with_max_depth(&mut bytes, DEPTH_MAX).ok().filter(|_| bytes.is_empty())?;
    let mut json = String::new();
    put_json(&mut json, &value);
    Some(json)
}

fn put_json(out: &mut String, value: &ValueRef<'_>) {
    match value {
        ValueRef::Array(items) => put_list(out, ['[', ']'], items, put_json),
        ValueRef::Map(pairs) => put_list(out, ['{', '}'], pairs, |out, (key, value)| {
            // Keys nested in keys would double their escapes at every level.
            let key = scalar(key).unwrap_or_else(|| "\"(nested key)\"".into());
            let quote = if key.starts_with('"') { "" } else { "\"" };
            out.extend([quote, &key, quote, ":"]);
            put_json(out, value);
        }),
        _ => out.extend(scalar(value)),
    }
}

fn put_list<T>(out: &mut String, [open, close]: [char; 2], items: &[T], put: impl Fn(&mut String, &T)) {
    out.push(open);
    for (number, item) in items.iter().enumerate() {
        if number > 0 {
            out.push(',');
        }
        put(out, item);
    }
    out.push(close);
}

fn scalar(value: &ValueRef<'_>) -> Option<String> {
    match value {
        ValueRef::Nil => Some("null".into()),
        ValueRef::Boolean(truth) => Some(truth.to_string()),
        ValueRef::Integer(number) => Some(number.to_string()),
        ValueRef::F32(number) => serde_json::to_string(number).ok(),
        ValueRef::F64(number) => serde_json::to_string(number).ok(),
        ValueRef::String(text) => serde_json::to_string(&String::from_utf8_lossy(text.as_bytes())).ok(),
        ValueRef::Binary(bytes) | ValueRef::Ext(_, bytes) => Some(format!("\"{}\"", hex::encode(bytes))),
        ValueRef::Array(_) | ValueRef::Map(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn msgpack_shows_as_json_whatever_its_keys() {
        let bytes = b"\x83\xa1a\x92\x01\xca\x3d\xcc\xcc\xcd\x07\xc4\x02\xbe\xef\x90\xc0";
        assert_eq!(msgpack_as_json(bytes).as_deref(), Some(r#"{"a":[1,0.1],"7":"beef","(nested key)":null}"#));
    }

    #[test]
    fn broken_msgpack_is_not_shown_as_json() {
        let deep = [vec![0x91; 100_000], vec![0]].concat();
        for bytes in [&b"\x01\x02"[..], b"\xdd\xff\xff\xff\xff", b"\xdb\xff\xff\xff\xff", b"", &deep] {
            assert_eq!(msgpack_as_json(bytes), None);
        }
    }
}
