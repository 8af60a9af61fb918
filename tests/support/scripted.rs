//! A match that is given by its start, its players, and what is said and marked in it.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, SystemTime},
};

use serde_json::json;
use tickreel_recorder::{ChannelSpec, Header, Mark, Recorder, RecorderBuilder, TickRate};

use crate::Memory;

/// The game's number for a scripted match's first tick. There is one tick a second.
pub const FIRST_TICK: u64 = 1000;

/// What happens in a match. Times are seconds from its start.
#[derive(Clone)]
pub struct Script {
    /// When the match starts, in Unix seconds.
    pub start: u64,
    /// How many seconds it lasts.
    pub seconds: u64,
    /// The header's map.
    pub map: String,
    /// The header's server.
    pub server: String,
    /// Each player's id and name.
    pub players: Vec<(String, String)>,
    events: Vec<(u64, Event)>,
}

#[derive(Clone)]
enum Event {
    Chat { json: String, is_public: bool },
    Mark(Mark),
}

impl Script {
    /// A match of ten minutes in which nothing happens, with these ids and names.
    pub fn new(start: u64, players: &[(&str, &str)]) -> Self {
        let players = players.iter().map(|(id, name)| (id.to_string(), name.to_string())).collect();
        Self { start, seconds: 600, map: "dm_box".into(), server: "eu-1".into(), players, events: Vec::new() }
    }

    /// Has the player at this place in the list say something in public.
    pub fn say(self, second: u64, player: usize, text: &str) -> Self {
        self.chat(second, player, text, true)
    }

    /// Has a player say something that only staff may see.
    pub fn whisper(self, second: u64, player: usize, text: &str) -> Self {
        self.chat(second, player, text, false)
    }

    /// Sets a mark.
    pub fn mark(mut self, second: u64, mark: Mark) -> Self {
        self.events.push((second, Event::Mark(mark)));
        self
    }

    fn chat(mut self, second: u64, player: usize, text: &str, is_public: bool) -> Self {
        let (id, name) = &self.players[player];
        let json = json!({"id": id, "name": name, "text": text}).to_string();
        self.events.push((second, Event::Chat { json, is_public }));
        self
    }

    /// The match as one file.
    pub fn bytes(&self) -> Vec<u8> {
        self.record(|builder| builder).bytes("match.reel")
    }

    /// Records the match as `match.reel`, with any further settings.
    pub fn record(&self, setup: impl FnOnce(RecorderBuilder) -> RecorderBuilder) -> Memory {
        let header = Header::new("arena", &self.map, TickRate::hz(1)).with_server(&self.server);
        let header = self.players.iter().fold(header, |header, (id, name)| header.with_player(id, name));
        let (memory, now) = (Memory::default(), Arc::new(AtomicU64::new(self.start)));
        let clock = now.clone();
        let builder = Recorder::builder(header).storage(memory.clone()).blocking(true).file("match.reel");
        let builder = builder.clock(move || SystemTime::UNIX_EPOCH + Duration::from_secs(clock.load(Relaxed)));
        let mut recorder = setup(builder.chunk_time(Duration::from_secs(10))).start().unwrap();
        let [public, private] = [ChannelSpec::json("chat"), ChannelSpec::json("chat-staff").with_audience("staff")]
            .map(|spec| recorder.channel(spec.with_schema("tickreel.chat/1")).unwrap());
        let mut events: Vec<_> = self.events.iter().collect();
        events.sort_by_key(|(second, _)| *second);
        let mut events = events.into_iter().peekable();
        for second in 0..self.seconds {
            now.store(self.start + second, Relaxed);
            recorder.advance(FIRST_TICK + second, |_| {});
            while let Some((_, event)) = events.next_if(|(at, _)| *at == second) {
                match event {
                    Event::Chat { json, is_public } => recorder.record(if *is_public { public } else { private }, json),
                    Event::Mark(mark) => recorder.mark(mark),
                }
            }
        }
        recorder.finish().wait().unwrap();
        memory
    }
}
