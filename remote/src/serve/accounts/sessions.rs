//! What signing in, signing out and setting a password do to the stored accounts.

use super::{
    cookies::SESSION_SECONDS,
    file::{AccountsFile, Session, StoredAccount},
    secret::Secret,
    store::Change,
};
use crate::Error;

/// The most sessions, and the most known browsers, of one account. The oldest makes room for a new one.
const EACH_MAX: usize = 10;
/// How long after using a link its owner may replace a password that they have forgotten.
const RESET_SECONDS: u64 = 3600;

/// The cookies of a browser that is signing in, or that has just done so.
pub(super) struct Jar {
    pub session: Option<Secret>,
    pub browser: Option<Secret>,
}

/// The session with this hash and its account, unless it has ended.
pub(super) fn find<'a>(file: &'a AccountsFile, hash: &str, now: u64) -> Option<(&'a StoredAccount, &'a Session)> {
    let mut all = file.accounts.iter().flat_map(|account| account.sessions.iter().map(move |it| (account, it)));
    all.find(|(_, session)| session.hash == hash && now < session.expires)
}

/// The account that this link signs in, if it still works.
pub(super) fn linked<'a>(file: &'a AccountsFile, link: &Secret, now: u64) -> Option<&'a StoredAccount> {
    let hash = link.hash();
    file.accounts.iter().find(|account| account.link.as_ref().is_some_and(|it| it.hash == hash && now < it.expires))
}

/// Uses up a link, and begins a session. `None` if the link does not work.
pub(super) fn begin_by_link(change: &mut Change, link: &Secret, jar: Jar) -> Result<Option<Jar>, Error> {
    let name = linked(&change.file, link, change.now).map(|account| account.name.clone());
    let Some(account) = name.and_then(|name| change.file.named_mut(&name)) else { return Ok(None) };
    account.link = None;
    let name = account.name.clone();
    change.enter(&name, "signed in with a link");
    begin(change, &name, jar, Some(change.now + RESET_SECONDS))
}

/// Begins a session for someone whose password had the hash `checked`. `None` if the account has been revoked, or its
/// password changed, while the password was being checked.
pub(super) fn begin_by_password(
    change: &mut Change,
    name: &str,
    checked: &str,
    jar: Jar,
) -> Result<Option<Jar>, Error> {
    let account = change.file.named(name).filter(|account| account.password.as_deref() == Some(checked));
    let Some(name) = account.map(|account| account.name.clone()) else { return Ok(None) };
    change.enter(&name, "signed in with a password");
    begin(change, &name, jar, None)
}

fn begin(change: &mut Change, name: &str, jar: Jar, may_reset_until: Option<u64>) -> Result<Option<Jar>, Error> {
    let now = change.now;
    // The new cookie replaces the browser's old one, whose session nobody could then sign out of.
    let replaced = jar.session.map(|secret| secret.hash());
    for account in &mut change.file.accounts {
        account.sessions.retain(|session| now < session.expires && Some(&session.hash) != replaced.as_ref());
    }
    let Some(account) = change.file.named_mut(name) else { return Ok(None) };
    let session = Secret::generate()?;
    push_bounded(
        &mut account.sessions,
        Session { hash: session.hash(), expires: now + SESSION_SECONDS, may_reset_until },
    );

    let browser = Secret::generate()?;
    let replaced = jar.browser.map(|secret| secret.hash());
    account.browsers.retain(|hash| Some(hash) != replaced.as_ref());
    push_bounded(&mut account.browsers, browser.hash());
    Ok(Some(Jar { session: Some(session), browser: Some(browser) }))
}

fn push_bounded<T>(list: &mut Vec<T>, item: T) {
    list.push(item);
    list.drain(..list.len().saturating_sub(EACH_MAX));
}

/// Ends the session with this hash.
pub(super) fn end(change: &mut Change, name: &str, hash: &str) {
    if let Some(account) = change.file.named_mut(name) {
        account.sessions.retain(|session| session.hash != hash);
        change.enter(name, "signed out");
    }
}

/// Sets the password of the account that has the session `hash`, and ends all other ways into it, which a thief may
/// hold. False if the session has ended meanwhile.
pub(super) fn set_password(change: &mut Change, hash: &str, password_hash: String) -> bool {
    let Some((account, session)) = find(&change.file, hash, change.now) else { return false };
    let name = account.name.clone();
    let session = Session { may_reset_until: None, ..session.clone() };
    let Some(account) = change.file.named_mut(&name) else { return false };
    let deed = if account.password.is_some() { "changed their password" } else { "set a password" };
    account.password = Some(password_hash);
    account.sessions = vec![session];
    account.link = None;
    change.enter(&name, deed);
    true
}
