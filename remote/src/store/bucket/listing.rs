//! Lists a bucket. `object_store` fails a whole page over one key that it cannot address, such as one with `//`, so it
//! only makes the requests, and this crate reads the pages.

use std::io;

use object_store::list::{PaginatedListOptions, PaginatedListStore};

use super::{
    Bucket, failure, path,
    transport::RawListing,
    xml::{self, Page},
};
use crate::store::LISTED_MAX;

/// S3 gives up to 1,000 keys a page, and may give fewer or none. This ends a listing of endless empty pages.
const PAGES_MAX: usize = LISTED_MAX / 100;

impl Bucket {
    pub async fn has(&self, folder: &str) -> io::Result<bool> {
        Ok(!self.list_at_least(folder, 1).await?.is_empty())
    }

    pub async fn list(&self, folder: &str) -> io::Result<Vec<(String, u64)>> {
        let all = self.list_at_least(folder, LISTED_MAX + 1).await?;
        if all.len() > LISTED_MAX {
            return Err(io::Error::other("it holds over a million objects: name a folder in it, or a hash"));
        }
        Ok(all)
    }

    /// The keys below a folder with their sizes, page by page until there are `count` or no more.
    async fn list_at_least(&self, folder: &str, count: usize) -> io::Result<Vec<(String, u64)>> {
        let prefix = prefix_of(folder)?;
        let (mut all, mut page_token) = (Vec::new(), None);
        for _ in 0..PAGES_MAX {
            let page = self.page(prefix.as_deref(), page_token, None).await?;
            all.extend(page.objects.into_iter().map(|entry| (entry.key, entry.size)));
            page_token = page.next_token;
            if page_token.is_none() || all.len() >= count {
                return Ok(all);
            }
        }
        Err(io::Error::other("S3's listing does not end"))
    }

    /// Gives each object below a folder to `take`, apart from those in skipped folders, and returns the number of pages.
    ///
    /// If a key lies in a skipped folder, `skipped` gives the length of that folder's key with its slash. Each such folder
    /// costs at most one page, however many objects it has.
    #[cfg(feature = "serve")]
    pub async fn list_except(
        &self,
        folder: &str,
        skipped: impl Fn(&str) -> Option<usize>,
        mut take: impl FnMut(xml::Entry) -> io::Result<()>,
    ) -> io::Result<usize> {
        let prefix = prefix_of(folder)?;
        let (mut page_token, mut after, mut count) = (None, None, 0);
        let mut jumps = std::collections::HashSet::new();
        for pages in 1..=PAGES_MAX {
            let Page { objects, next_token } = self.page(prefix.as_deref(), page_token, after).await?;
            // `~` is the last printable ASCII character. A server that ignores the jump is paged through at the next try.
            let jump = objects.last().and_then(|last| Some(format!("{}~", &last.key[..skipped(&last.key)?])));
            after =
                jump.filter(|jump| objects.last().is_some_and(|last| last.key < *jump) && jumps.insert(jump.clone()));
            for entry in objects.into_iter().filter(|entry| skipped(&entry.key).is_none()) {
                count += 1;
                take(entry)?;
            }
            if count > LISTED_MAX {
                return Err(io::Error::other("it holds over a million objects: name a folder in it"));
            }
            if next_token.is_none() {
                return Ok(pages);
            }
            page_token = next_token.filter(|_| after.is_none());
        }
        Err(io::Error::other("S3's listing does not end"))
    }

    /// The page that a token asks for, or the first one with keys after the key `offset`.
    async fn page(&self, prefix: Option<&str>, page_token: Option<String>, offset: Option<String>) -> io::Result<Page> {
        let mut options = PaginatedListOptions { page_token, offset, ..PaginatedListOptions::default() };
        options.extensions.insert(RawListing::default());
        let mut answer = self.s3.list_paginated(prefix, options).await.map_err(failure)?;
        let RawListing(body) = answer.result.extensions.remove().unwrap_or_default();
        xml::page(&body)
    }
}

/// What the keys below a folder start with, or `None` for the whole bucket.
fn prefix_of(folder: &str) -> io::Result<Option<String>> {
    Ok(Some(format!("{}/", path(folder)?)).filter(|prefix| prefix != "/"))
}
