//! A served folder with a desk, and browsers that sign in to it.

use std::{collections::BTreeMap, fs, net::SocketAddr, path::PathBuf, time::Duration};

use tempfile::TempDir;
use tickreel_remote::{Accounts, Role, Server, ServerBuilder};
use tickreel_suite::{
    growing::backdate,
    http::{self, Message},
};

use crate::support::token;

pub struct Desk {
    server: Option<Server>,
    pub address: SocketAddr,
    folder: TempDir,
    delay: Duration,
}

impl Desk {
    /// An empty folder, which is not served yet.
    pub fn new(delay: Duration) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("served")).unwrap();
        Self { server: None, address: ([127, 0, 0, 1], 0).into(), folder, delay }
    }

    pub fn started(delay: Duration) -> Self {
        let mut desk = Self::new(delay);
        desk.start(|builder| builder);
        desk
    }

    /// Starts it with the staff token and these settings, or starts it again on the same port.
    pub fn start(&mut self, configure: impl FnOnce(ServerBuilder) -> ServerBuilder) -> &Server {
        self.server = None;
        let builder = Server::builder(self.path("")).listen(self.address).delay(self.delay).token(token());
        let server = configure(builder.desk(self.state())).start().unwrap();
        self.address = server.address();
        self.server.insert(server)
    }

    pub fn stop(&mut self) {
        self.server = None;
    }

    /// A path in the served folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join("served").join(name)
    }

    /// The desk's own folder.
    pub fn state(&self) -> PathBuf {
        self.folder.path().join("state")
    }

    /// Adds a file that is older than any delay.
    pub fn write(&self, name: &str, bytes: &[u8]) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        backdate(&self.path(name));
    }

    pub fn accounts(&self) -> Accounts {
        Accounts::open(self.state()).unwrap()
    }

    /// A browser that has not signed in.
    pub fn stranger(&self) -> Browser {
        Browser::at(self.address)
    }

    /// Makes a moderator, and signs them in.
    pub fn moderator(&self, name: &str) -> Browser {
        self.accounts().add(name, Role::Moderator, "test").unwrap();
        self.by_new_link(name)
    }

    /// Makes a viewer, and signs them in.
    pub fn viewer(&self, name: &str) -> Browser {
        self.accounts().add(name, Role::Viewer, "test").unwrap();
        self.by_new_link(name)
    }

    /// Signs an account in, in a new browser.
    pub fn by_new_link(&self, name: &str) -> Browser {
        let mut browser = self.stranger();
        let link = self.accounts().link(name, "test").unwrap().url("");
        assert_eq!(browser.use_link(&link).status(), 303);
        browser
    }
}

/// Sends its cookies to every URL, unlike a real browser, and follows no redirect.
#[derive(Clone)]
pub struct Browser {
    pub address: SocketAddr,
    pub cookies: BTreeMap<String, String>,
    /// Header lines for every request.
    pub headers: Vec<String>,
}

impl Browser {
    pub fn at(address: SocketAddr) -> Self {
        Self { address, cookies: BTreeMap::new(), headers: vec!["Accept: text/html".into()] }
    }

    /// A copy that also sends this header line.
    pub fn with(&self, header: &str) -> Self {
        let mut browser = self.clone();
        browser.headers.push(header.into());
        browser
    }

    pub fn get(&self, target: &str) -> Message {
        self.send("GET", target, None)
    }

    /// Sends a form with the session's form token.
    pub fn post(&self, target: &str, fields: &[(&str, &str)]) -> Message {
        self.post_as_is(target, &[&[("form_token", &*self.form_token())], fields].concat())
    }

    /// Sends a form with only these fields.
    pub fn post_as_is(&self, target: &str, fields: &[(&str, &str)]) -> Message {
        self.send("POST", target, Some(&serde_urlencoded::to_string(fields).unwrap()))
    }

    pub fn send(&self, method: &str, target: &str, form: Option<&str>) -> Message {
        let cookies: Vec<_> = self.cookies.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let cookies = format!("Cookie: {}", cookies.join("; "));
        let mut headers: Vec<_> = self.headers.iter().map(String::as_str).collect();
        if !self.cookies.is_empty() {
            headers.push(&cookies);
        }
        if form.is_some() {
            headers.push("Content-Type: application/x-www-form-urlencoded");
        }
        http::send(self.address, method, target, &headers, form.map(str::as_bytes))
    }

    /// The token in the signed-in user's forms.
    pub fn form_token(&self) -> String {
        field(&self.get("/staff/account"), "form_token")
    }

    /// Opens a sign-in link, given from the site's root on, and presses its button.
    pub fn use_link(&mut self, link: &str) -> Message {
        let secret = field(&self.get(link), "link");
        let answer = self.post_as_is(link.split('?').next().unwrap(), &[("link", &secret)]);
        self.keep_cookies(answer)
    }

    /// Stores the cookies that an answer sets.
    pub fn keep_cookies(&mut self, answer: Message) -> Message {
        for cookie in answer.header("set-cookie").lines() {
            let (name, value) = cookie.split(';').next().unwrap().split_once('=').unwrap();
            self.cookies.insert(name.into(), value.into());
        }
        answer
    }
}

/// The value of a page's first hidden input with this name.
pub fn field(page: &Message, name: &str) -> String {
    let text = page.text();
    let (_, rest) =
        text.split_once(&format!(r#"name="{name}" value=""#)).unwrap_or_else(|| panic!("no {name} in {text}"));
    rest.split('"').next().unwrap().replace("&amp;", "&")
}
