//! Lets the keeper's thread use the library, which is asynchronous.

use std::{io, sync::Arc};

use tokio::{runtime::Handle, sync::watch};

use super::Catalogue;
use crate::serve::{feed::Viewer, library::OpenFile};

/// What reading a family takes.
pub struct Tools {
    pub catalogue: Arc<Catalogue>,
    pub stopping: watch::Receiver<bool>,
    pub runtime: Handle,
}

impl Tools {
    pub fn open(&self, name: &str, viewer: Viewer) -> io::Result<OpenFile> {
        self.wait_for(self.catalogue.library.open(name, viewer))?
    }

    /// Blocks until `work` is done, or the server stops.
    pub fn wait_for<T>(&self, work: impl Future<Output = T>) -> io::Result<T> {
        let mut stopping = self.stopping.clone();
        self.runtime.block_on(async {
            tokio::select! {
                biased;
                _ = stopping.wait_for(|is_stopping| *is_stopping) => Err(io::Error::other("the server is stopping")),
                done = work => Ok(done),
            }
        })
    }
}
