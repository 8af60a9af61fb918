//! What all requests share.

use std::{
    fs,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    path::{Path, PathBuf},
    sync::Arc,
};

use axum::http::HeaderMap;
use tokio::sync::watch;

use super::{
    accounts::{Gate, Proxy},
    bug_reports::BugReports,
    cases::Cases,
    catalogue::Catalogue,
    cross_origin::AllowedOrigins,
    health::Monitor,
    library::Library,
    matches::Matches,
    permits::Permits,
    summary::Summaries,
    web_viewers::WebViewers,
    webhook::Outbox,
};
use crate::{Error, ErrorKind, Token};

pub(super) struct Site {
    pub library: Arc<Library>,
    pub catalogue: Arc<Catalogue>,
    pub summaries: Arc<Summaries>,
    pub matches: Matches,
    pub monitor: Monitor,
    pub permits: Permits,
    /// `None` unless the server has a desk for staff.
    pub desk: Option<Desk>,
    pub token: Option<Token>,
    pub origins: AllowedOrigins,
    pub web_viewers: WebViewers,
    pub public_url: Option<String>,
    pub address: SocketAddr,
    pub stopping: watch::Receiver<bool>,
}

/// The staff's part of the site.
pub(super) struct Desk {
    /// The folder in which the desk keeps what it stores.
    pub state: PathBuf,
    pub gate: Gate,
    pub cases: Arc<Cases>,
    pub bug_reports: Arc<BugReports>,
    /// `None` unless the desk has a webhook.
    pub outbox: Option<Arc<Outbox>>,
}

impl Desk {
    /// Opens the desk in its folder, and creates the folder if need be. `served` is `None` for a bucket.
    pub fn open(state: PathBuf, proxy: Option<Proxy>, served: Option<&Path>) -> Result<Self, Error> {
        create_state_folder(&state)?;
        let gate = Gate::open(&state, proxy)?;
        let cases = Arc::new(Cases::new(&state, served.map(Into::into)));
        let bug_reports = Arc::new(BugReports::new(&state));
        Ok(Self { state, gate, cases, bug_reports, outbox: None })
    }
}

/// Creates a desk's folder for its owner alone, unless it exists.
pub(super) fn create_state_folder(state: &Path) -> Result<(), Error> {
    let mut folder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
    folder.recursive(true).create(state).map_err(|error| {
        Error::caused_by(ErrorKind::Config, error).context(format_args!("cannot create {}", state.display()))
    })
}

/// Options that create a file in a desk's folder for its owner alone.
pub(super) fn owner_only() -> fs::OpenOptions {
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut options = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

impl Site {
    /// The site's address as the sender of this request reaches it, without a slash at the end.
    pub fn base_url(&self, request: &HeaderMap) -> String {
        self.public_url.clone().unwrap_or_else(|| {
            let value = |name: &str| request.get(name).and_then(|value| value.to_str().ok());
            let host = value("host").filter(|host| !host.is_empty() && !host.contains('/') && is_plain(host));
            let scheme = value("x-forwarded-proto").filter(|scheme| *scheme == "https").unwrap_or("http");
            format!("{scheme}://{}", host.map_or(self.address.to_string(), String::from))
        })
    }

    /// Whether the sender of this request reaches the site over HTTPS, by the public URL or by the proxy's word.
    pub fn is_https(&self, request: &HeaderMap) -> bool {
        self.base_url(request).starts_with("https:") || request.get("x-forwarded-proto").is_some_and(|it| it == "https")
    }
}

/// The URL for a browser on this machine, of a server that listens on `address`.
pub(super) fn local_url(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    format!("http://{address}")
}

/// Whether a URL has no character that any shell would act on inside double quotes.
pub(super) fn is_plain(url: &str) -> bool {
    url.len() < 512 && url.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._:/[]".contains(&byte))
}
