//! Opening and closing a host, and its lines of JSON in and out. [`tick`] has the calls of every tick.

mod channels;
mod signals;
mod slot;
mod template;
#[cfg(test)]
#[path = "../tests/unit/host.rs"]
mod tests;
mod tick;

use std::{
    ffi::{CStr, c_char},
    path::Path,
    ptr,
};

use tickreel_host::{
    Config, Host,
    jsonl::{Client, LineQueue, Priority, Session},
};

pub use self::{channels::*, tick::*};
use self::{signals::without_signals, slot::with_host};
use crate::{
    arguments::{self, TextBuffer},
    status::*,
};

/// More than there are settings, or fields in a line. It catches a count that is garbage.
const TEXTS_MAX: usize = 65_536;

/// Records one server, and keeps its folder within a budget.
pub struct TickreelHost {
    session: Session<Answers>,
    state: State,
    channels: Channels,
    record_bytes_max: usize,
    /// How many lines have been sent. An `error` answer names its line by this count.
    lines_sent: u64,
    answer: TextBuffer,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Open,
    /// The operator has set `enabled = false`. Calls succeed, and record nothing.
    Off,
    Closed,
    /// A call has panicked.
    Broken,
}

/// Keeps the session's answers until they are polled.
struct Answers(LineQueue);

impl Client for Answers {
    const TAKES_KEYFRAME_REQUESTS: bool = false;

    fn answer(&mut self, priority: Priority, line: String) {
        self.0.push(priority, line);
    }
}

impl TickreelHost {
    /// Whether calls are to be recorded. It fails if the host takes no more calls.
    #[inline(always)]
    fn is_on(&self) -> Result<bool, Failure> {
        if self.state == State::Open { Ok(true) } else { self.state.refusal().map_or(Ok(false), Err) }
    }
}

impl State {
    #[cold]
    fn refusal(self) -> Option<Failure> {
        match self {
            Self::Open | Self::Off => None,
            Self::Closed => Some(Failure::new(TICKREEL_ERROR_ORDER, "the host has been closed")),
            Self::Broken => Some(Failure::broken()),
        }
    }
}

/// Reads the settings, and starts a host. Nothing is recorded until it is sent a "header" line.
///
/// `defaults` are the game's own settings, each as "name=value"; it may be null if `default_count` is 0. Over those come
/// the operator's: the TOML file `config_file`, if that is not null and exists, and then the `TICKREEL_*` environment
/// variables. The program's arguments are never read. The call waits while it reads the config file and the key file.
///
/// On an error `*host` is null, and the game can run on without recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickreel_host_open(
    config_file: *const c_char,
    defaults: *const *const c_char,
    default_count: usize,
    host: *mut *mut TickreelHost,
) -> TickreelStatus {
    guard(|| {
        // SAFETY: the crate's contract covers each pointer.
        let (host, config_file, defaults) = unsafe {
            let host = arguments::result(host, ptr::null_mut(), "host")?;
            let defaults = arguments::array(defaults, default_count, TEXTS_MAX, "defaults")?;
            let defaults: Result<Vec<_>, _> = defaults.iter().map(|each| arguments::text(*each, "defaults")).collect();
            (host, arguments::optional_text(config_file, "config_file")?, defaults?)
        };
        crate::log::install();
        let config = load_config(config_file, &defaults)?;
        *host = slot::into_handle(TickreelHost {
            state: if config.is_enabled() { State::Open } else { State::Off },
            record_bytes_max: config.record_bytes_max(),
            session: Session::start(without_signals(|| Host::start(config)), None, Answers(LineQueue::for_answers())),
            channels: Channels::default(),
            lines_sent: 0,
            answer: TextBuffer::default(),
        });
        Ok(TICKREEL_OK)
    })
}

fn load_config(file: Option<&str>, defaults: &[&str]) -> Result<Config, Failure> {
    let mut layers = Config::layers().env(std::env::vars_os());
    for (index, setting) in defaults.iter().enumerate() {
        // The text is not repeated, since it may be a secret in the wrong place.
        let malformed = || Failure::argument(format_args!("defaults[{index}] is not of the form name=value"));
        let (name, value) = setting.split_once('=').ok_or_else(malformed)?;
        layers = layers.set(name.trim(), value.trim());
    }
    if let Some(file) = file {
        layers = layers.optional_file(file);
    }
    let config = layers.load().map_err(|error| Failure::new(TICKREEL_ERROR_CONFIG, error))?;
    // Otherwise an operator whose file is in the wrong place would believe that its settings hold.
    if let Some(file) = file.filter(|file| !Path::new(file).exists()) {
        tracing::info!(target: "tickreel", "there is no config file {file}");
    }
    match config.is_enabled() {
        true => tracing::info!(target: "tickreel", "demos go into {}", config.dir().display()),
        false => tracing::info!(target: "tickreel", "recording is off, since the setting enabled is false"),
    }
    Ok(config)
}

