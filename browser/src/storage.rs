//! Recording to the browser's own storage, IndexedDB, and getting the demos out again.
//!
//! [`start`] takes the place of [`RecorderBuilder::start`](tickreel_recorder::RecorderBuilder::start). A path that is
//! given to the recorder, for a match or a clip, becomes the demo's name in the storage of the page's origin. Each chunk
//! is stored as it closes, so a tab that is killed leaves a demo that plays to its last second.
//!
//! ```no_run
//! use tickreel_browser::storage;
//! use tickreel_recorder::{Header, Recorder, TickRate};
//!
//! # async fn play() -> Result<(), Box<dyn std::error::Error>> {
//! let header = Header::new("arena", "dm_box", TickRate::hz(64));
//! let recording = storage::start(Recorder::builder(header).file("match.reel"))?;
//! let world = recording.recorder().channel("world")?;
//!
//! // In each frame:
//! # let tick = 0;
//! recording.recorder().advance(tick, |keyframe| keyframe.put(world, b"the whole state"));
//! recording.recorder().record(world, b"what changed");
//!
//! // When the match is over:
//! let evidence = storage::wait(&recording.finish()).await?;
//! storage::download("match.reel").await?;
//! # Ok(()) }
//! ```
//!
//! The browser may delete an origin's storage when the disk runs low, and does so when a private window closes. See
//! [`persist`].

mod database;
mod demos;
mod driver;
mod file;
mod lock;
mod page;
mod recording;

pub use demos::{StoredDemo, delete, download, list, open, persist};
pub use driver::wait;
#[doc(hidden)]
pub use driver::{Flusher, start_unshared};
pub use recording::{Notices, Recording, start};
