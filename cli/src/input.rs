//! Reads the input of `record` and `host` in blocks. A thread does the reading, so that silent input holds up neither a
//! flush nor a signal.

use std::{
    fs::File,
    io::{self, IsTerminal, Read},
    path::Path,
    thread,
    time::Duration,
};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{
    console,
    failure::Failure,
    progress::{self, Progress},
    signal::Signal,
};

/// With [`BLOCKS_MAX`] this bounds the queue at 4 MiB.
const BLOCK_BYTES: usize = 256 << 10;
const BLOCKS_MAX: usize = 16;
/// The most that a flush or a signal waits while the input is silent.
const POLL: Duration = Duration::from_millis(100);

/// An input that is open and not yet read.
pub struct Input {
    name: String,
    reader: Box<dyn Read + Send>,
    /// The input's size, if it is a regular file.
    size: Option<u64>,
    is_terminal: bool,
}

pub enum Event {
    /// More of the input. UTF-16 has been converted to UTF-8.
    Block(Vec<u8>),
    /// No input came for a moment.
    Idle,
    End,
    /// A request to stop came, and all input that had arrived by then has been given.
    Signal,
    Failed(io::Error),
}

pub struct Stream {
    blocks: Receiver<io::Result<Vec<u8>>>,
    signal: Signal,
    /// After a signal, how many more blocks may have been on their way.
    blocks_left: Option<usize>,
    _progress: Option<Progress>,
}

impl Input {
    /// Opens a file, or standard input for no path or `-`.
    pub fn open(path: Option<&Path>) -> Result<Self, Failure> {
        let Some(path) = path.filter(|path| *path != Path::new("-")) else {
            let (size, is_terminal) = (console::file_size(io::stdin()), io::stdin().is_terminal());
            return Ok(Self { name: "standard input".into(), reader: Box::new(io::stdin()), size, is_terminal });
        };
        if path.is_dir() {
            return Err(Failure::file(path, "cannot open it: it is a folder"));
        }
        let file = File::open(path).map_err(|error| Failure::file(path, format_args!("cannot open it: {error}")))?;
        let (size, is_terminal) = (console::file_size(&file), file.is_terminal());
        Ok(Self { name: path.display().to_string(), reader: Box::new(file), size, is_terminal })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_file(&self) -> bool {
        self.size.is_some()
    }

    /// Starts reading, with a progress bar or, if the input is a terminal, a note.
    pub fn start_with_progress(self) -> Result<Stream, Failure> {
        let is_terminal = self.is_terminal;
        let _progress = (!is_terminal).then(|| Progress::start("recording", self.size));
        let stream = Stream { _progress, ..self.start()? };
        if is_terminal {
            console::note("reading JSON Lines from the terminal; Ctrl-C seals the demo");
        }
        Ok(stream)
    }

    /// Starts reading. From here on a signal ends the stream and not the process.
    pub fn start(self) -> Result<Stream, Failure> {
        let signal = Signal::catch()?;
        let (sender, blocks) = bounded(BLOCKS_MAX);
        thread::Builder::new()
            .name("tickreel-input".into())
            .spawn(move || read_blocks(self.reader, &sender))
            .map_err(Failure::thread)?;
        Ok(Stream { blocks, signal, blocks_left: None, _progress: None })
    }
}

impl Event {
    /// The bytes to feed for this event; `None` once no more will come. At the input's end, this gives the line feed
    /// that an unfinished last line lacks.
    pub fn bytes(&self, is_mid_line: bool) -> Option<&[u8]> {
        match self {
            Self::Block(block) => Some(block),
            Self::Idle => Some(b""),
            Self::End if is_mid_line => Some(b"\n"),
            Self::End | Self::Signal | Self::Failed(_) => None,
        }
    }
}

impl Stream {
    pub fn next(&mut self) -> Event {
        if self.signal.has_come() {
            // Beside the queued blocks, the reading thread may hold one, and one more may be in the pipe.
            let left = self.blocks_left.get_or_insert(self.blocks.len() + 2);
            let Some(fewer) = left.checked_sub(1) else { return Event::Signal };
            *left = fewer;
        }
        match self.blocks.recv_timeout(POLL) {
            Ok(Ok(block)) => Event::Block(block),
            Ok(Err(error)) => Event::Failed(error),
            // The same Ctrl-C may have ended the writer in the middle of a line, which is not bad input.
            Err(RecvTimeoutError::Disconnected) if self.signal.has_come() => Event::Signal,
            Err(RecvTimeoutError::Disconnected) => Event::End,
            Err(RecvTimeoutError::Timeout) if self.blocks_left.is_some() => Event::Signal,
            Err(RecvTimeoutError::Timeout) => Event::Idle,
        }
    }
}

fn read_blocks(reader: impl Read, blocks: &Sender<io::Result<Vec<u8>>>) {
    // UTF-8 passes through unchecked, so that a bad byte is an error on its line and not a replacement character.
    let mut reader = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(Counted { reader, bytes: 0 });
    let mut buffer = vec![0; BLOCK_BYTES];
    loop {
        let block = match reader.read(&mut buffer) {
            Ok(0) => return,
            Ok(len) => Ok(buffer[..len].to_vec()),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => Err(error),
        };
        let failed = block.is_err();
        if blocks.send(block).is_err() || failed {
            return;
        }
    }
}

/// Moves the progress bar by the bytes before transcoding, which are what the file's size counts.
struct Counted<R> {
    reader: R,
    bytes: u64,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.reader.read(buffer)?;
        self.bytes += len as u64;
        progress::reach(self.bytes);
        Ok(len)
    }
}
