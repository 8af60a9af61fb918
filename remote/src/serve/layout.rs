//! The frame around every page: its head, and the bar at the top.

use axum::response::{Html, IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};
use tickreel_player::printable;
use tickreel_review::{html::text, words};

use super::{accounts, assets, bug_reports, visitor::Visitor};
use crate::location::escape_path;

/// A page before it is put into the frame.
#[must_use]
pub(super) struct Page {
    title: String,
    description: Option<String>,
    /// Names of files in `web/`.
    assets: Vec<&'static str>,
    /// Scripts that the page's own will import.
    imports: Vec<&'static str>,
    is_wide: bool,
    body: Markup,
}

impl Page {
    /// The title may hold players' text. The body must have the page's `h1`.
    pub fn new(title: impl Into<String>, body: Markup) -> Self {
        Self { title: title.into(), description: None, assets: Vec::new(), imports: Vec::new(), is_wide: false, body }
    }

    /// Sets what a chat app shows under the title when it unfolds a link to the page.
    pub fn with_description(self, description: String) -> Self {
        Self { description: Some(description), ..self }
    }

    /// Loads a stylesheet or a script from `web/`.
    pub fn with_asset(mut self, name: &'static str) -> Self {
        self.assets.push(name);
        self
    }

    /// Has the browser fetch the scripts in a folder of `web/` at once, which saves a round trip for each level of imports.
    pub fn with_imports(mut self, folder: &str) -> Self {
        self.imports.extend(assets::scripts_in(folder));
        self
    }

    /// Lets the page take the window's whole width.
    pub fn wide(self) -> Self {
        Self { is_wide: true, ..self }
    }

    pub fn show(self, visitor: &Visitor) -> Response {
        let asset = |name| visitor.public_link(&assets::path(name));
        let title = printable(&self.title);
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (title) " · tickreel" }
                    @if let Some(description) = &self.description {
                        meta name="description" content=(printable(description));
                        meta property="og:site_name" content="tickreel";
                        meta property="og:type" content="website";
                        meta property="og:title" content=(title);
                        meta property="og:description" content=(printable(description));
                    }
                    link rel="icon" href=(asset("icon.svg"));
                    link rel="stylesheet" href=(asset("site.css"));
                    @for name in self.assets {
                        @if name.ends_with(".css") {
                            link rel="stylesheet" href=(asset(name));
                        } @else {
                            script type="module" src=(asset(name)) {}
                        }
                    }
                    @for name in self.imports { link rel="modulepreload" href=(asset(name)); }
                }
                body.wide[self.is_wide] {
                    a.skip href="#main" { "Skip to the content" }
                    (top_bar(visitor, &asset("icon.svg")))
                    main #main { (self.body) }
                }
            }
        };
        Html(page.into_string()).into_response()
    }
}

/// Players' text, cut to this many characters with an ellipsis.
pub(super) fn shortened(whole: &str, chars_max: usize) -> Markup {
    let (shown, rest) = words::split_at_chars(whole, chars_max);
    html! { (text(shown)) @if !rest.is_empty() { "…" } }
}

/// The command that opens the demo `name` in the desktop viewer, on a line of its own.
pub(super) fn viewer_command(base_url: &str, name: &str, is_public: bool) -> Markup {
    // Brackets, as in an IPv6 address, are a pattern to a shell.
    let quote = if base_url.contains('[') { "\"" } else { "" };
    let token = if is_public { "" } else { " --token-file staff.token" };
    html! { "\n" pre { "tickreel-view " (quote) (base_url) "/demos/" (escape_path(name)) (quote) (token) } "\n" }
}

fn top_bar(visitor: &Visitor, icon: &str) -> Markup {
    html! {
        header.top.for-staff[visitor.staff.is_some()] {
            a.brand href=(visitor.link("")) { img src=(icon) alt="" width="22" height="22"; span { "tickreel" } }
            nav aria-label="Site" {
                a href=(visitor.link("")) { "Matches" }
                @if visitor.has_desk && visitor.staff.is_some() {
                    a href=(visitor.staff_link("cases")) { "Cases" }
                    a href=(visitor.staff_link(bug_reports::LIST)) { "Bug reports" }
                }
            }
            .account { (accounts::pages::corner(visitor)) }
        }
    }
}
