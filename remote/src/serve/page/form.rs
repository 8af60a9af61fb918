//! The search form.

use maud::{Markup, html};
use tickreel_player::printable;

use super::params::{Field, Mistake, Params, TEXT_CHARS_MAX};
use crate::serve::visitor::Visitor;

pub fn show(params: &Params, mistakes: &[Mistake], visitor: &Visitor) -> Markup {
    let field = |field| input(field, params, mistakes.iter().find(|(own, _)| *own == field).map(|(_, text)| *text));
    let uses_more = Field::MORE.into_iter().any(|field| !params.get(field).is_empty());
    html! {
        form.search.panel role="search" method="get" action=(visitor.link("")) {
            .fields { @for each in Field::MAIN { (field(each)) } }
            details open[uses_more] {
                summary { "More filters" }
                .fields.more { @for each in Field::MORE { (field(each)) } }
            }
            .actions {
                button.primary type="submit" { "Search" }
                @if params.is_search() { a.button href=(visitor.link("")) { "Clear" } }
            }
        }
        @if !mistakes.is_empty() {
            p.notice.bad role="alert" { "Nothing was searched. Correct the marked field, and search again." }
        }
    }
}

fn input(field: Field, params: &Params, mistake: Option<&str>) -> Markup {
    let is_utc = params.get(Field::Zone).is_empty();
    let (label, kind, example) = match field {
        Field::Player => ("Player", "search", Some("Name or id")),
        Field::Chat => ("Chat", "search", Some("Words that were said")),
        Field::Date => ("Date", "date", None),
        Field::Time => (if is_utc { "Time (UTC)" } else { "Time" }, "time", None),
        Field::LastDate => ("Until date", "date", None),
        Field::LastTime => ("Until time", "time", None),
        Field::Zone => ("Time zone", "text", Some("Europe/Berlin, +01:00")),
        Field::Map => ("Map", "search", None),
        Field::Server => ("Server", "search", None),
        Field::Mark => ("Mark", "search", Some("Kind, label or subject")),
    };
    // A browser would show a date or a time that it cannot read as an empty field.
    let kind = if mistake.is_some() { "text" } else { kind };
    let is_text = matches!(kind, "search" | "text");
    let mistake_id = mistake.map(|_| format!("{}-mistake", field.name()));
    html! {
        .field {
            label for=(field.name()) { (label) }
            input id=(field.name()) name=(field.name()) type=(kind) value=(printable(params.get(field)))
                placeholder=[example] maxlength=[is_text.then_some(TEXT_CHARS_MAX)] spellcheck="false"
                aria-invalid=[mistake.map(|_| "true")] aria-describedby=[&mistake_id];
            @if let Some(mistake) = mistake { span.mistake id=[&mistake_id] { (mistake) } }
        }
    }
}
