//! The `tickreel` command, run as a process.

mod bad_input;
mod broken_pipe;
mod cat;
mod escapes;
mod exit_codes;
mod file_variants;
mod info;
mod keys;
mod limits;
mod live;
mod recover;
mod round_trip;
mod support;
mod traces;
