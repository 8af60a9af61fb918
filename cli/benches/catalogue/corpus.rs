//! Made-up matches. A few players, maps and words are very common and most are rare, as on real servers.

use std::{fs, path::Path, thread};

use serde_json::json;
use tickreel_recorder::{ChannelSpec, Header, Mark, Recorder, TickRate};
use tickreel_suite::{
    Memory, mix,
    moves::{Crowd, HZ},
    scripted::Script,
};

const PLAYERS: u64 = 16;
const LINES: u64 = 500;
const SECONDS: u64 = 600;
pub const ALL_PLAYERS: u64 = 20_000;
pub const ALL_WORDS: u64 = 50_000;
pub const MAPS: u64 = 40;
pub const SERVERS: u64 = 20;
/// A match starts this long after the one before, so 10,000 take about seven months.
pub const INTERVAL_SECONDS: u64 = 1807;
/// 2026-01-01 00:00 UTC.
pub const FIRST_START: u64 = 1_767_225_600;
/// Only the match [`with_positions`] has this word.
pub const PLANTED_WORD: &str = "xyzzy";

/// A number below `count`, by Zipf's law: each is about as likely as the inverse of its rank.
pub fn ranked(seed: u64, count: u64) -> u64 {
    let share = (mix(seed) >> 11) as f64 / (1_u64 << 53) as f64;
    ((count + 1) as f64).powf(share) as u64 - 1
}

/// The word of this rank. The common ones are short.
pub fn word(rank: u64) -> String {
    let (mut rest, mut word) = (rank, String::new());
    loop {
        word.push(b"bdfghklmnprstvwz"[(rest % 16) as usize].into());
        word.push(b"aeiou"[(rest / 16 % 5) as usize].into());
        rest /= 80;
        if rest == 0 {
            return word;
        }
    }
}

/// The id and the name of the player of this rank.
pub fn player(rank: u64) -> (String, String) {
    let accent = if rank.is_multiple_of(5) { "É" } else { "" };
    (Crowd::id(rank as usize).to_string(), format!("{accent}{}_{}", word(mix(rank) % 400_000 + 6400), rank % 100))
}

pub fn map(rank: u64) -> String {
    format!("dm_{}", word(rank + 100))
}

fn line(seed: u64) -> String {
    Vec::from_iter((0..2 + mix(seed) % 8).map(|nth| word(ranked(mix(seed) ^ nth, ALL_WORDS)))).join(" ")
}

fn script(nth: u64) -> Script {
    let seed = mix(nth) >> 1;
    let mut script = Script::new(FIRST_START + nth * INTERVAL_SECONDS, &[]);
    script.map = map(ranked(seed, MAPS));
    script.server = format!("eu-{}", nth % SERVERS);
    for draw in 1.. {
        let drawn = player(ranked(seed + draw, ALL_PLAYERS));
        if !script.players.contains(&drawn) {
            script.players.push(drawn);
        }
        if script.players.len() as u64 == PLAYERS {
            break;
        }
    }
    for number in 0..LINES {
        let (second, author, text) =
            (number * SECONDS / LINES, (mix(seed + number) % PLAYERS) as usize, line(seed + number));
        script =
            if number % 20 == 19 { script.whisper(second, author, &text) } else { script.say(second, author, &text) };
    }
    let subject = script.players[0].0.clone();
    script = script.mark(100, Mark::new("round", "start"));
    if nth.is_multiple_of(50) { script.mark(300, Mark::new("ban", "aim snap").with_subject(&subject)) } else { script }
}

/// Writes the matches to `large`, and the first of them to `small` too.
pub fn write_chat_only(small: &Path, small_count: u64, large: &Path, large_count: u64) {
    [small, large].into_iter().for_each(|folder| fs::create_dir(folder).unwrap());
    let threads = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        for first in 0..threads as u64 {
            scope.spawn(move || {
                for nth in (first..large_count).step_by(threads) {
                    let (name, bytes) = (format!("{nth}.reel"), script(nth).bytes());
                    fs::write(large.join(&name), &bytes).unwrap();
                    if nth < small_count {
                        fs::write(small.join(&name), &bytes).unwrap();
                    }
                }
            });
        }
    });
}

/// A match with as many players and lines, and with everyone's position on every tick, as a game would record it.
pub fn with_positions() -> Vec<u8> {
    let (memory, players) = (Memory::default(), Vec::from_iter((0..PLAYERS).map(player)));
    let header = Header::new("arena", &map(0), TickRate::hz(HZ));
    let builder = Recorder::builder(header).storage(memory.clone()).blocking(true);
    let mut recorder = builder.file("match.reel").start().unwrap();
    let [positions, roster, chat] = [
        ChannelSpec::positions("positions"),
        ChannelSpec::json("roster").with_schema("tickreel.roster/1"),
        ChannelSpec::json("chat").with_schema("tickreel.chat/1"),
    ]
    .map(|spec| recorder.channel(spec).unwrap());
    let everyone = json!(Vec::from_iter(players.iter().map(|(id, name)| json!({"id": id, "name": name})))).to_string();
    let (mut crowd, ticks) = (Crowd::new(PLAYERS as usize), SECONDS * u64::from(HZ));
    for tick in 0..ticks {
        recorder.advance(tick, |keyframe| keyframe.put(roster, &everyone));
        recorder.record_positions(positions, crowd.step());
        if tick * LINES % ticks < LINES {
            let (id, name) = &players[(mix(tick) % PLAYERS) as usize];
            let text = if tick == 0 { PLANTED_WORD.into() } else { line(tick) };
            recorder.record(chat, json!({"id": id, "name": name, "text": text}).to_string());
        }
    }
    recorder.finish().wait().unwrap();
    memory.bytes("match.reel")
}
