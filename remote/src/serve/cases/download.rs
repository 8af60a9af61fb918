//! Downloads: a case's evidence, and zips.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    sync::{Arc, Mutex},
};

use axum::{
    body::Body,
    extract::{Query, State},
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use tickreel_player::Source;

use super::{
    Cases,
    folders::CaseKey,
    jobs::{self, Outcome},
};
use crate::{
    serve::{blocking, lock, refusal::Refusal, site::Site, visitor::Moderator},
    store::pieces,
};

/// A zip is read in pieces of this size, which bounds the memory that one download takes.
const READ_BYTES: u64 = 32 << 10;

/// An export in an open file, which several downloads can read at once.
#[derive(Clone)]
pub(super) struct Zip {
    file: Arc<Mutex<File>>,
    pub size: u64,
}

impl Zip {
    pub fn new(file: File) -> io::Result<Self> {
        Ok(Self { size: file.metadata()?.len(), file: Arc::new(Mutex::new(file)) })
    }

    /// Its name is the same for every case, since a private case's name must not reach the accused.
    pub fn send(&self) -> Response {
        let zip = self.clone();
        let read = move |piece: std::ops::Range<u64>| {
            let zip = zip.clone();
            blocking(move || {
                let mut bytes = vec![0; (piece.end - piece.start) as usize];
                zip.read_at(piece.start, &mut bytes).map(|()| bytes)
            })
        };
        let headers = [
            (header::CONTENT_TYPE, "application/zip".into()),
            (header::CONTENT_DISPOSITION, "attachment; filename=\"appeal.zip\"".into()),
            (header::CONTENT_LENGTH, self.size.to_string()),
        ];
        (headers, Body::from_stream(stream::iter(pieces(0..self.size, READ_BYTES)).then(read))).into_response()
    }
}

impl Source for Zip {
    fn size(&self) -> io::Result<u64> {
        Ok(self.size)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut file = lock(&self.file);
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(buffer)
    }
}

/// `GET /staff/cases/zip`: the export that this moderator has just made.
pub(super) async fn export(
    State(site): State<Arc<Site>>,
    moderator: Moderator,
    Query(params): Query<jobs::Params>,
) -> Result<Response, Refusal> {
    let outcome = Cases::of(&site)?.jobs.outcome(&moderator.name, &params.job).await?;
    match outcome.as_ref().map(|(outcome, _)| &**outcome) {
        Some(Outcome::Exported(exported)) => Ok(exported.zip.send()),
        _ => Err(Refusal(StatusCode::NOT_FOUND, "there is no such export")),
    }
}

#[derive(Deserialize)]
pub(super) struct Which {
    exhibit: usize,
}

/// `GET /staff/cases/evidence`: an exhibit's evidence as a file.
pub(super) async fn evidence(
    State(site): State<Arc<Site>>,
    Query(key): Query<CaseKey>,
    Query(which): Query<Which>,
) -> Result<Response, Refusal> {
    let cases = Cases::of(&site)?;
    let filed = blocking(move || Ok(cases.folders.read(&key))).await??;
    let evidence = filed.exhibit(which.exhibit).and_then(|exhibit| exhibit.evidence());
    let evidence = evidence.ok_or(Refusal(StatusCode::NOT_FOUND, "the case has no such evidence"))?;
    let headers = [
        (header::CONTENT_TYPE, "application/json"),
        (header::CONTENT_DISPOSITION, "attachment; filename=\"evidence.json\""),
    ];
    Ok((headers, format!("{}\n", evidence.to_json())).into_response())
}
