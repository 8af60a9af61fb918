//! Reading from servers that are not ours, and that misbehave.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::SystemTime,
};

use tickreel_player::{
    Checks, Demo, DemoPlayer, ErrorKind, Follower, PartSource, PlaybackEvent, PlaybackStatus, Source, Verdict, verify,
};
use tickreel_remote::Client;
use tickreel_suite::{
    game::{Match, made},
    http::{self, Message, answer, answer_range},
    wait_until,
};

fn served(handle: impl Fn(&Message) -> Vec<u8> + Send + Sync + 'static) -> PartSource {
    Client::new().open(&format!("http://{}/a.reel?signature=secret", http::serve(handle))).unwrap()
}

/// Several megabytes, so that it takes many requests.
fn large_match() -> Match {
    Match::record(
        |builder| builder,
        |game| {
            game.bulky = true;
            game.play(4000);
        },
    )
}

fn is_whole(source: &PartSource) -> bool {
    verify(source, &Checks::new()).unwrap().verdict() == Verdict::Whole
}

#[test]
fn a_seek_fetches_little_and_reading_through_takes_few_requests() {
    let (played, sizes) = (large_match(), Arc::new(Mutex::new(Vec::new())));
    let (bytes, noted) = (played.bytes.clone(), sizes.clone());
    let source = served(move |request| {
        let answer = answer_range(request, &bytes, "ETag: \"1\"\r\n");
        noted.lock().unwrap().push(answer.len());
        answer
    });
    let mut player = DemoPlayer::new(Demo::from_first_part(source.clone()).unwrap());
    player.seek(2020);
    assert!(player.next_event().unwrap().is_none() || player.status() != PlaybackStatus::Buffering);
    wait_until("the seek has arrived", || matches!(player.next_event().unwrap(), Some(PlaybackEvent::Seeked { .. })));
    let first = std::mem::take(&mut *sizes.lock().unwrap());
    assert!(first.len() == 3 && first.iter().sum::<usize>() < played.bytes.len() / 20, "{first:?}");
    let records = player.demo().records().map(Result::unwrap).filter(|record| !record.is_keyframe());
    assert!(records.map(|record| made(&record)).eq(played.records) && is_whole(&source));
    let rest = sizes.lock().unwrap();
    assert!(rest.len() < 20 && rest.iter().sum::<usize>() < played.bytes.len() + 20_000, "{rest:?}");
}

#[test]
fn it_gets_past_no_ranges_dropped_connections_and_passing_errors() {
    let bytes = Arc::new(large_match().bytes);
    let own = bytes.clone();
    assert!(is_whole(&served(move |_| answer(200, "", &own))));
    let count = AtomicUsize::new(0);
    assert!(is_whole(&served(move |request| {
        let mut whole = answer_range(request, &bytes, "");
        match count.fetch_add(1, SeqCst) % 4 {
            0 => whole = answer(503, "", b"busy"),
            1 => whole.clear(),
            // No large answer ever gets through.
            _ => whole.truncate(400_000),
        }
        whole
    })));
}

#[test]
fn a_changed_file_or_a_wrong_answer_is_an_error_and_never_damage() {
    let (old, new) = (large_match().bytes, large_match().bytes);
    let wrongs: [(&str, fn(&Message, &[u8]) -> Vec<u8>); 6] = [
        ("has changed", |request, new| answer_range(request, new, "ETag: \"2\"\r\n")),
        ("has changed", |request, new| answer_range(request, &[new, new].concat(), "ETag: \"1\"\r\n")),
        ("has changed", |request, new| answer_range(request, &new[..100], "ETag: \"1\"\r\n")),
        ("does not send the range", |_, new| answer(200, "", new)),
        ("does not send the range", |_, new| {
            answer(206, &format!("Content-Range: bytes 0-9/{}\r\n", new.len()), &new[..10])
        }),
        ("404", |_, _| answer(404, "", b"")),
    ];
    for (cause, wrong) in wrongs {
        let (old, new, count) = (old.clone(), new.clone(), AtomicUsize::new(0));
        let source = served(move |request| match count.fetch_add(1, SeqCst) {
            0 => answer_range(request, &old, "ETag: \"1\"\r\n"),
            _ => wrong(request, &new),
        });
        let error = verify(&source, &Checks::new()).unwrap_err();
        assert!(error.kind() == ErrorKind::Io && error.to_string().contains(cause), "{cause}: {error}");
        assert!(!format!("{error} {source:?}").contains("secret"));
    }
    assert_eq!(Demo::from_source(served(|_| answer(200, "", b"<html>"))).unwrap_err().kind(), ErrorKind::NotADemo);
    assert!(!Client::new().open("https://ada:hunter2@127.0.0.1/a.reel").unwrap_err().to_string().contains("hunter2"));
}

#[test]
fn a_growing_file_on_an_ordinary_server_is_followed() {
    let played = Match::plain(3000);
    let (bytes, size) = (played.bytes.clone(), Arc::new(AtomicUsize::new(played.bytes.len() / 2)));
    let shown = size.clone();
    let source = served(move |request| {
        let (size, now) = (shown.load(SeqCst), httpdate::fmt_http_date(SystemTime::now()));
        answer_range(request, &bytes[..size], &format!("ETag: \"{size}\"\r\nDate: {now}\r\nLast-Modified: {now}\r\n"))
    });
    // It grows even between the requests that open it.
    source.size().unwrap();
    size.store(played.bytes.len() * 3 / 4, SeqCst);
    let mut follower = Follower::new(source).unwrap();
    assert!(follower.demo().is_live() && follower.wait());
    size.store(played.bytes.len(), SeqCst);
    wait_until("it has ended", || follower.wait() && !follower.demo().is_live());
    assert_eq!((follower.demo().damage(), follower.demo().final_hash()), (None, played.evidence.final_hash()));
}
