//! Closing a case: the button on its page, and the question that it leads to.

use maud::{Markup, html};
use tickreel_review::html::text;

use super::View;
use crate::serve::cases::{folders::OWN, parts};

/// The most characters in an outcome. With the longest note, it still fits a request's body.
const OUTCOME_CHARS_MAX: usize = 1000;

impl View<'_> {
    pub(super) fn closing(&self) -> Markup {
        html! {
            @if self.is_moderator && (self.case.is_open() || !self.case.held().is_empty()) {
                section.panel {
                    h2 { "Close the case" }
                    p.muted { "Do this when nobody can appeal any more. The next page says what closing does, and asks first." }
                    button form="note-form" formaction=(self.url("ask-to-close")) formnovalidate { "Close the case…" }
                }
            }
        }
    }

    pub(super) fn closing_question(&self, cause: Option<&str>, note: &str, outcome: &str) -> Markup {
        let fields = html! {
            @if !note.is_empty() {
                label.field {
                    "You typed this note and have not added it. Closing adds it"
                    textarea name="note" rows="3" maxlength=(parts::TEXT_CHARS_MAX) data-draft=(self.draft_key("note")) { (note) }
                }
            }
            label.field {
                "Outcome, such as \"banned for a week\""
                input name="text" value=(outcome) required autofocus maxlength=(OUTCOME_CHARS_MAX)
                    data-draft=(self.draft_key("close"));
            }
            .row {
                button.danger data-saves { "Close the case" }
                button formaction=(self.url("keep-open")) formnovalidate { "Keep it open" }
            }
        };
        html! {
            .narrow {
                h1 { "Close the case " (text(self.case.name())) "?" }
                @if let Some(cause) = cause { (parts::notice("bad", cause)) }
                .panel {
                    ul {
                        @if self.filed.key.folder == OWN {
                            li { "The desk's copy of the recording is no longer protected. It stays until an operator deletes it." }
                        } @else {
                            li {
                                strong { "The server may then delete the recording at any time." }
                                " Once it has, nobody can watch or export it here."
                            }
                        }
                        li { "The case moves to the closed ones, with its notes and evidence. The desk cannot reopen it." }
                        li { "Links for the accused work until they expire or you revoke them." }
                    }
                    (self.form("close", fields))
                }
            }
        }
    }
}
