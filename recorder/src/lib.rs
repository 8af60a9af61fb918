//! Records a game server's match into a tamper-evident demo without stalling its tick.
//!
//! ```
//! use std::time::Duration;
//! use tickreel_recorder::{ChannelSpec, Clip, Header, Recorder, TickRate};
//!
//! # let folder = tempfile::tempdir()?;
//! # let (match_path, clip_path) = (folder.path().join("match.reel"), folder.path().join("ban.reel"));
//! let header = Header::new("arena", "dm_box", TickRate::hz(64));
//! let mut recorder = Recorder::builder(header).file(match_path).start()?;
//! let world = recorder.channel("world")?;
//! let chat = recorder.channel(ChannelSpec::text("team-chat").with_audience("staff"))?;
//!
//! for tick in 0..640 {
//!     recorder.advance(tick, |keyframe| keyframe.put(world, b"the whole state"));
//!     recorder.record(world, b"what changed");
//!     while let Some(notice) = recorder.next_notice() {
//!         eprintln!("{notice}");
//!     }
//! }
//! recorder.record(chat, "look at number 7");
//!
//! let clip = recorder.save_clip(clip_path, Clip::last(Duration::from_secs(5)))?;
//! let evidence = recorder.finish().wait()?;
//! assert_eq!(evidence.ticks(), Some(0..=639));
//! println!("{}", clip.wait()?.to_json());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The tick thread only copies bytes. One thread per recorder compresses and
//! hashes them and keeps the ring, and each open file has a thread of its own.
//! Where there are no threads, a [`Pump`] does the same work when it is called.

mod batch;
mod browser;
mod builder;
mod channels;
mod clip;
mod encoder;
mod error;
mod handover;
mod keyframe;
mod match_boundary;
mod memory_clip;
mod mode;
mod notice;
mod output;
mod pending;
mod pump;
mod queue;
mod recorder;
mod ring;
mod schedule;
mod shared;
mod stall;
mod stats;
mod storage;
mod threads;
mod wake;
mod wall_clock;
mod watched_file;
mod writer;

#[doc(hidden)]
pub use browser::set_browser_start;
pub use builder::{Fsync, RecorderBuilder};
pub use channels::ChannelId;
pub use clip::Clip;
pub use error::{Error, ErrorKind};
pub use keyframe::Keyframe;
pub use notice::{LateNotices, Notice, Refusal};
pub use pending::Pending;
pub use pump::Pump;
pub use recorder::Recorder;
pub use stats::Stats;
#[doc(hidden)]
pub use storage::WrittenChunk;
pub use storage::{Disk, Storage, StorageFile};
#[doc(hidden)]
pub use threads::Threads;
#[doc(hidden)]
pub use tickreel_format::ListedPositions;
pub use tickreel_format::{
    Audience, ChannelSpec, Digest, Encoding, Evidence, Header, Label, Mark, Outline, ParseError, Participant, Position,
    PositionFault, PublicKey, RecordingId, SecretKey, TickRate, limits,
};