/// Acts on one line of the host's JSON, such as a "header", "join", "chat", "ban" or "console" line, as
/// docs/any-language.md lists them. It never waits, but it allocates.
///
/// Each `?` in `json` that is not inside a string stands for the next of `texts`, which is put there as a JSON string,
/// or as null if it is null. Give every name and message of a player's in this way, so that it stays text:
///
/// ```c
/// const char *texts[] = {id, name};
/// tickreel_host_send(host, "{\"type\":\"join\",\"id\":?,\"name\":?}", texts, 2);
/// ```
///
/// `texts` may be null if `text_count` is 0. A line that is skipped is an error here, and gets an "error" answer too. If
/// a line names a tick far ahead of the current one, it and the lines after it wait for the next tick, and only an answer
/// can report a fault in them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickreel_host_send(
    host: *mut TickreelHost,
    json: *const c_char,
    texts: *const *const c_char,
    text_count: usize,
) -> TickreelStatus {
    let send = |host: &mut TickreelHost| {
        host.is_on()?;
        host.lines_sent += 1;
        // SAFETY: the crate's contract covers `json`.
        let json = unsafe { arguments::c_text(json) }.map(CStr::to_bytes);
        // SAFETY: the crate's contract covers `texts`, and each pointer in it.
        let line = unsafe {
            arguments::array(texts, text_count, TEXTS_MAX, "texts").and_then(|texts| {
                let json = json.ok_or_else(|| arguments::null("json"))?;
                template::fill(json, texts.iter().map(|text| arguments::lossy_text(*text))).map_err(Failure::argument)
            })
        };
        let line = line.inspect_err(|_| host.session.skip_unreadable(host.lines_sent, json, last_message()))?;
        // A header starts the encoder's thread, which starts the writers'.
        let sent = without_signals(|| host.session.send(host.lines_sent, &line));
        host.channels.follow(host.session.recorder_mut());
        sent.map(|()| TICKREEL_OK).map_err(Failure::argument)
    };
    // SAFETY: the crate's contract covers `host`.
    unsafe { with_host(host, send) }
}

/// Does the host's chores, and gives its next answer: a JSON object such as "evidence", "reply" or "trouble", as
/// docs/any-language.md lists them. Returns `TICKREEL_NONE` if there is none.
///
/// Call it until then once a frame, or at least a few times a second, also while the server does not tick, and after
/// closing. `*answer` is valid until the next call on this host. It never waits, and allocates only for an answer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickreel_host_poll(host: *mut TickreelHost, answer: *mut *const c_char) -> TickreelStatus {
    // SAFETY: the crate's contract covers `answer`.
    let answer = unsafe { arguments::result(answer, ptr::null(), "answer") };
    let poll = |host: &mut TickreelHost| {
        let answer = answer?;
        match host.state {
            State::Broken => return Err(Failure::broken()),
            State::Open if host.session.client_mut().0.is_empty() => host.session.tend(),
            _ => {}
        }
        let Some(line) = host.session.client_mut().0.pop() else { return Ok(TICKREEL_NONE) };
        *answer = host.answer.set(line.trim_end());
        Ok(TICKREEL_OK)
    };
    // SAFETY: the crate's contract covers `host`.
    unsafe { with_host(host, poll) }
}

/// Seals every file, cutting post-rolls short, and ends the host's threads. Poll afterwards for the last evidence.
///
/// It waits for the disk, for up to 10 seconds. If a hung disk still holds a thread then, it returns
/// `TICKREEL_ERROR_IO`, and the library must not be unloaded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickreel_host_close(host: *mut TickreelHost) -> TickreelStatus {
    let close = |host: &mut TickreelHost| {
        // A broken host is closed too, to save what can be saved.
        if host.state != State::Broken {
            host.is_on()?;
        }
        host.state = State::Closed;
        if !host.session.finish() {
            let cause = "the disk did not answer in time, and still holds a thread; do not unload the library";
            return Err(Failure::new(TICKREEL_ERROR_IO, cause));
        }
        Ok(TICKREEL_OK)
    };
    // SAFETY: the crate's contract covers `host`.
    unsafe { with_host(host, close) }
}

/// Frees a host. A null host is ignored.
///
/// An open host is closed first, which waits as `tickreel_host_close` does, but gives neither the last evidence nor
/// whether the library may be unloaded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickreel_host_free(host: *mut TickreelHost) {
    let mut is_open = false;
    let look = |host: &mut TickreelHost| {
        is_open = host.state != State::Closed;
        Ok(TICKREEL_OK)
    };
    // SAFETY: the crate's contract covers `host`, which is not used afterwards. A host that is in the middle of another
    // call is left as it is.
    unsafe {
        if !host.is_null() && with_host(host, look) == TICKREEL_OK {
            if is_open {
                tickreel_host_close(host);
            }
            slot::free(host);
        }
    }
}
