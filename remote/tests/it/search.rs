//! The list of matches, its filters, and the players' pages.

use std::time::Duration;

use tickreel_recorder::Mark;
use tickreel_suite::{growing::GrowingFile, mix, scripted::Script};

use crate::support::{STAFF, Site};

/// 2026-03-01 00:00 UTC.
pub const MARCH: u64 = 1_772_323_200;
const HOUR: u64 = 3600;
const DAY: u64 = 24 * HOUR;

/// Each piece of `text` that lies between `start` and the next `end`.
pub fn between<'a>(text: &'a str, start: &str, end: &str) -> Vec<&'a str> {
    text.split(start).skip(1).map(|rest| rest.split(end).next().unwrap()).collect()
}

/// The names of the matches on a page, in order and without `.reel`.
pub fn matches_on(page: &str) -> String {
    between(page, "class=\"title\" href=\"./watch/", ".reel").join(" ")
}

fn escaped(target: &str) -> String {
    target
        .bytes()
        .map(|byte| if byte.is_ascii_graphic() { char::from(byte).into() } else { format!("%{byte:02X}") })
        .collect()
}

#[track_caller]
fn page(site: &Site, target: &str) -> String {
    let response = site.get(&escaped(target), &[]);
    assert_eq!(response.status(), 200, "{target}");
    response.text()
}

/// Where the found lines lead.
fn line_links(page: &str) -> Vec<String> {
    between(page, "<li><a href=\"./watch/", "\"").iter().map(|link| link.replace("&amp;", "&")).collect()
}

fn site_with_four_matches() -> Site {
    let site = Site::started(Duration::ZERO);
    let evening = Script::new(MARCH + 21 * HOUR + 35 * 60, &[("7", "Zoë [NL]"), ("8", "Ёжик")])
        .say(20, 0, "Nice SHOT!")
        .say(30, 1, "what a cheater")
        .mark(40, Mark::new("report", "aim snap").with_subject("7"));
    let mut midnight = Script::new(MARCH + 2 * DAY - 300, &[("7", "zed"), ("acct-Q", "小明同学")])
        .say(5, 1, "他开外挂了")
        .say(6, 0, "that was nice")
        .say(7, 0, "shot in the dark");
    midnight.map = "de_dust2".into();
    midnight.server = "EU-10".into();
    let noon = Script::new(MARCH + 3 * DAY + 12 * HOUR, &[("70", "Bo"), ("", "Nameless")]);
    let mut marathon = Script::new(MARCH - 10 * DAY + 16 * HOUR, &[("9", "Cy")]);
    marathon.seconds = 9 * HOUR;
    site.write("evening.reel", &evening.bytes());
    site.write("midnight.reel", &midnight.bytes());
    site.write("noon.reel", &noon.bytes());
    site.write("marathon.reel", &marathon.bytes());
    site
}

#[test]
fn each_filter_finds_its_matches_and_no_others() {
    let site = site_with_four_matches();
    for (query, expected) in [
        ("", "noon midnight evening marathon"),
        ("player=&chat=&date=&unknown=1", "noon midnight evening marathon"),
        ("player=ZOE", "evening"),
        ("player=e [n", "evening"),
        ("player=z", "midnight evening"),
        ("player=7", "midnight evening"),
        ("player=ACCT-q", "midnight"),
        ("player=acct", ""),
        ("player=ежи", "evening"),
        ("player=同学", "midnight"),
        ("player=%22*) OR (pa", ""),
        ("map=Dust", "midnight"),
        ("server=eu-1", "noon evening marathon"),
        ("chat=nice shot", "evening"),
        ("chat=nice", "midnight evening"),
        ("chat=cheat", ""),
        ("chat=a cheat*", "evening"),
        ("chat=外挂", "midnight"),
        ("chat=zoe", ""),
        ("chat=aim", ""),
        ("chat=nice&map=box", "evening"),
        ("mark=report", "evening"),
        ("mark=aim+snap&player=8", "evening"),
        ("date=2026-03-01", "evening"),
        ("date=2026-03-03", "midnight"),
        ("date=2026-02-20", "marathon"),
        ("date=2026-03-02&date_to=2026-03-04", "noon midnight"),
        ("date_to=2026-03-01", "evening marathon"),
        ("date=0001-01-01&date_to=9999-12-31", "noon midnight evening marathon"),
        ("date=2026-03-02&tz=%2B03:00", "evening"),
        ("time=21:40", "evening marathon"),
        ("time=21:45", "marathon"),
        ("time=22:40&tz=%2B01:00&date=2026-03-01", "evening"),
        ("time=21:00&time_to=00:01", "midnight evening marathon"),
        ("time=23:59&time_to=12:00&date=2026-03-03", "noon"),
        ("time_to=00:10&date=2026-03-03", "midnight"),
    ] {
        let page = page(&site, &format!("/?{query}"));
        assert_eq!(matches_on(&page), expected, "{query}");
        assert_eq!(page.contains("No match fits"), expected.is_empty(), "{query}");
    }
}

