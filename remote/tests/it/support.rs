//! A served folder.

use std::{fs, io, net::SocketAddr, path::PathBuf, time::Duration};

use serde_json::Value;
use tempfile::TempDir;
use tickreel_player::{Demo, Edit, PartSource, Source};
use tickreel_remote::{Client, Server, Token};
use tickreel_suite::{
    game::Match,
    growing::backdate,
    http::{self, Message, answer},
};

pub const STAFF: &str = "Authorization: Bearer a-token-for-the-staff";
pub const HOUR: Duration = Duration::from_secs(3600);

pub fn token() -> Token {
    Token::parse("a-token-for-the-staff").unwrap()
}

pub struct Site {
    server: Option<Server>,
    pub address: SocketAddr,
    folder: TempDir,
    delay: Duration,
}

impl Site {
    /// An empty folder, which is not served yet.
    pub fn new(delay: Duration) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("served")).unwrap();
        Self { server: None, address: ([127, 0, 0, 1], 0).into(), folder, delay }
    }

    pub fn started(delay: Duration) -> Self {
        let mut site = Self::new(delay);
        site.start();
        site
    }

    /// Starts it, or starts it again on the same port.
    pub fn start(&mut self) {
        self.stop();
        let server =
            Server::builder(self.path("")).listen(self.address).delay(self.delay).token(token()).start().unwrap();
        (self.address, self.server) = (server.address(), Some(server));
    }

    pub fn stop(&mut self) {
        self.server = None;
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join("served").join(name)
    }

    /// Adds a file that is older than any delay.
    pub fn write(&self, name: &str, bytes: &[u8]) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        backdate(&self.path(name));
    }

    pub fn get(&self, target: &str, headers: &[&str]) -> Message {
        http::get(self.address, target, headers)
    }

    pub fn listed(&self, headers: &[&str]) -> Vec<Value> {
        serde_json::from_slice::<Value>(&self.get("/demos", headers).body).unwrap()["demos"].as_array().unwrap().clone()
    }

    pub fn open(&self, name: &str) -> PartSource {
        Client::new().open(&format!("http://{}/demos/{name}", self.address)).unwrap()
    }
}

/// What `tickreel redact` makes of these bytes.
pub fn redacted(bytes: &[u8]) -> Vec<u8> {
    let mut copy = Vec::new();
    Edit::new().redact().write(&Demo::from_source(bytes.to_vec()).unwrap(), &mut copy).unwrap();
    copy
}

pub fn target(request: &Message) -> &str {
    request.line.split(' ').nth(1).unwrap()
}

/// Asks `server` for `target`, with those of the request's headers that `names` lists.
pub fn forward(server: SocketAddr, target: &str, request: &Message, names: &[&str]) -> Message {
    let kept = request.headers.iter().filter(|(name, _)| names.contains(&name.as_str()));
    let lines: Vec<_> = kept.map(|(name, value)| format!("{name}: {value}")).collect();
    http::get(server, target, &lines.iter().map(String::as_str).collect::<Vec<_>>())
}

pub fn encoded(response: &Message) -> Vec<u8> {
    let own = response.headers.iter().filter(|(name, _)| !["content-length", "connection"].contains(&name.as_str()));
    let headers: String = own.map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    answer(response.status(), &headers, &response.body)
}

/// A match that takes more than the client's first and last requests to read.
pub fn bulky_match() -> Match {
    Match::record(
        |builder| builder,
        |game| {
            game.bulky = true;
            game.play(400);
        },
    )
}

/// Reads a source from its end to its start, so that the reads are not one long range.
pub fn all_bytes(source: &PartSource) -> io::Result<Vec<u8>> {
    const READ_BYTES: usize = 50_000;
    let mut bytes = vec![0; source.size()? as usize];
    for (number, read) in bytes.chunks_mut(READ_BYTES).enumerate().rev() {
        source.read_at((number * READ_BYTES) as u64, read)?;
    }
    Ok(bytes)
}
