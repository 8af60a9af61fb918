//! A served bucket that fails.

use tickreel_suite::{game::Match, http::answer};

use super::{
    LISTING,
    rig::{Rig, SECRET_KEY, STAFF, Store, wait_until},
};
use crate::support::Run;

/// A refusal that quotes the secret key.
fn refusal(status: u16, code: &str) -> Vec<u8> {
    answer(status, "", format!("<Error><Code>{code}</Code><Message>Not {SECRET_KEY}</Message></Error>").as_bytes())
}

#[test]
fn an_outage_gives_503_and_a_line_in_the_log_and_never_an_empty_site() {
    let cut_short = b"<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>";
    let long_key = format!(
        "<ListBucketResult><Contents><Key>{}</Key><Size>1</Size></Contents></ListBucketResult>",
        "a".repeat(4097)
    );
    let faults = [
        (refusal(500, "InternalError"), "InternalError"),
        (refusal(403, "ExpiredToken"), "ExpiredToken"),
        (refusal(404, "NoSuchBucket"), "NoSuchBucket"),
        (answer(404, "", b"a proxy has no such page"), "cannot list it"),
        (answer(200, "", b"<html><body>Back soon</body></html>"), "not a listing"),
        (answer(200, "", cut_short), "cut short"),
        (answer(200, "", long_key.as_bytes()), "over 4096 bytes"),
        (Vec::new(), "S3 failed"),
    ];
    let try_fault = |(fault, cause): (Vec<u8>, &str)| {
        let rig = Rig::new(Store::StandIn);
        let name = rig.push_match("a.reel", &Match::plain(20).bytes);
        let (site, target) = (rig.serve(""), format!("/demos/{name}"));
        assert_eq!(site.listed(&[]), [name.as_str()]);
        site.wait_until_found("/", &name);
        assert_eq!(site.get("/health", &[]).text(), "{\"scope\":\"archive\",\"well\":true,\"problems\":[]}\n");
        rig.set_fault(move |_, _| fault.clone());
        wait_until(cause, || rig.log().contains(cause));
        for target in ["/demos", &target, &format!("/watch/{name}"), "/demos/matches/perhaps-new.reel", "/health"] {
            for answer in [site.get(target, &[]), site.get(target, &[STAFF, "Accept: text/html"])] {
                assert_eq!(answer.status(), 503, "{cause}: {target}");
                assert!(!answer.text().contains(cause) && !answer.text().contains("s3://"));
            }
        }
        wait_until("the list says that it is old", || site.get("/", &[]).text().contains("may be out of date"));
        assert!(site.get("/", &[]).text().contains(&format!("watch/{name}")));
        rig.mend();
        site.wait_for(&target, &[], 200);
        assert_eq!(site.listed(&[]), [name]);
        wait_until("the log says that it is back", || rig.log().contains("can be listed again"));
        let log = rig.log();
        assert!(log.matches("cannot list it").count() == 1 && !log.contains(SECRET_KEY), "{log}");
    };
    std::thread::scope(|scope| faults.map(|fault| drop(scope.spawn(move || try_fault(fault)))));
}

#[test]
fn a_demo_that_cannot_be_read_is_unavailable_and_only_an_archived_one_is_left_out_of_the_list() {
    let rig = Rig::new(Store::StandIn);
    let [good, bad] = ["good.reel", "bad.reel"].map(|file| rig.push_match(file, &Match::plain(20).bytes));
    for (status, code, list_status) in [(500, "InternalError", 503), (403, "InvalidObjectState", 200)] {
        rig.set_fault(
            move |request, sent| if request.line.contains("bad.reel") { refusal(status, code) } else { sent },
        );
        let site = rig.serve("");
        let statuses =
            [&format!("/demos/{good}"), &format!("/demos/{bad}"), "/demos"].map(|it| site.get(it, &[]).status());
        assert_eq!(statuses, [200, 503, list_status]);
        let log = rig.log();
        assert!(log.contains("bad.reel: cannot read it") && log.contains(code) && !log.contains(SECRET_KEY), "{log}");
        rig.mend();
        site.wait_for(&format!("/demos/{bad}"), &[], 200);
        assert_eq!(site.listed(&[]).len(), 2);
    }
}

#[test]
fn a_listed_demo_that_is_not_found_for_a_while_is_searched_once_it_is_back() {
    let rig = Rig::new(Store::StandIn);
    let name = rig.push_match("a.reel", &Match::plain(20).bytes);
    rig.set_fault(|request, sent| if request.line.contains("a.reel") { refusal(404, "NoSuchKey") } else { sent });
    let site = rig.serve("");
    wait_until("staff are told", || site.get("/", &[STAFF]).text().contains("cannot be read"));
    rig.mend();
    site.wait_until_found("/", &name);
}

#[test]
fn a_listing_that_keeps_failing_is_an_outage_although_the_bucket_answers() {
    let rig = Rig::new(Store::StandIn);
    let name = rig.push_match("a.reel", &Match::plain(20).bytes);
    let site = rig.serve("");
    site.wait_until_found("/", &name);
    rig.set_fault(|request, sent| match request.line.contains(LISTING) {
        true => String::from_utf8(sent).unwrap().replace("ETag>", "Junk>").into_bytes(),
        false => sent,
    });
    rig.forget_requests();
    // Each failed listing is followed by one request that asks whether the bucket answers at all.
    wait_until("two listings have failed", || rig.answers(LISTING).len() >= 4);
    wait_until("the list says that it is old", || site.get("/", &[]).text().contains("may be out of date"));
    assert_eq!(site.get("/demos", &[]).status(), 503);
    rig.mend();
    site.wait_for("/demos", &[], 200);
}

#[test]
fn a_bucket_that_is_silent_is_given_up_on() {
    let rig = Rig::new(Store::StandIn);
    let (_keeps_it_silent, never) = std::sync::mpsc::channel::<()>();
    rig.set_fault(move |_, sent| {
        let _ = never.recv();
        sent
    });
    rig.run(&format!("serve {} --listen 0", rig.url)).exits(2).complains("it is silent");
}

#[test]
fn a_place_that_cannot_be_listed_stops_the_server_from_starting() {
    let rig = Rig::new(Store::StandIn);
    let serve = |url: &str| rig.run(&format!("serve {url} --listen 0")).exits(2);
    rig.set_fault(|_, _| refusal(403, "SignatureDoesNotMatch"));
    assert!(
        !serve(&rig.url)
            .complains("s3://demos/fleet: cannot list it")
            .complains("SignatureDoesNotMatch")
            .err
            .contains(SECRET_KEY)
    );
    assert!(!serve("s3://ada:hunter2@demos").complains("password").err.contains("hunter2"));
    serve("http://127.0.0.1:1/").complains("only a folder or an s3:// URL");

    rig.forget_requests();
    let mut half = rig.command("serve s3://demos --listen 0");
    Run::from(half.env_remove("AWS_SECRET_ACCESS_KEY").output().unwrap()).exits(2).complains("AWS_SECRET_ACCESS_KEY");
    assert!(rig.answers(LISTING).is_empty());

    rig.mend();
    assert!(rig.serve("").listed(&[]).is_empty() && rig.log().contains("no demo there yet"));
}
