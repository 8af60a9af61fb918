//! The recorder and the player, tested together.

mod cheating;
mod clips;
mod controls;
mod crafted;
mod edits;
mod evidence;
mod faults;
mod forge;
mod gaps;
mod helpers;
mod parts;
mod receipts;
mod recover;
mod round_trip;
mod seek;
mod tampering;
mod ticks;
mod truncation;
mod withholding;
