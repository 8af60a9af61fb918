//! A sign-on proxy, which names the user in a header and proves itself with a shared secret.

use axum::http::{HeaderMap, HeaderName};

use crate::{Error, Token};

const SECRET_HEADER: &str = "tickreel-proxy-secret";
/// Guesses at the secret are not limited, so it must be long: 32 hex digits are 128 bits.
const SECRET_CHARS_MIN: usize = 32;

pub(crate) struct Proxy {
    user_header: HeaderName,
    pub(super) secret: Token,
}

impl Proxy {
    pub fn new(user_header: &str, secret: Token, staff_token: Option<&Token>) -> Result<Self, Error> {
        let user_header = HeaderName::try_from(user_header.trim()).ok().filter(|name| name != SECRET_HEADER);
        let user_header =
            user_header.ok_or_else(|| Error::config("the proxy's user header must be a name like Remote-User"))?;
        if secret.text().len() < SECRET_CHARS_MIN {
            return Err(Error::config(format_args!(
                "the proxy's secret must have at least {SECRET_CHARS_MIN} characters"
            )));
        }
        if staff_token.is_some_and(|token| token.text() == secret.text()) {
            return Err(Error::config("the proxy's secret must differ from the staff token, which may only view"));
        }
        Ok(Self { user_header, secret })
    }

    /// The user that a request names, if it also has the secret.
    pub(super) fn user<'a>(&self, request: &'a HeaderMap) -> Option<&'a [u8]> {
        if !self.secret.matches(request.get(SECRET_HEADER)?.as_bytes()) {
            return None;
        }
        // If the proxy has added its header to one from the client, there is no telling which is whose.
        let mut users = request.get_all(&self.user_header).iter();
        match (users.next(), users.next()) {
            (Some(user), None) if !user.is_empty() => Some(user.as_bytes()),
            _ => None,
        }
    }
}