#[test]
fn a_result_links_to_the_line_the_moment_and_the_player_that_it_was_found_for() {
    let site = site_with_four_matches();
    let found = page(&site, "/?chat=cheater&mark=snap");
    assert_eq!(line_links(&found), ["evening.reel?tick=1040&player=7", "evening.reel?tick=1030&player=8"]);
    assert!(found.contains("21:35:30") && found.contains("what a cheater") && found.contains("report: aim snap (7)"));
    let found = page(&site, "/?player=zoe&date=2026-03-01&time=22:40&tz=%2B01");
    assert_eq!(between(&found, "class=\"title\" href=\"", "\""), ["./watch/evening.reel?tick=1300&amp;player=7"]);
    assert!(found.contains("Watch at 22:40") && found.contains("Times are in UTC+01:00"));

    let crowd = (0..9).fold(Script::new(MARCH, &[("1", "Ada"), ("2", "Eve")]), |it, nth| it.say(nth, 0, "spam"));
    site.write("crowd.reel", &crowd.say(99, 1, "spam").bytes());
    let found = page(&site, "/?chat=spam&player=eve");
    assert!(line_links(&found).contains(&"crowd.reel?tick=1099&player=2".into()) && found.contains("and 6 more lines"));
    let rest = between(&found, "rest-of-lines\"><a href=\".", "\"")[0].replace("&amp;", "&");
    assert_eq!(line_links(&page(&site, &rest)).len(), 10);
    assert_eq!(line_links(&page(&site, "/?chat=spam&time=00:01:30"))[0], "crowd.reel?tick=1006&player=1");
}

#[test]
fn a_players_page_has_all_their_names_and_matches() {
    let site = site_with_four_matches();
    assert!(page(&site, "/").contains("href=\"./player?id=7\"") && page(&site, "/").contains("./player?name=Nameless"));
    let player = page(&site, "/player?id=7");
    assert_eq!(matches_on(&player), "midnight evening");
    assert_eq!(between(&player, "<td><bdi>", "<"), ["zed", "Zoë [NL]"]);
    assert!(player.contains("<h1><bdi>zed</bdi></h1>") && player.contains("evening.reel?player=7"));
    assert_eq!(matches_on(&page(&site, "/player?name=Nameless")), "noon");
    assert!(page(&site, "/player?id=acct-q").contains("No match has this player"));
    assert_eq!(site.get("/player", &[]).status(), 400);
}

#[test]
fn a_bad_filter_is_explained_at_its_field() {
    let site = Site::started(Duration::ZERO);
    assert!(page(&site, "/").contains("There is no match yet"));
    for (query, field) in [
        ("date=2026-02-30", "date"),
        ("date=2026-03-01T10:00%2B02:00", "date"),
        ("date=2026-03-02&date_to=2026-03-01", "date_to"),
        ("time=25:00", "time"),
        ("time_to=9", "time_to"),
        ("tz=../../etc/passwd", "tz"),
        ("chat=%22%3E", "chat"),
        ("player=%CC%81", "player"),
        (&format!("map={}", "a".repeat(101)), "map"),
    ] {
        let response = site.get(&format!("/?{query}"), &[]);
        let text = response.text();
        assert_eq!(
            (response.status(), between(&text, "class=\"mistake\" id=\"", "-mistake")),
            (400, vec![field]),
            "{query}"
        );
    }
    assert_eq!(site.get("/?after=x", &[]).status(), 400);
    for after in [i64::MIN, -1, i64::MAX] {
        page(&site, &format!("/?after={after}&date=9999-12-31&time=23:59&time_to=00:00"));
    }
}

