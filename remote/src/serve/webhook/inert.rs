//! Makes players' text harmless in a chat: it pings nobody, and makes no link, formatting or line of its own.

use tickreel_text::printable;

/// The text as a Markdown code span of at most `units_max` UTF-16 code units, with an ellipsis if it had to be cut.
///
/// Discord does not say what it counts as a character. Neither code points nor graphemes can outnumber these units.
pub fn code_span(text: &str, units_max: usize) -> String {
    let one_line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut span = String::from("`");
    // For both backticks and the ellipsis.
    let mut units = 3;
    for c in printable(&one_line).chars() {
        let mut buffer = [0; 4];
        // Inside a code span only a backtick is special. The others are changed for receivers that look for mentions
        // and links without regard to Markdown: `@everyone`, `<@1>`, `<!channel>` and `https://`.
        let piece = match c {
            '`' => "'",
            '@' => "@\u{200b}",
            '<' => "‹",
            '>' => "›",
            '/' if span.ends_with(':') => "\u{200b}/",
            _ => c.encode_utf8(&mut buffer),
        };
        units += piece.encode_utf16().count();
        if units > units_max {
            span.push('…');
            break;
        }
        span.push_str(piece);
    }
    span + "`"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_leaves_the_span_or_looks_like_a_mention() {
        let text = "``` @here <@&1>\r\n**By**: [a](https://b.example) \u{202e}\\";
        let expected = "`''' @\u{200b}here ‹@\u{200b}&1› **By**: [a](https:\u{200b}//b.example) \\u{202e}\\`";
        assert_eq!(code_span(text, 100), expected);
    }

    #[test]
    fn the_limit_holds_for_text_that_grows() {
        for piece in ["a", "😀", "@", "\0", ":/"] {
            for units_max in 10..14 {
                let span = code_span(&piece.repeat(20), units_max);
                assert!(span.encode_utf16().count() <= units_max && span.ends_with("…`"), "{span}");
            }
        }
    }
}
