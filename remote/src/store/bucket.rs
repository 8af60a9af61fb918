//! S3, through `object_store`.

mod credentials;
mod failure;
mod listing;
mod transport;
mod xml;

use std::{env, io, ops::Range, time::Duration};

use bytes::Bytes;
use futures_util::TryStreamExt;
use object_store::{
    BackoffConfig, ClientOptions, GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig,
    aws::{AmazonS3, AmazonS3Builder, Checksum},
    path::Path,
};

#[cfg(feature = "serve")]
pub(crate) use self::xml::Entry;
use self::{failure::failure, xml::element};
use super::Object;
use crate::{Error, error::root_cause};

#[derive(Clone)]
pub(crate) struct Bucket {
    pub name: String,
    s3: AmazonS3,
    /// A client that sends `If-None-Match: *` with every request, since `object_store` has no other way to make the completion
    /// of a multipart upload conditional.
    #[cfg(feature = "push")]
    s3_if_absent: AmazonS3,
}

/// How long to keep trying a request.
#[derive(Clone, Copy)]
pub(crate) struct Patience {
    /// How long S3 may be silent.
    silence_max: Duration,
    retries_max: usize,
    /// A request is not made again after this long.
    retry_time: Duration,
}

impl Patience {
    /// Completing a multipart upload can take S3 a while.
    const USUAL: Self =
        Self { silence_max: Duration::from_secs(120), retries_max: 6, retry_time: Duration::from_secs(30) };
    /// For a server, which must answer its own visitor within 15 seconds.
    #[cfg(feature = "serve")]
    pub const OF_A_VISITOR: Self =
        Self { silence_max: Duration::from_secs(10), retries_max: 2, retry_time: Duration::from_secs(4) };
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn is_set_to(name: &str, value: &str) -> bool {
    variable(name).is_some_and(|own| own.eq_ignore_ascii_case(value))
}

impl Bucket {
    pub fn from_env(name: &str) -> Result<Self, Error> {
        Self::with_patience(name, Patience::USUAL)
    }

    /// As [`from_env`](Self::from_env), with other time limits.
    pub fn with_patience(name: &str, patience: Patience) -> Result<Self, Error> {
        credentials::check()?;
        let endpoint = variable("AWS_ENDPOINT_URL_S3").or(variable("AWS_ENDPOINT_URL")).or(variable("AWS_ENDPOINT"));
        let is_http = |url: &String| reqwest::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
        if endpoint.as_ref().is_some_and(|url| !is_http(url)) {
            return Err(Error::config("AWS_ENDPOINT_URL must be an http:// or https:// URL"));
        }
        let options = ClientOptions::new()
            .with_allow_http(endpoint.is_some_and(|url| url.to_ascii_lowercase().starts_with("http:")))
            .with_connect_timeout(Duration::from_secs(10))
            // The transport limits the time, by each request's size.
            .with_timeout_disabled();
        let backoff =
            BackoffConfig { init_backoff: Duration::from_millis(250), max_backoff: Duration::from_secs(2), base: 3.0 };
        let retry = RetryConfig { backoff, max_retries: patience.retries_max, retry_timeout: patience.retry_time };
        let connector = transport::Connector { silence_max: patience.silence_max };
        let mut builder = AmazonS3Builder::new().with_client_options(options.clone()).with_http_connector(connector);
        // A bucket with Object Lock refuses uploads without a checksum.
        if !is_set_to("AWS_REQUEST_CHECKSUM_CALCULATION", "when_required") {
            builder = builder.with_checksum_algorithm(Checksum::SHA256);
        }
        // Not `AmazonS3Builder::from_env`: a file of variables that was saved on Windows leaves a carriage return on each
        // value, and signing would panic on that.
        for name in
            env::vars_os().filter_map(|(name, _)| name.into_string().ok()).filter(|name| name.starts_with("AWS_"))
        {
            let Some((key, value)) = name.to_ascii_lowercase().parse().ok().zip(variable(&name)) else { continue };
            let is_word = ["_KEY", "_KEY_ID", "_TOKEN", "_REGION"].iter().any(|end| name.ends_with(end));
            if is_word && !value.bytes().all(|byte| byte.is_ascii_graphic()) {
                return Err(Error::config(format_args!("{name} holds a space or a character that is not ASCII")));
            }
            builder = builder.with_config(key, value);
        }
        let builder = builder.with_bucket_name(name).with_retry(retry);
        let unusable = |error| Error::config(format_args!("the AWS variables cannot be used: {}", root_cause(&error)));
        Ok(Self {
            name: name.into(),
            #[cfg(feature = "push")]
            s3_if_absent: {
                let if_absent = (reqwest::header::IF_NONE_MATCH, reqwest::header::HeaderValue::from_static("*"));
                let options = options.with_default_headers([if_absent].into_iter().collect());
                builder.clone().with_client_options(options).build().map_err(unusable)?
            },
            s3: builder.build().map_err(unusable)?,
        })
    }

