//! The form that opens a case. `web/case-form.js` joins it to the player.

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use maud::{Markup, html};
use serde::Deserialize;
use tickreel_player::Demo;

use super::parts;
use crate::serve::{matches::OpenMatch, visitor::Visitor, watch};

/// The most characters in a name that a moderator gives.
const NAME_CHARS_MAX: usize = 200;

/// The form's fields, as they were typed.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    /// The match's first file.
    #[serde(rename = "match")]
    pub demo: String,
    /// The match's [`start`] when the form was shown.
    pub start: String,
    pub from: String,
    pub to: String,
    pub at: String,
    pub subject: String,
    pub reason: String,
    pub name: String,
    /// New each time the form is shown. It goes into the job's id with the other fields.
    once: String,
}

/// The recording and the tick that the form's times count from. If the file is replaced, they would mean other ticks.
pub(super) fn start(demo: &Demo) -> String {
    format!("{}-{}", demo.header().recording_id(), first_tick(demo))
}

fn first_tick(demo: &Demo) -> u64 {
    demo.ticks().map_or(0, |ticks| *ticks.start())
}

/// The form for the match that starts with the file `name`. The page must load `case.css` and `case-form.js`.
pub(in crate::serve) fn form(visitor: &Visitor, name: &str, open: &OpenMatch) -> Markup {
    let fields = Fields { demo: name.into(), start: start(&open.demo), ..Fields::default() };
    html! {
        section.panel #open-case aria-labelledby="open-case-title" data-first-tick=(first_tick(&open.demo))
            data-tick-rate=(open.demo.header().tick_rate().to_string())
        {
            h2 #open-case-title { "Open a case" }
            p.muted { "Drag a range on the timeline and follow the player, or fill the form in." }
            p.row.takes {
                button type="button" data-take="linked" hidden {}
                button type="button" data-take="around" hidden {}
                button type="button" data-take="moment" hidden { "Set the moment to the playhead" }
                button type="button" data-take="followed" hidden { span { "Accuse " bdi {} ", whom you follow" } }
            }
            (markup(visitor, &fields))
        }
    }
}

/// The form on a page of its own, with what was typed and why it opened no case.
pub(super) fn again(visitor: &Visitor, fields: &Fields, cause: &str) -> Response {
    let body = html! {
        h1 { "The case was not opened" }
        (parts::notice("bad", cause))
        .panel #open-case { (markup(visitor, fields)) }
        p.back { a href=(visitor.staff_link(&watch::path(&fields.demo, None, None))) { "Back to the match" } }
    };
    (StatusCode::UNPROCESSABLE_ENTITY, parts::page("The case was not opened", body).show(visitor)).into_response()
}

fn markup(visitor: &Visitor, fields: &Fields) -> Markup {
    let time = |label: &str, name: &str, value: &str, example: &str| {
        html! {
            label.field.time {
                (label)
                input name=(name) value=(value) placeholder=(example) required[name != "at"] autocomplete="off"
                    spellcheck="false" aria-describedby="case-hint";
            }
        }
    };
    html! {
        form.case-form method="post" action=(visitor.staff_link("cases/open")) {
            (parts::hidden_fields(visitor))
            input type="hidden" name="match" value=(fields.demo);
            input type="hidden" name="start" value=(fields.start);
            (time("From", "from", &fields.from, "m:ss"))
            (time("To", "to", &fields.to, "m:ss"))
            (time("Moment", "at", &fields.at, "the middle"))
            label.field.who { "Player" input name="subject" value=(fields.subject) placeholder="a name or an id"; }
            label.field.name {
                "Name of the case (optional)"
                input name="name" value=(fields.name) maxlength=(NAME_CHARS_MAX) autocomplete="off";
            }
            label.field.why {
                "Reason"
                textarea name="reason" rows="2" required maxlength=(parts::TEXT_CHARS_MAX) { (fields.reason) }
            }
            p.muted.hint #case-hint {
                "Give times like 1:30.5, or the game's tick numbers. The moment is when the offence happened. If someone "
                "later cuts it out of the recording, checking the recording shows that."
            }
            .row.send {
                button.primary aria-describedby="filing" { "Open the case" }
                output #filing {}
            }
        }
    }
}
