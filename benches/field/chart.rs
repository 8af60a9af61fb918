//! An SVG of how many times better than MCAP tickreel is: a panel for each measure, and a row for each input.

use crate::{input::Input, report::Series};

const LABELS_WIDTH: f64 = 130.0;
const PANEL_WIDTH: f64 = 220.0;
/// Of a panel's width. The rest is for the number after the longest bar.
const BAR_WIDTH_MAX: f64 = 160.0;
/// A longer bar is cut short, so that one outlier does not flatten the rest.
const RATIO_MAX: f64 = 10.0;
const ROW_HEIGHT: f64 = 22.0;
const TOP: f64 = 34.0;

// Mid tones and no background, since an image cannot know the colour of the page behind it.
const INK: &str = "#768390";
const BETTER: &str = "#2f81d8";
const WORSE: &str = "#d9730d";

pub fn draw(inputs: &[Input], series: &[Series]) -> String {
    let bottom = row_top(inputs.len());
    let (width, height) = (LABELS_WIDTH + PANEL_WIDTH * series.len() as f64, bottom + 46.0);
    let mut lines = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" font-family="system-ui, sans-serif" font-size="12" fill="{INK}">"#
        ),
        "<title>How many times better than MCAP tickreel is, for each input</title>".into(),
    ];
    for (row, input) in inputs.iter().enumerate() {
        let name = input.name().replace('&', "&amp;").replace('<', "&lt;");
        lines.push(text(LABELS_WIDTH - 10.0, row_top(row) + 15.0, r#" text-anchor="end""#, &name));
    }
    for (place, series) in series.iter().enumerate() {
        panel(&mut lines, LABELS_WIDTH + PANEL_WIDTH * place as f64, inputs, series);
    }
    let key =
        "Longer is better; orange is worse than MCAP. Faint bars are made-up matches. An arrow is a bar cut short.";
    lines.push(text(LABELS_WIDTH, bottom + 38.0, "", key));
    lines.push("</svg>\n".into());
    lines.join("\n")
}

fn panel(lines: &mut Vec<String>, left: f64, inputs: &[Input], series: &Series) {
    let scale = BAR_WIDTH_MAX / series.figures.values().fold(1.0, f64::max).min(RATIO_MAX);
    let (par, bottom) = (left + scale, row_top(inputs.len()));
    lines.push(text(left, 20.0, r#" font-size="14" font-weight="600""#, series.title));
    for (row, (input, ratio)) in inputs.iter().zip(series.figures.values()).enumerate() {
        let (top, length) = (row_top(row) + 4.0, ratio.min(RATIO_MAX) * scale);
        let colour = if ratio >= 1.0 { BETTER } else { WORSE };
        let opacity = if input.is_real() { 1.0 } else { 0.5 };
        let tip = if ratio > RATIO_MAX { "l7 7l-7 7" } else { "v14" };
        lines
            .push(format!(r#"<path d="M{left} {top}h{length:.1}{tip}H{left}z" fill="{colour}" opacity="{opacity}"/>"#));
        let end = (left + length).max(par) + if ratio > RATIO_MAX { 12.0 } else { 5.0 };
        lines.push(text(end, top + 11.0, "", &format!("{ratio:.*}×", if ratio < 2.0 { 2 } else { 1 })));
    }
    lines.push(format!(r#"<path d="M{par:.1} {TOP}V{}" stroke="{INK}" stroke-dasharray="3 2"/>"#, bottom + 3.0));
    lines.push(text(par, bottom + 16.0, r#" text-anchor="middle""#, "MCAP"));
}

fn row_top(row: usize) -> f64 {
    TOP + ROW_HEIGHT * row as f64
}

fn text(x: f64, y: f64, attributes: &str, content: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y:.1}"{attributes}>{content}</text>"#)
}
