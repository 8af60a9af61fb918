//! One audience's history in a segment.

use super::Bulk;
use crate::{
    ChannelSpec,
    raw::{
        Fault,
        section::{Piece, Section},
        stream::Inflater,
        transform::Past,
    },
};

#[derive(Default)]
pub(super) struct Lane {
    main: Inflater,
    bulk: Inflater,
    pub channels: Vec<ChannelSpec>,
    /// By channel number, as far as transformed channels go.
    pasts: Vec<Past>,
    /// The chunk and section numbers of bulk pieces that nobody has wanted so far.
    skipped_bulk: Vec<(usize, usize)>,
}

impl Lane {
    pub fn restart(&mut self) {
        self.main.restart();
        self.bulk.restart();
        self.channels.clear();
        self.pasts.clear();
        self.skipped_bulk.clear();
    }

    pub fn past(&mut self, channel: usize) -> &mut Past {
        self.pasts.resize_with(self.pasts.len().max(channel + 1), Past::default);
        &mut self.pasts[channel]
    }

    pub fn load_main(&mut self, section: &Section, body: &[u8]) -> Result<Vec<u8>, Fault> {
        load(&mut self.main, section.content.as_ref().map(|content| &content.main), body)
    }

    /// The section's bulk stream, or nothing if it can be put off. `position` is its chunk's number and its own.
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

fn load(inflater: &mut Inflater, piece: Option<&Piece>, body: &[u8]) -> Result<Vec<u8>, Fault> {
    piece.map_or(Ok(Vec::new()), |piece| inflater.load(&body[piece.stored.clone()], piece.inflated_len))
}
