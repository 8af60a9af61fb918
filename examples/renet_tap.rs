//! Records what a renet server sends to one peer, and plays it into the game's own client code.
//!
//! Tap the messages as they are handed to renet, and not its packets: those are resent, split and tied to one
//! connection's acknowledgements. The keyframe is what the game would send to a client that joins late.
//!
//! Run it with `cargo run --example renet_tap`.

use std::{error::Error, path::Path, time::Duration};

use renet::{ClientId, ConnectionConfig, RenetServer};
use tickreel_player::{Demo, DemoPlayer, PlaybackEvent};
use tickreel_recorder::{ChannelId, Header, Recorder, TickRate};

/// The demo's channel for each of renet's default ones, by number.
const NAMES: [&str; 3] = ["unreliable", "unordered", "ordered"];
const PINGS: u8 = 0;
const SCORES: u8 = 2;

/// Stands where the game had its `RenetServer`.
struct Tap {
    server: RenetServer,
    recorder: Recorder,
    channels: Vec<ChannelId>,
    /// Whose point of view the demo has.
    peer: ClientId,
}

impl Tap {
    fn send(&mut self, client: ClientId, channel: u8, message: Vec<u8>) {
        if client == self.peer {
            self.recorder.record(self.channels[usize::from(channel)], &message);
        }
        self.server.send_message(client, channel, message);
    }

    fn broadcast(&mut self, channel: u8, message: Vec<u8>) {
        self.recorder.record(self.channels[usize::from(channel)], &message);
        self.server.broadcast_message(channel, message);
    }
}

/// The game's client, which knows nothing of demos.
#[derive(Clone, Debug, Default, PartialEq)]
struct Client {
    scores: [u8; 2],
    ping: Option<u8>,
}

impl Client {
    fn receive(&mut self, channel: u8, message: &[u8]) {
        match (channel, message) {
            (SCORES, [b'=', red, blue]) => self.scores = [*red, *blue],
            (SCORES, [b'+', team @ 0..2]) => {
                self.scores[usize::from(*team)] = self.scores[usize::from(*team)].wrapping_add(1)
            }
            (PINGS, [ping]) => self.ping = Some(*ping),
            _ => {}
        }
    }
}

/// Serves two clients, and gives what the first had after each tick.
fn serve(path: &Path, ticks: u8) -> Result<Vec<Client>, Box<dyn Error>> {
    let builder = Recorder::builder(Header::new("scores", "field", TickRate::hz(20))).file(path);
    let mut recorder = builder.keyframe_interval(Duration::from_secs(2)).blocking(true).start()?;
    let channels = NAMES.into_iter().map(|name| recorder.channel(name)).collect::<Result<_, _>>()?;
    let mut tap = Tap { server: RenetServer::new(ConnectionConfig::default()), recorder, channels, peer: 1 };
    let mut clients = [1, 2].map(|id| (id, tap.server.new_local_client(id), Client::default()));

    let (mut scores, mut seen) = ([0_u8; 2], Vec::new());
    for tick in 0..ticks {
        let channel = tap.channels[usize::from(SCORES)];
        tap.recorder.advance(tick.into(), |keyframe| keyframe.put(channel, [b'=', scores[0], scores[1]]));
        let team = u8::from(tick % 3 == 0);
        scores[usize::from(team)] += 1;
        tap.broadcast(SCORES, vec![b'+', team]);
        for (id, connection, client) in &mut clients {
            tap.send(*id, PINGS, vec![*id as u8 * 20 + tick % 7]);
            tap.server.process_local_client(*id, connection)?;
            for channel in [SCORES, PINGS] {
                while let Some(message) = connection.receive_message(channel) {
                    client.receive(channel, &message);
                }
            }
        }
        seen.push(clients[0].2.clone());
    }
    tap.recorder.finish().wait()?;
    Ok(seen)
}

fn seek(player: &mut DemoPlayer, client: &mut Client, tick: u64) -> Result<(), Box<dyn Error>> {
    player.seek(tick);
    while let Some(event) = player.next_event()? {
        match event {
            PlaybackEvent::Reset { .. } => *client = Client::default(),
            PlaybackEvent::Record(record) => {
                let channel = NAMES.iter().position(|name| *name == record.channel().name());
                client.receive(channel.ok_or("the demo has another game's channel")? as u8, record.payload());
            }
            _ => {}
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("peer.reel");
    let seen = serve(&path, 200)?;

    let (mut player, mut client) = (DemoPlayer::new(Demo::open_file(&path)?), Client::default());
    for tick in (0..seen.len()).chain((0..seen.len()).rev()) {
        seek(&mut player, &mut client, tick as u64)?;
        if client != seen[tick] {
            return Err(format!("at tick {tick} the replay has {client:?}, and the peer had {:?}", seen[tick]).into());
        }
    }
    println!("all {} ticks, forwards and backwards, are what the peer had", seen.len());
    Ok(())
}

#[test]
fn the_replay_is_what_the_peer_had() {
    main().unwrap();
}
