//! Thin wrappers that own the handles.

use std::{
    ffi::{CStr, CString, c_char},
    path::{Path, PathBuf},
    ptr,
};

use serde_json::Value;
use tickreel_c::*;
use tickreel_player::Demo;

pub const HEADER: &str = r#"{"type":"header","game":"arena","map":"box","tick_rate":64}"#;

pub fn c(text: impl AsRef<[u8]>) -> CString {
    CString::new(text.as_ref()).unwrap()
}

pub fn c_path(path: &Path) -> CString {
    c(path.to_str().unwrap())
}

pub fn text(text: *const c_char) -> String {
    assert!(!text.is_null());
    unsafe { CStr::from_ptr(text) }.to_str().unwrap().into()
}

pub fn golden(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/golden").join(name)
}

#[track_caller]
pub fn assert_ok(status: TickreelStatus) {
    assert_eq!(status, TICKREEL_OK, "{}", text(tickreel_last_error()));
}

#[track_caller]
pub fn assert_fails(status: TickreelStatus, expected: TickreelStatus, words: &str) {
    let message = text(tickreel_last_error());
    assert!(status == expected && message.contains(words), "{status}: {message}");
}

pub fn open_host(file: Option<&Path>, defaults: &[String]) -> (TickreelStatus, *mut TickreelHost) {
    let (file, defaults): (_, Vec<_>) = (file.map(c_path), defaults.iter().map(c).collect());
    let pointers: Vec<_> = defaults.iter().map(|setting| setting.as_ptr()).collect();
    let file = file.as_ref().map_or(ptr::null(), |file| file.as_ptr());
    let mut host = ptr::dangling_mut();
    (unsafe { tickreel_host_open(file, pointers.as_ptr(), pointers.len(), &mut host) }, host)
}

pub struct Server {
    pub host: *mut TickreelHost,
    pub folder: tempfile::TempDir,
}

impl Server {
    pub fn open(settings: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut defaults = vec![format!("dir={}", folder.path().display()), "min_free_mib=0".into()];
        defaults.extend(settings.iter().map(|setting| setting.to_string()));
        let (status, host) = open_host(None, &defaults);
        assert_ok(status);
        Self { host, folder }
    }

    /// A host that has begun a recording, and its channel `world`.
    pub fn begun(settings: &[&str]) -> (Self, TickreelChannel) {
        let server = Self::open(settings);
        assert_ok(server.send(HEADER, &[]));
        let world = server.channel("world", TICKREEL_ENCODING_BYTES, None);
        (server, world)
    }

    pub fn send(&self, json: &str, texts: &[&[u8]]) -> TickreelStatus {
        let texts: Vec<_> = texts.iter().map(c).collect();
        let pointers: Vec<_> = texts.iter().map(|text| text.as_ptr()).collect();
        unsafe { tickreel_host_send(self.host, c(json).as_ptr(), pointers.as_ptr(), pointers.len()) }
    }

    pub fn try_channel(&self, name: &str, encoding: u32, audience: Option<&CStr>) -> (TickreelStatus, u32) {
        let (mut channel, audience) = (77, audience.map_or(ptr::null(), CStr::as_ptr));
        let name = c(name);
        (
            unsafe { tickreel_host_channel(self.host, name.as_ptr(), encoding, audience, ptr::null(), &mut channel) },
            channel,
        )
    }

    pub fn channel(&self, name: &str, encoding: u32, audience: Option<&CStr>) -> TickreelChannel {
        let (status, channel) = self.try_channel(name, encoding, audience);
        assert_ok(status);
        channel
    }

    pub fn tick(&self, tick: u64) -> TickreelStatus {
        unsafe { tickreel_host_tick(self.host, tick) }
    }

    pub fn part(&self, channel: TickreelChannel, data: &[u8], flags: u32) -> TickreelStatus {
        unsafe { tickreel_host_keyframe_part(self.host, channel, data.as_ptr().cast(), data.len(), flags) }
    }

