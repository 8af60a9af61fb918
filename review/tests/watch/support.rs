//! Small matches, and their views as JSON.

use serde::Serialize;
use serde_json::Value;
use tickreel_player::Demo;
use tickreel_recorder::{ChannelId, ChannelSpec, Header, Position, Recorder, TickRate};
use tickreel_review::watch::{Scan, Sight, View};
use tickreel_suite::Memory;

pub const HZ: u64 = 20;
/// The game's number of every match's first tick. It does not fit a JavaScript number.
pub const FIRST: u64 = (1 << 60) + 1;

pub struct Game {
    pub recorder: Recorder,
}

impl Game {
    pub fn channel(&mut self, spec: ChannelSpec) -> ChannelId {
        self.recorder.channel(spec).unwrap()
    }

    pub fn place<'a>(&mut self, positions: impl IntoIterator<Item = Position<'a>>) {
        let channel = self.channel(ChannelSpec::positions("positions"));
        self.recorder.record_positions(channel, positions);
    }

    /// Records JSON on the channel `name`, which has the convention's schema of that name.
    pub fn say(&mut self, name: &str, audience: &str, value: Value) {
        let own_name = if audience == "public" { name.into() } else { format!("{name}-{audience}") };
        let channel = ChannelSpec::json(&own_name).with_schema(&format!("tickreel.{name}/1")).with_audience(audience);
        let channel = self.channel(channel);
        self.recorder.record(channel, value.to_string());
    }
}

/// Records a match without keyframes, in which `play` is called with each tick, counted from the first.
pub fn record(seconds: u64, mut play: impl FnMut(&mut Game, u64)) -> Vec<u8> {
    let memory = Memory::default();
    let header = Header::new("tag", "yard", TickRate::hz(HZ as u32)).with_player("1", "Ada");
    let recorder = Recorder::builder(header).storage(memory.clone()).blocking(true).file("a.reel").start().unwrap();
    let mut game = Game { recorder };
    for tick in 0..seconds * HZ {
        game.recorder.advance(FIRST + tick, |_| {});
        play(&mut game, tick);
    }
    game.recorder.finish().wait().unwrap();
    memory.bytes("a.reel")
}

pub fn view_of(bytes: &[u8], sight: Sight) -> View {
    let demo = Demo::from_source(bytes.to_vec()).unwrap();
    View::new(demo.clone(), demo.ticks(), false, sight)
}

pub fn json(value: impl Serialize) -> Value {
    serde_json::from_str(&serde_json::to_string(&value).unwrap()).unwrap()
}

pub fn scanned(view: &View) -> Scan {
    let mut scan = Scan::new(view);
    scan.advance(view, || false).unwrap();
    scan
}

/// All of a view's stretches, as a player that starts at its first tick asks for them.
pub fn stretches(view: &View) -> Vec<Value> {
    let mut all: Vec<Value> = Vec::new();
    while let Some(next) = view.stretch(all.last().map_or(0, |it| it["to"].as_u64().unwrap() + 1), true).unwrap() {
        all.push(json(next));
    }
    all
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// One field of each object in a list.
pub fn each(value: &Value, field: &str) -> Value {
    list(value).iter().map(|item| item[field].clone()).collect()
}
