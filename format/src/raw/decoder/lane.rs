//! A lane: the decoder's history for one audience in a segment.
//!
//! Audiences share no history, so that one can be withheld from a copy and the others still decode.

use super::Bulk;
use crate::{
    ChannelSpec,
    raw::{
        Fault,
        section::{Piece, Section},
        stream::Decompressor,
        transform::Past,
    },
};

#[derive(Default)]
pub(super) struct Lane {
    main: Decompressor,
    bulk: Decompressor,
    /// The channels that the segment has declared so far, by number.
    pub channels: Vec<ChannelSpec>,
    /// Each channel's transform history, by channel number, up to the highest channel that was transformed.
    histories: Vec<Past>,
    /// The chunk and section numbers of the bulk pieces that were skipped, because no wanted channel was in them.
    skipped_bulk: Vec<(usize, usize)>,
}

impl Lane {
    /// Forgets all history, for a new segment.
    pub fn restart(&mut self) {
        self.main.restart();
        self.bulk.restart();
        self.channels.clear();
        self.histories.clear();
        self.skipped_bulk.clear();
    }

    pub fn history(&mut self, channel: usize) -> &mut Past {
        self.histories.resize_with(self.histories.len().max(channel + 1), Past::default);
        &mut self.histories[channel]
    }

    pub fn load_main(&mut self, section: &Section, body: &[u8]) -> Result<Vec<u8>, Fault> {
        load(&mut self.main, section.content.as_ref().map(|content| &content.main), body)
    }

    /// Decodes the section's bulk stream, or returns no bytes if it is skipped. `position` is the chunk's number in the
    /// segment and the section's number in the chunk.
    pub fn load_bulk(
        &mut self,
        section: &Section,
        body: &[u8],
        bulk: Bulk<'_>,
        needed: bool,
        position: (usize, usize),
    ) -> Result<Vec<u8>, Fault> {
        match bulk {
            Bulk::Checked => load(&mut self.bulk, section.bulk(), body),
            Bulk::Lazy(chunk_at) if needed => {
                // The pieces are one zstd frame, so the skipped ones must be decompressed first.
                for (chunk_number, section_number) in self.skipped_bulk.drain(..) {
                    let (chunk, body) = chunk_at(chunk_number);
                    chunk.sections[section_number].check_bulk(body)?;
                    load(&mut self.bulk, chunk.sections[section_number].bulk(), body)?;
                }
                section.check_bulk(body)?;
                load(&mut self.bulk, section.bulk(), body)
            }
            Bulk::Lazy(_) => {
                self.skipped_bulk.push(position);
                Ok(Vec::new())
            }
            Bulk::Skip => Ok(Vec::new()),
        }
    }
}

fn load(decompressor: &mut Decompressor, piece: Option<&Piece>, body: &[u8]) -> Result<Vec<u8>, Fault> {
    piece.map_or(Ok(Vec::new()), |piece| decompressor.load(&body[piece.stored.clone()], piece.inflated_len))
}
