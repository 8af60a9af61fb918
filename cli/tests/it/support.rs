//! A scratch folder to run the command in.

use std::{
    fs,
    path::PathBuf,
    process::{Command, Output, Stdio},
};

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::Value;
use tempfile::TempDir;
use tickreel_recorder::{ChannelSpec, Evidence, Header, Recorder, RecorderBuilder, TickRate};

pub struct Folder(TempDir);

/// A finished run.
#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let files = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> = files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The command with these arguments, which are split at spaces.
    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tickreel"));
        command.args(args.split(' ').filter(|arg| !arg.is_empty())).current_dir(self.0.path());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, args: &str) -> Run {
        self.command(args).output().unwrap().into()
    }

    /// Records `input` at 10 Hz. `args` starts with the demo's name.
    pub fn record(&self, args: &str, input: impl AsRef<[u8]>) -> Run {
        self.write("in.jsonl", input);
        self.run(&format!("record {args} --input in.jsonl --tick-rate 10"))
    }

    /// The lines of a demo that must be whole.
    pub fn lines_of(&self, name: &str) -> String {
        self.run(&format!("verify {name}")).exits(0);
        self.run(&format!("cat {name} --json")).quiet().out
    }

    /// A recorder at 10 Hz, for demos that `record` does not make.
    pub fn recorder(&self, name: &str) -> RecorderBuilder {
        Recorder::builder(Header::new("arena", "dm_box", TickRate::hz(10))).file(self.path(name)).blocking(true)
    }

    /// Ticks 0 to 99, with tick 5's record refused.
    pub fn record_with_gap(&self, name: &str) -> Evidence {
        let mut recorder = self.recorder(name).record_bytes_max(4).start().unwrap();
        let chat = recorder.channel(ChannelSpec::text("chat")).unwrap();
        for tick in 0..100 {
            recorder.advance(tick, |_| {});
            recorder.record(chat, if tick == 5 { "too long" } else { "gg" });
        }
        recorder.finish().wait().unwrap()
    }

    /// Makes `whole.reel` from [`long_match`], and of it `cut.reel` and `damaged.reel`, both hurt in the middle.
    pub fn whole_cut_and_damaged(&self) {
        self.record("whole.reel", long_match()).quiet();
        let mut bytes = self.read("whole.reel");
        let middle = bytes.len() / 2;
        self.write("cut.reel", &bytes[..middle]);
        bytes[middle] ^= 1;
        self.write("damaged.reel", bytes);
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code(), out, err }
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{:.2000}\n{}", self.out, self.err);
        self
    }

    /// Succeeds with nothing on standard error.
    #[track_caller]
    pub fn quiet(self) -> Self {
        assert_eq!(self.err, "");
        self.exits(0)
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.out.contains(text), "no {text:?} in:\n{:.2000}", self.out);
        self
    }

    #[track_caller]
    pub fn complains(self, text: &str) -> Self {
        assert!(self.err.contains(text), "no {text:?} in:\n{}", self.err);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

pub fn base64(bytes: impl AsRef<[u8]>) -> String {
    STANDARD.encode(bytes)
}

pub fn chat_line(tick: u64) -> String {
    format!("{{\"tick\":{tick},\"channel\":\"chat\",\"text\":\"line {tick}\"}}\n")
}

/// Ticks 0 to 999, with a keyframe every hundred.
pub fn long_match() -> String {
    let keyframe = |tick| format!("{{\"tick\":{tick},\"channel\":\"world\",\"json\":{tick},\"keyframe\":true}}\n");
    (0..1000).map(|tick| if tick % 100 == 0 { keyframe(tick) + &chat_line(tick) } else { chat_line(tick) }).collect()
}
