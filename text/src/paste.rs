//! Finds and undoes what a chat, a ticket or a web page does to pasted text.

const CURLY_QUOTES: [char; 3] = ['“', '”', '„'];

/// The paste damage in a line, as a clause for an error message. `None` if the line shows none.
pub fn trouble(line: &str) -> Option<&'static str> {
    match line {
        _ if is_fence(line) => Some("it is a Markdown fence, which came along with a paste"),
        _ if line.contains(CURLY_QUOTES) => Some("it has curly quotes, which a paste made of straight ones"),
        _ if line.contains(is_odd_space) => Some("it has a no-break or invisible space, which came along with a paste"),
        _ => None,
    }
}

/// Removes Markdown fences, straightens quotes and makes odd spaces plain. Each line keeps its number.
pub fn mend(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(|line| if is_fence(line) { "" } else { line }).collect();
    lines.join("\n").replace(CURLY_QUOTES, "\"").replace(is_odd_space, " ")
}

/// Whether a line opens or closes a Markdown code block.
pub fn is_fence(line: &str) -> bool {
    line.trim().strip_prefix("```").is_some_and(|language| language.chars().all(|c| c.is_ascii_alphabetic()))
}

/// The characters of a pasted key or hash: in lower case, without white space or invisible characters.
pub fn significant_chars(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| !c.is_whitespace() && !is_invisible(*c)).map(|c| c.to_ascii_lowercase())
}

fn is_odd_space(c: char) -> bool {
    !c.is_ascii() && (c.is_whitespace() || is_invisible(c))
}

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{feff}' | '\u{ad}' | '\u{200b}'..='\u{200f}')
}
