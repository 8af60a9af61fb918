//! The ways to read a file in memory. Each gives a tally, so that it can be checked to have seen the same records.

use std::{hint::black_box, sync::Arc};

use mcap::{
    MessageStream, Summary,
    records::Record,
    sans_io::{
        IndexedReadEvent, IndexedReader, IndexedReaderOptions, LinearReadEvent, LinearReader, LinearReaderOptions,
        indexed_reader::ReadOrder,
    },
};
use tickreel_player::{ChannelFilter, Demo};
use tickreel_suite::{Trace, TraceEntry};

use crate::{
    Outcome,
    contender::{Contender, Setup},
};

/// One input as each contender stores it.
pub struct Files {
    pub reel: Arc<Vec<u8>>,
    pub mcap: Vec<u8>,
    pub lean: Vec<u8>,
}

impl Files {
    pub fn record(trace: &Trace) -> Outcome<Self> {
        Ok(Self {
            reel: Arc::new(Contender::TickreelBlocking.file(trace)?),
            mcap: Contender::Mcap(Setup::Default).file(trace)?,
            lean: Contender::Mcap(Setup::Lean).file(trace)?,
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    records: usize,
    bytes: usize,
    ends: usize,
}

impl Tally {
    pub fn of<'a>(entries: impl IntoIterator<Item = &'a TraceEntry>) -> Self {
        let mut tally = Self::default();
        entries.into_iter().for_each(|entry| tally.touch(&entry.payload));
        tally
    }

    /// Reads both ends of a payload. Reading all of it would time the benchmark, and not the reader.
    #[inline]
    pub fn touch(&mut self, payload: &[u8]) {
        let payload = black_box(payload);
        self.records += 1;
        self.bytes += payload.len();
        self.ends += payload.first().zip(payload.last()).map_or(0, |(a, b)| usize::from(*a) + usize::from(*b));
    }

    pub fn check(self, expected: Self) -> Outcome {
        if self == expected { Ok(()) } else { Err(format!("a reader saw {self:?}, and not {expected:?}").into()) }
    }
}

/// Opens a demo and reads it, which checks each segment's hash against the seal.
pub fn reel(file: &Arc<Vec<u8>>, channels: ChannelFilter) -> Outcome<Tally> {
    let mut tally = Tally::default();
    for record in Demo::from_source(file.clone())?.read().channels(channels).records() {
        tally.touch(record?.payload());
    }
    Ok(tally)
}

/// Plain holds no index, so it is read from front to back, a frame at a time.
pub fn plain(mut file: &[u8]) -> Outcome<Tally> {
    let (mut tally, mut buffer) = (Tally::default(), Vec::new());
    let mut decompressor = zstd::bulk::Decompressor::new()?;
    while !file.is_empty() {
        let frame_bytes = zstd::zstd_safe::find_frame_compressed_size(file).map_err(|_| "a bad zstd frame")?;
        let frame = file.split_off(..frame_bytes).ok_or("a short zstd frame")?;
        let size = zstd::zstd_safe::get_frame_content_size(frame).ok().flatten().ok_or("a frame without a size")?;
        buffer.clear();
        buffer.reserve(size as usize);
        decompressor.decompress_to_buffer(frame, &mut buffer)?;
        let mut rows = &buffer[..];
        while let Some(([_, _, _, _, _, _, len @ ..], rest)) = rows.split_first_chunk::<10>() {
            let payload;
            (payload, rows) = rest.split_at(u32::from_le_bytes(*len) as usize);
            tally.touch(payload);
        }
    }
    Ok(tally)
}

pub fn mcap_summary(file: &[u8]) -> Outcome<Summary> {
    Ok(Summary::read(file)?.ok_or("an MCAP file has no summary")?)
}

/// Lends each payload, and checks no CRC. In file order it need not sort.
pub fn mcap_indexed(file: &[u8], summary: &Summary, options: IndexedReaderOptions) -> Outcome<Tally> {
    let mut tally = Tally::default();
    let mut reader = IndexedReader::new_with_options(summary, options.with_order(ReadOrder::File))?;
    while let Some(event) = reader.next_event() {
        match event? {
            IndexedReadEvent::ReadChunkRequest { offset, length } => {
                reader.insert_chunk_record_data(offset, &file[offset as usize..][..length])?;
            }
            IndexedReadEvent::Message { data, .. } => tally.touch(data),
        }
    }
    Ok(tally)
}

/// Lends each payload, and needs no summary.
pub fn mcap_linear(mut file: &[u8], check_crcs: bool) -> Outcome<Tally> {
    let mut tally = Tally::default();
    let mut reader =
        LinearReader::new_with_options(LinearReaderOptions::default().with_validate_chunk_crcs(check_crcs));
    while let Some(event) = reader.next_event() {
        match event? {
            LinearReadEvent::ReadRequest(wanted) => {
                let given;
                (given, file) = file.split_at(wanted.min(file.len()));
                reader.insert(given.len()).copy_from_slice(given);
                reader.notify_read(given.len());
            }
            LinearReadEvent::Record { opcode: opcode @ mcap::records::op::MESSAGE, data } => {
                if let Record::Message { data, .. } = mcap::parse_record(opcode, data)? {
                    tally.touch(&data);
                }
            }
            LinearReadEvent::Record { .. } => {}
        }
    }
    Ok(tally)
}

/// The crate's simplest reader, whose messages are owned, as tickreel's records are.
pub fn mcap_stream(file: &[u8]) -> Outcome<Tally> {
    let mut tally = Tally::default();
    for message in MessageStream::new(file)? {
        tally.touch(&message?.data);
    }
    Ok(tally)
}
