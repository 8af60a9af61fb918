//! What the parent and a server say to each other, as JSON Lines.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use serde::{Deserialize, Serialize};

use crate::{
    plan::{Server, Time},
    sabotage::Sabotage,
    site::Site,
};

/// Makes this program a server. It holds a [`Launch`].
pub const LAUNCH_VARIABLE: &str = "SOAK_LAUNCH";

#[derive(Clone, Serialize, Deserialize)]
pub struct Launch {
    pub site: Site,
    pub seed: u64,
    pub server: Server,
    pub time: Time,
}

/// To a server. The end of its input shuts it down cleanly.
#[derive(Serialize, Deserialize)]
pub enum Order {
    /// Plays up to this time, and answers [`Report::Arrived`].
    Play(Time),
    /// Asks to be killed on reaching this time, and plays on.
    Doom {
        time: Time,
        in_post_roll: bool,
    },
    Ban,
    Console(String),
    Sabotage(Sabotage),
}

/// From a server.
#[derive(Serialize, Deserialize)]
pub enum Report {
    Arrived {
        heap_bytes: u64,
    },
    KillMe,
    Created(PathBuf),
    /// A copy of it is in the outbox.
    Closed(PathBuf),
    DeletedWhileOpen(PathBuf),
    /// From this time on, the demo's ticks follow from this one. The game works that out from the host's events.
    Numbering {
        time: Time,
        recording: String,
        demo_tick: u64,
    },
    /// A write was refused for lack of room.
    NoSpace,
    ClipAsked,
    ClipSaved {
        hold: Option<String>,
        evidence: String,
    },
    ClipFailed(String),
    Held {
        name: String,
        demos: Vec<PathBuf>,
    },
    Paused(String),
    Resumed,
    Trouble(String),
}

impl Report {
    pub fn send(&self) {
        // With the parent gone, the server stops at the end of its input.
        let _ = write_line(&mut io::stdout(), self);
    }
}

/// In one write, so that threads do not mix their lines.
pub fn write_line(pipe: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    pipe.write_all((serde_json::to_string(message)? + "\n").as_bytes())
}