#[test]
fn pages_have_each_match_once_the_live_ones_first() {
    let site = Site::started(Duration::ZERO);
    let script = |nth: u64| Script::new(MARCH + nth / 2 * HOUR, &[("1", "Ada")]).say(1, 0, "gg").bytes();
    for nth in 0..40 {
        site.write(&format!("ended{nth:02}.reel"), &script(nth));
    }
    let mut live: Vec<_> =
        (0..30).map(|nth| GrowingFile::create(&site.path(&format!("live{nth:02}.reel")), &script(nth))).collect();
    live.iter_mut().for_each(|file| _ = file.grow_to(50));
    // The server reuses a listing that was slow to make, so it may not have seen the last file yet.
    tickreel_suite::wait_until("all are read", || {
        let page = page(&site, "/");
        page.contains("live29.reel") && !page.contains("still being built")
    });
    for first in ["/", "/?chat=gg&date=2026-03-01", "/player?id=1"] {
        let (mut next, mut pages) = (Some(first.to_owned()), Vec::new());
        while let Some(target) = next {
            let page = page(&site, &target);
            next = between(&page, "rel=\"next\" href=\".", "\"").pop().map(|link| link.replace("&amp;", "&"));
            pages.push(matches_on(&page));
        }
        assert_eq!(Vec::from_iter(pages.iter().map(|page| page.split(' ').count())), [25, 25, 20], "{first}");
        let all = pages.join(" ");
        // Two matches start in each hour, in no particular order.
        let rank = |name: &str| (name.starts_with("live"), name[name.len() - 2..].parse::<u64>().unwrap() / 2);
        assert!(all.split(' ').is_sorted_by(|a, b| rank(a) >= rank(b)), "{all}");
        assert_eq!(all.split(' ').collect::<std::collections::HashSet<_>>().len(), 70);
    }
}

#[test]
fn a_running_match_is_searched_as_it_grows_and_its_parts_are_one_match() {
    let site = Site::started(Duration::ZERO);
    let script =
        Script::new(MARCH, &[("1", "Ada")]).say(10, 0, "word early").say(330, 0, "word mid").say(590, 0, "word late");
    let memory = script.record(|builder| builder.file_time_max(Some(Duration::from_secs(300))));
    site.write("a.reel", &memory.bytes("match.reel"));
    let mut second = GrowingFile::create(&site.path("a.part2.reel"), &memory.bytes("match.part2.reel"));
    for (percent, lines, is_live) in [(35, 2, true), (40, 2, true), (100, 3, false)] {
        second.grow_to(percent);
        let found = page(&site, "/?chat=word");
        assert_eq!(
            (matches_on(&found), line_links(&found).len(), found.contains("LIVE")),
            ("a".into(), lines, is_live)
        );
    }
    assert_eq!(line_links(&page(&site, "/?chat=late")), ["a.reel?tick=1590&player=1"]);
    assert!(page(&site, "/?time=00:09").contains("a.reel?tick=1540"));
}

#[test]
fn a_match_with_more_chat_than_is_kept_says_so_but_not_to_those_who_may_not_see_that_chat() {
    let site = Site::started(Duration::ZERO);
    let (script, flood) = (Script::new(MARCH, &[("1", "Ada")]), "-".repeat(100_000));
    let public =
        (0..45).fold(script.clone(), |it, second| it.say(second, 0, &flood)).say(99, 0, &(flood.clone() + "needle"));
    let private = (0..45).fold(script, |it, second| it.whisper(second, 0, &flood)).say(99, 0, "hay");
    site.write("public.reel", &public.bytes());
    site.write("private.reel", &private.bytes());
    tickreel_suite::wait_until("both are read", || matches_on(&page(&site, "/")).contains(' '));
    let found = page(&site, "/?chat=needle");
    assert!(matches_on(&found) == "public" && found.contains("only a part of it was searched"));
    assert_eq!(site.get("/?chat=needle", &[STAFF]).text().matches("only a part of it was searched").count(), 2);
    assert_eq!(matches_on(&page(&site, "/?mark=needle")), "");
}

