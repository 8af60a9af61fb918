//! zstd with history: one frame for each stream of a segment, flushed at each chunk.
//!
//! Flushing keeps the match tables and entropy tables warm between chunks, where
//! a frame per chunk would index its history again every second.

use std::io;

use zstd::zstd_safe::{
    CCtx, CParameter, DCtx, DParameter, InBuffer, OutBuffer, ResetDirective, compress_bound, get_error_name,
    zstd_sys::ZSTD_EndDirective,
};

use super::{Fault, bounds, section::Stored};

/// A window of 1 MiB. That holds a whole segment of most games, and is most of a recorder's memory.
const WINDOW_LOG: u32 = 20;
/// Match tables a quarter of the size that zstd's fast levels use by default, since they are cleared for every segment.
/// This makes files 0.1% larger.
const SMALL_TABLES: [CParameter; 2] = [CParameter::HashLog(15), CParameter::ChainLog(14)];

/// Compresses one stream. Its context is made on first use, since most streams are never used.
#[derive(Default)]
pub(super) struct Compressor {
    context: Option<CCtx<'static>>,
    output: Vec<u8>,
}

impl Compressor {
    /// Forgets the compression history, for a new segment.
    pub fn restart(&mut self) -> io::Result<()> {
        // A keyframe may have left a large buffer behind.
        self.output = Vec::new();
        if let Some(context) = &mut self.context {
            context.reset(ResetDirective::SessionOnly).map_err(failure)?;
        }
        Ok(())
    }

    /// Compresses `input` as the stream's next piece, or returns it unchanged if `level` is `None`.
    pub fn store<'a>(&'a mut self, input: &'a [u8], level: Option<i32>) -> io::Result<Stored<'a>> {
        let Some(level) = level else { return Ok(Stored { bytes: input, inflated_len: None }) };
        let context = match &mut self.context {
            Some(context) => context,
            empty => {
                let mut context = CCtx::try_create().ok_or(io::ErrorKind::OutOfMemory)?;
                let tables = SMALL_TABLES.into_iter().filter(|_| level <= 4);
                for parameter in
                    [CParameter::CompressionLevel(level), CParameter::WindowLog(WINDOW_LOG)].into_iter().chain(tables)
                {
                    context.set_parameter(parameter).map_err(failure)?;
                }
                empty.insert(context)
            }
        };
        self.output.clear();
        let mut source = InBuffer::around(input);
        loop {
            self.output.reserve(compress_bound(input.len() - source.pos));
            let written = self.output.len();
            let mut target = OutBuffer::around_pos(&mut self.output, written);
            let unflushed =
                context.compress_stream2(&mut target, &mut source, ZSTD_EndDirective::ZSTD_e_flush).map_err(failure)?;
            if unflushed == 0 && source.pos == input.len() {
                return Ok(Stored { bytes: &self.output, inflated_len: Some(input.len()) });
            }
        }
    }
}

pub(super) fn failure(code: usize) -> io::Error {
    io::Error::other(format!("zstd: {}", get_error_name(code)))
}

/// Decompresses one stream.
#[derive(Default)]
pub(super) struct Decompressor {
    context: Option<DCtx<'static>>,
}

impl Decompressor {
    /// Forgets the compression history, for a new segment. A context that cannot be reset is dropped, and made anew
    /// later.
    pub fn restart(&mut self) {
        self.context.take_if(|context| context.reset(ResetDirective::SessionOnly).is_err());
    }

    /// Decodes the stream's next piece. The caller has checked `inflated_len` against its limit.
    pub fn load(&mut self, stored: &[u8], inflated_len: Option<usize>) -> Result<Vec<u8>, Fault> {
        let Some(len) = inflated_len else { return Ok(stored.to_vec()) };
        let broken = |code| Fault::new(format!("its records cannot be decompressed ({})", get_error_name(code)));
        let context = match &mut self.context {
            Some(context) => context,
            empty => {
                let mut context = DCtx::try_create().ok_or_else(|| Fault::new("no memory is left to decompress it"))?;
                context.set_parameter(DParameter::WindowLogMax(bounds::WINDOW_LOG)).map_err(broken)?;
                empty.insert(context)
            }
        };
        // One spare byte of capacity reveals a piece that yields more than it declares.
        let mut output = Vec::with_capacity(len + 1);
        let mut source = InBuffer::around(stored);
        loop {
            let before = (source.pos, output.len());
            let mut target = OutBuffer::around_pos(&mut output, before.1);
            let more = context.decompress_stream(&mut target, &mut source).map_err(broken)?;
            Fault::unless(more != 0, "a zstd frame ends inside a segment")?;
            if source.pos == stored.len() || before == (source.pos, output.len()) {
                let exact = source.pos == stored.len() && output.len() == len;
                return Fault::unless(exact, "its records do not decompress to their declared length").map(|()| output);
            }
        }
    }
}
