//! S3, through `object_store`.

use std::{env, io, ops::Range, time::Duration};

use bytes::Bytes;
use futures_util::TryStreamExt;
use object_store::{
    BackoffConfig, ClientOptions, GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig,
    aws::{AmazonS3, AmazonS3Builder},
    path::Path,
};

use super::{LISTED_MAX, Object};
use crate::{Error, error::root_cause};

/// Each of these says where credentials come from. Without one, `object_store` would contact the cloud's instance
/// metadata address, which the user has not asked for.
const CREDENTIAL_VARIABLES: [&str; 4] = [
    "AWS_ACCESS_KEY_ID",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
];
const CAUSE_CHARS_MAX: usize = 300;

#[derive(Clone)]
pub(crate) struct Bucket {
    pub name: String,
    s3: AmazonS3,
    /// A client that sends `If-None-Match: *` with every request, since `object_store` has no other way to make the completion
    /// of a multipart upload conditional.
    #[cfg(feature = "push")]
    s3_if_absent: AmazonS3,
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

impl Bucket {
    pub fn from_env(name: &str) -> Result<Self, Error> {
        let is = |name: &str, value: &str| variable(name).is_some_and(|own| own.eq_ignore_ascii_case(value));
        if !CREDENTIAL_VARIABLES.into_iter().any(|name| variable(name).is_some())
            && !is("AWS_SKIP_SIGNATURE", "true")
            && !is("AWS_EC2_METADATA_DISABLED", "false")
        {
            return Err(Error::config(
                "there are no credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_SKIP_SIGNATURE=true \
                 for a public bucket, or AWS_EC2_METADATA_DISABLED=false for an EC2 instance's role",
            ));
        }
        let endpoint = variable("AWS_ENDPOINT_URL_S3").or(variable("AWS_ENDPOINT_URL")).or(variable("AWS_ENDPOINT"));
        let is_http = |url: &String| reqwest::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
        if endpoint.as_ref().is_some_and(|url| !is_http(url)) {
            return Err(Error::config("AWS_ENDPOINT_URL must be an http:// or https:// URL"));
        }
        let options = ClientOptions::new()
            .with_allow_http(endpoint.is_some_and(|url| url.to_ascii_lowercase().starts_with("http:")))
            .with_connect_timeout(Duration::from_secs(10))
            .with_timeout(Duration::from_secs(120));
        let backoff =
            BackoffConfig { init_backoff: Duration::from_millis(250), max_backoff: Duration::from_secs(2), base: 3.0 };
        let retry = RetryConfig { backoff, max_retries: 6, retry_timeout: Duration::from_secs(30) };
        let mut builder = AmazonS3Builder::new().with_client_options(options.clone());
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
        self.s3.head(&path(key)?).await.map(|meta| object(&meta)).map_err(failure)
    }

    /// The part of `bytes` that the object has, and the object's size and version at the time of the read.
    pub async fn read(&self, key: &str, bytes: Range<u64>) -> io::Result<(Bytes, Object)> {
        let options = GetOptions { range: Some(bytes.clone().into()), ..GetOptions::default() };
        let answer = match self.s3.get_opts(&path(key)?, options).await {
            // S3 refuses every range of an empty object.
            Err(error) if bytes.start == 0 && s3_code(&root_cause(&error)) == Some("InvalidRange") => {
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

    pub async fn has(&self, folder: &str) -> io::Result<bool> {
        Ok(self.s3.list(Some(&path(folder)?)).try_next().await.map_err(failure)?.is_some())
    }

    pub async fn list(&self, folder: &str) -> io::Result<Vec<(String, u64)>> {
        let (mut listing, mut all) = (self.s3.list(Some(&path(folder)?)), Vec::new());
        while let Some(meta) = listing.try_next().await.map_err(failure)? {
            if all.len() == LISTED_MAX {
                return Err(io::Error::other("it holds over a million objects: name a folder in it, or a hash"));
            }
            all.push((meta.location.into(), meta.size));
        }
        Ok(all)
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
    Path::parse(key).map_err(|_| io::Error::new(io::ErrorKind::InvalidInput, "its name cannot be an S3 key"))
}

fn object(meta: &ObjectMeta) -> Object {
    Object { size: meta.size, version: meta.e_tag.clone().unwrap_or_else(|| meta.last_modified.to_string()) }
}

/// The error code in the XML body of S3's answer. `object_store` keeps the type that holds the status and body private,
/// so the body can be had only as part of the cause's text.
fn s3_code(cause: &str) -> Option<&str> {
    let (_, rest) = cause.split_once("<Code>")?;
    Some(rest.split_once('<')?.0)
}

fn failure(error: object_store::Error) -> io::Error {
    use io::ErrorKind::{AlreadyExists, NotFound, Other, PermissionDenied};
    use object_store::Error as Store;

    let cause = root_cause(&error);
    // Only the code is kept of an error's body, which can quote the signed request with its session token.
    let code = s3_code(&cause);
    let cause: String =
        code.unwrap_or(cause.split('<').next().unwrap_or_default()).chars().take(CAUSE_CHARS_MAX).collect();
    let (kind, message) = match error {
        Store::NotFound { .. } if code == Some("NoSuchBucket") => (Other, "there is no such bucket".into()),
        Store::NotFound { .. } => (NotFound, "the bucket has no such object".into()),
        Store::AlreadyExists { .. } | Store::Precondition { .. } => (AlreadyExists, "it is there already".into()),
        Store::PermissionDenied { .. } | Store::Unauthenticated { .. } => {
            (PermissionDenied, format!("S3 refuses these credentials ({})", cause.trim_end_matches([' ', ':'])))
        }
        _ => (Other, format!("S3 failed: {cause}")),
    };
    io::Error::new(kind, message)
}
