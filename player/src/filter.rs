//! Which channels to read.

use std::collections::BTreeSet;

/// A choice of channels, by name. It applies to keyframe parts and records alike, and never to marks.
///
/// ```
/// # use tickreel_player::ChannelFilter;
/// assert!(ChannelFilter::only(["chat", "kills"]).allows("chat"));
/// assert!(!ChannelFilter::except(["voice"]).allows("voice"));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChannelFilter {
    names: BTreeSet<String>,
    /// Whether `names` are the channels to keep. Otherwise they are the channels to drop.
    only: bool,
}

impl ChannelFilter {
    /// Every channel.
    pub fn all() -> Self {
        Self::default()
    }

    /// Only the channels with these names.
    pub fn only(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { only: true, ..Self::except(names) }
    }

    /// Every channel but those with these names.
    pub fn except(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { names: names.into_iter().map(Into::into).collect(), only: false }
    }

    /// Whether the filter lets this channel through.
    pub fn allows(&self, name: &str) -> bool {
        self.names.contains(name) == self.only
    }

    /// Lets one channel through, or stops it.
    pub fn set(&mut self, name: &str, allowed: bool) {
        if allowed == self.only {
            self.names.insert(name.into());
        } else {
            self.names.remove(name);
        }
    }

    /// Whether the filter lets every channel through.
    pub(crate) fn is_all(&self) -> bool {
        !self.only && self.names.is_empty()
    }

    /// Whether this filter lets through a channel that `other` does not.
    pub(crate) fn widens(&self, other: &Self) -> bool {
        match (self.only, other.only) {
            (true, _) => self.names.iter().any(|name| !other.allows(name)),
            (false, true) => true,
            (false, false) => !other.names.is_subset(&self.names),
        }
    }
}
