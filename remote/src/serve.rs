//! Serves a folder of demos over HTTP.

mod accounts;
mod assets;
mod bug_reports;
mod cases;
mod catalogue;
mod connections;
mod cross_origin;
mod data;
mod demo;
mod encoding;
mod feed;
mod guard;
mod health;
mod layout;
mod library;
mod listed;
mod listing;
mod matches;
mod page;
mod permits;
mod plain_path;
mod refusal;
mod routes;
mod site;
mod summary;
mod visitor;
mod watch;
mod web_viewers;
mod webhook;

use std::{
    fmt,
    net::{Ipv4Addr, SocketAddr},
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tokio::{runtime::Runtime, task::JoinHandle};

use self::{
    accounts::Proxy,
    catalogue::Catalogue,
    cross_origin::AllowedOrigins,
    health::Monitor,
    library::{Library, Origin},
    matches::Matches,
    site::{Desk, Site},
    web_viewers::WebViewers,
    webhook::Outbox,
};
pub use self::{
    accounts::{Account, Accounts, Role, SignInLink},
    catalogue::{CataloguedFile, Finder},
    webhook::{Webhook, WebhookFormat},
};
use crate::{Error, ErrorKind, Token, location::Location};

const DELAY_MAX: Duration = Duration::from_secs(7 * 86_400);
/// How long stopping waits for reads of files that are under way. A read cannot be interrupted, and a disk may hang.
const READS_END_TIME: Duration = Duration::from_secs(30);
/// The most threads that read files at once.
const READERS_MAX: usize = 32;

/// Serves the demos in a folder and its subfolders, including those that are still being recorded, until it is dropped.
///
/// The public gets each chunk only after the delay, and nothing of a non-public audience. The server runs on threads of
/// its own, and logs problems through `tracing`.
///
/// ```no_run
/// # use std::time::Duration;
/// let server = tickreel_remote::Server::builder("replays").delay(Duration::from_secs(120)).start()?;
/// println!("http://{}/", server.address());
/// # Ok::<(), tickreel_remote::Error>(())
/// ```
pub struct Server {
    address: SocketAddr,
    url: String,
    first_link: Option<SignInLink>,
    stop: tokio::sync::watch::Sender<bool>,
    running: Option<(Runtime, JoinHandle<()>)>,
}

/// The settings of a [`Server`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ServerBuilder {
    dir: PathBuf,
    address: SocketAddr,
    delay: Duration,
    token: Option<Token>,
    public_url: Option<String>,
    desk: Option<PathBuf>,
    /// The header that names the user, and the proxy's secret.
    proxy: Option<(String, Token)>,
    catalogue: Option<PathBuf>,
    webhook: Option<Webhook>,
    origins: Vec<String>,
    web_viewers: Vec<web_viewers::Given>,
    /// Files with secrets, each with what an error calls it.
    secret_files: Vec<(PathBuf, String)>,
}

impl Server {
    /// Settings for serving this folder on `127.0.0.1:8080`, with no delay and no token.
    ///
    /// `dir` may also be the `s3://` or `file://` URL that `push` was given. S3 takes its settings from the usual `AWS_*`
    /// variables, and [`start`](ServerBuilder::start) fails unless it can list the bucket.
    pub fn builder(dir: impl Into<PathBuf>) -> ServerBuilder {
        let address = (Ipv4Addr::LOCALHOST, 8080).into();
        ServerBuilder {
            dir: dir.into(),
            address,
            delay: Duration::ZERO,
            token: None,
            public_url: None,
            desk: None,
            proxy: None,
            catalogue: None,
            webhook: None,
            origins: Vec::new(),
            web_viewers: Vec::new(),
            secret_files: Vec::new(),
        }
    }

    /// The address that the server listens on.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Where browsers reach the server: its public URL, or else its address as seen from this machine.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The link that signs in a new desk's first moderator, `admin`. Show it to the operator, since it is not stored.
    ///
    /// Each start makes a new one, until it is used or there is another moderator. With a sign-on proxy there is none.
    pub fn first_sign_in_link(&self) -> Option<&SignInLink> {
        self.first_link.as_ref()
    }
}

/// Stops accepting connections, gives the open ones up to 5 seconds to finish, and waits until the server's threads have
/// ended. Only a thread that is still reading a file after 30 seconds more is left behind.
impl Drop for Server {
    fn drop(&mut self) {
        self.stop.send_replace(true);
        if let Some((runtime, serving)) = self.running.take() {
            shut_down(runtime, serving);
        }
    }
}

