//! `GET /viewers/ID/FILE`: a web viewer's files, in a sandbox.

use std::{io, path::Path as FilePath, sync::Arc};

use axum::{
    body::Body,
    extract::{Path, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use futures_util::{StreamExt, stream};
use headers::{ETag, HeaderMapExt, IfNoneMatch};
use tickreel_files::has_extension;
use tickreel_format::signing::Hasher;
use tickreel_player::FileSource;

use crate::{
    serve::{
        blocking,
        cross_origin::ANY_ORIGIN,
        encoding::accepts,
        feed::Stamp,
        plain_path::regular_file,
        refusal::{Refusal, UNAVAILABLE},
        routes::CACHE_ONE_MINUTE,
        site::Site,
    },
    store::{pieces, read_from},
};

/// What a viewer may do. It must never have `allow-same-origin`, with which it could act as the signed-in user.
pub(super) const SANDBOX: &str = "allow-scripts allow-pointer-lock";
/// A file is read in pieces of this size, which bounds the memory that one download takes.
const READ_BYTES: u64 = 64 << 10;
/// Each coding, the better one first, and the ending of the files that are compressed with it.
const CODINGS: [(&str, &str); 2] = [("br", "br"), ("gzip", "gz")];
const NO_SUCH_FILE: Refusal = Refusal(StatusCode::NOT_FOUND, "the viewer has no such file; load the page again");

/// The types that a browser insists on, by the file's ending. It is told not to guess them.
const TYPES: &[(&str, &[&str])] = &[
    ("text/html; charset=utf-8", &["html", "htm"]),
    ("text/javascript; charset=utf-8", &["js", "mjs"]),
    ("text/css; charset=utf-8", &["css"]),
    ("text/plain; charset=utf-8", &["txt"]),
    ("application/wasm", &["wasm"]),
    ("application/json", &["json", "map"]),
    ("image/svg+xml", &["svg"]),
    ("image/png", &["png"]),
    ("image/jpeg", &["jpg", "jpeg"]),
    ("image/gif", &["gif"]),
    ("image/webp", &["webp"]),
    ("image/avif", &["avif"]),
    ("image/x-icon", &["ico"]),
    ("font/woff2", &["woff2"]),
    ("font/woff", &["woff"]),
    ("font/ttf", &["ttf"]),
    ("font/otf", &["otf"]),
    ("audio/ogg", &["ogg", "oga", "opus"]),
    ("audio/mpeg", &["mp3"]),
    ("audio/wav", &["wav"]),
    ("video/mp4", &["mp4"]),
    ("video/webm", &["webm"]),
];

pub(in crate::serve) async fn get(
    State(site): State<Arc<Site>>,
    Path((id, name)): Path<(String, String)>,
    request: HeaderMap,
) -> Result<Response, Refusal> {
    let root = site.web_viewers.with_id(&id).ok_or(NO_SUCH_FILE)?.root.clone();
    let (kind, codings) = (type_of(&name), CODINGS.map(|coding| Some(coding).filter(|it| accepts(&request, it.0))));
    let mut response = match blocking(move || Found::open(&root, &name, &codings)).await {
        Ok(found) => found.send(kind, &request)?,
        Err(error) if error.kind() == io::ErrorKind::NotFound => NO_SUCH_FILE.into_response(),
        Err(_) => UNAVAILABLE.into_response(),
    };
    // A refusal is shared too, since a game may ask for a file that it can do without.
    response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, ANY_ORIGIN);
    Ok(response)
}

fn type_of(name: &str) -> &'static str {
    let found = TYPES.iter().find(|(_, endings)| endings.iter().any(|ending| has_extension(name.as_ref(), ending)));
    found.map_or("application/octet-stream", |(kind, _)| kind)
}

/// An open file, or its compressed copy.
struct Found {
    file: Arc<FileSource>,
    stamp: Stamp,
    coding: Option<&'static str>,
}

impl Found {
    /// Opens the file `name`, or a copy beside it in the first of these codings that has one.
    fn open(root: &FilePath, name: &str, codings: &[Option<(&'static str, &str)>]) -> io::Result<Self> {
        // A demo that has strayed into the folder would go out with every audience, and with no delay.
        if has_extension(name.as_ref(), "reel") {
            return Err(io::ErrorKind::NotFound.into());
        }
        let plain = regular_file(root, name)?;
        let compressed = codings.iter().flatten().find_map(|(coding, ending)| {
            regular_file(root, &format!("{name}.{ending}")).ok().map(|copy| (copy, Some(*coding)))
        });
        let ((path, metadata), coding) = compressed.unwrap_or((plain, None));
        let file = Arc::new(FileSource::open(&path).map_err(io::Error::other)?);
        Ok(Self { file, stamp: Stamp::of(&path, &metadata)?, coding })
    }

    fn send(self, kind: &str, request: &HeaderMap) -> Result<Response, Refusal> {
        let version = self.stamp.add_to(Hasher::new("web viewer's file")).finish().to_string();
        let etag: ETag = format!("\"{}\"", &version[..16]).parse().map_err(|_| UNAVAILABLE)?;
        // A 304 has the sandbox too, since its headers replace those that the browser has stored.
        let mut head = Response::builder()
            .header(header::CONTENT_SECURITY_POLICY, format!("sandbox {SANDBOX}"))
            .header(header::CACHE_CONTROL, CACHE_ONE_MINUTE)
            .header(header::VARY, "Accept-Encoding");
        head.headers_mut().ok_or(UNAVAILABLE)?.typed_insert(etag.clone());
        if request.typed_get::<IfNoneMatch>().is_some_and(|condition| !condition.precondition_passes(&etag)) {
            return head.status(StatusCode::NOT_MODIFIED).body(Body::empty()).map_err(|_| UNAVAILABLE);
        }
        if let Some(coding) = self.coding {
            head = head.header(header::CONTENT_ENCODING, coding);
        }
        let Self { file, stamp: Stamp { size, .. }, .. } = self;
        let read = move |piece| {
            let file = file.clone();
            blocking(move || read_from(&*file, piece))
        };
        let body = Body::from_stream(stream::iter(pieces(0..size, READ_BYTES)).then(read));
        head.header(header::CONTENT_TYPE, kind).header(header::CONTENT_LENGTH, size).body(body).map_err(|_| UNAVAILABLE)
    }
}
