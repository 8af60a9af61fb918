//! The running server's side of the accounts: who is asking, and whether a password is right.

use std::{
    path::Path,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use axum::http::{HeaderMap, StatusCode};

use super::{
    cookies::Cookies,
    file::{self, AccountsFile, Role, StoredAccount},
    forgery::FormToken,
    manage::{Accounts, SignInLink},
    passwords::Passwords,
    proxy::Proxy,
    sessions::{self, Jar},
    store::{self, Change, Store},
    tries::{Tries, Tryer},
};
use crate::{
    Error,
    serve::{
        lock,
        refusal::{Refusal, UNAVAILABLE},
        visitor::Staff,
    },
};

const UNREADABLE: Refusal =
    Refusal(StatusCode::SERVICE_UNAVAILABLE, "the accounts cannot be used now; the server's log says why");
const NO_ACCOUNT: Refusal =
    Refusal(StatusCode::FORBIDDEN, "you are signed on, but have no account on this desk; ask its operator for one");

/// How a member of staff has shown who they are.
#[derive(Clone)]
pub(crate) enum Credential {
    /// The staff token, which sends no forms.
    Token,
    Proxy(FormToken),
    Session(SignedIn),
}

#[derive(Clone)]
pub(crate) struct SignedIn {
    form_token: FormToken,
    /// The hash of the session's cookie.
    pub(super) hash: String,
    pub(super) has_password: bool,
    /// Whether a new password can be set only by giving the old one.
    pub(super) needs_old_password: bool,
}

impl Credential {
    pub fn form_token(&self) -> Option<&FormToken> {
        match self {
            Self::Token => None,
            Self::Proxy(form_token) | Self::Session(SignedIn { form_token, .. }) => Some(form_token),
        }
    }
}

/// Why a password was not accepted.
pub(super) enum Denial {
    Wrong,
    TooManyTries { wait: Duration },
}

pub(crate) struct Gate {
    accounts: Arc<Accounts>,
    /// With a proxy, links, passwords and cookies do not work, so that the sign-on service alone decides who gets in.
    proxy: Option<Proxy>,
    pub(super) cookies: Cookies,
    pub(super) passwords: Passwords,
    pub(super) tries: Mutex<Tries>,
    /// The error that was logged last. Every request would otherwise repeat it.
    logged: Mutex<Option<Error>>,
}

impl Gate {
    pub fn open(state: &Path, proxy: Option<Proxy>) -> Result<Self, Error> {
        let accounts = Arc::new(Accounts::open(state)?);
        let (passwords, tries, logged) = Default::default();
        Ok(Self { accounts, proxy, cookies: Cookies::new(state), passwords, tries, logged })
    }

    /// Notes that the desk is now served at `url`, and returns its first moderator's link if it needs one.
    pub fn start(&self, url: &str) -> Result<Option<SignInLink>, Error> {
        self.accounts.set_site_url(url)?;
        if !self.has_proxy() {
            return self.accounts.first_link();
        }
        if self.accounts.list()?.is_empty() {
            tracing::warn!(target: "tickreel", "the desk has no account yet, so it refuses everyone whom the proxy names; \
                add them with `tickreel account add`");
        }
        Ok(None)
    }

    pub fn has_proxy(&self) -> bool {
        self.proxy.is_some()
    }

    /// The member of staff whom the proxy names, if there is a proxy and it names anyone.
    pub async fn proxy_user(&self, request: &HeaderMap) -> Result<Option<Staff>, Refusal> {
        let Some((proxy, user)) = self.proxy.as_ref().and_then(|proxy| Some((proxy, proxy.user(request)?))) else {
            return Ok(None);
        };
        let file = self.read().await?;
        // Letter case counts here, since to a sign-on service `Maria` and `maria` may be two people.
        let account = file.accounts.iter().find(|account| account.name.as_bytes() == user).ok_or(NO_ACCOUNT)?;
        Ok(Some(staff(account, Credential::Proxy(FormToken::new(proxy.secret.text(), &account.name)))))
    }

    /// The member of staff whose session the request's cookie belongs to.
    pub async fn session_user(&self, request: &HeaderMap) -> Result<Option<Staff>, Refusal> {
        let Some(secret) = self.cookies.session.read(request).filter(|_| !self.has_proxy()) else { return Ok(None) };
        let (file, now) = (self.read().await?, store::now());
        Ok(sessions::find(&file, &secret.hash(), now).map(|(account, session)| {
            let may_reset = session.may_reset_until.is_some_and(|until| now < until);
            let signed_in = SignedIn {
                form_token: FormToken::new(&secret.reveal(), &account.name),
                hash: session.hash.clone(),
                has_password: account.password.is_some(),
                needs_old_password: account.password.is_some() && !may_reset,
            };
            staff(account, Credential::Session(signed_in))
        }))
    }

    /// Checks a name and a password, and begins a session. It answers alike whether or not there is such an account.
    pub(super) async fn sign_in(&self, name: &str, password: String, jar: Jar) -> Result<Result<Jar, Denial>, Refusal> {
        // The rule for names is public, so this reveals nothing. It keeps long names out of the table of tries.
        if file::check_name(name).is_err() {
            return Ok(Err(Denial::Wrong));
        }
        let file = self.read().await?;
        let account = file.named(name);
        let browser = jar.browser.as_ref().map(|secret| secret.hash());
        let is_known = account.zip(browser).is_some_and(|(account, browser)| account.browsers.contains(&browser));
        let name = name.to_ascii_lowercase();
        let tryer = if is_known { Tryer::KnownBrowser(name.clone()) } else { Tryer::Stranger(name.clone()) };
        let checked = match self.check_password(&tryer, account, password).await? {
            Ok(checked) => checked,
            Err(denial) => return Ok(Err(denial)),
        };
        lock(&self.tries).give_back(&tryer);
        let begun = self.change(move |change| sessions::begin_by_password(change, &name, &checked, jar)).await?;
        Ok(begun.ok_or(Denial::Wrong))
    }

    /// Takes one of the tryer's tries, and returns the account's stored hash if the password matches it.
    pub(super) async fn check_password(
        &self,
        tryer: &Tryer,
        account: Option<&StoredAccount>,
        password: String,
    ) -> Result<Result<String, Denial>, Refusal> {
        if let Err(denial) = self.take_try(tryer) {
            return Ok(Err(denial));
        }
        let stored = account.and_then(|account| account.password.clone());
        let is_right = self.passwords.verify(password, stored.clone()).await.map_err(|error| self.report(error))?;
        if !is_right {
            // An unknown name is not repeated, since it may be a password that was typed into the wrong field.
            let name = account.map_or("a name without an account", |account| &account.name);
            tracing::warn!(target: "tickreel", "a wrong password was given for {name}");
        }
        Ok(stored.filter(|_| is_right).ok_or(Denial::Wrong))
    }

    pub(super) fn take_try(&self, tryer: &Tryer) -> Result<(), Denial> {
        lock(&self.tries).take(tryer, Instant::now()).map_err(|wait| Denial::TooManyTries { wait })
    }

    pub(super) fn jar(&self, request: &HeaderMap) -> Jar {
        Jar { session: self.cookies.session.read(request), browser: self.cookies.browser.read(request) }
    }

    pub(super) async fn read(&self) -> Result<Arc<AccountsFile>, Refusal> {
        self.with_store(Store::read).await
    }

    pub(super) async fn change<T: Send + 'static>(
        &self,
        edit: impl FnOnce(&mut Change) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Refusal> {
        self.with_store(|store| store.change(edit)).await
    }

    async fn with_store<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Refusal> {
        let accounts = self.accounts.clone();
        let done = tokio::task::spawn_blocking(move || work(&accounts.store)).await.map_err(|_| UNAVAILABLE)?;
        done.map_err(|error| self.report(error))
    }

    pub(super) fn report(&self, error: Error) -> Refusal {
        if lock(&self.logged).replace(error.clone()).as_ref() != Some(&error) {
            tracing::error!(target: "tickreel", "{error}");
        }
        UNREADABLE
    }
}

fn staff(account: &StoredAccount, credential: Credential) -> Staff {
    Staff { name: account.name.clone(), is_moderator: account.role == Role::Moderator, credential }
}
