//! The server, the client and the pusher, on loopback and in folders.

mod accounts;
mod bug_reports;
mod caches;
mod cases;
mod catalogue;
mod client;
mod cross_origin;
mod delay;
mod errors;
mod health;
#[cfg(unix)]
mod nginx;
mod push;
mod seals;
mod search;
mod serve;
mod sign_in;
mod sign_on;
mod staff;
mod staff_desk;
mod stranger;
mod support;
mod watch;
mod web_viewer;
mod webhook;
