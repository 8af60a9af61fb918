//! Matches over UDP on loopback, and their demos.

mod adapter;
mod lan;
mod rollback;
mod server;
mod viewer;
