//! Reflection, handles and `record_visuals`, in apps that have no window and no renderer.

// With `reflect_auto_register`, the derive of `Reflect` expands to a `cfg` that this compiler does not know.
#![allow(unexpected_cfgs)]

mod apps;
mod assets;
mod built_in;
// Only its app is needed here.
#[cfg(feature = "screenshots")]
#[allow(dead_code)]
#[path = "../it/client/game.rs"]
mod client_game;
mod golden;
mod hostile;
mod loaded;
mod reflect;
mod replay;
#[cfg(feature = "screenshots")]
mod screenshots;
