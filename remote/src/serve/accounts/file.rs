//! The stored form of `accounts.json`. It holds no secret, only hashes. Times are seconds since 1970.

use std::{collections::HashSet, fmt};

use argon2::{Params, PasswordHash};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;
pub const ACCOUNTS_MAX: usize = 1000;
/// An account with all its sessions and known browsers takes under 4 KiB.
pub const FILE_BYTES_MAX: usize = ACCOUNTS_MAX * 4096;
const NAME_BYTES_MAX: usize = 64;
/// The name under which the staff token is shown, and which no account may therefore have.
pub const TOKEN_NAME: &str = "token";
/// The most that a stored password may cost to check, so that an edited file cannot exhaust the server.
const PASSWORD_KIB_MAX: u32 = 256 << 10;
const PASSWORD_PASSES_MAX: u32 = 16;

/// What an account may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Role {
    /// Sees every audience without the delay, and reads cases.
    Viewer,
    /// Also opens, changes and shares cases.
    Moderator,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Viewer => "viewer",
            Self::Moderator => "moderator",
        })
    }
}

// Unknown fields are refused, since the next change would drop them from the file without a word.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AccountsFile {
    version: u32,
    /// Where the desk was last served. Sign-in links start with it.
    pub url: Option<String>,
    pub accounts: Vec<StoredAccount>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredAccount {
    pub name: String,
    pub role: Role,
    pub added: u64,
    /// An Argon2 hash, as a PHC string.
    pub password: Option<String>,
    pub link: Option<Link>,
    /// Oldest first.
    pub sessions: Vec<Session>,
    /// The hashes of the cookies that mark the browsers in which this account has signed in, oldest first.
    pub browsers: Vec<String>,
}

/// A sign-in link that has not been used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Link {
    pub hash: String,
    pub expires: u64,
    /// Whether the server made it for a new desk's first moderator, and so replaces it when it starts again.
    pub is_first: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Session {
    pub hash: String,
    pub expires: u64,
    /// Until when it may replace the password without giving the old one. Only a session that a link began has this.
    pub may_reset_until: Option<u64>,
}

impl Default for AccountsFile {
    fn default() -> Self {
        Self { version: VERSION, url: None, accounts: Vec::new() }
    }
}

impl AccountsFile {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }

        if bytes.len() > FILE_BYTES_MAX {
            return Err(format!("it is larger than {FILE_BYTES_MAX} bytes"));
        }
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let invalid = |error| format!("it is not a valid accounts file: {error}");
        let Versioned { version } = serde_json::from_slice(json).map_err(invalid)?;
        if version != VERSION {
            return Err(format!("it has version {version}, and this tickreel reads only version {VERSION}"));
        }
        let file: Self = serde_json::from_slice(json).map_err(invalid)?;
        if file.accounts.len() > ACCOUNTS_MAX {
            return Err(format!("it has more than {ACCOUNTS_MAX} accounts"));
        }
        let mut names = HashSet::new();
        for (index, account) in file.accounts.iter().enumerate() {
            let is_new = names.insert(account.name.to_ascii_lowercase());
            let checked = if is_new { account.check() } else { Err("an earlier account has the same name") };
            checked.map_err(|cause| format!("account {}: {cause}", index + 1))?;
        }
        Ok(file)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = serde_json::to_vec_pretty(self).expect("strings and numbers can be written");
        bytes.push(b'\n');
        bytes
    }

    /// The account with this name, in any letter case.
    pub fn named(&self, name: &str) -> Option<&StoredAccount> {
        self.accounts.iter().find(|account| account.name.eq_ignore_ascii_case(name))
    }

    /// The account with this name, in any letter case, to be changed.
    pub fn named_mut(&mut self, name: &str) -> Option<&mut StoredAccount> {
        self.accounts.iter_mut().find(|account| account.name.eq_ignore_ascii_case(name))
    }
}

impl StoredAccount {
    pub fn new(name: &str, role: Role, added: u64) -> Self {
        Self { name: name.into(), role, added, password: None, link: None, sessions: Vec::new(), browsers: Vec::new() }
    }

    fn check(&self) -> Result<(), &'static str> {
        check_name(&self.name)?;
        let Some(password) = &self.password else { return Ok(()) };
        let hash = PasswordHash::new(password).ok().filter(|hash| hash.algorithm == argon2::ARGON2ID_IDENT);
        let cost = hash.and_then(|hash| Params::try_from(&hash).ok()).ok_or("its password is not an Argon2id hash")?;
        if cost.m_cost() > PASSWORD_KIB_MAX || cost.t_cost() > PASSWORD_PASSES_MAX {
            return Err("its password's hash would take too much memory or time to check");
        }
        Ok(())
    }
}

/// Names are ASCII so that one cannot pass for another in a case's history, and so that they fit a proxy's header.
pub fn check_name(name: &str) -> Result<(), &'static str> {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-@+".contains(&byte));
    if !is_plain || name.is_empty() || name.len() > NAME_BYTES_MAX {
        Err("a name is 1 to 64 ASCII letters, digits and the characters . _ - @ +")
    } else if name.eq_ignore_ascii_case(TOKEN_NAME) {
        Err("the name \"token\" stands for the staff token; choose another")
    } else {
        Ok(())
    }
}
