//! Small pieces that several of the cases' pages have.

use std::time::SystemTime;

use jiff::Timestamp;
use maud::{Markup, html};
use tickreel_host::Case;
use tickreel_player::printable;
use tickreel_review::html::text;

use crate::serve::{layout::Page, visitor::Visitor};

/// The most characters in a reason or a note, which at 4 bytes each fit the journal's 16 KiB.
pub(super) const TEXT_CHARS_MAX: usize = 4000;

/// A page with the cases' stylesheet and script.
pub(super) fn page(title: impl Into<String>, body: Markup) -> Page {
    Page::new(title, body).with_asset("case.css").with_asset("case.js")
}

/// The hidden fields of every form: the token against forged requests, and a number that tells a double click from the
/// same thing done again.
pub(super) fn hidden_fields(visitor: &Visitor) -> Markup {
    let once = getrandom::u64().unwrap_or_default();
    html! {
        (visitor.form_token())
        input type="hidden" name="once" value=(once);
    }
}

/// What was typed into a text area, without the space around it and the carriage returns that browsers add.
pub(super) fn typed(text: &str) -> String {
    text.trim().replace("\r\n", "\n")
}

pub(in crate::serve) fn time(time: SystemTime) -> Markup {
    let time = Timestamp::try_from(time).unwrap_or_default();
    html! { time datetime=(format!("{time:.0}")) { (time.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()) } }
}

/// A reason or a note, whole and with its line breaks.
pub(super) fn lines(written: &str) -> Markup {
    html! {
        @for (number, line) in written.lines().enumerate() {
            @if number > 0 { br; }
            bdi { (printable(line)) }
        }
    }
}

/// " by NAME", or nothing if nobody was named.
pub(super) fn by(author: &str) -> Markup {
    html! { @if !author.is_empty() { " by " strong { (text(author)) } } }
}

/// A message of the host's, which starts in lower case and has no full stop.
pub(super) fn notice(tone: &str, message: &str) -> Markup {
    html! { p.notice.sentence.(tone) role=[(tone == "bad").then_some("alert")] { (printable(message)) "." } }
}

pub(super) fn is_held(case: &Case) -> bool {
    !case.held().is_empty() && case.unheld().next().is_none()
}

pub(super) fn state(case: &Case) -> Markup {
    html! {
        @if !case.is_open() {
            span.badge { "Closed" }
        } @else if is_held(case) {
            span.badge.good { "Open" }
        } @else {
            span.badge.bad { "Open, recording not protected" }
        }
    }
}

/// A badge for a case that the game opened, as for a ban. The host calls every other case a `report`, which needs none.
pub(super) fn kind(case: &Case) -> Markup {
    html! { @if case.kind() != "report" { span.badge { "From the game: " (text(case.kind())) } } }
}

/// A button that copies the field with this id. The script shows it, since it does nothing without.
pub(super) fn copy_button(field: &str, label: &str) -> Markup {
    html! { button type="button" data-copy=(field) aria-live="polite" hidden { (label) } }
}

pub(super) fn query(pairs: &[(&str, &str)]) -> String {
    serde_urlencoded::to_string(pairs).unwrap_or_default()
}
