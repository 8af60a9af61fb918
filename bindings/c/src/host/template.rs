//! Puts texts into a line of JSON in place of its question marks, so that C needs no code to escape them.

use std::borrow::Cow;

/// `json` with each `?` outside a string replaced by the next text as a JSON string, or by `null`.
pub(super) fn fill<'a>(
    json: &[u8],
    mut texts: impl ExactSizeIterator<Item = Option<Cow<'a, str>>>,
) -> Result<Vec<u8>, String> {
    let text_count = texts.len();
    let mut line = Vec::with_capacity(json.len());
    let mut place = Place::Outside;
    let mut marks = 0;
    for &byte in json {
        if (place, byte) == (Place::Outside, b'?') {
            marks += 1;
            serde_json::to_writer(&mut line, &texts.next().flatten()).expect("writing to memory cannot fail");
            continue;
        }
        line.push(byte);
        place = match (place, byte) {
            (Place::Outside, b'"') | (Place::AfterBackslash, _) => Place::InString,
            (Place::InString, b'"') => Place::Outside,
            (Place::InString, b'\\') => Place::AfterBackslash,
            _ => place,
        };
    }
    if marks != text_count {
        return Err(format!(
            "the line has {marks} question mark(s) outside strings, but {text_count} text(s) were given"
        ));
    }
    Ok(line)
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Outside,
    InString,
    AfterBackslash,
}
