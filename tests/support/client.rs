//! Clients' recordings with any content, made without Bevy.

use tickreel_player::{
    Demo,
    client::{self, ServerTick},
};
use tickreel_recorder::{ChannelId, Header, Mark, Recorder, RecordingId, TickRate};

use crate::Memory;

/// A client's recording in the making. Its player is Ada, with the id 7, and it has 100 ticks a second.
pub struct Client {
    /// For whatever the methods do not cover.
    pub recorder: Recorder,
    memory: Memory,
    tick: u64,
    shown: Option<ServerTick>,
    server_ticks: ChannelId,
}

impl Client {
    /// Starts a recording of this game.
    pub fn new(game: &str) -> Self {
        Self::with_header(Header::new(game, "", TickRate::hz(100)).with_player("7", "Ada"))
    }

    /// Starts a recording with any header.
    pub fn with_header(header: Header) -> Self {
        let memory = Memory::default();
        let builder = Recorder::builder(client::header(header)).storage(memory.clone()).file("client.reel");
        let mut recorder = builder.blocking(true).start().unwrap();
        let server_ticks = recorder.channel(client::server_tick_channel()).unwrap();
        let mut client = Self { recorder, memory, tick: 0, shown: None, server_ticks };
        client.wait(0);
        client
    }

    /// Lets this many of the client's own ticks pass.
    pub fn wait(&mut self, ticks: u64) -> &mut Self {
        self.tick += ticks;
        self.recorder.advance(self.tick, |keyframe| match &self.shown {
            Some(shown) => keyframe.put_value(self.server_ticks, shown),
            None => keyframe.put(self.server_ticks, b""),
        });
        self
    }

    /// Lets one tick pass, and shows this tick of a server's recording.
    pub fn show(&mut self, recording: RecordingId, tick: u64) -> &mut Self {
        self.wait(1);
        self.shown = Some(ServerTick { recording, tick });
        self.recorder.record_value(self.server_ticks, &ServerTick { recording, tick });
        self
    }

    /// Records an input.
    pub fn input(&mut self, text: &str) -> &mut Self {
        let channel = self.recorder.channel(client::input_channel()).unwrap();
        self.recorder.record(channel, text);
        self
    }

    /// Records a line of the log.
    pub fn log(&mut self, text: &str) -> &mut Self {
        let channel = self.recorder.channel(client::log_channel()).unwrap();
        self.recorder.record(channel, text);
        self
    }

    /// Marks the moment for a bug report.
    pub fn report(&mut self, label: &str) -> &mut Self {
        self.recorder.mark(&Mark::new(client::REPORT_MARK, label).with_audience(client::AUDIENCE));
        self
    }

    /// Records a screenshot that was taken this many of the client's ticks ago.
    pub fn screenshot(&mut self, ticks_ago: u64, jpeg: &[u8]) -> &mut Self {
        let channel = self.recorder.channel(client::screenshot_channel()).unwrap();
        self.recorder.record(channel, client::screenshot_payload(self.tick - ticks_ago, jpeg));
        self
    }

    /// Seals the recording, and gives its bytes.
    pub fn finish(self) -> Vec<u8> {
        self.recorder.finish().wait().unwrap();
        self.memory.bytes("client.reel")
    }

    /// Seals the recording, and opens it.
    pub fn open(self) -> Demo {
        Demo::from_source(self.finish()).unwrap()
    }
}

/// A JPEG of one colour.
pub fn jpeg(width: u16, height: u16, rgb: [u8; 3]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let pixels = rgb.repeat(usize::from(width) * usize::from(height));
    jpeg_encoder::Encoder::new(&mut bytes, 90).encode(&pixels, width, height, jpeg_encoder::ColorType::Rgb).unwrap();
    bytes
}
