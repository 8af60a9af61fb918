//! Input as editors, shells and other languages save it.

use crate::support::Folder;

const PLAIN: &str = r#"{"tick":1,"channel":"chat","text":"héllo 💥"}
{"type":"mark","tick":2,"kind":"round","label":""}
{"tick":2,"channel":"world","base64":"AAE="}
"#;

#[test]
fn every_variant_gives_the_same_demo() {
    let marked = format!("\u{feff}{}", PLAIN.replace('\n', "\r\n"));
    let text = |text: String| text.into_bytes();
    let variants = [
        ("BOM and CRLF", text(marked.clone())),
        ("a BOM on every line", text(PLAIN.replace('{', "\u{feff}{") + "\u{feff}")),
        ("UTF-16LE", marked.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("UTF-16BE", marked.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("blank lines", text(format!("\n{}", PLAIN.replace('\n', " \n\t\r\n\n  ")))),
        ("no final newline", PLAIN.trim_end().into()),
        ("letter case", text(PLAIN.replace("tick", "Tick").replace("type", "TYPE").replace("mark", "Mark"))),
        ("no padding", text(PLAIN.replace("AAE=", "AAE"))),
        ("escapes", text(PLAIN.replace("é", r"\u00e9").replace("💥", r"\ud83d\udca5"))),
        ("an escaped name", text(PLAIN.replace("tick", r"t\u0069ck"))),
        ("ticks as floats", text(PLAIN.replace(":2,", ": 2.0 ,"))),
        ("nulls", text(PLAIN.replace("\"channel", r#""audience":null,"keyframe":false,"type":null,"channel"#))),
    ];
    for (name, input) in variants {
        let folder = Folder::new();
        assert_eq!(folder.record("a.reel", input).err, "", "{name}");
        assert_eq!(folder.lines_of("a.reel"), PLAIN, "{name}");
    }
}

#[test]
fn a_byte_order_mark_does_not_excuse_invalid_utf8() {
    let input = b"\xef\xbb\xbf\n{\"tick\":1,\"channel\":\"chat\",\"text\":\"\xe9\"}\n";
    Folder::new().record("a.reel", input).exits(2).complains("line 2: invalid UTF-8");
}
