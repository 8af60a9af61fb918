//! Records positions in their fixed-width form.

use tickreel_format::{ListedPositions, Position};

use crate::{ChannelId, Notice, Recorder, Refusal};

impl Recorder {
    /// Records where everyone is on the current tick, so that any tool can draw the match from above.
    ///
    /// `channel` is declared with [`ChannelSpec::positions`](crate::ChannelSpec::positions). Each record lists everyone
    /// who is to be shown, so positions need no keyframe. Numbers are rounded to thousandths. Once its buffers have
    /// grown, the call allocates nothing.
    ///
    /// A position that cannot be stored, such as one with NaN, gives a [`Notice::BadPositions`], and the others are
    /// recorded.
    ///
    /// ```
    /// # use tickreel_recorder::{ChannelSpec, Header, Position, Recorder, TickRate};
    /// # let mut recorder = Recorder::builder(Header::new("arena", "dm_box", TickRate::hz(64))).start()?;
    /// let positions = recorder.channel(ChannelSpec::positions("positions"))?;
    /// let players = [(7, 1.5, -3.0), (9, 4.0, 0.25)];
    /// recorder.advance(0, |_| {});
    /// recorder.record_positions(positions, players.iter().map(|&(id, x, y)| Position::new(id, x, y)));
    /// # Ok::<(), tickreel_recorder::Error>(())
    /// ```
    pub fn record_positions<'a>(&mut self, channel: ChannelId, positions: impl IntoIterator<Item = Position<'a>>) {
        self.pack_positions(channel, positions, 0);
    }

    /// Records positions that were parsed from another program's input. The caller reports the faults found there.
    #[doc(hidden)]
    pub fn record_listed_positions(&mut self, channel: ChannelId, listed: &ListedPositions<'_>) {
        self.pack_positions(channel, listed.positions.iter().cloned(), listed.left_out());
    }

    /// Gives a [`Notice::BadPositions`] for each fault of parsed positions, for a caller with no report of its own.
    #[doc(hidden)]
    pub fn note_position_faults(&mut self, listed: &ListedPositions<'_>) {
        for &(fault, count) in &listed.faults {
            self.notices.add(Notice::BadPositions { count, tick: self.tick, fault });
        }
    }

    fn pack_positions<'a>(
        &mut self,
        channel: ChannelId,
        positions: impl IntoIterator<Item = Position<'a>>,
        left_out: u64,
    ) {
        // On any other channel, no tool would ever show the record.
        let spec = self.channels.spec(channel);
        if spec.is_some_and(|spec| !spec.is_positions() || spec.encoding() != crate::Encoding::Bytes) {
            return self.note_lost_record(Refusal::NotPositionsChannel);
        }
        let mut packer = std::mem::take(&mut self.packer);
        let record = packer.pack(positions, left_out, |fault| {
            self.notices.add(Notice::BadPositions { count: 1, tick: self.tick, fault });
        });
        self.record(channel, record);
        self.packer = packer;
    }
}
