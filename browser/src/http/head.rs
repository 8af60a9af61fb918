//! What the status and the headers of one answer say about a demo.

use std::ops::Range;

/// A larger size is not believed. It is the largest whole number that JavaScript holds exactly.
const SIZE_MAX: u64 = (1 << 53) - 1;

/// Another origin's server chooses which headers a page may see, so any of them may be missing.
#[derive(Clone, Debug)]
pub(super) struct Head {
    pub status: u16,
    /// The size of the copy that the answer was taken from, which may be a cache's.
    pub size: Option<u64>,
    /// The `Content-Length`.
    pub length: Option<u64>,
    /// The first and last byte of a partial answer, if `Content-Range` can be seen and is well-formed.
    range: Option<(u64, u64)>,
    is_range_hidden: bool,
    /// The `ETag`, or else `Last-Modified`. It is only compared, so it need not be well-formed.
    pub validator: Option<String>,
    /// Whether the server is tickreel's. Only that server gives the fields below.
    is_tickreel: bool,
    pub id: Option<String>,
    pub is_live: bool,
    /// The size in the `ETag`. Unlike `size`, it stays right if a cache keeps only the start of a download.
    pub origin_size: Option<u64>,
    /// The request's `from`, as the server has understood it.
    pub from: Option<u64>,
}

impl Head {
    pub fn parse(status: u16, header: impl Fn(&str) -> Option<String>) -> Self {
        let stated = header("content-range");
        let (span, total) = stated.as_deref().and_then(|text| text.strip_prefix("bytes ")?.split_once('/')).unzip();
        let range = span.and_then(|span| span.split_once('-')).and_then(|(first, last)| size(first).zip(size(last)));
        let length = header("content-length").as_deref().and_then(size);
        let etag = header("etag");
        Self {
            status,
            size: if status == 200 { length } else { total.and_then(size) },
            length,
            range,
            is_range_hidden: stated.is_none(),
            origin_size: etag.as_deref().and_then(size_in_tag),
            validator: etag.or_else(|| header("last-modified")),
            is_tickreel: header("tickreel-access").is_some(),
            id: header("tickreel-id").filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit())),
            is_live: header("tickreel-state").is_some_and(|state| state == "live"),
            from: header("tickreel-from").as_deref().and_then(size),
        }
    }

    /// Whether tickreel's server has said something that may be untrue a moment later: that a demo is live or missing.
    pub fn is_short_lived(&self) -> bool {
        self.is_live || (self.is_tickreel && matches!(self.status, 404 | 416))
    }

    /// Whether the answer holds the range `asked`, or its start. A partial answer that does not say which range it holds is
    /// believed, since a demo's hashes show wrong bytes.
    pub fn has_range(&self, asked: &Range<u64>) -> bool {
        let is_asked = |(first, last)| first == asked.start && asked.contains(&last);
        self.status == 206 && (self.is_range_hidden || self.range.is_some_and(is_asked))
    }
}

fn size(text: &str) -> Option<u64> {
    text.trim().parse().ok().filter(|size| *size <= SIZE_MAX)
}

/// tickreel's tags start with 16 hex digits and end with the size. A proxy's own look different.
fn size_in_tag(tag: &str) -> Option<u64> {
    let tag = tag.trim_start_matches("W/").trim_matches('"');
    tag.split_once('-').filter(|(digits, _)| digits.len() == 16)?;
    size(tag.rsplit('-').next()?)
}
