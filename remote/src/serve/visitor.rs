//! Who is asking, and from which page. The guard puts a [`Visitor`] into every request that it lets through.

use axum::http::Uri;

use super::feed::Viewer;
use crate::protocol;

#[derive(Clone)]
pub(super) struct Visitor {
    /// `None` for the public.
    pub staff: Option<Staff>,
    /// Whether the site has a desk that staff can sign in to.
    pub has_desk: bool,
    /// The way up from the requested page to the site's root. Links are relative, so that a proxy may add a prefix.
    root: String,
    is_on_staff_path: bool,
}

/// A member of staff, or whoever has the token.
#[derive(Clone)]
pub(super) struct Staff {
    /// The name that their actions are entered under.
    pub name: String,
    /// Whether they may open and change cases. Everyone else can only view.
    pub is_moderator: bool,
}

impl Visitor {
    pub fn new(uri: &Uri, staff: Option<Staff>, has_desk: bool) -> Self {
        let depth = uri.path().matches('/').count().saturating_sub(1);
        let root = if depth == 0 { "./".into() } else { "../".repeat(depth) };
        Self { staff, has_desk, root, is_on_staff_path: is_staff_path(uri) }
    }

    pub fn viewer(&self) -> Viewer {
        if self.staff.is_some() { Viewer::Staff } else { Viewer::Public }
    }

    /// A link to `path`, such as `watch/a.reel`, that stays in the part of the site that the visitor is in.
    pub fn link(&self, path: &str) -> String {
        if self.is_on_staff_path && self.staff.is_some() { self.staff_link(path) } else { self.public_link(path) }
    }

    /// A link to `path` as the public sees it.
    pub fn public_link(&self, path: &str) -> String {
        format!("{}{path}", self.root)
    }

    /// A link to `path` under the staff path.
    pub fn staff_link(&self, path: &str) -> String {
        format!("{}{}/{path}", self.root, protocol::STAFF_PATH.trim_start_matches('/'))
    }
}

pub(super) fn is_staff_path(uri: &Uri) -> bool {
    uri.path().strip_prefix(protocol::STAFF_PATH).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
