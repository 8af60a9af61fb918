//! Signing in and out, and the account page. Their URLs lie directly under the staff path, which scopes the cookies.

use std::sync::Arc;

use axum::{
    Extension, Form, Router,
    extract::{Query, State},
    http::{HeaderMap, StatusCode, Uri, header},
    response::{AppendHeaders, IntoResponse, Redirect, Response},
    routing::{get, post},
};
use percent_encoding::percent_decode_str;
use serde::Deserialize;

use super::{
    gate::{Credential, Denial, Gate, SignedIn},
    pages::{self, Notice, SignInForm},
    passwords,
    secret::Secret,
    sessions::{self, Jar},
    store,
    tries::Tryer,
};
use crate::{
    protocol,
    serve::{refusal::Refusal, site::Site, visitor::Visitor},
};

/// The one URL under the staff path that needs no credential.
pub(crate) const SIGN_IN: &str = "/staff/sign-in";
const SIGNED_OUT: Refusal = Refusal(StatusCode::UNAUTHORIZED, "your session has ended; sign in again");

pub(crate) fn router() -> Router<Arc<Site>> {
    Router::new()
        .route(SIGN_IN, get(show_sign_in).post(sign_in))
        .route("/staff/sign-out", post(sign_out))
        .route("/staff/account", get(show_account).post(set_password))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SignIn {
    link: Option<String>,
    name: String,
    password: String,
    next: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NewPassword {
    old: String,
    new: String,
    again: String,
}

fn gate(site: &Site) -> Result<&Gate, Refusal> {
    site.desk.as_ref().map(|desk| &desk.gate).ok_or(Refusal(StatusCode::NOT_FOUND, "this server has no desk"))
}

fn signed_in(visitor: &Visitor) -> Result<(&str, &SignedIn), Refusal> {
    match visitor.staff.as_ref().map(|staff| (&staff.name, &staff.credential)) {
        Some((name, Credential::Session(session))) => Ok((name, session)),
        _ => Err(Refusal(StatusCode::NOT_FOUND, "you did not sign in here, so there is nothing to change")),
    }
}

/// The page to return to after signing in at `uri`, from the staff path on.
pub(crate) fn page_of(uri: &Uri) -> &str {
    let whole = uri.path_and_query().map_or("", |whole| whole.as_str());
    whole.strip_prefix(protocol::STAFF_PATH).and_then(|rest| rest.strip_prefix('/')).unwrap_or_default()
}

/// Redirects from a URL directly under the staff path to `page`, or to the desk's front if `page` would leave the desk.
fn redirect(page: &str) -> Redirect {
    let path: Vec<u8> = percent_decode_str(page.split(['?', '#']).next().unwrap_or_default()).collect();
    let stays = page.bytes().all(|byte| byte.is_ascii_graphic())
        && !path.starts_with(b"/")
        && !path.contains(&b'\\')
        && path.split(|byte| *byte == b'/').all(|step| step != b"..");
    // After `./`, nothing can be taken for a scheme or a host.
    Redirect::to(&format!("./{}", if stays { page } else { "" }))
}

fn with_cookies(gate: &Gate, jar: &Jar, is_https: bool, page: &str) -> Response {
    let cookies = [(&gate.cookies.browser, &jar.browser), (&gate.cookies.session, &jar.session)];
    let headers = cookies.map(|(cookie, secret)| (header::SET_COOKIE, cookie.set(secret.as_ref(), is_https)));
    (AppendHeaders(headers), redirect(page)).into_response()
}

fn denied(denial: &Denial, page: impl FnOnce(Notice) -> Response, wrong: Notice) -> Response {
    match denial {
        Denial::Wrong => (StatusCode::FORBIDDEN, page(wrong)).into_response(),
        Denial::TooManyTries { wait } => {
            let retry_after = [(header::RETRY_AFTER, wait.as_millis().div_ceil(1000).to_string())];
            (StatusCode::TOO_MANY_REQUESTS, retry_after, page(Notice::TooManyTries)).into_response()
        }
    }
}

fn dead_link(visitor: &Visitor) -> Response {
    (StatusCode::GONE, pages::dead_link(visitor)).into_response()
}

/// A link is not used up here, since a chat app fetches it to unfold it.
async fn show_sign_in(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    Query(query): Query<SignIn>,
) -> Result<Response, Refusal> {
    let gate = gate(&site)?;
    Ok(match query.link.filter(|_| !gate.has_proxy()) {
        None if visitor.staff.is_some() => redirect("").into_response(),
        None => SignInForm::default().show(&visitor),
        Some(link) => {
            let Some(link) = Secret::parse(&link) else { return Ok(dead_link(&visitor)) };
            match sessions::linked(&*gate.read().await?, &link, store::now()) {
                Some(account) => pages::confirm_link(&visitor, account, &link),
                None => dead_link(&visitor),
            }
        }
    })
}

async fn sign_in(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    headers: HeaderMap,
    Form(form): Form<SignIn>,
) -> Result<Response, Refusal> {
    let gate = gate(&site)?;
    if gate.has_proxy() {
        return Err(Refusal(
            StatusCode::FORBIDDEN,
            "this desk takes no passwords or links, since a proxy signs staff in",
        ));
    }
    let jar = gate.jar(&headers);
    let jar = if let Some(link) = &form.link {
        let Some(link) = Secret::parse(link) else { return Ok(dead_link(&visitor)) };
        // Looked up first without the lock, so that strangers cannot keep the lock busy.
        if sessions::linked(&*gate.read().await?, &link, store::now()).is_none() {
            return Ok(dead_link(&visitor));
        }
        match gate.change(move |change| sessions::begin_by_link(change, &link, jar)).await? {
            Some(jar) => jar,
            None => return Ok(dead_link(&visitor)),
        }
    } else {
        let name = form.name.trim();
        match gate.sign_in(name, form.password, jar).await? {
            Ok(jar) => jar,
            Err(denial) => {
                let page = |notice| SignInForm { name, next: &form.next, notice: Some(notice) }.show(&visitor);
                return Ok(denied(&denial, page, Notice::WrongPassword));
            }
        }
    };
    Ok(with_cookies(gate, &jar, site.is_https(&headers), &form.next))
}

async fn sign_out(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let gate = gate(&site)?;
    let (name, session) = signed_in(&visitor)?;
    let (name, hash) = (name.to_owned(), session.hash.clone());
    let end = move |change: &mut store::Change| {
        sessions::end(change, &name, &hash);
        Ok(())
    };
    gate.change(end).await?;
    let deleted = gate.cookies.session.set(None, site.is_https(&headers));
    Ok(([(header::SET_COOKIE, deleted)], redirect("sign-in")).into_response())
}

async fn show_account(Extension(visitor): Extension<Visitor>, uri: Uri) -> Result<Response, Refusal> {
    let (name, session) = signed_in(&visitor)?;
    let is_saved = uri.query() == Some("saved") && session.has_password;
    Ok(if is_saved { pages::password_saved(&visitor) } else { pages::account(&visitor, name, session, None) })
}

async fn set_password(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    Form(form): Form<NewPassword>,
) -> Result<Response, Refusal> {
    let gate = gate(&site)?;
    let (name, session) = signed_in(&visitor)?;
    let page = |notice| pages::account(&visitor, name, session, Some(notice));
    let mismatch = (form.new != form.again).then_some("The two copies of the new password differ.");
    if let Some(fault) = passwords::fault(&form.new, name).or(mismatch) {
        return Ok((StatusCode::UNPROCESSABLE_ENTITY, page(Notice::Unfit(fault))).into_response());
    }
    // A change that succeeds costs a try too, which bounds the hashing that a signed-in user can cause.
    let tryer = Tryer::SignedIn(name.into());
    let allowed = if session.needs_old_password {
        gate.check_password(&tryer, gate.read().await?.named(name), form.old).await?.map(drop)
    } else {
        gate.take_try(&tryer)
    };
    if let Err(denial) = allowed {
        return Ok(denied(&denial, page, Notice::WrongOldPassword));
    }
    let password_hash = gate.passwords.hash(form.new).await.map_err(|error| gate.report(error))?;
    let hash = session.hash.clone();
    let is_set = gate.change(move |change| Ok(sessions::set_password(change, &hash, password_hash))).await?;
    if is_set { Ok(redirect("account?saved").into_response()) } else { Err(SIGNED_OUT) }
}
