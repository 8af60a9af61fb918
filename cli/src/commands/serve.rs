//! `tickreel serve`

use std::{
    net::{SocketAddr, ToSocketAddrs},
    path::{Path, PathBuf},
    time::Duration,
};

use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use tickreel_remote::{ErrorKind, Server, ServerBuilder, Webhook, WebhookFormat};

use crate::{
    console,
    failure::{Exit, Failure},
    signal::Signal,
    small_file, url,
};

/// Each spectator takes a descriptor, and the usual limit is 1,024.
const DESCRIPTORS: u64 = 16_384;

#[derive(clap::Args)]
pub struct Args {
    /// The folder to serve, with its subfolders, or the s3:// URL that `push` uploads to
    dir: PathBuf,
    /// Where to listen; 0.0.0.0:8080 is open to the network, and port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080", value_parser = address)]
    listen: SocketAddr,
    /// Release each chunk to the public this long after it has reached the disk
    #[arg(long, value_name = "SECONDS", default_value = "0", value_parser = seconds, allow_hyphen_values = true)]
    delay: Duration,
    /// The URL at which spectators reach it, for the commands on its page and the webhook's links [default: the one they came by]
    #[arg(long, value_name = "URL")]
    public_url: Option<String>,
    /// Let pages of this origin, like https://game.example, read what is public; repeat it, or give * for all
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<String>,
    /// Offer the web viewer in this folder on each match's page; with GAME=, only for that game; may be repeated
    #[arg(long, value_name = "[GAME=]DIR", value_parser = PathBufValueParser::new().map(WebViewer::parse))]
    web_viewer: Vec<WebViewer>,
    /// Add the desk, where staff sign in and file cases, and keep its accounts and catalogue in this folder
    #[arg(long, value_name = "STATE_FOLDER")]
    desk: Option<PathBuf>,
    /// Let a proxy sign staff in to the desk: it sends the secret in this file as the header Tickreel-Proxy-Secret
    #[arg(long, value_name = "FILE", requires = "desk")]
    proxy_secret_file: Option<PathBuf>,
    /// The header in which that proxy names the user
    #[arg(long, value_name = "NAME", default_value = "Remote-User", requires = "proxy_secret_file")]
    proxy_user_header: String,
    /// Keep the catalogue, which searches use, in this file [default: in the desk's folder, or else a temporary file]
    #[arg(long, value_name = "FILE")]
    catalogue: Option<PathBuf>,
    /// Post new cases and trouble to the webhook whose URL is in this file
    #[arg(long, value_name = "FILE", requires = "desk")]
    webhook_file: Option<PathBuf>,
    /// The form of the webhook's messages [default: discord for a URL of Discord's, or else json]
    #[arg(long, value_name = "FORMAT", requires = "webhook_file", value_parser = webhook_format(), ignore_case = true)]
    webhook_format: Option<WebhookFormat>,
    /// Post one test message to the webhook, and exit without serving
    #[arg(long, requires = "webhook_file")]
    webhook_test: bool,
}

#[derive(Clone)]
struct WebViewer {
    game: Option<String>,
    dir: PathBuf,
}

impl WebViewer {
    /// Reads `DIR` or `GAME=DIR`. An equals sign after a slash belongs to the path.
    fn parse(given: PathBuf) -> Self {
        match given.to_str().and_then(|text| text.split_once('=')) {
            Some((game, dir)) if !game.contains(std::path::is_separator) => {
                Self { game: Some(game.into()), dir: dir.into() }
            }
            _ => Self { game: None, dir: given },
        }
    }

    fn add_to(&self, builder: ServerBuilder) -> ServerBuilder {
        match &self.game {
            Some(game) => builder.web_viewer_for(game, &self.dir),
            None => builder.web_viewer(&self.dir),
        }
    }
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let text = text.trim();
    let found = if text.parse::<u16>().is_ok() { format!("127.0.0.1:{text}") } else { text.into() }.to_socket_addrs();
    found.ok().and_then(|mut all| all.next()).ok_or("give an address and a port, like 127.0.0.1:8080")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.trim().trim_end_matches(['s', 'S']).parse().ok();
    seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or("give a number of seconds, like 120")
}

