//! The server, the client and the pusher, on loopback and in folders.

mod client;
mod delay;
mod errors;
mod push;
mod seals;
mod serve;
mod staff;
mod support;