    pub fn record(&self, channel: TickreelChannel, data: &[u8]) -> TickreelStatus {
        unsafe { tickreel_host_record(self.host, channel, data.as_ptr().cast(), data.len()) }
    }

    pub fn positions(&self, channel: TickreelChannel, positions: &[TickreelPosition]) -> TickreelStatus {
        unsafe { tickreel_host_positions(self.host, channel, positions.as_ptr(), positions.len()) }
    }

    pub fn answers(&self) -> Vec<Value> {
        let next = || {
            let mut answer = ptr::null();
            let status = unsafe { tickreel_host_poll(self.host, &mut answer) };
            assert!(status >= 0, "{}", text(tickreel_last_error()));
            (status == TICKREEL_OK).then(|| serde_json::from_str(&text(answer)).unwrap())
        };
        std::iter::from_fn(next).collect()
    }

    /// Closes the host, and gives the answers that were left.
    pub fn close(&self) -> Vec<Value> {
        assert_ok(unsafe { tickreel_host_close(self.host) });
        self.answers()
    }

    pub fn match_files(&self) -> Vec<PathBuf> {
        let entries = self.folder.path().join("matches").read_dir().unwrap();
        let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        files.sort();
        files
    }

    pub fn only_match(&self) -> Demo {
        let [file] = &self.match_files()[..] else { panic!("{:?}", self.match_files()) };
        Demo::open(file).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        unsafe { tickreel_host_free(self.host) };
    }
}

/// The records of one channel, as `tick:payload`, with `K` before a keyframe part and `R` before a reset's.
pub fn records(demo: &Demo, channel: &str) -> Vec<String> {
    let mut all = Vec::new();
    for record in demo.records().map(Result::unwrap) {
        let prefix = if record.is_reset() { "R" } else { "K" };
        if record.channel().name() == channel {
            let prefix = if record.is_keyframe() { prefix } else { "" };
            all.push(format!("{prefix}{}:{}", record.tick(), record.text().unwrap()));
        }
    }
    all
}

pub fn position(id: &CStr, x: f64, y: f64) -> TickreelPosition {
    let none = ptr::null();
    TickreelPosition {
        id: id.as_ptr(),
        team: none,
        kind: none,
        x,
        y,
        z: 0.0,
        yaw: 0.0,
        pitch: 0.0,
        health: 0.0,
        has: 0,
    }
}

pub struct Player(pub *mut TickreelPlayer);

impl Player {
    pub fn try_open(path: &Path) -> Result<Self, TickreelStatus> {
        let mut player = ptr::dangling_mut();
        let status = unsafe { tickreel_player_open(c_path(path).as_ptr(), &mut player) };
        assert_eq!(player.is_null(), status != TICKREEL_OK);
        if player.is_null() { Err(status) } else { Ok(Self(player)) }
    }

    /// Gives `take` each event that is due, and returns the status that ended them.
    pub fn events(&self, mut take: impl FnMut(&TickreelEvent)) -> TickreelStatus {
        loop {
            let mut event = ptr::null();
            match unsafe { tickreel_player_next_event(self.0, &mut event) } {
                TICKREEL_OK => take(unsafe { &*event }),
                status => return status,
            }
        }
    }

    pub fn playback(&self) -> TickreelPlayback {
        let mut playback = ptr::null();
        assert_ok(unsafe { tickreel_player_playback(self.0, &mut playback) });
        unsafe { *playback }
    }

    pub fn advance(&self, seconds: f64) {
        assert_ok(unsafe { tickreel_player_advance(self.0, seconds) });
    }
}

impl Drop for Player {
    fn drop(&mut self) {
        unsafe { tickreel_player_free(self.0) };
    }
}

pub fn payload(event: &TickreelEvent) -> &[u8] {
    unsafe { std::slice::from_raw_parts(event.data, event.size) }
}
