//! The manual's Rust samples, each with what it takes for granted, so that they are compiled. They are not run.
//!
//! A test of the root package fails if a sample in the manual is not here, word for word.

#![cfg(feature = "window")]
#![allow(dead_code, unused_variables)]

#[rustfmt::skip]
mod bevy_guide;
#[rustfmt::skip]
mod cameras;
#[rustfmt::skip]
mod client_recording;
#[rustfmt::skip]
mod determinism;
#[rustfmt::skip]
mod operating;
#[rustfmt::skip]
mod plugins;
#[rustfmt::skip]
mod positions;
#[rustfmt::skip]
mod visuals;
