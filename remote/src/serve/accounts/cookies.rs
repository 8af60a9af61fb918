//! The desk's two cookies.

use std::path::Path;

use axum::http::HeaderMap;
use headers::{Cookie, HeaderMapExt};
use tickreel_format::signing::Hasher;

use super::secret::Secret;

pub(super) const SESSION_SECONDS: u64 = 14 * 86_400;
const BROWSER_SECONDS: u64 = 365 * 86_400;

pub(super) struct Cookies {
    /// Signs its holder in.
    pub session: SecretCookie,
    /// Marks a browser in which an account has signed in. It grants nothing but an allowance of tries.
    pub browser: SecretCookie,
}

pub(super) struct SecretCookie {
    name: String,
    seconds: u64,
}

impl Cookies {
    /// Browsers share cookies between the ports of a host, so each desk's folder leads to names of its own.
    pub fn new(state: &Path) -> Self {
        let state = state.canonicalize().unwrap_or_else(|_| state.into());
        let desk = Hasher::new("desk cookie").part(state.as_os_str().as_encoded_bytes()).finish().to_string();
        let cookie = |kind, seconds| SecretCookie { name: format!("tickreel-{kind}-{}", &desk[..8]), seconds };
        Self { session: cookie("session", SESSION_SECONDS), browser: cookie("browser", BROWSER_SECONDS) }
    }
}

impl SecretCookie {
    pub fn read(&self, request: &HeaderMap) -> Option<Secret> {
        // Another program on this host may have set a cookie that is not ASCII, and `Cookie` would skip the whole header.
        let mut ascii = HeaderMap::new();
        for value in request.get_all("cookie") {
            let bytes: Vec<u8> =
                value.as_bytes().iter().map(|&byte| if byte.is_ascii() { byte } else { b'?' }).collect();
            ascii.append("cookie", bytes.try_into().ok()?);
        }
        Secret::parse(ascii.typed_get::<Cookie>()?.get(&self.name)?)
    }

    /// The `Set-Cookie` value that stores `secret`, or deletes the cookie for `None`.
    ///
    /// It must answer a URL directly under the staff path. It has no `Path`, so the browser takes that URL's folder, which
    /// is the staff path with whatever prefix a proxy has added.
    pub fn set(&self, secret: Option<&Secret>, is_https: bool) -> String {
        let (value, seconds) = secret.map_or((String::new(), 0), |secret| (secret.reveal(), self.seconds));
        let secure = if is_https { "; Secure" } else { "" };
        format!("{}={value}; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}", self.name)
    }
}
