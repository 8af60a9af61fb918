//! What an operator does to accounts.

use std::{
    fmt,
    path::PathBuf,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use super::{
    file::{self, ACCOUNTS_MAX, AccountsFile, Link, Role, StoredAccount},
    secret::Secret,
    store::{self, Change, Store},
};
use crate::{Error, protocol, serve::site};

/// Long enough for someone in another time zone to read the message that brings the link.
const LINK_SECONDS: u64 = 24 * 3600;
const FIRST_NAME: &str = "admin";
/// The author of what the server does by itself. No account can have this name.
const SERVER: &str = "tickreel serve";

/// The accounts of a desk. Changes take effect at once, also in a server that is running.
///
/// Each change is entered in `accounts.log` in the desk's folder, with `by` as its author. Names are matched in any
/// letter case.
///
/// ```no_run
/// use tickreel_remote::{Accounts, Role};
///
/// let accounts = Accounts::open("desk")?;
/// accounts.add("maria", Role::Moderator, "operator")?;
/// println!("{}", accounts.link("maria", "operator")?.url("https://demos.example"));
/// # Ok::<(), tickreel_remote::Error>(())
/// ```
pub struct Accounts {
    pub(super) store: Store,
}

/// A member of staff.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Account {
    /// The name that they sign in with, and that their actions are entered under.
    pub name: String,
    /// What they may do.
    pub role: Role,
    /// When the account was made.
    pub added: SystemTime,
    /// Whether they have set a password.
    pub has_password: bool,
    /// When their sign-in link expires, if they have one that still works.
    pub link_expires: Option<SystemTime>,
    /// How many sessions they have that have not ended.
    pub sessions: usize,
}

/// A link that signs one account in, once. It is a secret, and `Debug` does not show it.
#[derive(Clone, Debug)]
pub struct SignInLink {
    name: String,
    secret: Secret,
    expires: u64,
}

impl SignInLink {
    /// The name of the account that it signs in.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The link, for a desk that browsers reach at `site`, such as `https://demos.example`.
    pub fn url(&self, site: &str) -> String {
        format!("{}{}/sign-in?link={}", site.trim_end_matches('/'), protocol::STAFF_PATH, self.secret.reveal())
    }

    /// When it stops working.
    pub fn expires(&self) -> SystemTime {
        time(self.expires)
    }
}

impl Accounts {
    /// Opens the accounts in a desk's folder, and creates the folder if need be.
    pub fn open(state: impl Into<PathBuf>) -> Result<Self, Error> {
        let state = state.into();
        site::create_state_folder(&state)?;
        let store = Store::new(state);
        store.read()?;
        Ok(Self { store })
    }

    /// All accounts, oldest first.
    pub fn list(&self) -> Result<Vec<Account>, Error> {
        let now = store::now();
        Ok(self.store.read()?.accounts.iter().map(|account| describe(account, now)).collect())
    }

    /// Where the desk was last served: its public URL, or else the address that it listened on. `None` if it never was.
    pub fn site_url(&self) -> Result<Option<String>, Error> {
        Ok(self.store.read()?.url.clone())
    }

    /// Makes an account. Its owner gets in by a [`link`](Self::link), or through a sign-on proxy.
    ///
    /// A name is 1 to 64 ASCII letters, digits and the characters `._-@+`. A desk has at most 1,000 accounts.
    pub fn add(&self, name: &str, role: Role, by: &str) -> Result<Account, Error> {
        self.store.change(|change| add(change, name, role, by))
    }

    /// Makes a sign-in link that works once, within 24 hours. The account's earlier link stops working.
    pub fn link(&self, name: &str, by: &str) -> Result<SignInLink, Error> {
        self.store.change(|change| link(change, name, by, false))
    }

    /// Changes what an account may do, also in its running sessions.
    pub fn set_role(&self, name: &str, role: Role, by: &str) -> Result<Account, Error> {
        self.store.change(|change| {
            let account = existing(&mut change.file, name)?;
            account.role = role;
            let account = describe(account, change.now);
            change.enter(by, &format!("made {} a {role}", account.name));
            Ok(account)
        })
    }

