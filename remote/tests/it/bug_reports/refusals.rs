//! Who may add a bug report, and which files are refused.

use std::fs;

use tickreel_suite::{client::Client, game::Match, http, noise};

use super::{Setting, add, beside, send, upload};
use crate::support::STAFF;

#[test]
fn only_a_moderators_own_page_can_add_or_remove_a_report() {
    let setting = Setting::new();
    let (maria, vera, stranger) =
        (setting.desk.moderator("maria"), setting.desk.viewer("vera"), setting.desk.stranger());
    let file = setting.report(5001..5010);
    let [own, veras] = [&maria, &vera].map(|browser| format!("Tickreel-Form-Token: {}", browser.form_token()));
    let statuses = [
        send(&stranger, "", &[&own], &file),
        send(&stranger, "", &[STAFF], &file),
        send(&vera, "", &[&veras], &file),
        send(&maria, "", &[], &file),
        send(&maria, "", &[&veras], &file),
        send(&maria, "", &[&own, "Sec-Fetch-Site: cross-site"], &file),
    ];
    assert_eq!(statuses.map(|answer| answer.status()), [401, 403, 403, 403, 403, 403]);
    assert!(setting.stored().is_empty());

    let (_, id) = add(&maria, "", &file);
    let remove = format!("/staff/bug-reports/{id}/remove");
    assert_eq!([vera.post(&remove, &[]).status(), maria.post_as_is(&remove, &[]).status()], [403, 403]);
    assert_eq!(setting.stored().len(), 2);
    for other in ["..%2Faccounts", &id.to_uppercase(), &format!("..%2Fbug-reports%2F{id}")] {
        assert_eq!(maria.get(&format!("/staff/bug-reports/{other}/file")).status(), 404, "{other}");
    }
}

#[test]
fn a_file_that_is_no_report_of_a_match_here_is_refused_with_the_reason() {
    let setting = Setting::new();
    let maria = setting.desk.moderator("maria");
    let elsewhere = Match::plain(1).evidence.recording_id();
    let mut stray = Client::new("game");
    stray.show(elsewhere, 5100).show(elsewhere, 5101);
    let sound = setting.report(5001..5010);
    for (file, reason) in [
        (Vec::new(), "is empty"),
        (noise(1, 5000), "not a bug report"),
        (b"PK\x03\x04".into(), "unpack it"),
        (sound[..20].into(), "cannot be opened"),
        (Match::plain(10).bytes, "a server's demo"),
        (Client::new("game").finish(), "names no tick of any server"),
        (stray.finish(), &format!("ticks 5100 to 5101 of the recording {elsewhere}")),
        (setting.report(9000..9005), "was not found at this desk"),
    ] {
        for query in [String::new(), format!("match={}", setting.pit)] {
            let answer = upload(&maria, &query, &file);
            assert!(answer.status() == 422 && answer.text().contains(reason), "{reason}: {}", answer.text());
        }
    }
    let other = upload(&maria, &format!("match={}", setting.pit), &sound);
    assert!(other.status() == 409 && other.text().contains("on yard"), "{}", other.text());

    // The size is refused before any of the file has come.
    let (name, cookie) = maria.cookies.iter().find(|(name, _)| name.contains("session")).unwrap();
    let headers = [
        format!("Cookie: {name}={cookie}"),
        format!("Tickreel-Form-Token: {}", maria.form_token()),
        format!("Content-Length: {}", (64 << 20) + 1),
    ];
    let large = http::send(maria.address, "POST", "/staff/bug-reports/add", &headers.each_ref().map(|it| &**it), None);
    assert!(large.status() == 413 && large.text().contains("64 MiB"), "{}", large.text());
    assert!(setting.stored().is_empty());
}

#[test]
fn a_report_that_was_cut_short_is_shown_as_far_as_it_goes_and_says_so() {
    let setting = Setting::new();
    let maria = setting.desk.moderator("maria");
    let file = setting.report(5000..5190);
    let (name, id) = add(&maria, "", &file[..file.len() / 2]);
    let beside = beside(&maria, &name, &id);
    assert!((1..189).contains(&beside["to"].as_u64().unwrap()), "{beside}");
    assert!(beside["notes"].to_string().contains("its end may be missing"), "{beside}");
}

#[test]
fn a_full_desk_refuses_a_report_and_deletes_none() {
    let setting = Setting::new();
    let maria = setting.desk.moderator("maria");
    let (first, second) = (setting.report(5001..5010), setting.report(5021..5030));
    let (_, id) = add(&maria, "", &first);
    let filler = |number: u32| setting.desk.state().join(format!("bug-reports/{number:032x}.reel"));
    (1..500).for_each(|number| fs::write(filler(number), b"").unwrap());
    let answer = upload(&maria, "", &second);
    assert!(answer.status() == 507 && answer.text().contains("500 bug reports"), "{}", answer.text());
    assert_eq!((add(&maria, "", &first).1, setting.stored().len()), (id, 501));

    // These lack their facts, and can be removed all the same.
    assert!(maria.get("/staff/bug-reports").text().contains("Damaged: "));
    assert_eq!(maria.post(&format!("/staff/bug-reports/{:032x}/remove", 1), &[]).status(), 303);
    // On Windows, a file of this length would really take up the space.
    if cfg!(unix) {
        let resize = |bytes| fs::File::create(filler(2)).unwrap().set_len(bytes).unwrap();
        resize(4 << 30);
        assert_eq!(upload(&maria, "", &second).status(), 507);
        resize(0);
    }
    add(&maria, "", &second);
}
