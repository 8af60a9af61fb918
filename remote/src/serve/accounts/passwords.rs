//! Hashes and checks passwords with Argon2id, one at a time.

use std::{ops::RangeInclusive, sync::Arc};

use argon2::{Argon2, PasswordHasher, PasswordVerifier};
use tokio::sync::Mutex;

use crate::{Error, ErrorKind};

/// The length of a new password.
pub(super) const CHARS: RangeInclusive<usize> = 12..=256;

/// Why `password` will not do as a new password of the account `name`, if it will not.
pub(super) fn fault(password: &str, name: &str) -> Option<&'static str> {
    if !CHARS.contains(&password.chars().count()) {
        Some("A password has 12 to 256 characters.")
    } else if password.eq_ignore_ascii_case(name) {
        Some("The password must differ from your name.")
    } else {
        None
    }
}

/// A hash takes 19 MiB, and making them in turn keeps that the total.
#[derive(Default)]
pub(super) struct Passwords {
    turn: Arc<Mutex<()>>,
}

impl Passwords {
    /// A salted hash, as a PHC string.
    pub async fn hash(&self, password: String) -> Result<String, Error> {
        let hash = self.in_turn(move |argon2| argon2.hash_password(password.as_bytes())).await?;
        hash.map(|hash| hash.to_string()).map_err(failure)
    }

    /// Whether `password` has this hash. Without a hash it takes as long, so that timing does not reveal who has an
    /// account.
    pub async fn verify(&self, password: String, hash: Option<String>) -> Result<bool, Error> {
        let Some(hash) = hash else { return self.hash(password).await.map(|_| false) };
        self.in_turn(move |argon2| argon2.verify_password(password.as_bytes(), hash.as_str()).is_ok()).await
    }

    async fn in_turn<T: Send + 'static>(&self, work: impl FnOnce(Argon2) -> T + Send + 'static) -> Result<T, Error> {
        let turn = self.turn.clone().lock_owned().await;
        // The thread holds the turn, because its work goes on if the client hangs up.
        let thread = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            work(Argon2::default())
        });
        thread.await.map_err(failure)
    }
}

fn failure(error: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Io, format_args!("cannot hash a password: {error}"))
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_client_that_hangs_up_does_not_free_the_turn_before_its_hash_is_done() {
        let passwords = Passwords::default();
        let (finish, finishing) = mpsc::channel::<()>();
        assert!(passwords.in_turn(move |_| finishing.recv()).now_or_never().is_none());
        assert!(passwords.turn.try_lock().is_err());
        drop(finish);
        assert_eq!(passwords.verify("anything".into(), None).await, Ok(false));
    }
}
