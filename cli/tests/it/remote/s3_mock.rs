//! Against a mock of S3, for the answers that the real test server never gives.

use std::{
    fs,
    net::SocketAddr,
    process::Command,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
};

use tickreel_suite::{
    game::Match,
    http::{self, Message, answer},
    noise,
};

use super::stand_in::{Objects, usual};
use crate::support::{Folder, Run};

const PUSH: &str = "push in s3://demos";

/// A folder `in` with demos, and a bucket `demos`.
struct Mock {
    folder: Folder,
    address: SocketAddr,
    objects: Arc<Mutex<Objects>>,
}

impl Mock {
    /// The bucket answers as usual, with one key to a page, unless `special` has an answer.
    fn new(demos: &[&str], special: impl Fn(&Message) -> Option<Vec<u8>> + Send + Sync + 'static) -> Self {
        let (folder, objects) = (Folder::new(), Arc::<Mutex<Objects>>::default());
        fs::create_dir(folder.path("in")).unwrap();
        for name in demos {
            folder.write(&format!("in/{name}.reel"), Match::plain(20).bytes);
        }
        let shared = objects.clone();
        let address = http::serve(move |request| {
            special(request).unwrap_or_else(|| usual(request, &mut shared.lock().unwrap(), 1))
        });
        Self { folder, address, objects }
    }

    /// Every service that could be asked for credentials is the mock too, so no request can leave loopback.
    fn without_credentials(&self, args: &str) -> Command {
        let mut command = self.folder.command(args);
        command.env_clear();
        for name in ["AWS_ENDPOINT_URL", "AWS_METADATA_ENDPOINT", "AWS_ENDPOINT_URL_STS"] {
            command.env(name, format!("http://{}", self.address));
        }
        command
    }

    fn run_with(&self, args: &str, variables: &[(&str, &str)]) -> Run {
        let key = [("AWS_ACCESS_KEY_ID", "test-key"), ("AWS_SECRET_ACCESS_KEY", "test-secret")];
        self.without_credentials(args).envs(key).envs(variables.iter().copied()).output().unwrap().into()
    }

    fn run(&self, args: &str) -> Run {
        self.run_with(args, &[])
    }

    /// Adds a demo that takes a multipart upload.
    fn add_large_demo(&self) {
        let mut recorder = self.folder.recorder("in/large.reel").start().unwrap();
        let world = recorder.channel("world").unwrap();
        for tick in 0..90 {
            recorder.advance(tick, |_| {});
            recorder.record(world, noise(tick, 100_000));
        }
        recorder.finish().wait().unwrap();
    }
}

fn refusal(request: &Message, status: u16, code: &str, message: &str) -> Vec<u8> {
    let body = format!("<Error><Code>{code}</Code><Message>{message}</Message><Request>quoted</Request></Error>");
    answer(status, "", if request.line.starts_with("HEAD") { b"" } else { body.as_bytes() })
}

#[test]
fn refused_files_do_not_block_the_later_ones() {
    for (method, status, code) in
        [("GET", 403, "InvalidObjectState"), ("", 403, "AccessDenied"), ("PUT", 400, "KeyTooLongError")]
    {
        let mock = Mock::new(&["a-old", "b-old", "c-old", "d-old", "new"], move |request| {
            let is_refused = request.line.starts_with(method) && request.line.contains("-old.reel");
            is_refused.then(|| refusal(request, status, code, "Not this one"))
        });
        mock.run(PUSH).exits(2).prints("new.reel -> ").complains(&format!("{code}: Not this one"));
    }
}

#[test]
fn a_store_that_refuses_everything_stops_the_run_with_its_message_and_no_secret() {
    let mock = Mock::new(&["a", "b", "c", "d"], |request| {
        let message = format!("It&apos;s over:\n'{}' {}", request.header("x-amz-security-token"), "role".repeat(80));
        Some(refusal(request, 400, "ExpiredToken", &message))
    });
    let run = mock.run_with(PUSH, &[("AWS_SESSION_TOKEN", "hunter2")]).exits(2);
    let run = run.complains("ExpiredToken: It's over").complains("keeps failing");
    for absent in ["d.reel", "hunter2", "rolerole", "quoted"] {
        assert!(!run.err.contains(absent), "{}", run.err);
    }
}

#[test]
fn uploads_carry_the_checksum_that_object_lock_needs_unless_it_is_turned_off() {
    let mock = Mock::new(&["a"], |request| {
        let lacks = |start, name| request.line.contains(start) && request.header(name).is_empty();
        let is_refused = lacks("PUT ", "x-amz-checksum-sha256") || lacks("?uploads", "x-amz-checksum-algorithm");
        is_refused.then(|| refusal(request, 400, "InvalidRequest", "Object Lock needs a checksum"))
    });
    mock.add_large_demo();
    mock.run_with(PUSH, &[("AWS_REQUEST_CHECKSUM_CALCULATION", "when_required")]).exits(2).complains("Object Lock");
    mock.run(PUSH).quiet().prints("2 files uploaded");
}

#[test]
fn a_write_that_gets_409_is_made_again() {
    let writes = AtomicUsize::new(0);
    let mock = Mock::new(&["a"], move |request| {
        let creates_demo = request.header("if-none-match") == "*" && request.line.contains(".reel");
        let is_refused = creates_demo && writes.fetch_add(1, SeqCst).is_multiple_of(2);
        is_refused.then(|| refusal(request, 409, "ConditionalRequestConflict", "Try again"))
    });
    mock.add_large_demo();
    mock.run(PUSH).quiet().prints("2 files uploaded");
}

#[test]
fn foreign_keys_do_not_fail_a_listing() {
    let mock = Mock::new(&["a"], |_| None);
    mock.run(PUSH).quiet();
    for key in ["/first", "logs//a.txt", "logs/../b.txt", "logs/tab\t.txt", "folder.reel/"] {
        mock.objects.lock().unwrap().insert(key.into(), Vec::new());
    }
    assert_eq!(mock.run("find s3://demos --json").quiet().out.lines().count(), 1);
    // A demo that cannot be read is named, and not passed over.
    mock.objects.lock().unwrap().insert("old//b.reel".into(), Vec::new());
    let run = mock.run("verify s3://demos");
    assert!(run.code != Some(0) && run.out.contains("1 whole"), "{run:?}");
    assert!((run.out + &run.err).contains("b.reel"));
}

#[test]
fn half_a_pair_of_credential_variables_is_refused_by_name_before_any_request() {
    let requests = Arc::new(AtomicUsize::new(0));
    let counter = requests.clone();
    let mock = Mock::new(&["a"], move |_| {
        counter.fetch_add(1, SeqCst);
        Some(answer(403, "", b""))
    });
    let value = format!("http://{}/credentials", mock.address);
    for [first, second] in [
        ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"],
        ["AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN"],
        ["AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"],
    ] {
        for (set, missing) in [(first, second), (second, first)] {
            for args in [PUSH, "find s3://demos", "info s3://demos/a.reel"] {
                let output = mock.without_credentials(args).env(set, &value).env(missing, " ").output().unwrap();
                assert_eq!(requests.load(SeqCst), 0, "{set}");
                Run::from(output).exits(2).complains(&format!("{set} is set, but {missing} is not"));
            }
        }
    }
    // Beside a whole source of credentials, a stray variable does no harm.
    mock.run_with(PUSH, &[("AWS_ROLE_ARN", "role")]).complains("refuses these credentials");
}
