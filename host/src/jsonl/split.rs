//! Cuts blocks of input into lines.

use std::io::BufRead;

use super::LINE_BYTES_MAX;

/// The buffer is shrunk to this size after a huge line.
const KEPT_BYTES_MAX: usize = 1 << 20;

/// What is wrong with a line over the limit.
pub(super) fn too_long() -> String {
    format!("the line is longer than the limit of {} MiB", LINE_BYTES_MAX >> 20)
}

#[derive(Default)]
pub(super) struct Splitter {
    /// The start of a line that goes on in the next block. Other lines are never copied.
    partial: Vec<u8>,
    /// Whether the current line has been reported as too long, so that the rest of it is skipped.
    is_skipping: bool,
    lines_done: u64,
}

impl Splitter {
    /// The number of the line that is being read, from 1. After an error it is the line at fault.
    pub fn line_number(&self) -> u64 {
        self.lines_done + 1
    }

    /// Whether a line has begun and not ended.
    pub fn is_mid_line(&self) -> bool {
        !self.partial.is_empty()
    }

    /// Gives `take` each line that ends in `block`, with its number and without its line feed. A line that is
    /// too long is given as an error, as soon as that shows. It stops at the first error that `take` returns.
    pub fn feed<E>(
        &mut self,
        mut block: &[u8],
        mut take: impl FnMut(u64, Result<&[u8], String>) -> Result<(), E>,
    ) -> Result<(), E> {
        while !block.is_empty() {
            let rest = block;
            // `skip_until` is the standard library's fast search for a byte. Reading a slice cannot fail.
            let piece = &rest[..block.skip_until(b'\n').unwrap_or(rest.len())];
            let ended = piece.strip_suffix(b"\n");
            if !self.is_skipping && self.partial.len() + ended.unwrap_or(piece).len() > LINE_BYTES_MAX {
                self.partial = Vec::new();
                self.is_skipping = true;
                take(self.line_number(), Err(too_long()))?;
            }
            match ended {
                _ if self.is_skipping => self.is_skipping = ended.is_none(),
                None => self.partial.extend_from_slice(piece),
                Some(line) if self.partial.is_empty() => take(self.line_number(), Ok(line))?,
                Some(end) => {
                    self.partial.extend_from_slice(end);
                    take(self.line_number(), Ok(&self.partial))?;
                    self.partial.clear();
                    self.partial.shrink_to(KEPT_BYTES_MAX);
                }
            }
            self.lines_done += u64::from(ended.is_some());
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_the_same_wherever_blocks_end() {
        let input = b"one\n\ntwo and more\r\nrest";
        for size in 1..=input.len() {
            let (mut splitter, mut lines) = (Splitter::default(), Vec::new());
            for block in input.chunks(size) {
                let keep = |number, line: Result<&[u8], String>| {
                    lines.push(format!("{number}:{}", line?.escape_ascii()));
                    Ok::<_, String>(())
                };
                splitter.feed(block, keep).unwrap();
            }
            assert_eq!(lines, ["1:one", "2:", r"3:two and more\r"]);
            assert!(splitter.is_mid_line());
        }
    }
}