    /// Removes an account, with its password, link and sessions. Returns the account as it was.
    pub fn revoke(&self, name: &str, by: &str) -> Result<Account, Error> {
        self.store.change(|change| {
            let account = describe(existing(&mut change.file, name)?, change.now);
            change.file.accounts.retain(|other| other.name != account.name);
            change.enter(by, &format!("revoked {}", account.name));
            Ok(account)
        })
    }

    /// Notes where the desk is served, for the links that are made later.
    pub(super) fn set_site_url(&self, url: &str) -> Result<(), Error> {
        self.store.change(|change| {
            change.file.url = Some(url.into());
            Ok(())
        })
    }

    /// Makes a moderator if there is no account, and returns their link. Until that link is used or another moderator
    /// is added, each call replaces it, since only its hash is kept and it cannot be shown again.
    pub(super) fn first_link(&self) -> Result<Option<SignInLink>, Error> {
        self.store.change(|change| {
            let accounts = &change.file.accounts;
            let mut moderators = accounts.iter().filter(|account| account.role == Role::Moderator);
            let name = match (moderators.next(), moderators.next()) {
                (Some(only), None) if only.link.as_ref().is_some_and(|link| link.is_first) => only.name.clone(),
                _ if accounts.is_empty() => add(change, FIRST_NAME, Role::Moderator, SERVER)?.name,
                _ => return Ok(None),
            };
            link(change, &name, SERVER, true).map(Some)
        })
    }
}

impl fmt::Debug for Accounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Accounts").field("folder", &self.store.folder).finish_non_exhaustive()
    }
}

fn add(change: &mut Change, name: &str, role: Role, by: &str) -> Result<Account, Error> {
    file::check_name(name).map_err(Error::config)?;
    if let Some(other) = change.file.named(name) {
        return Err(Error::config(format_args!("there is already an account named {}", other.name)));
    }
    if change.file.accounts.len() >= ACCOUNTS_MAX {
        return Err(Error::config(format_args!("a desk has at most {ACCOUNTS_MAX} accounts; revoke one first")));
    }
    let account = StoredAccount::new(name, role, change.now);
    let added = describe(&account, change.now);
    change.file.accounts.push(account);
    change.enter(by, &format!("added {name} as a {role}"));
    Ok(added)
}

fn link(change: &mut Change, name: &str, by: &str, is_first: bool) -> Result<SignInLink, Error> {
    let account = existing(&mut change.file, name)?;
    let link =
        SignInLink { name: account.name.clone(), secret: Secret::generate()?, expires: change.now + LINK_SECONDS };
    account.link = Some(Link { hash: link.secret.hash(), expires: link.expires, is_first });
    change.enter(by, &format!("made a sign-in link for {}", link.name));
    Ok(link)
}

fn existing<'a>(file: &'a mut AccountsFile, name: &str) -> Result<&'a mut StoredAccount, Error> {
    // What is no name is not repeated: it may be a link that was pasted in the wrong place.
    file::check_name(name).map_err(Error::config)?;
    file.named_mut(name).ok_or_else(|| Error::config(format_args!("there is no account named {name}")))
}

fn describe(account: &StoredAccount, now: u64) -> Account {
    Account {
        name: account.name.clone(),
        role: account.role,
        added: time(account.added),
        has_password: account.password.is_some(),
        link_expires: account.link.as_ref().filter(|link| now < link.expires).map(|link| time(link.expires)),
        sessions: account.sessions.iter().filter(|session| now < session.expires).count(),
    }
}

/// A time that the system cannot hold, which only an edited file has, becomes 1970.
fn time(seconds: u64) -> SystemTime {
    UNIX_EPOCH.checked_add(Duration::from_secs(seconds)).unwrap_or(UNIX_EPOCH)
}
