//! The host, on real folders.

mod config;
mod console;
mod disk;
mod evidence;
mod files;
mod ledger;
mod retention;
mod support;
