//! The host, on real folders.

mod config;
mod console;
mod disk;
mod errors;
mod evidence;
mod files;
mod golden;
mod holds;
mod journal;
mod ledger;
mod offences;
mod order;
mod positions;
mod retention;
mod rules;
mod session;
mod status;
mod support;
mod threads;
