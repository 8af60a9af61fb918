//! The pages for signing in and for one's own account, and the account's corner of the top bar.

use axum::response::Response;
use maud::{Markup, Render, html};

use super::{
    file::StoredAccount,
    gate::{Credential, SignedIn},
    passwords,
    secret::Secret,
};
use crate::serve::{layout::Page, visitor::Visitor};

/// Why a form is shown again.
#[derive(Clone, Copy)]
pub(crate) enum Notice {
    WrongPassword,
    WrongOldPassword,
    TooManyTries,
    /// A form was sent without a session.
    NotSaved,
    /// Why a new password will not do.
    Unfit(&'static str),
}

impl Render for Notice {
    fn render(&self) -> Markup {
        let text = match self {
            Self::WrongPassword => "The name or the password is wrong.",
            Self::WrongOldPassword => "The current password is wrong.",
            Self::TooManyTries => {
                "There have been too many tries. Wait a minute, or ask the operator for a sign-in link."
            }
            Self::NotSaved => {
                "You are not signed in, so what you sent was not saved. Go back to copy what you typed, then sign in."
            }
            Self::Unfit(fault) => fault,
        };
        html! { p.notice.bad role="alert" { (text) } }
    }
}

#[derive(Default)]
pub(crate) struct SignInForm<'a> {
    pub name: &'a str,
    /// The page to go to afterwards, from the staff path on.
    pub next: &'a str,
    pub notice: Option<Notice>,
}

impl SignInForm<'_> {
    pub fn show(&self, visitor: &Visitor) -> Response {
        let body = html! {
            h1 { "Staff sign-in" }
            @if let Some(notice) = self.notice { (notice) }
            form method="post" action=(visitor.staff_link("sign-in")) {
                input type="hidden" name="next" value=(self.next);
                label.field {
                    "Name"
                    input name="name" value=(self.name) required autofocus[self.name.is_empty()]
                        autocomplete="username" autocapitalize="none" spellcheck="false";
                }
                label.field {
                    "Password"
                    input type="password" name="password" required autofocus[!self.name.is_empty()]
                        autocomplete="current-password";
                }
                button.primary { "Sign in" }
            }
            p.muted { "No password yet, or forgotten it? " (how_to_get_a_link()) }
        };
        card("Staff sign-in", body, visitor)
    }
}

pub(super) fn confirm_link(visitor: &Visitor, account: &StoredAccount, link: &Secret) -> Response {
    let body = html! {
        h1 { "Sign in as " (account.name) }
        p { "This link signs you in to the desk as a " (account.role.to_string()) ". It works once." }
        form method="post" action=(visitor.staff_link("sign-in")) {
            input type="hidden" name="link" value=(link.reveal());
            button.primary autofocus { "Sign in" }
        }
        @if account.password.is_some() {
            p.muted { "If you have forgotten your password, choose your name in the top bar within an hour to replace it." }
        } @else {
            p.muted { "Afterwards, set a password so that you can sign in again." }
        }
    };
    // A chat app shows the title to everyone in the channel, so the name is not in it.
    card("Staff sign-in", body, visitor)
}

pub(super) fn dead_link(visitor: &Visitor) -> Response {
    let body = html! {
        h1 { "This link no longer works" }
        p { "It has been used, has expired, has been replaced by a newer one, or was not copied whole." }
        @if visitor.staff.is_some() {
            a.button.primary href=(visitor.staff_link("")) { "Go to the desk" }
        } @else {
            a.button.primary href=(visitor.staff_link("sign-in")) { "Sign in with a password" }
        }
        p.muted { (how_to_get_a_link()) }
    };
    card("This link no longer works", body, visitor)
}

pub(super) fn account(visitor: &Visitor, name: &str, session: &SignedIn, notice: Option<Notice>) -> Response {
    let title = if session.has_password { "Change your password" } else { "Set a password" };
    let shortest = passwords::CHARS.start();
    let body = html! {
        h1 { (title) }
        @if let Some(notice) = notice { (notice) }
        @if !session.has_password {
            p { "Without one, you will need a new link from the operator when this session ends." }
        }
        form method="post" action=(visitor.staff_link("account")) {
            (visitor.form_token())
            // Password managers save the password under this field's value.
            label.field { "Name" input value=(name) readonly autocomplete="username"; }
            @if session.needs_old_password {
                label.field {
                    "Current password"
                    input type="password" name="old" required autocomplete="current-password";
                }
            }
            label.field {
                "New password, of at least " (shortest) " characters"
                input type="password" name="new" required minlength=(shortest) autocomplete="new-password";
            }
            label.field {
                "New password again"
                input type="password" name="again" required autocomplete="new-password";
            }
            button.primary { "Save the password" }
        }
        div {
            p.muted { "To add a colleague, the server's operator runs this, and sends them the link that it prints:" }
            pre { "tickreel account add NAME --role moderator --desk STATE" }
        }
        p { a href=(visitor.staff_link("")) { "Back to the matches" } }
    };
    card(title, body, visitor)
}

pub(super) fn password_saved(visitor: &Visitor) -> Response {
    let body = html! {
        h1 { "Your password is saved" }
        p { "You are still signed in here. Any other browser has been signed out." }
        a.button.primary href=(visitor.staff_link("")) autofocus { "Go to the matches" }
    };
    card("Your password is saved", body, visitor)
}

/// The right end of the top bar.
pub(crate) fn corner(visitor: &Visitor) -> Markup {
    html! {
        @if let Some(staff) = &visitor.staff {
            span.badge.staff { @if staff.is_moderator { "Moderator" } @else { "Viewer" } }
            @if let Credential::Session(session) = &staff.credential {
                a.own-name href=(visitor.staff_link("account")) title="Your account" { (staff.name) }
                @if !session.has_password {
                    a href=(visitor.staff_link("account")) { span.badge.warn { "Set a password" } }
                }
                form method="post" action=(visitor.staff_link("sign-out")) {
                    (visitor.form_token())
                    button { "Sign out" }
                }
            } @else {
                (staff.name)
            }
        } @else if visitor.has_desk {
            a href=(visitor.staff_link("sign-in")) { "Staff" }
        }
    }
}

fn how_to_get_a_link() -> Markup {
    html! { "The server's operator can make you a sign-in link with " code { "tickreel account link" } "." }
}

fn card(title: &str, body: Markup, visitor: &Visitor) -> Response {
    Page::new(title, html! { section.panel.card { (body) } }).with_asset("account.css").show(visitor)
}
