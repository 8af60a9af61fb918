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

/// A table under its heading. A cell that is wider than `columns_max` pushes on only the rest of its own row.
pub fn columns<const N: usize>(
    heading: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
    columns_max: usize,
) -> Vec<String> {
    let rows: Vec<[String; N]> = [heading.map(String::from)].into_iter().chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0).min(columns_max);
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |row: &[String; N]| {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| pad(cell, width)).collect();
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}