#[test]
fn a_long_name_or_id_does_not_make_a_page_large() {
    let (site, long) = (Site::started(Duration::ZERO), "<".repeat(200_000));
    let mut script = Script::new(MARCH, &[(&long, ""), ("2", &long)]).say(1, 0, "word").say(2, 1, "word");
    // A header has no room for them.
    script.players.clear();
    site.write("a.reel", &script.bytes());
    let found = page(&site, "/?chat=word");
    assert_eq!(line_links(&found), ["a.reel?tick=1001", "a.reel?tick=1002&player=2"]);
    assert!(found.len() < 20_000, "{} bytes", found.len());
}

/// An error from SQLite counts as damage, so a text that caused one would let anyone have the catalogue built again.
#[test]
fn any_text_that_a_match_has_finds_it_and_none_makes_a_query_fail() {
    const PIECES: [&str; 20] = [
        "a", "NEAR", "OR", "7", "\"", "'", "(", "^", "-", ":", "+", "\0", " ", "é", "\u{301}", "·", "好", "ﷺ", "🙂",
        "\u{a0}",
    ];
    let piece = |seed: u64| PIECES[(mix(seed) % 20) as usize];
    let texts =
        (0..60).map(|nth: u64| format!("x{}z", String::from_iter((0..nth / 3).map(|at| piece(nth * 100 + at)))));
    let texts: Vec<_> = texts.chain(["y".repeat(100), "好".repeat(100)]).collect();
    let players: Vec<_> = texts.iter().map(|text| (text.as_str(), text.as_str())).collect();
    let mut script = Script::new(MARCH, &players);
    for (nth, text) in texts.iter().enumerate() {
        script = script.say(1, nth, text);
    }
    let site = Site::started(Duration::ZERO);
    site.write("a.reel", &script.bytes());
    for text in &texts {
        let text = String::from_iter(text.bytes().map(|byte| format!("%{byte:02X}")));
        for target in
            [format!("/?player={text}&chat={text}"), format!("/player?id={text}"), format!("/player?name={text}")]
        {
            assert_eq!(matches_on(&page(&site, &target)), "a", "{target}");
        }
    }
}

#[test]
fn matches_at_the_ends_of_the_calendar_are_listed() {
    let site = Site::started(Duration::ZERO);
    for (name, start) in [("first.reel", 0), ("late.reel", 20_000_000_000), ("beyond.reel", 1 << 39)] {
        site.write(name, &Script::new(start, &[("1", "Ada")]).say(1, 0, "gg").bytes());
    }
    for target in ["/", "/?chat=gg&tz=%2B14", "/player?id=1&tz=-12"] {
        assert_eq!(matches_on(&page(&site, target)).split(' ').count(), 3, "{target}");
    }
    assert_eq!(matches_on(&page(&site, "/?date=1970-01-01&time=00:05")), "first");
    assert_eq!(matches_on(&page(&site, "/?date=2603-10-11")), "late");
}

#[test]
fn a_search_for_a_time_that_is_a_little_off_leads_to_the_match() {
    let site = site_with_four_matches();
    for (query, expected) in [
        ("player=zoe&date=2026-03-01&time=22:20", "evening"),
        ("player=zoe&time=23:20&tz=%2B01:00", "evening"),
        ("date=2026-03-03&time=00:40", "midnight"),
    ] {
        let nothing = page(&site, &format!("/?{query}"));
        assert_eq!(matches_on(&nothing), "", "{query}");
        let wider = between(&nothing, "class=\"button primary\" href=\".", "\"")[0].replace("&amp;", "&");
        assert_eq!(matches_on(&page(&site, &wider)), expected, "{wider}");
    }
}

#[test]
fn a_search_for_chat_says_that_a_damaged_match_was_only_partly_searched() {
    let site = Site::started(Duration::ZERO);
    let script = (0..50).fold(Script::new(MARCH, &[("7", "Ada")]), |script, nth| script.say(nth * 5, 0, "hello"));
    let mut bytes = script.bytes();
    site.write("sound.reel", &bytes);
    let third = bytes.len() / 3;
    bytes[third] ^= 1;
    site.write("damaged.reel", &bytes);
    let found = page(&site, "/?chat=goodbye");
    assert!(matches_on(&found) == "damaged" && found.contains("only a part of it was searched"), "{found}");
}
