//! How trouble and finished files get back to the game.

use std::{fmt, mem::discriminant, path::PathBuf, sync::Arc};

use tickreel_format::Evidence;

use crate::{Error, shared::Shared};

/// Why the recorder refused a record, mark or keyframe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// It is over its size limit.
    TooLarge,
    /// Its channel is not one of this recorder's.
    ForeignChannel,
    /// Its `Serialize` failed.
    NotSerializable,
    /// Its audience is one too many, or has too long a label.
    Audience,
    /// A keyframe was given for a tick that had already begun.
    Late,
    /// The recording ended in the middle of a tick, before the records of that tick were made.
    EndedEarly,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooLarge => "over the size limit",
            Self::ForeignChannel => "the channel is not one of this recorder's",
            Self::NotSerializable => "the value failed to serialise",
            Self::Audience => "the audience is over the limits",
            Self::Late => "the tick had already begun",
            Self::EndedEarly => "the recording ended before its last tick was complete",
        })
    }
}

/// Something that the game should log, from [`Recorder::next_notice`](crate::Recorder::next_notice).
///
/// Repeats that pile up between two calls are counted into one notice.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Notice {
    /// Records or marks were refused. The demo notes a gap.
    #[non_exhaustive]
    RecordsRefused {
        /// How many.
        count: u64,
        /// The tick of the first.
        tick: u64,
        /// Why.
        reason: Refusal,
    },
    /// Keyframes were refused, so seeks and clips start from an earlier one.
    #[non_exhaustive]
    KeyframesRefused {
        /// How many.
        count: u64,
        /// The tick of the first.
        tick: u64,
        /// Why.
        reason: Refusal,
    },
    /// The game recorded faster than the recorder could encode. The demo notes a gap.
    #[non_exhaustive]
    RecordsDropped {
        /// How many.
        count: u64,
        /// The first tick that they were on.
        tick: u64,
    },
    /// The game's tick went backwards. Its records went on the current tick.
    #[non_exhaustive]
    BackwardTick {
        /// How often.
        count: u64,
        /// The first such tick.
        given: u64,
        /// The tick that the recorder was on.
        tick: u64,
    },
    /// A clip or file does not start on a keyframe, because the ring had none.
    #[non_exhaustive]
    NoKeyframe {
        /// The file.
        path: PathBuf,
    },
    /// A file's storage has done nothing for five seconds of game time. Nothing is lost yet.
    #[non_exhaustive]
    FileStalled {
        /// The file.
        path: PathBuf,
    },
    /// A file is sealed and synced.
    FileFinished(Box<Evidence>),
    /// A file has ended early and unsealed, or the recorder has stopped.
    Failed(Error),
    /// Notices were left out, because 256 were already waiting.
    #[non_exhaustive]
    Missed {
        /// How many.
        count: u64,
    },
}

impl Notice {
    /// Whether it reports a problem, and not a finished file.
    pub fn is_trouble(&self) -> bool {
        !matches!(self, Self::FileFinished(_))
    }

    /// For the kinds that the tick thread gives: the count, and the reason that keeps two of a kind apart.
    fn tally(&mut self) -> Option<(&mut u64, Option<Refusal>)> {
        match self {
            Self::RecordsRefused { count, reason, .. } | Self::KeyframesRefused { count, reason, .. } => {
                Some((count, Some(*reason)))
            }
            Self::RecordsDropped { count, .. } | Self::BackwardTick { count, .. } => Some((count, None)),
            _ => None,
        }
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RecordsRefused { count, tick, reason } => {
                write!(f, "{count} record(s) refused from tick {tick}: {reason}")
            }
            Self::KeyframesRefused { count, tick, reason } => {
                write!(f, "{count} keyframe(s) refused from tick {tick}: {reason}")
            }
            Self::RecordsDropped { count, tick } => {
                write!(f, "{count} record(s) dropped from tick {tick}: the recorder could not keep up")
            }
            Self::BackwardTick { count, given, tick } => {
                write!(
                    f,
                    "the tick went back from {tick} to {given} ({count} time(s)); if it restarts, call restart_ticks"
                )
            }
            Self::NoKeyframe { path } => write!(f, "{path:?} does not start on a keyframe: the ring held none"),
            Self::FileStalled { path } => write!(f, "{path:?}: the storage has stalled; records are being queued"),
            Self::FileFinished(evidence) => match evidence.path().zip(evidence.final_hash()) {
                Some((path, hash)) => write!(f, "{path:?} is sealed with the final hash {hash}"),
                None => f.write_str("a file is sealed"),
            },
            Self::Failed(error) => error.fmt(f),
            Self::Missed { count } => write!(f, "{count} notice(s) were left out"),
        }
    }
}

/// The notices that a recorder gives after it is finished, from [`Recorder::late_notices`](crate::Recorder::late_notices).
///
/// It never waits, and can give more after `None`. Once a file's [`Pending`](crate::Pending) has its result, that
/// file's notices are here.
pub struct LateNotices(pub(crate) Arc<Shared>);

impl Iterator for LateNotices {
    type Item = Notice;

    fn next(&mut self) -> Option<Notice> {
        self.0.next_notice()
    }
}

impl fmt::Debug for LateNotices {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LateNotices").finish_non_exhaustive()
    }
}

/// The tick thread's notices: at most one of each kind and reason.
#[derive(Default)]
pub(crate) struct Tally(Vec<Notice>);

impl Tally {
    #[cold]
    pub fn add(&mut self, mut new: Notice) {
        let kind = discriminant(&new);
        if let Some((more, reason)) = new.tally() {
            let mut alike = self.0.iter_mut().filter(|old| discriminant(*old) == kind).filter_map(Notice::tally);
            if let Some((count, _)) = alike.find(|(_, old_reason)| *old_reason == reason) {
                *count = count.saturating_add(*more);
                return;
            }
        }
        self.0.push(new);
    }

    pub fn pop(&mut self) -> Option<Notice> {
        (!self.0.is_empty()).then(|| self.0.remove(0))
    }
}
