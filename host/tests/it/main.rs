//! The host, on real folders.

mod config;
mod console;
mod disk;
mod errors;
mod evidence;
mod files;
mod holds;
mod ledger;
mod retention;
mod rules;
mod session;
mod support;
mod threads;
