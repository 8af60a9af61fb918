//! What an error keeps, and what it must not.

use std::{
    error::Error as _,
    fs, io,
    panic::{RefUnwindSafe, UnwindSafe},
    path::Path,
};

use tickreel_remote::{Client, Error, PushOutcome, Pusher, Search, Server};
use tickreel_suite::http::{self, answer};

use crate::support::token;

fn io_kind(error: &Error) -> io::ErrorKind {
    error.source().unwrap().downcast_ref::<io::Error>().unwrap().kind()
}

#[test]
fn an_error_keeps_its_cause_and_path_and_its_traits() {
    fn has_traits(_: &(impl Clone + Eq + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe)) {}

    let folder = tempfile::tempdir().unwrap();
    let missing = folder.path().join("missing");
    let serving = Server::builder(&missing).listen(([127, 0, 0, 1], 0).into()).start().unwrap_err();
    let pushing = Pusher::new(&missing, folder.path().to_str().unwrap()).unwrap_err();
    has_traits(&serving);
    assert_eq!(serving, pushing);
    for error in [serving.clone(), pushing] {
        assert_eq!((io_kind(&error), error.path()), (io::ErrorKind::NotFound, Some(&*missing)));
    }
}

#[test]
fn a_failed_upload_keeps_its_cause_and_names_its_file() {
    let (folder, destination) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let ledger = folder.path().join("main.ledger");
    fs::write(&ledger, "a line\n").unwrap();
    let pusher = Pusher::new(folder.path(), destination.path().to_str().unwrap()).unwrap();
    destination.close().unwrap();
    let mut outcomes = Vec::new();
    pusher.push(|file| outcomes.push(file.outcome().clone())).unwrap();
    let [PushOutcome::Failed(error)] = &outcomes[..] else { panic!("{outcomes:?}") };
    assert_eq!((io_kind(error), error.path()), (io::ErrorKind::NotFound, Some(&*ledger)));
}

#[test]
fn an_error_names_a_url_without_its_query_or_the_token() {
    let url = format!("http://{}/demos", http::serve(|_| answer(403, "", b"")));
    let error = Client::with_token(token()).list(&format!("{url}?signature=secret"), Search::All).unwrap_err();
    assert_eq!((io_kind(&error), error.path()), (io::ErrorKind::PermissionDenied, Some(Path::new(&url))));
    let everything = format!("{error} {error:?}");
    assert!(!everything.contains("secret") && !everything.contains("a-token"), "{everything}");
}
