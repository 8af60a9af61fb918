//! Where a demo's bytes come from.

mod file;

use std::{
    io::{self, Read},
    ops::Range,
    path::Path,
    sync::Arc,
    thread,
    time::Duration,
};

pub use self::file::FileSource;
pub(crate) use self::file::Unopened;
use crate::{Error, PartSource};

/// How often to ask for the size of a source that cannot tell when it grows.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Bytes that can be read in any order: a [`FileSource`], a `Vec<u8>`, or your own.
///
/// A source that has to fetch them should implement [`prefetch`](Self::prefetch), so that a
/// [`DemoPlayer`](crate::DemoPlayer) can show that it is buffering, and need not block. A source that cannot wait at all may answer
/// [`io::ErrorKind::WouldBlock`]: the player buffers then too, and other calls fail with
/// [`ErrorKind::NotReady`](crate::ErrorKind::NotReady). An [`Opening`](crate::Opening), a
/// [`Verification`](crate::Verification), a [`Reader`](crate::Reader) and a [`Follower`](crate::Follower) continue from
/// where they were when they are called again.
pub trait Source: Send + Sync {
    /// How many bytes there are now.
    fn size(&self) -> io::Result<u64>;

    /// Fills all of `buffer` with the bytes from `offset` on.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;

    /// Says whether reading these bytes would be quick, and starts fetching them if not. It must not wait.
    fn prefetch(&self, _bytes: Range<u64>) -> io::Result<bool> {
        Ok(true)
    }

    /// Whether the source's writer may still add to it. Once this is false, [`size`](Self::size) is final.
    fn may_grow(&self) -> io::Result<bool> {
        Ok(false)
    }

    /// Waits until it is worth asking for the source's size again.
    fn wait(&self) -> io::Result<()> {
        pause(POLL_INTERVAL);
        Ok(())
    }

    /// Opens another part of the same match by its path; `None` if there is no such part.
    fn open_part(&self, _path: &Path) -> io::Result<Option<PartSource>> {
        Ok(None)
    }

    /// For a demo without a seal: an index of its first segments as `tickreel serve` gives it, so that opening
    /// need not read them.
    fn index(&self) -> Option<Vec<u8>> {
        None
    }

    /// Says whether [`index`](Self::index) can answer now, and starts fetching it if not. It must not wait.
    #[doc(hidden)]
    fn prefetch_index(&self) -> bool {
        true
    }
}

/// Implements every method of [`Source`] but `read_at` by calling the wrapped source that `$inner` gives.
macro_rules! forward_to {
    ($inner:expr) => {
        fn size(&self) -> std::io::Result<u64> {
            $inner(self).size()
        }

        fn prefetch(&self, bytes: std::ops::Range<u64>) -> std::io::Result<bool> {
            $inner(self).prefetch(bytes)
        }

        fn may_grow(&self) -> std::io::Result<bool> {
            $inner(self).may_grow()
        }

        fn wait(&self) -> std::io::Result<()> {
            $inner(self).wait()
        }

        fn open_part(&self, path: &std::path::Path) -> std::io::Result<Option<PartSource>> {
            $inner(self).open_part(path)
        }

        fn index(&self) -> Option<Vec<u8>> {
            $inner(self).index()
        }

        fn prefetch_index(&self) -> bool {
            $inner(self).prefetch_index()
        }
    };
}
pub(crate) use forward_to;

impl Source for Vec<u8> {
    fn size(&self) -> io::Result<u64> {
        Ok(self.len() as u64)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let rest = usize::try_from(offset).ok().and_then(|offset| self.get(offset..));
        rest.unwrap_or_default().read_exact(buffer)
    }
}

impl<S: Source + ?Sized> Source for Arc<S> {
    forward_to!(Arc::as_ref);

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        (**self).read_at(offset, buffer)
    }
}

/// A borrowed source, for code that takes an owned one and only reads it.
pub(crate) struct Borrowed<'a>(pub &'a dyn Source);

impl Source for Borrowed<'_> {
    fn size(&self) -> io::Result<u64> {
        self.0.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.0.read_at(offset, buffer)
    }
}

/// Sleeps between two looks at a source. A browser cannot sleep, so there the caller has to wait between its calls.
pub(crate) fn pause(time: Duration) {
    if !cfg!(all(target_family = "wasm", target_os = "unknown")) {
        thread::sleep(time);
    }
}

/// Reads `len` bytes, which the caller has checked against the source's size.
pub(crate) fn read(source: &dyn Source, offset: u64, len: usize) -> Result<Vec<u8>, Error> {
    let mut bytes = vec![0; len];
    source.read_at(offset, &mut bytes).map_err(|error| Error::io("read it", error).at_offset(offset))?;
    Ok(bytes)
}
