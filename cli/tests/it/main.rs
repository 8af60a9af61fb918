//! The `tickreel` command, run as a process.

mod activity;
mod bad_input;
mod bookmarks;
mod broken_pipe;
mod browser;
mod cases;
mod cat;
mod completions;
mod delete;
mod diff;
mod edit;
mod escapes;
mod exit_codes;
mod exports;
mod file_variants;
mod find;
mod folder_commands;
mod follow;
mod help;
mod host;
mod info;
mod joints;
mod keys;
mod ledger;
mod limits;
mod linked_folders;
mod live;
mod open;
mod parts;
#[cfg(unix)]
mod permissions;
mod positions;
mod privacy;
mod producers;
mod recover;
#[cfg(feature = "remote")]
mod remote;
mod report;
mod round_trip;
mod routine;
mod settings;
#[cfg(target_os = "linux")]
mod shares;
mod status;
mod stop;
mod support;
mod traces;
mod verdicts;
mod verify_words;
mod wall_clock;
mod wildcards;
