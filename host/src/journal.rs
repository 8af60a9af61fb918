//! The folder's journal: who made each hold, release and case, when and why. `docs/format.md` specifies it.
//!
//! Unlike a ledger it is neither chained nor signed, so writing it needs no key, and no verdict depends on it.

mod line;

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write},
    path::PathBuf,
};

use tickreel_files::{sync_file, sync_folder};

pub(crate) use self::line::{Event, Line, Opened};
use crate::{Error, ErrorKind, Folder};

/// Limits what a damaged journal can make a reader hold. A line of this size has room for about 4,000 demos' names.
const LINE_BYTES_MAX: usize = 1 << 20;
/// A line about a hold names at most this many demos, and further lines name the rest.
const DEMOS_PER_LINE: usize = 1024;
/// How many unreadable lines are described one by one. The rest are counted.
const PROBLEMS_MAX: usize = 10;

/// Who does something in a [`Folder`], and why. Both go into the folder's journal as given: nothing checks them.
///
/// `by` is cut to 1,024 bytes, and the reason to 16 KiB. The default names nobody and gives no reason.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Attribution {
    pub(crate) by: String,
    pub(crate) reason: String,
}

impl Attribution {
    /// An action of this person or program.
    pub fn by(who: &str) -> Self {
        Self { by: who.into(), reason: String::new() }
    }

    /// Sets why the action is taken.
    pub fn with_reason(self, reason: &str) -> Self {
        Self { reason: reason.into(), ..self }
    }
}

impl Folder {
    /// The journal's file name. A folder without that file has no cases.
    #[doc(hidden)]
    pub const JOURNAL: &str = "journal.jsonl";

    pub(crate) fn journal_path(&self) -> PathBuf {
        self.path().join(Self::JOURNAL)
    }

    /// Appends a line and syncs it. If that fails, the journal stays as it was. The caller must have the folder's lock.
    pub(crate) fn append_to_journal(&self, line: &Line) -> Result<(), Error> {
        self.append_lines(std::slice::from_ref(line))
    }

    /// Enters a hold or a release, in as many lines as its demos need. The caller must have the folder's lock.
    pub(crate) fn journal_demos(
        &self,
        event: fn(Vec<String>) -> Event,
        name: &str,
        demos: &[String],
        attribution: &Attribution,
    ) -> Result<(), Error> {
        let line = |demos: &[String]| Line::new(name, attribution, event(demos.into()));
        self.append_lines(&demos.chunks(DEMOS_PER_LINE).map(line).collect::<Vec<_>>())
    }

    fn append_lines(&self, lines: &[Line]) -> Result<(), Error> {
        let path = self.journal_path();
        let encode = || {
            let mut text = Vec::new();
            for line in lines {
                let start = text.len();
                tickreel_text::json::write_line(&mut text, line)?;
                if text.len() - start > LINE_BYTES_MAX {
                    return Err(io::Error::other("the line would be longer than 1 MiB"));
                }
            }
            Ok(text)
        };
        self.append_journal_text(encode().map_err(Error::io("append to it", &path))?)
    }

    /// Appends whole lines as they are, and syncs them. The caller must have the folder's lock.
    pub(crate) fn append_journal_text(&self, mut text: Vec<u8>) -> Result<(), Error> {
        let path = self.journal_path();
        let mut append = || {
            let mut file = File::options().create(true).truncate(false).read(true).write(true).open(&path)?;
            let tail = Tail::of(&mut file)?;
            if tail.lacks_line_break {
                text.insert(0, b'\n');
            }
            file.set_len(tail.end)?;
            file.seek(SeekFrom::Start(tail.end))?;
            file.write_all(&text).and_then(|()| sync_file(&file)).inspect_err(|_| _ = file.set_len(tail.end))?;
            if tail.end == 0 { sync_folder(self.path()) } else { Ok(()) }
        };
        append().map_err(Error::io("append to it", &path))
    }

    /// Shows `see` each line in order, and returns what is wrong with the lines that cannot be read. It needs no lock.
    pub(crate) fn read_journal(&self, see: impl FnMut(Line)) -> Result<Vec<Error>, Error> {
        let path = self.journal_path();
        let problems = match File::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            opened => opened.and_then(|file| read_lines(BufReader::new(file), see)),
        };
        let error = |problem| Error::new(ErrorKind::Io, format!("{}: {problem}", path.display())).with_path(&path);
        Ok(problems.map_err(Error::io("read it", &path))?.into_iter().map(error).collect())
    }
}

fn read_lines(mut input: impl BufRead, mut see: impl FnMut(Line)) -> io::Result<Vec<String>> {
    let mut problems = Vec::new();
    let mut unlisted: u64 = 0;
    let mut bytes = Vec::new();
    for number in 1_u64.. {
        bytes.clear();
        if input.by_ref().take(LINE_BYTES_MAX as u64).read_until(b'\n', &mut bytes)? == 0 {
            break;
        }
        let is_ended = bytes.ends_with(b"\n");
        let parsed = if !is_ended && bytes.len() == LINE_BYTES_MAX {
            input.skip_until(b'\n')?;
            Err("it is longer than 1 MiB".into())
        } else if !is_ended && is_torn(&bytes) {
            // Either a crash cut it short, or another process is writing it now.
            break;
        } else {
            Line::parse(&bytes)
        };
        match parsed {
            Ok(Some(line)) => see(line),
            Ok(None) => {}
            Err(cause) if problems.len() < PROBLEMS_MAX => problems.push(format!("line {number} is left out: {cause}")),
            Err(_) => unlisted += 1,
        }
    }
    if unlisted > 0 {
        problems.push(format!("{unlisted} more lines are left out"));
    }
    Ok(problems)
}

/// Whether a last line without a line break is what an interrupted write leaves: a line's start, or zeros.
pub(crate) fn is_torn(line: &[u8]) -> bool {
    matches!(line.first(), Some(b'{' | 0)) && serde_json::from_slice::<serde::de::IgnoredAny>(line).is_err()
}

/// How the journal ends.
struct Tail {
    /// The offset for the next line, which overwrites a torn one.
    end: u64,
    lacks_line_break: bool,
}

impl Tail {
    fn of(file: &mut File) -> io::Result<Self> {
        let size = file.metadata()?.len();
        let mut last_bytes = |count: u64| {
            let mut bytes = Vec::new();
            file.seek(SeekFrom::Start(size.saturating_sub(count)))?;
            Read::take(&*file, count).read_to_end(&mut bytes).map(|_| bytes)
        };
        if matches!(last_bytes(1)?[..], [] | [b'\n']) {
            return Ok(Self { end: size, lacks_line_break: false });
        }
        let bytes = last_bytes(LINE_BYTES_MAX as u64)?;
        let unended = bytes.rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
        Ok(if unended.len() < LINE_BYTES_MAX && is_torn(unended) {
            Self { end: size.saturating_sub(unended.len() as u64), lacks_line_break: false }
        } else {
            Self { end: size, lacks_line_break: true }
        })
    }
}