/// Waits for `last_work`, and then for the runtime's threads to end.
fn shut_down(runtime: Runtime, last_work: impl Future + Send) {
    let wait = || {
        runtime.block_on(last_work);
        runtime.shutdown_timeout(READS_END_TIME);
    };
    // On a thread of its own, since Tokio panics if the caller blocks inside another runtime.
    let _ = std::thread::scope(|scope| scope.spawn(wait).join());
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("address", &self.address).finish_non_exhaustive()
    }
}

impl ServerBuilder {
    /// Listens on this address. With port 0 the system picks a free port.
    pub fn listen(self, address: SocketAddr) -> Self {
        Self { address, ..self }
    }

    /// Releases each chunk to the public this long after it has reached the disk. At most a week.
    pub fn delay(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Sets the staff token. A request that carries it gets every audience, without the delay.
    pub fn token(self, token: Token) -> Self {
        Self { token: Some(token), ..self }
    }

    /// The URL at which spectators reach the server, used in the commands on its page. By default, each request's own host
    /// is used.
    pub fn public_url(self, url: &str) -> Self {
        Self { public_url: Some(url.into()), ..self }
    }

    /// Adds the desk, where staff sign in and file cases. It keeps what it stores in the folder `state`, which is created
    /// if need be. With a desk, the public gets only what is in a host's `matches` folder.
    pub fn desk(self, state: impl Into<PathBuf>) -> Self {
        Self { desk: Some(state.into()), ..self }
    }

    /// Lets a proxy sign staff in to the [`desk`](Self::desk), in place of links and passwords.
    ///
    /// The proxy puts the name of an [account](Accounts) into the header `user_header`, and `secret` into
    /// `Tickreel-Proxy-Secret`. The secret must have at least 32 characters.
    pub fn sign_on_proxy(self, user_header: &str, secret: Token) -> Self {
        Self { proxy: Some((user_header.into(), secret)), ..self }
    }

    /// Keeps the catalogue, which searches use, in this file, so that a restart need not read the demos again. By default
    /// it is `catalogue.sqlite` in the desk's folder, or without a desk a temporary file.
    ///
    /// The file is only a cache. It holds chat of every audience, so only its owner can read it.
    pub fn catalogue(self, file: impl Into<PathBuf>) -> Self {
        Self { catalogue: Some(file.into()), ..self }
    }

    /// Has the [`desk`](Self::desk) post new cases and trouble to a webhook, with links that start with the
    /// [`public_url`](Self::public_url). The messages hold what only staff may see, and are not delayed.
    ///
    /// Cases from before the first start with a webhook are not posted. After that, each is posted at least once, also
    /// across restarts.
    pub fn webhook(self, webhook: Webhook) -> Self {
        Self { webhook: Some(webhook), ..self }
    }

    /// Lets the pages of another origin, such as `https://game.example`, read the public's listing and demos. Call it
    /// for each origin, or with `*` for all. By default, none may. What is for staff is never shared.
    pub fn allow_origin(mut self, origin: &str) -> Self {
        self.origins.push(origin.into());
        self
    }

    /// Has each public match's page offer the web viewer in this folder, unless the match's game has
    /// [one of its own](Self::web_viewer_for).
    ///
    /// The folder must have an `index.html`, and everyone can read its files. The viewer runs in a sandbox, and gets
    /// only the public's copy of a match.
    pub fn web_viewer(mut self, dir: impl Into<PathBuf>) -> Self {
        self.web_viewers.push(web_viewers::Given { game: None, dir: dir.into() });
        self
    }

    /// Offers a [web viewer](Self::web_viewer) for the demos whose header names this game, in any letter case.
    pub fn web_viewer_for(mut self, game: &str, dir: impl Into<PathBuf>) -> Self {
        self.web_viewers.push(web_viewers::Given { game: Some(game.into()), dir: dir.into() });
        self
    }

    /// Has [`start`](Self::start) fail if a web viewer's folder holds this file, which the error calls `what`.
    #[doc(hidden)]
    pub fn secret_file(mut self, file: impl Into<PathBuf>, what: &str) -> Self {
        self.secret_files.push((file.into(), what.into()));
        self
    }

    /// Posts one test message to the [`webhook`](Self::webhook), and fails unless it is taken within 15 seconds. This
    /// touches no file and no port, so a server with the same settings may be running.
    #[doc(hidden)]
    pub fn test_webhook(&self) -> Result<(), Error> {
        let webhook = self.webhook.as_ref().ok_or_else(|| Error::config("there is no webhook to test"))?;
        let public_url = self.public_url.as_deref().map(checked_public_url).transpose()?;
        webhook.check(public_url.is_some())?;
        webhook.send_test(&public_url.unwrap_or_else(|| site::local_url(self.address)))
    }

    /// Starts serving.
    pub fn start(self) -> Result<Server, Error> {
        let Self { dir, address, delay, token, public_url, desk, proxy, catalogue, webhook, .. } = self;
        if delay > DELAY_MAX {
            return Err(Error::config("the delay can be at most a week"));
        }
        let public_url = public_url.as_deref().map(checked_public_url).transpose()?;
        let origins = AllowedOrigins::parse(&self.origins)?;
        let web_viewers = WebViewers::open(&self.web_viewers)?;
        let origin = Origin::open(&dir)?;
        if proxy.is_some() && desk.is_none() {
            return Err(Error::config("a sign-on proxy needs a desk"));
        }
        if let Some(webhook) = &webhook {
            if desk.is_none() {
                return Err(Error::config("a webhook needs a desk"));
            }
            webhook.check(public_url.is_some())?;
        }
        let proxy = proxy.map(|(header, secret)| Proxy::new(&header, secret, token.as_ref())).transpose()?;
        let mut desk = desk.map(|state| Desk::open(state, proxy, origin.folder())).transpose()?;
        let folder = origin.folder().map(PathBuf::from);
        let library = Library::new(origin, delay, desk.is_some());
        let library = Arc::new(library.with_copies(desk.as_ref().map(|desk| desk.cases.copies())));
        if let Some(desk) = &mut desk {
            library.check_desk_is_private(&desk.state)?;
            if webhook.is_some() {
                desk.outbox = Some(Arc::new(Outbox::open(&desk.state, &desk.cases)?));
            }
        }
        let catalogue_file = catalogue.or_else(|| desk.as_ref().map(|desk| desk.state.join("catalogue.sqlite")));
        let catalogue = Catalogue::open(library.clone(), catalogue_file.as_deref())?;
        let private = [
            (folder.as_ref(), "the served demos"),
            (desk.as_ref().map(|desk| &desk.state), "the desk's folder"),
            (catalogue_file.as_ref(), "the catalogue"),
        ];
        let secret_files = self.secret_files.iter().map(|(file, what)| (Some(file), what.as_str()));
        for (path, what) in private.into_iter().chain(secret_files) {
            path.map_or(Ok(()), |path| web_viewers.check_none_holds(path, what))?;
        }
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .thread_name("tickreel-serve")
            .max_blocking_threads(READERS_MAX)
            .enable_all()
            .build()
            .map_err(|error| Error::caused_by(ErrorKind::Io, error).context("cannot start a thread"))?;
        let listener = {
            let _inside = runtime.enter();
            connections::listen(address)
        };
        let (listener, address) = match listener.and_then(|listener| listener.local_addr().map(|own| (listener, own))) {
            Ok(listening) => listening,
            Err(error) => {
                shut_down(runtime, async {});
                return Err(
                    Error::caused_by(ErrorKind::Config, error).context(format_args!("cannot listen on {address}"))
                );
            }
        };
        let (stop, stopping) = tokio::sync::watch::channel(false);
        runtime.spawn(library.clone().discover());
        catalogue.keep_up(&runtime, stopping.clone());
        let site = Arc::new(Site {
            catalogue,
            monitor: Monitor::new(library.clone(), folder.as_deref()),
            matches: Matches::new(library.clone()),
            library,
            summaries: Arc::default(),
            permits: Default::default(),
            desk,
            token,
            origins,
            web_viewers,
            public_url,
            address,
            stopping: stopping.clone(),
        });
        runtime.spawn(site.matches.close_idle());
        runtime.spawn(bug_reports::keep_expiring(site.clone()));
        let serving = runtime.spawn(connections::serve(listener, routes::router(site.clone()), stopping));
        let url = site.public_url.clone().unwrap_or_else(|| site::local_url(address));
        let mut server = Server { address, url, first_link: None, stop, running: Some((runtime, serving)) };
        if let (Some(webhook), Some((runtime, _))) = (&webhook, &server.running) {
            webhook::start(runtime, webhook, &site, &server.url)?;
        }
        // This comes last, so that a second server, which cannot listen, does not replace the running one's link.
        if let Some(desk) = &site.desk {
            server.first_link = desk.gate.start(&server.url)?;
        }
        Ok(server)
    }
}

/// The public URL without a slash at its end.
fn checked_public_url(url: &str) -> Result<String, Error> {
    match Location::parse(url) {
        Ok(Location::Http(url)) if url.query().is_none() && site::is_plain(url.as_str()) => {
            Ok(url.as_str().trim_end_matches('/').into())
        }
        _ => Err(Error::config("the public URL must be a plain http:// or https:// one, like https://demos.example")),
    }
}

/// Runs blocking file I/O on Tokio's blocking pool, so that it does not hold up the threads that answer requests.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> std::io::Result<T> + Send + 'static) -> std::io::Result<T> {
    tokio::task::spawn_blocking(work).await?
}

/// Locks a mutex even if it is poisoned, so that a panic in one request does not fail all later ones.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
