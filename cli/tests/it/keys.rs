//! Making keys, signing with them, and never repeating a secret.

use crate::support::{Folder, long_match};

#[test]
fn a_new_key_signs_and_only_it_verifies() {
    let folder = Folder::new();
    folder.run("keygen other").quiet();
    let made = folder.run("keygen server.key").quiet();
    assert_eq!(folder.names(), ["other", "other.pub", "server.key", "server.key.pub"]);
    let evidence = folder.record("a.reel --key server.key", long_match()).quiet().json();
    made.prints(evidence["signer"].as_str().unwrap());

    folder.run("verify a.reel --key server.key").quiet().prints("by the secret key: 0:00 to 1:39 (ticks 0 to 999)");
    folder.run("verify a.reel --public-key server.key.pub --public-key other.pub").quiet();
    folder.run("verify a.reel --public-key other.pub").exits(1).prints("a different key");
    folder.run("verify a.reel").quiet().prints("by nothing");

    let bytes = folder.read("a.reel");
    folder.write("cut.reel", &bytes[..bytes.len() / 2]);
    folder
        .run("verify cut.reel --public-key server.key.pub")
        .exits(3)
        .prints("by the public key in server.key.pub: only 0:00 to ");
}

#[cfg(unix)]
#[test]
fn only_the_secret_is_private() {
    use std::os::unix::fs::PermissionsExt;

    let folder = Folder::new();
    folder.run("keygen key").quiet();
    folder.record("a.reel", "").quiet();
    folder.run("recover a.reel -o copy.reel").quiet();
    let mode = |name| folder.path(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(mode("key"), 0o600);
    assert_eq!([mode("key.pub"), mode("copy.reel")], [mode("in.jsonl"); 2]);
}

#[test]
fn keygen_makes_nothing_if_either_file_exists() {
    for name in ["key", "key.pub"] {
        let folder = Folder::new();
        folder.write(name, "precious");
        folder.run("keygen key").exits(2).complains(&format!("{name}: it already exists"));
        assert_eq!(folder.names(), [name]);
        assert_eq!(folder.read(name), b"precious");
    }
}

#[test]
fn a_misplaced_secret_is_never_repeated() {
    let folder = Folder::new();
    folder.run("keygen key").quiet();
    folder.record("a.reel", "").quiet();
    let secret = String::from_utf8(folder.read("key")).unwrap().trim().to_owned();
    let digits = secret.rsplit(':').next().unwrap();
    folder.write("quoted", format!("\"{secret}\""));
    folder.write("short", &secret[..secret.len() - 1]);
    for args in [
        format!("verify a.reel --key {secret}"),
        format!("verify a.reel --key {digits}"),
        format!("verify a.reel --public-key={secret}"),
        format!("verify a.reel --expect {secret}"),
        format!("verify a.reel --expect {digits}0"),
        format!("verify a.reel {secret}"),
        format!("record b.reel --tick-rate 1 --key {digits}"),
        "verify a.reel --public-key key".into(),
        "verify a.reel --evidence key".into(),
        "verify a.reel --evidence quoted".into(),
        "verify a.reel --key short".into(),
        "record c.reel --tick-rate 1 --input key".into(),
    ] {
        let run = folder.run(&args).exits(2);
        assert!(!(run.out + &run.err).contains(&digits[..12]), "{args}");
    }
}

#[test]
fn a_public_key_may_be_given_as_its_text() {
    let folder = Folder::new();
    folder.run("keygen key").quiet();
    folder.record("a.reel --key key", long_match()).quiet();
    let [public, secret] = ["key.pub", "key"].map(|name| String::from_utf8(folder.read(name)).unwrap());
    let [public_digits, secret_digits] = [&public, &secret].map(|text| text.trim().rsplit(':').next().unwrap());
    for text in [&public, public_digits, &public.to_uppercase()] {
        folder.run(&format!("verify a.reel --public-key {text}")).quiet().prints("by the public key: 0:00");
    }
    folder.run(&format!("verify a.reel --public-key {}", &public[..70])).exits(2).complains("has 64 hex digits");

    let report = |page: &str, key: &str, code| {
        let run = folder.run(&format!("report a.reel -o {page} --public-key {key}")).exits(code);
        run.out + &run.err + &String::from_utf8(folder.read(page)).unwrap()
    };
    assert!(report("a.html", &public, 0).contains("--public-key PUBLIC_KEY_FILE"));
    assert!(!report("b.html", secret_digits, 1).contains(&secret_digits[..12]));
}
