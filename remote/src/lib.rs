//! tickreel demos over the network. The game server takes no part in this: everything is served from its files.
//!
//! | To | Use | Feature |
//! |---|---|---|
//! | read or follow a demo at an `http(s)://` or `s3://` URL | [`Client`] | |
//! | serve a folder, live and with a delay | `Server` | `serve` |
//! | make and revoke the accounts of a server's desk | `Accounts` | `serve` |
//! | have a desk post new cases and trouble to a chat or a program | `Webhook` | `serve` |
//! | upload a folder to a bucket | `Pusher` | `push` |
//!
//! Calls block like file I/O, so the caller needs no async runtime.
//!
//! ```no_run
//! use tickreel_player::{DemoPlayer, Follower};
//! use tickreel_remote::Client;
//!
//! let follower = Follower::new(Client::new().open("https://demos.example/demos/final.reel")?)?;
//! let mut player = DemoPlayer::new(follower.demo().clone());
//! player.go_live();
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod client;
mod error;
mod layout;
mod location;
mod protocol;
#[cfg(feature = "push")]
mod push;
#[cfg(feature = "push")]
mod restore;
mod runtime;
#[cfg(feature = "serve")]
mod serve;
#[cfg(feature = "push")]
mod state;
mod store;
mod token;

pub use client::{Client, Search};
pub use error::{Error, ErrorKind};
pub use location::{is_folder_url, is_url};
#[cfg(feature = "push")]
pub use push::{PushOutcome, Pushed, Pusher};
#[cfg(feature = "push")]
#[doc(hidden)]
pub use restore::{RestoreEvent, RestoreOptions, RestoreOutcome, RestoredFile, restore};
#[cfg(feature = "serve")]
pub use serve::{Account, Accounts, Role, Server, ServerBuilder, SignInLink, Webhook, WebhookFormat};
#[cfg(feature = "serve")]
#[doc(hidden)]
pub use serve::{CataloguedFile, Finder};
pub use token::Token;
