//! Refuses forms that another site has made a member of staff's browser send.
//!
//! `Origin` is of no use here: under `Referrer-Policy: no-referrer`, browsers send `Origin: null` with our own forms too.

use axum::{
    body::{Body, to_bytes},
    extract::Request,
    http::{HeaderMap, StatusCode},
};
use hmac::{Hmac, KeyInit, Mac};
use maud::{Markup, html};
use sha2::Sha256;
use subtle::ConstantTimeEq;
use tickreel_format::Digest;

use crate::serve::{refusal::Refusal, routes::BODY_BYTES_MAX};

const FIELD: &str = "form_token";
/// Where a script puts the token when the body is a file, and not a form.
const HEADER: &str = "tickreel-form-token";
const OUT_OF_DATE: Refusal =
    Refusal(StatusCode::FORBIDDEN, "the form is out of date; load its page again, and send it from there");

/// A value that is in each form of one signed-in user, and that no other site can read or work out.
#[derive(Clone)]
pub(crate) struct FormToken(String);

impl FormToken {
    /// `secret` is the session's or the proxy's, so no token has to be stored.
    pub(super) fn new(secret: &str, name: &str) -> Self {
        let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).expect("HMAC takes a key of any length");
        let tag = mac.chain_update("tickreel form token for ").chain_update(name).finalize();
        Self(Digest::from_bytes(tag.into_bytes().into()).to_string())
    }

    pub fn input(&self) -> Markup {
        html! { input type="hidden" name=(FIELD) value=(self.0); }
    }

    /// Gives the request back if it has this token in its [`HEADER`], or else in the form that is its body.
    pub async fn check(&self, request: Request) -> Result<Request, Refusal> {
        if let Some(offered) = request.headers().get(HEADER) {
            return if self.is(offered.as_bytes()) { Ok(request) } else { Err(OUT_OF_DATE) };
        }
        let (head, body) = request.into_parts();
        let body = to_bytes(body, BODY_BYTES_MAX).await;
        let body = body.map_err(|_| Refusal(StatusCode::PAYLOAD_TOO_LARGE, "the form is too large"))?;
        let fields: Vec<(String, String)> = serde_urlencoded::from_bytes(&body).unwrap_or_default();
        let offered = fields.iter().find(|(name, _)| name == FIELD);
        if offered.is_some_and(|(_, offered)| self.is(offered.as_bytes())) {
            Ok(Request::from_parts(head, Body::from(body)))
        } else {
            Err(OUT_OF_DATE)
        }
    }

    fn is(&self, offered: &[u8]) -> bool {
        offered.ct_eq(self.0.as_bytes()).into()
    }
}

/// Refuses a request that the browser says another site has caused. Another port or subdomain is another site too.
///
/// Browsers send this header only over HTTPS and to the local machine, so a request without it passes.
pub(crate) fn check_site(request: &HeaderMap) -> Result<(), Refusal> {
    match request.get("sec-fetch-site") {
        Some(site) if site != "same-origin" && site != "none" => {
            Err(Refusal(StatusCode::FORBIDDEN, "the form was sent from another site"))
        }
        _ => Ok(()),
    }
}
