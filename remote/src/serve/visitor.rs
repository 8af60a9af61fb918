//! Who is asking, and from which page. The guard puts a [`Visitor`] into every request that it lets through.

use axum::{
    extract::FromRequestParts,
    http::{StatusCode, Uri, request::Parts},
};
use maud::Markup;

use super::{
    accounts::{Credential, TOKEN_NAME},
    feed::Viewer,
    refusal::Refusal,
};
use crate::protocol;

pub(super) const CAN_ONLY_VIEW: Refusal = Refusal(StatusCode::FORBIDDEN, "only a moderator can do that");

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
    pub credential: Credential,
}

impl Staff {
    pub fn token_holder() -> Self {
        Self { name: TOKEN_NAME.into(), is_moderator: false, credential: Credential::Token }
    }
}

/// As a handler's argument, this refuses everyone but moderators with 403.
pub(super) struct Moderator {
    /// The name that their actions are entered under.
    pub name: String,
}

impl<S: Sync> FromRequestParts<S> for Moderator {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Refusal> {
        let staff = request.extensions.get::<Visitor>().and_then(|visitor| visitor.staff.as_ref());
        staff.filter(|staff| staff.is_moderator).map(|staff| Self { name: staff.name.clone() }).ok_or(CAN_ONLY_VIEW)
    }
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

    /// Whether the visitor may open and change cases.
    pub fn is_moderator(&self) -> bool {
        self.staff.as_ref().is_some_and(|staff| staff.is_moderator)
    }

    /// The hidden input that every form must have which is posted under the staff path. The guard checks it.
    pub fn form_token(&self) -> Markup {
        let token = self.staff.as_ref().and_then(|staff| staff.credential.form_token());
        token.map(|token| token.input()).unwrap_or_default()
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