    pub async fn look(&self, key: &str) -> io::Result<Object> {
        match self.s3.head(&path(key)?).await.map_err(failure) {
            // The answer to a HEAD has no body, so it takes a GET to learn S3's reason.
            Err(error) if matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::InvalidData) => {
                let refused = self.s3.get_range(&path(key)?, 0..1).await.err().map(failure);
                Err(refused.filter(|refused| refused.kind() == error.kind()).unwrap_or(error))
            }
            answer => answer.map(|meta| object(&meta)),
        }
    }

    /// The part of `bytes` that the object has, and the object's size and version at the time of the read.
    pub async fn read(&self, key: &str, bytes: Range<u64>) -> io::Result<(Bytes, Object)> {
        let options = GetOptions { range: Some(bytes.clone().into()), ..GetOptions::default() };
        let answer = match self.s3.get_opts(&path(key)?, options).await {
            // S3 refuses every range of an empty object.
            Err(error) if bytes.start == 0 && element(&root_cause(&error), "Code") == Some("InvalidRange") => {
                return Ok((Bytes::new(), self.look(key).await?));
            }
            answer => answer.map_err(failure)?,
        };
        let (object, wanted) = (object(&answer.meta), answer.range.end - answer.range.start);
        let (mut stream, mut body) = (answer.into_stream(), Vec::new());
        while let Some(piece) = stream.try_next().await.map_err(failure)?.filter(|_| body.len() as u64 <= wanted) {
            body.extend_from_slice(&piece);
        }
        match body.len() as u64 == wanted && wanted == bytes.end.min(object.size).saturating_sub(bytes.start) {
            true => Ok((body.into(), object)),
            false => Err(io::Error::other("S3 sent other bytes than were asked for")),
        }
    }
}

#[cfg(feature = "push")]
impl Bucket {
    /// The least size of a multipart upload's parts. S3 takes up to 10,000 parts, of 5 MiB or more.
    const PART_BYTES: u64 = 8 << 20;

    pub async fn create(&self, key: &str, content: &dyn tickreel_player::Source, size: u64) -> io::Result<()> {
        use object_store::{PutMode, multipart::MultipartStore};

        use super::{pieces, read_from};

        let path = path(key)?;
        if size <= Self::PART_BYTES {
            let put = self.s3.put_opts(&path, read_from(content, 0..size)?.into(), PutMode::Create.into());
            return put.await.map(drop).map_err(failure);
        }
        let id = self.s3.create_multipart(&path).await.map_err(failure)?;
        let upload = async {
            let mut parts = Vec::new();
            for (number, piece) in pieces(0..size, Self::PART_BYTES.max(size.div_ceil(10_000))).enumerate() {
                parts.push(
                    self.s3.put_part(&path, &id, number, read_from(content, piece)?.into()).await.map_err(failure)?,
                );
            }
            // Checked here too, for a store that ignores `If-None-Match`.
            if self.s3.head(&path).await.is_ok() {
                return Err(io::ErrorKind::AlreadyExists.into());
            }
            self.s3_if_absent.complete_multipart(&path, &id, parts).await.map(drop).map_err(failure)
        };
        let uploaded = upload.await;
        if uploaded.is_err() {
            // Parts that stay behind cost only money, until a lifecycle rule removes them.
            let _ = self.s3.abort_multipart(&path, &id).await;
        }
        uploaded
    }
}

fn path(key: &str) -> io::Result<Path> {
    // `Path` drops a leading slash, and would then name another object.
    let path = Path::parse(key).ok().filter(|_| !key.starts_with('/'));
    path.ok_or_else(|| io::Error::new(io::ErrorKind::InvalidInput, "its name cannot be an S3 key"))
}

fn object(meta: &ObjectMeta) -> Object {
    Object { size: meta.size, version: meta.e_tag.clone().unwrap_or_else(|| meta.last_modified.to_string()) }
}
