//! `tickreel host`, and what its tests share.

mod bad_lines;
mod channels;
mod keyframes;
mod lines;
mod losses;
mod players;
mod python;
mod streams;

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdin, Command, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
    time::Duration,
};

use serde_json::{Value, json};

use crate::support::{Folder, Run};

/// So that the free space of whatever disk the tests run on does not matter.
pub const NO_FLOOR: &str = "--replay-min-free-mib 0";

impl Folder {
    /// A host at 10 Hz.
    fn host_command(&self, args: &str) -> Command {
        self.command(&format!("host --tick-rate 10 {NO_FLOOR} {args}"))
    }

    /// Runs a host at 10 Hz to the end of `input`.
    pub fn host(&self, args: &str, input: impl AsRef<[u8]>) -> Run {
        self.run_on(self.host_command(args), input).exits(0)
    }

    fn run_on(&self, mut command: Command, input: impl AsRef<[u8]>) -> Run {
        self.write("in.jsonl", input);
        command.stdin(fs::File::open(self.path("in.jsonl")).unwrap()).output().unwrap().into()
    }

    /// The demos on a shelf of `replays`, in the order in which they were begun.
    pub fn shelf(&self, shelf: &str) -> Vec<String> {
        let files = fs::read_dir(self.path("replays").join(shelf)).unwrap();
        let names = files.map(|file| format!("replays/{shelf}/{}", file.unwrap().file_name().display()));
        let mut demos: Vec<_> = names.filter(|name| name.ends_with(".reel")).collect();
        demos.sort_by_cached_key(|name| {
            let demo = tickreel_player::Demo::open_file(self.path(name)).unwrap();
            (demo.header().start_time(), demo.ticks().map(|ticks| *ticks.end()))
        });
        demos
    }

    /// The lines of the only match, which must have gaps, and those gaps.
    #[track_caller]
    fn only_match_and_gaps(&self) -> (Vec<Value>, Vec<Value>) {
        let [demo] = &self.shelf("matches")[..] else { panic!("{:?}", self.shelf("matches")) };
        self.run(&format!("verify {demo}")).exits(3).prints("it has gaps");
        let lines = parse_lines(&self.run(&format!("cat {demo} --json")).exits(0).out);
        lines.into_iter().partition(|line| line["type"] != "gap")
    }

    /// The lines of the only match, which must be whole.
    #[track_caller]
    fn only_match(&self) -> Vec<Value> {
        let [demo] = &self.shelf("matches")[..] else { panic!("{:?}", self.shelf("matches")) };
        parse_lines(&self.lines_of(demo))
    }
}

impl Run {
    /// The answers of this type.
    pub fn answers(&self, name: &str) -> Vec<Value> {
        parse_lines(&self.out).into_iter().filter(|answer| answer["type"] == name).collect()
    }
}

pub fn parse_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).expect(line)).collect()
}

pub fn lines(values: impl IntoIterator<Item = Value>) -> String {
    values.into_iter().map(|value| format!("{value}\n")).collect()
}

pub fn step(tick: u64) -> Value {
    json!({"tick": tick, "channel": "moves", "json": tick})
}

pub fn keyframe(tick: u64) -> Value {
    json!({"tick": tick, "channel": "world", "json": tick, "keyframe": true})
}

/// One field of each.
fn column(values: &[Value], field: &str) -> Value {
    values.iter().map(|value| value[field].clone()).collect()
}

fn on_channel(values: &[Value], channel: &str) -> Vec<Value> {
    values.iter().filter(|value| value["channel"] == channel).cloned().collect()
}

/// A running host, whose answers are read.
pub struct Live {
    child: Child,
    input: ChildStdin,
    answers: Receiver<Value>,
}

impl Live {
    pub fn start(folder: &Folder, args: &str) -> Self {
        let mut child = folder.host_command(args).stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (input, output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
        let (sender, answers) = mpsc::channel();
        thread::spawn(move || output.lines().try_for_each(|line| sender.send(line.unwrap().parse().unwrap())));
        let live = Self { child, input, answers };
        live.next("ready");
        live
    }

    pub fn send(&mut self, values: impl IntoIterator<Item = Value>) {
        self.input.write_all(lines(values).as_bytes()).unwrap();
    }

    /// Waits for an answer of this type, and passes over others.
    #[track_caller]
    pub fn next(&self, name: &str) -> Value {
        loop {
            let answer = self.answers.recv_timeout(Duration::from_secs(60)).expect(name);
            if answer["type"] == name {
                return answer;
            }
        }
    }

    /// Ends the host as a crash does.
    pub fn kill(mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }

    pub fn finish(mut self) {
        drop(self.input);
        assert!(self.child.wait().unwrap().success());
    }
}
