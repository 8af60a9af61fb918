//! What a pusher has yet to upload, for its status file.

use std::path::Path;

use tickreel_files as files;
use tickreel_host::status::Backlog;
use tickreel_player::{FileSource, Source};

use super::{Pusher, lock, stamp};

impl Pusher {
    /// The URL or folder that this pushes to. It holds no secret.
    #[doc(hidden)]
    pub fn destination(&self) -> String {
        self.store.location_of("").name().display().to_string().trim_end_matches(['/', '\\']).into()
    }

    /// Counts the demos that have ended and are not known to be in the store. This sends nothing.
    #[doc(hidden)]
    pub fn backlog(&self) -> Backlog {
        let demos = files::walk_with_host_links(&self.dir, |path| files::has_extension(path, "reel"));
        let sizes: Vec<u64> = demos.iter().flatten().filter_map(|demo| self.waiting_bytes(demo)).collect();
        Backlog { demos: sizes.len() as u64, bytes: sizes.into_iter().fold(0, u64::saturating_add) }
    }

    /// A demo's size, if it waits to be uploaded.
    fn waiting_bytes(&self, demo: &Path) -> Option<u64> {
        let file = demo.symlink_metadata().ok().filter(|file| file.is_file())?;
        let stamp = stamp(&file);
        // What this run has dealt with needs no look at its receipt.
        let is_settled = lock(&self.settled).get(demo).is_some_and(|(known, retry)| *known == stamp && retry.is_none());
        if is_settled || lock(&self.receipts).version_of(demo, &stamp).is_some() {
            return None;
        }
        let is_live = FileSource::open(demo)
            .is_ok_and(|file| !matches!(file.ends_in_seal(), Ok(true)) && matches!(file.may_grow(), Ok(true)));
        (!is_live).then_some(file.len())
    }
}
