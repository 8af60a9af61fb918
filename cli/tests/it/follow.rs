//! `cat --follow`.

use std::{
    io::{BufRead, BufReader, Read, Write},
    process::Stdio,
};

use tickreel_suite::{growing::backdate, wait_until};

use crate::support::{Folder, Run, chat_line};

#[test]
fn it_prints_a_recording_as_it_comes_and_ends_with_it() {
    for is_killed in [false, true] {
        let folder = Folder::new();
        let mut recorder = folder.command("record a.reel --tick-rate 10").stdin(Stdio::piped()).spawn().unwrap();
        let mut input = recorder.stdin.take().unwrap();
        input.write_all(chat_line(0).as_bytes()).unwrap();
        wait_until("the file is there", || folder.path("a.reel").exists());
        let mut cat = folder.command("cat a.reel --follow --json").spawn().unwrap();
        let (mut output, mut line) = (BufReader::new(cat.stdout.take().unwrap()), String::new());
        for tick in [0, 20, 40] {
            input.write_all(chat_line(tick + 20).as_bytes()).unwrap();
            output.read_line(&mut line).unwrap();
            assert_eq!(std::mem::take(&mut line), chat_line(tick));
        }
        if is_killed {
            recorder.kill().unwrap();
        }
        drop(input);
        recorder.wait().unwrap();
        backdate(&folder.path("a.reel"));
        output.read_to_string(&mut line).unwrap();
        let ended = Run::from(cat.wait_with_output().unwrap()).exits(0);
        assert!(if is_killed {
            ended.err.contains("unfinished")
        } else {
            ended.err.is_empty() && line == chat_line(60)
        });
    }
}

#[test]
fn it_ends_at_once_on_a_demo_that_is_over_and_at_the_end_of_a_range() {
    let folder = Folder::new();
    folder.whole_cut_and_damaged();
    assert_eq!(folder.run("cat whole.reel --follow --json").quiet().out, folder.lines_of("whole.reel"));
    folder.run("cat damaged.reel --follow").exits(1);
    let mut file = tickreel_suite::growing::GrowingFile::create(&folder.path("live.reel"), &folder.read("whole.reel"));
    file.grow_to(50);
    assert_eq!(folder.run("cat live.reel -f --from 5 --to 5 --json").quiet().out, chat_line(5));

    let start: jiff::Timestamp =
        folder.run("info whole.reel --json").json()["start_time"].as_str().unwrap().parse().unwrap();
    let later = (start + jiff::SignedDuration::from_hours(1)).strftime("%Y-%m-%dT%H:%M:%SZ");
    let mut cat = folder.command(&format!("cat live.reel -f --json --to @{later}")).spawn().unwrap();
    let mut said = String::new();
    BufReader::new(cat.stderr.as_mut().unwrap()).read_line(&mut said).unwrap();
    file.grow_to(100);
    assert!(said.contains("still to come"), "{said}");
    Run::from(cat.wait_with_output().unwrap()).exits(0).prints(&chat_line(999));
}
