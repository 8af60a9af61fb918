//! How trouble and finished files get back to the game.

use std::{fmt, mem::discriminant, path::PathBuf, sync::Arc};

use tickreel_format::{Evidence, PositionFault};

use crate::{Error, shared::Shared};

/// Why the recorder refused a record, mark or keyframe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// The record, mark or keyframe is over its size limit.
    TooLarge,
    /// The channel is not one of this recorder's.
    ForeignChannel,
    /// The value's `Serialize` failed.
    NotSerializable,
    /// The mark's audience has too long a label.
    Audience,
    /// A keyframe was given for a tick that had already begun.
    Late,
    /// The recording ended in the middle of a tick, before the records of that tick were made.
    EndedEarly,
    /// The record came from another program, such as in JSON Lines, and was not valid.
    InvalidInput,
    /// More channels or audiences are in use at once than a segment can hold: see [`limits`](crate::limits).
    TooManyInUse,
    /// Positions were given for a channel that was not declared with [`ChannelSpec::positions`](crate::ChannelSpec::positions).
    NotPositionsChannel,
    /// The game says that it dropped the records before they reached the recorder.
    DroppedByGame,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooLarge => "over the size limit",
            Self::ForeignChannel => "the channel is not one of this recorder's",
            Self::NotSerializable => "the value failed to serialise",
            Self::Audience => "the audience's label is too long",
            Self::Late => "the tick had already begun",
            Self::EndedEarly => "the recording ended before its last tick was complete",
            Self::InvalidInput => "the input was not valid",
            Self::TooManyInUse => "too many channels or audiences are in use at once",
            Self::NotPositionsChannel => "the channel was not declared with ChannelSpec::positions",
            Self::DroppedByGame => "the game dropped them on their way here",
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
        /// How many records and marks were refused.
        count: u64,
        /// The tick of the first refusal.
        tick: u64,
        /// Why they were refused.
        reason: Refusal,
    },
    /// Keyframes were refused, so seeks and clips start from an earlier one.
    #[non_exhaustive]
    KeyframesRefused {
        /// How many keyframes were refused.
        count: u64,
        /// The tick of the first refusal.
        tick: u64,
        /// Why they were refused.
        reason: Refusal,
    },
    /// The game recorded faster than the recorder could encode. The demo notes a gap.
    #[non_exhaustive]
    RecordsDropped {
        /// How many records, marks and keyframe parts were dropped.
        count: u64,
        /// The first tick of the dropped chunks.
        tick: u64,
    },
    /// The game's tick went backwards. Its records went on the current tick.
    #[non_exhaustive]
    BackwardTick {
        /// How often the tick went backwards.
        count: u64,
        /// The first of the backward ticks that the game gave.
        given: u64,
        /// The tick that the recorder was on.
        tick: u64,
    },
    /// A clip or file does not start on a keyframe, because the ring had none.
    #[non_exhaustive]
    NoKeyframe {
        /// The file that lacks a first keyframe.
        path: PathBuf,
    },
    /// One call to a file's storage has taken five seconds of real time. Nothing is lost yet.
    #[non_exhaustive]
    FileStalled {
        /// The file whose storage has stalled.
        path: PathBuf,
    },
    /// A file is sealed and synced.
    FileFinished(Box<Evidence>),
    /// A file has ended early and unsealed, or the recorder has stopped.
    Failed(Error),
    /// Notices were left out, because 256 were already waiting.
    #[non_exhaustive]
    Missed {
        /// How many notices were left out.
        count: u64,
    },
    /// Positions were left out or changed. The others of their tick are recorded, so the demo notes no gap.
    #[non_exhaustive]
    BadPositions {
        /// How often the fault was found.
        count: u64,
        /// The tick on which it was first found.
        tick: u64,
        /// What was wrong, and what was done about it.
        fault: PositionFault,
    },
}

impl Notice {
    /// Whether the notice reports a problem, and not a finished file.
    pub fn is_trouble(&self) -> bool {
        !matches!(self, Self::FileFinished(_))
    }

    /// The count and the reason of a notice that the tick thread gives. Notices of one kind merge if their reasons
    /// match.
    fn count_and_reason(&mut self) -> Option<(&mut u64, Reason)> {
        match self {
            Self::RecordsRefused { count, reason, .. } | Self::KeyframesRefused { count, reason, .. } => {
                Some((count, Reason::Refusal(*reason)))
            }
            Self::BadPositions { count, fault, .. } => Some((count, Reason::Position(*fault))),
            Self::RecordsDropped { count, .. } | Self::BackwardTick { count, .. } => Some((count, Reason::None)),
            _ => None,
        }
    }
}

/// What tells two notices of one kind apart.
#[derive(PartialEq)]
enum Reason {
    None,
    Refusal(Refusal),
    Position(PositionFault),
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
            Self::BadPositions { count, tick, fault } => write!(f, "{count} bad position(s) from tick {tick}: {fault}"),
        }
    }
}

/// The notices that a recorder gives after it is finished, from [`Recorder::late_notices`](crate::Recorder::late_notices).
///
/// The iterator never waits, and can give more notices after `None`. Once a file's [`Pending`](crate::Pending) has its
/// result, that file's notices are here.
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

/// The tick thread's notices. Repeats are merged, so there is at most one of each kind and reason.
#[derive(Default)]
pub(crate) struct TickNotices(Vec<Notice>);

impl TickNotices {
    #[cold]
    pub fn add(&mut self, mut new: Notice) {
        let kind = discriminant(&new);
        if let Some((more, reason)) = new.count_and_reason() {
            let mut alike =
                self.0.iter_mut().filter(|old| discriminant(*old) == kind).filter_map(Notice::count_and_reason);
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