fn webhook_format() -> impl TypedValueParser<Value = WebhookFormat> {
    PossibleValuesParser::new(["json", "discord"])
        .map(|name| if name.eq_ignore_ascii_case("json") { WebhookFormat::Json } else { WebhookFormat::Discord })
}

fn read_webhook(file: &Path, format: Option<WebhookFormat>) -> Result<Webhook, Failure> {
    // What names no file may be the URL itself, so it is not repeated.
    if !file.exists() {
        return Err(Failure::usage(
            "--webhook-file: there is no such file; a webhook's URL is a secret, so save it in a file and give that path",
        ));
    }
    let webhook = small_file::read("--webhook-file", file, Webhook::parse)?;
    Ok(format.into_iter().fold(webhook, Webhook::with_format))
}

fn test_webhook(builder: &ServerBuilder) -> Result<Exit, Failure> {
    builder.test_webhook().map_err(|error| match error.kind() {
        ErrorKind::Remote => Failure::new(Exit::Rejected, error),
        _ => Failure::usage(error),
    })?;
    console::print_lines(&["The webhook took the test message. Check that its link opens the desk.".to_owned()])?;
    Ok(Exit::Success)
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let signal = Signal::catch()?;
    tickreel_host::log::install(|_, line| console::note(line));
    // If it stays low, connections wait, and the server says so.
    let _ = rlimit::increase_nofile_limit(DESCRIPTORS);
    let builder = Server::builder(&args.dir).listen(args.listen).delay(args.delay);
    let builder = url::token().into_iter().fold(builder, |builder, token| builder.token(token));
    let builder = args.public_url.iter().fold(builder, |builder, url| builder.public_url(url));
    let builder = args.desk.iter().fold(builder, |builder, state| builder.desk(state));
    let secret =
        args.proxy_secret_file.as_ref().map(|file| url::read_token("--proxy-secret-file", file)).transpose()?;
    let builder = secret.into_iter().fold(builder, |builder, it| builder.sign_on_proxy(&args.proxy_user_header, it));
    let builder = args.catalogue.iter().fold(builder, |builder, file| builder.catalogue(file));
    let webhook = args.webhook_file.as_ref().map(|file| read_webhook(file, args.webhook_format)).transpose()?;
    let builder = webhook.into_iter().fold(builder, ServerBuilder::webhook);
    let builder = args.allow_origin.iter().fold(builder, |builder, origin| builder.allow_origin(origin));
    let mut builder = args.web_viewer.iter().fold(builder, |builder, viewer| viewer.add_to(builder));
    for (file, what) in [
        (url::token_file(), "the staff token"),
        (args.proxy_secret_file.as_deref(), "the proxy's secret"),
        (args.webhook_file.as_deref(), "the webhook's URL"),
    ] {
        if let Some(file) = file {
            builder = builder.secret_file(file, what);
        }
    }
    if args.webhook_test {
        return test_webhook(&builder);
    }
    let server = builder.start().map_err(Failure::usage)?;
    let delay =
        if args.delay.is_zero() { "no delay".into() } else { format!("a delay of {} s", args.delay.as_secs_f64()) };
    console::print_lines(&[format!("Serving {} with {delay} at http://{}/", args.dir.display(), server.address())])?;
    if let Some(link) = server.first_sign_in_link() {
        let how = format!("Sign in to the desk as {} with this link, which works once:", link.name());
        console::print_lines(&[how, link.url(server.url())])?;
    }
    for WebViewer { game, dir } in &args.web_viewer {
        let games = game.as_ref().map(|game| format!(" of the game {game}")).unwrap_or_default();
        console::print_lines(&[format!("Offering the web viewer in {} for public matches{games}", dir.display())])?;
    }
    if args.webhook_file.is_some() {
        console::print_lines(&[format!(
            "Posting new cases and trouble to the webhook, with links to {}/",
            server.url()
        )])?;
    }
    while !signal.comes_within(Duration::from_secs(60)) {}
    drop(server);
    Ok(Exit::Success)
}
