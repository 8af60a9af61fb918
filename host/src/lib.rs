//! Always-on recording for a game server: turn it on once, and it keeps its folder within a budget for months.
//!
//! ```
//! use tickreel_host::{Config, Header, Host, Offence, TickRate};
//!
//! # let folder = tempfile::tempdir()?;
//! // A real server calls `Config::load()`, which reads its file, environment and flags.
//! let config = Config::layers().set("dir", folder.path()).set("min_free_mib", "0").load()?;
//! let mut host = Host::start(config);
//! host.begin(Header::new("arena", "dm_box", TickRate::hz(64)));
//! let world = host.channel("world");
//! host.join("account-7", "Ada");
//!
//! for tick in 0..640 {
//!     host.advance(tick, |keyframe| keyframe.put(world, b"the whole state"));
//!     host.record(world, b"what changed");
//! }
//! if let Some(reply) = host.console("replay status") {
//!     println!("{reply}");
//! }
//! let clip = host.save_evidence(Offence::ban("ban-4711").with_subject("account-7").with_reason("aim snap"));
//!
//! host.shut_down();
//! println!("{}", clip.result().expect("shutting down waits for it")?.to_json());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! No call on a [`Host`] fails, waits or touches a file, apart from shutting down. Trouble is logged through `tracing`
//! and comes as a [`HostEvent`]. Tools work on the same files through a [`Folder`].

mod activity;
mod case;
mod config;
mod error;
mod event;
mod folder;
mod host;
mod journal;
#[doc(hidden)]
pub mod jsonl;
mod keeper;
mod ledger;
#[doc(hidden)]
pub mod log;
mod names;
mod offence;
mod receipt;
mod runtime;
mod saved;
#[doc(hidden)]
pub mod status;
#[doc(hidden)]
pub mod toml_text;
mod units;

pub use activity::Activity;
#[doc(hidden)]
pub use case::CaseLink;
pub use case::{
    Candidate, Case, CaseAction, CaseEntry, CaseExport, CaseOpening, CaseRequest, Cases, Exhibit, OpenedCase, When,
};
pub use config::{Config, ConfigLayers, Origin, Setting, SettingValue};
pub use error::{Error, ErrorKind};
pub use event::{HostEvent, Trouble};
pub use folder::{Deletion, DeletionReason, Folder, Hold, HoldChange, Listing, StoredDemo};
#[doc(hidden)]
pub use folder::{archive, audit};
pub use host::{Host, HostBuilder};
pub use journal::Attribution;
pub use ledger::{LedgerReport, NotedDeletion, committed_ledger_bytes, verify_ledger, verify_ledgers};
pub use offence::Offence;
pub use receipt::Receipt;
pub use saved::SavedClip;
pub use tickreel_recorder::{
    Audience, ChannelId, ChannelSpec, Clip, Digest, Evidence, Header, Keyframe, Label, Mark, Outline, Position,
    PublicKey, Recorder, TickRate,
};
