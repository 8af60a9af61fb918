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
        let prefix = Some(format!("{}/", path(folder)?)).filter(|prefix| prefix != "/");
        let (mut all, mut page_token) = (Vec::new(), None);
        for _ in 0..PAGES_MAX {
            let page = self.page(prefix.as_deref(), page_token).await?;
            all.extend(page.objects);
            page_token = page.next_token;
            if page_token.is_none() || all.len() >= count {
                return Ok(all);
            }
        }
        Err(io::Error::other("S3's listing does not end"))
    }

    async fn page(&self, prefix: Option<&str>, page_token: Option<String>) -> io::Result<Page> {
        let mut options = PaginatedListOptions { page_token, ..PaginatedListOptions::default() };
        options.extensions.insert(RawListing::default());
        let mut answer = self.s3.list_paginated(prefix, options).await.map_err(failure)?;
        let RawListing(body) = answer.result.extensions.remove().unwrap_or_default();
        xml::page(&body)
    }
}
