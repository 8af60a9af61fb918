//! A server process: it takes orders, plays, and passes on what its host says.

use std::{io, thread, time::Duration};

use tickreel_host::{HostEvent, Trouble};

use crate::{
    HEAP, Result,
    game::Game,
    protocol::{Launch, Order, Report},
};

/// Stretches a post-roll to some tens of milliseconds, for a kill to land in.
const DOOMED_TICK_TIME: Duration = Duration::from_millis(1);

pub fn serve(launch: Launch) -> Result {
    let mut game = Game::start(&launch)?;
    let mut doom = None;
    for line in io::stdin().lines() {
        match serde_json::from_str(&line?)? {
            Order::Play(until) => {
                play(&mut game, until, doom);
                Report::Arrived { heap_bytes: HEAP.allocated() as u64 }.send();
            }
            Order::Doom { time, in_post_roll } => doom = Some((time, in_post_roll)),
            Order::Ban => game.ban(0),
            Order::Console(line) => drop(game.host.console(&line)),
            Order::Sabotage(sabotage) => sabotage.commit_in(&mut game)?,
        }
    }
    game.host.shut_down();
    pass_on_events(&mut game);
    Ok(())
}

fn play(game: &mut Game, until: u64, doom: Option<(u64, bool)>) {
    while game.time < until {
        if let Some((time, in_post_roll)) = doom.filter(|(time, _)| game.time >= *time) {
            if game.time == time {
                if in_post_roll {
                    game.ban(0);
                }
                Report::KillMe.send();
            }
            if in_post_roll {
                thread::sleep(DOOMED_TICK_TIME);
            }
        }
        game.step();
        pass_on_events(game);
        game.report_numbering();
    }
}

fn pass_on_events(game: &mut Game) {
    while let Some(event) = game.host.next_event() {
        let text = event.to_string();
        let report = match event {
            HostEvent::Clip(clip) => match clip.result() {
                Some(Ok(evidence)) => {
                    Report::ClipSaved { hold: clip.hold().map(Into::into), evidence: evidence.to_json() }
                }
                _ => Report::ClipFailed(text),
            },
            HostEvent::Held { name, demos, .. } => Report::Held { name, demos },
            HostEvent::Trouble { kind: Trouble::Paused, .. } => Report::Paused(text),
            HostEvent::Trouble { .. } => Report::Trouble(text),
            HostEvent::Resumed => Report::Resumed,
            HostEvent::Renumbered { from, tick, demo_tick, .. } => {
                if game.renumber(from, tick, demo_tick) {
                    continue;
                }
                Report::Trouble(text)
            }
            _ => continue,
        };
        report.send();
    }
}
