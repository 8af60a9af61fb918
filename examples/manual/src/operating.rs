//! `docs/operating.md`.

use tickreel_host::{Config, Error, Header, Host, Offence, TickRate};

trait Game {
    fn state(&self) -> Vec<u8>;
}

fn server(game: impl Game, tick: u64, delta: Vec<u8>, line: String) -> Result<(), Error> {
    let mut host = Host::start(Config::load()?);   // or `Config::off()` to run on with bad settings
    host.begin(Header::new("arena", "dm_box", TickRate::hz(64)));
    let world = host.channel("world");

    // On each tick:
    host.advance(tick, |keyframe| keyframe.put(world, game.state()));
    host.record(world, &delta);

    // When they happen:
    host.change_map("dm_pit");
    host.join("account-7", "Ada");
    let clip = host.save_evidence(Offence::ban("ban-4711").with_subject("account-7").with_reason("aim snap"));
    if let Some(reply) = host.console(&line) { println!("{reply}") }
    Ok(())
}
