//! Input logs, audits and tapes, through the public API.

mod audits;
mod input_logs;
mod tapes;
mod toy;
