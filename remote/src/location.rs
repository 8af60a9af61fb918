//! Parses a URL into a location: on an HTTP server, in a bucket or on this machine.

use std::path::PathBuf;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Url;

use crate::{Error, ErrorKind};

/// The characters to percent-encode. Those left as they are have no special meaning in a URL, in HTML or in a shell.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');

/// Whether an argument is an `http://`, `https://`, `s3://` or `file://` URL, and not a path.
pub fn is_url(text: &str) -> bool {
    scheme(text).is_some_and(|scheme| matches!(&*scheme, "http" | "https" | "s3" | "file"))
}

/// Whether a URL names a folder to [list](crate::Client::list): a server, its `/demos`, or any key but a `*.reel`.
#[doc(hidden)]
pub fn is_folder_url(url: &str) -> bool {
    match Location::parse(url) {
        Ok(Location::Http(url)) => url.path().ends_with('/') || url.path().ends_with("/demos"),
        Ok(Location::Bucket { key, .. }) => !key.to_ascii_lowercase().ends_with(".reel"),
        Ok(Location::Folder(path)) => path.is_dir(),
        Err(_) => false,
    }
}

fn scheme(text: &str) -> Option<String> {
    text.trim_start().split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase())
}

pub(crate) fn escape_path(path: &str) -> String {
    utf8_percent_encode(path, ESCAPED).to_string()
}

#[derive(Clone, Debug)]
pub(crate) enum Location {
    Http(Url),
    /// The key has no slash at either end.
    Bucket {
        bucket: String,
        key: String,
    },
    Folder(PathBuf),
}

impl Location {
    /// Parses a URL. Errors do not repeat the text, which may hold a password.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        let url = || {
            Url::parse(text)
                .map_err(|error| Error::caused_by(ErrorKind::Config, error).context("it is not a valid URL"))
        };
        let (_, rest) = text.split_once("://").unwrap_or_default();
        let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
        if host.contains('@') {
            return Err(Error::config("a URL must not hold a password: use a token file, or the AWS variables"));
        }
        match scheme(text).as_deref() {
            Some("http" | "https") => url().map(Self::Http),
            // As in AWS's own tools, a key is taken literally and is not percent-decoded.
            Some("s3") if !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c)) => {
                Ok(Self::Bucket { bucket: host.into(), key: path.trim_matches('/').into() })
            }
            Some("s3") => Err(Error::config("it names no bucket: write s3://BUCKET/PATH")),
            Some("file") => url()?.to_file_path().map(Self::Folder).map_err(|()| {
                Error::config("a file URL has three slashes and then the whole path, like file:///srv/demos")
            }),
            _ => Err(Error::config("it is not an http://, https://, s3:// or file:// URL")),
        }
    }

    /// Parses what `push` writes to and `restore` reads from: a URL, or a folder's plain path.
    #[cfg(feature = "push")]
    pub fn of_store(text: &str) -> Result<Self, Error> {
        // A mistyped URL such as `s3:/demos` must not pass for a local folder: pushing there would release every demo
        // to retention. A single letter before the colon is a Windows drive.
        let has_scheme = text
            .split_once(':')
            .is_some_and(|(scheme, _)| scheme.len() > 1 && scheme.trim().chars().all(char::is_alphanumeric));
        if has_scheme { Self::parse(text) } else { Ok(Self::Folder(text.into())) }
    }

    /// The location's name in messages. A URL's query is left out, since it may hold a signature.
    pub fn name(&self) -> PathBuf {
        match self {
            Self::Http(url) => url.as_str().split(['?', '#']).next().unwrap_or_default().into(),
            Self::Bucket { bucket, key } => format!("s3://{bucket}/{key}").into(),
            Self::Folder(path) => path.clone(),
        }
    }

    /// The file with this name in the same folder. `name` is percent-encoded for HTTP, as in [`name`](Self::name).
    pub fn beside(&self, name: &str) -> Self {
        let in_folder_of = |path: &str| format!("{}{name}", &path[..path.rfind('/').map_or(0, |slash| slash + 1)]);
        match self {
            Self::Http(own) => {
                let mut url = own.clone();
                url.set_path(&in_folder_of(own.path()));
                Self::Http(url)
            }
            Self::Bucket { bucket, key } => Self::Bucket { bucket: bucket.clone(), key: in_folder_of(key) },
            Self::Folder(path) => Self::Folder(tickreel_files::with_file_name(path, name)),
        }
    }
}
