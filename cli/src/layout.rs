//! Lines up text in columns for a terminal.

use std::fmt::Display;

use tickreel_player::printable;
use unicode_width::UnicodeWidthStr;

/// Adds `values` in a column, with `label` beside the first.
pub fn field(lines: &mut Vec<String>, label: &str, values: impl IntoIterator<Item = impl Display>) {
    for (number, value) in values.into_iter().enumerate() {
        lines.push(format!("{:<13}{value}", if number == 0 { label } else { "" }));
    }
}

/// Pads `text` with spaces until it takes `columns` columns of a terminal.
pub fn pad(text: &str, columns: usize) -> String {
    format!("{text}{}", " ".repeat(columns.saturating_sub(text.width())))
}

/// A demo's text as a table's cell: safe for a terminal, never empty, and at most `columns` columns wide.
pub fn cell(text: &str, columns: usize) -> String {
    // Runs of spaces become one, so that the text cannot pass for several cells.
    let mut text = printable(text).split_whitespace().collect::<Vec<_>>().join(" ");
    // Combining marks take no width, so characters are limited too.
    if text.width() > columns || text.chars().count() > 4 * columns {
        text = text.chars().take(columns).collect();
        while text.width() >= columns {
            text.pop();
        }
        text.push('…');
    }
    if text.is_empty() { "-".into() } else { text }
}
