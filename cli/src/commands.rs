//! One module for each command.

#[cfg(feature = "remote")]
mod account;
mod case;
mod cat;
mod completions;
mod config;
mod delete;
mod diff;
mod edit;
mod find;
mod hold;
mod host;
mod info;
mod keygen;
mod list;
mod open;
mod prune;
#[cfg(feature = "remote")]
mod push;
mod record;
mod recover;
mod report;
#[cfg(feature = "remote")]
mod restore;
#[cfg(feature = "remote")]
mod serve;
mod status;
mod verify;

use crate::failure::{Exit, Failure};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Record JSON Lines into a new demo, and print its evidence
    Record(record::Args),
    /// Watch a demo in the viewer that your config names for its game and build
    Open(open::Args),
    /// Show what a demo holds, without verifying it
    Info(info::Args),
    /// Print a demo's records
    Cat(cat::Args),
    /// Find the first tick and channel at which two demos differ
    Diff(diff::Args),
    /// Check that a demo is intact and complete, and what vouches for it
    Verify(verify::Args),
    /// Copy all that can be read of a damaged demo
    Recover(recover::Args),
    /// Copy a stretch of a demo, so that it still verifies
    Cut(edit::CutArgs),
    /// Copy a demo without its non-public audiences, so that it still verifies
    Redact(edit::RedactArgs),
    /// Write one web page for an appeal: verdict, roster, marks and transcript
    Report(report::Args),
    /// Turn a report into held evidence, and list, annotate, close and export cases
    Case(case::Args),
    /// Search a folder of demos by hash, evidence, player, map, mark subject or date
    Find(find::Args),
    /// Make a secret key to record with, and its public half
    Keygen(keygen::Args),
    /// Record a server for as long as it runs, over JSON Lines on standard input and output
    Host(host::Args),
    /// Print the host's settings, and where each came from
    Config(config::Args),
    /// Say whether the servers that record into a folder are well, and how its budget and push stand
    Status(status::Args),
    /// List the demos in a host's folder, and how much of its budget they take
    List(list::Args),
    /// Delete a host's oldest demos until its folder is within its limits
    Prune(prune::Args),
    /// Delete demos from a host's folder, and note in the ledger who did and why
    Delete(delete::Args),
    /// Protect demos in a host's folder from deletion
    Hold(hold::HoldArgs),
    /// End a hold
    Release(hold::ReleaseArgs),
    /// Serve a folder of demos over HTTP, live and with a delay
    #[cfg(feature = "remote")]
    Serve(serve::Args),
    /// Make, list and revoke the staff's accounts on a desk
    #[cfg(feature = "remote")]
    Account(account::Args),
    /// Upload a folder's demos, evidence, ledgers and cases to S3 or another folder
    #[cfg(feature = "remote")]
    Push(push::Args),
    /// Rebuild a host's folder, with its ledgers, cases and holds, from what `push` wrote
    #[cfg(feature = "remote")]
    Restore(restore::Args),
    /// Print a script that completes tickreel's commands in a shell
    Completions(completions::Args),
}

impl Command {
    /// Whether the command of this name takes the host's settings, and so its `--replay-*` flags.
    pub fn takes_settings(name: &str) -> bool {
        matches!(name, "host" | "config" | "list" | "prune" | "delete" | "hold" | "release" | "case" | "restore")
    }

    pub fn run(self) -> Result<Exit, Failure> {
        match self {
            Self::Record(args) => record::run(&args),
            Self::Open(args) => open::run(&args),
            Self::Info(args) => info::run(&args),
            Self::Cat(args) => cat::run(&args),
            Self::Diff(args) => diff::run(&args),
            Self::Verify(args) => verify::run(&args),
            Self::Recover(args) => recover::run(&args),
            Self::Cut(args) => edit::cut(&args),
            Self::Redact(args) => edit::redact(&args),
            Self::Report(args) => report::run(&args),
            Self::Case(args) => case::run(&args),
            Self::Find(args) => find::run(&args),
            Self::Keygen(args) => keygen::run(&args),
            Self::Host(args) => host::run(&args),
            Self::Config(args) => config::run(&args),
            Self::Status(args) => status::run(&args),
            Self::List(args) => list::run(&args),
            Self::Prune(args) => prune::run(&args),
            Self::Delete(args) => delete::run(&args),
            Self::Hold(args) => hold::hold(&args),
            Self::Release(args) => hold::release(&args),
            #[cfg(feature = "remote")]
            Self::Serve(args) => serve::run(&args),
            #[cfg(feature = "remote")]
            Self::Account(args) => account::run(&args),
            #[cfg(feature = "remote")]
            Self::Push(args) => push::run(&args),
            #[cfg(feature = "remote")]
            Self::Restore(args) => restore::run(&args),
            Self::Completions(args) => completions::run(&args),
        }
    }
}
