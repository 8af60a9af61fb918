//! The recorder and the player, tested together.

mod cheating;
mod clips;
mod controls;
mod crafted;
mod dictionary;
mod edits;
mod evidence;
mod faults;
mod follow;
mod forge;
mod gaps;
mod golden;
mod helpers;
mod manual;
mod matches;
mod parts;
mod receipts;
mod recover;
mod round_trip;
mod seek;
mod sizes;
mod stats;
mod tampering;
mod ticks;
mod truncation;
mod withholding;
