//! Reflection, handles and `record_visuals`, in apps that have no window and no renderer.

// With `reflect_auto_register`, the derive of `Reflect` expands to a `cfg` that this compiler does not know.
#![allow(unexpected_cfgs)]

mod apps;
mod assets;
mod built_in;
mod golden;
mod hostile;
mod loaded;
mod reflect;
mod replay;
