//! Replays that run the game again, and checks that find the first tick on which a replay differs.
//!
//! | To | Use |
//! |---|---|
//! | record only a seed and the players' inputs | [`Simulation`] and [`InputLog`] |
//! | play, seek, check or continue such a demo | [`InputPlayer`] |
//! | find out whether a game is deterministic while it runs | [`SyncTest`] |
//! | find out whether any game's keyframes are right | [`audit_keyframes`] or [`audit_input_log`] |
//! | run a whole server again on what it took from outside | [`Tape`] |
//! | keep a folder of demos as regression tests | [`replay_folder`] |
//!
//! ```
//! use tickreel_determinism::{player::Demo, recorder::*, *};
//!
//! #[derive(Default)]
//! struct Sum(u64);
//!
//! impl Simulation for Sum {
//!     fn start(&mut self, seed: u64) {
//!         self.0 = seed;
//!     }
//!
//!     fn step(&mut self, inputs: &Inputs) {
//!         self.0 += inputs.iter().map(|(_, input)| u64::from(input[0])).sum::<u64>();
//!     }
//!
//!     fn save(&mut self, state: &mut StateParts) {
//!         state.put_value("sum", &self.0);
//!     }
//!
//!     fn load(&mut self, state: &StateParts) -> Result<(), GameError> {
//!         self.0 = state.value("sum")?;
//!         Ok(())
//!     }
//! }
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("match.reel");
//! let header = with_seed(Header::new("sum", "none", TickRate::hz(60)).with_build("1.0"), 7);
//! let mut recorder = Recorder::builder(header).file(&path).blocking(true).start()?;
//! let (mut game, mut log, mut inputs) = (Sum::default(), InputLog::new(), Inputs::new());
//! game.start(7);
//! for tick in 0..100 {
//!     inputs.set(0, [tick / 10]);
//!     log.step(&mut recorder, &mut game, &inputs);
//! }
//! recorder.finish().wait()?;
//!
//! let mut player = InputPlayer::new(Demo::open(&path)?, Sum::default(), &ReplayOptions::new("1.0"))?;
//! player.play_to_end()?;
//! assert_eq!(player.game().0, game.0);
//! # Ok::<(), GameError>(())
//! ```

mod audit;
mod channels;
mod error;
mod folder;
mod input_log;
mod inputs;
mod replay;
mod simulation;
mod state;
mod sync_test;
mod tape;

pub use audit::{Replica, audit_input_log, audit_keyframes};
pub use error::{Error, ErrorKind, GameError};
pub use folder::replay_folder;
pub use input_log::{InputLog, with_seed};
pub use inputs::Inputs;
pub use replay::{Continuation, InputApplier, InputPlayer, ReplayOptions, ReplayReport};
pub use simulation::Simulation;
pub use state::StateParts;
pub use sync_test::SyncTest;
pub use tape::{Tape, TapeReport};
pub use tickreel_player as player;
pub use tickreel_recorder as recorder;
