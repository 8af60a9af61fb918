//! The HTTP client under `object_store`, which adds two things that it has no setting for: a time limit that grows with
//! the bytes sent and received, and a way to get a listing's body unparsed.

use std::{
    io,
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

use bytes::Bytes;
use http_body::{Body, Frame};
use object_store::{
    ClientOptions,
    client::{
        HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpResponseBody, HttpService,
        ReqwestConnector,
    },
};
use tokio::time::{Instant, Sleep, sleep, timeout};

/// A line that is slower than this counts as stuck. It could not keep up with one full game server.
const BYTES_PER_SECOND_MIN: u64 = 8 << 10;
/// Several times the largest range that is read, and far more than a page of a listing.
const BODY_BYTES_MAX: u64 = 64 << 20;

/// As an extension of a listing's request, this asks for the body. The answer then has the body in this extension, and
/// `object_store` gets an empty listing to parse.
#[derive(Clone, Default)]
pub(super) struct RawListing(pub Bytes);

#[derive(Debug)]
pub(super) struct Connector {
    /// How long S3 may be silent.
    pub silence_max: Duration,
}

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let inner = ReqwestConnector::default().connect(options)?;
        Ok(HttpClient::new(Transport { inner, silence_max: self.silence_max }))
    }
}

#[derive(Debug)]
struct Transport {
    inner: HttpClient,
    silence_max: Duration,
}

fn time_for(bytes: u64) -> Duration {
    Duration::from_secs(bytes / BYTES_PER_SECOND_MIN)
}

fn too_slow() -> HttpError {
    HttpError::new(HttpErrorKind::Timeout, io::Error::other("it is silent, or the line carries under 8 KiB a second"))
}

#[async_trait::async_trait]
impl HttpService for Transport {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let wants_raw_listing = request.extensions().get::<RawListing>().is_some();
        let time_to_answer = self.silence_max + time_for(request.body().content_length() as u64);
        let response = timeout(time_to_answer, self.inner.execute(request)).await.map_err(|_| too_slow())??;
        let (mut head, inner) = response.into_parts();
        let body = HttpResponseBody::new(LimitedBody {
            inner,
            silence_max: self.silence_max,
            start: Instant::now(),
            received_bytes: 0,
            deadline: Box::pin(sleep(self.silence_max)),
        });
        if wants_raw_listing && head.status.is_success() {
            head.extensions.insert(RawListing(body.bytes().await?));
            return Ok(HttpResponse::from_parts(head, String::from("<ListBucketResult/>").into()));
        }
        Ok(HttpResponse::from_parts(head, body))
    }
}

/// An answer's body that fails if it stalls, trickles or does not end.
struct LimitedBody {
    inner: HttpResponseBody,
    silence_max: Duration,
    start: Instant,
    received_bytes: u64,
    deadline: Pin<Box<Sleep>>,
}

impl Body for LimitedBody {
    type Data = Bytes;
    type Error = HttpError;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, HttpError>>> {
        let this = self.get_mut();
        let Poll::Ready(frame) = Pin::new(&mut this.inner).poll_frame(context) else {
            ready!(this.deadline.as_mut().poll(context));
            return Poll::Ready(Some(Err(too_slow())));
        };
        if let Some(Ok(frame)) = &frame {
            this.received_bytes += frame.data_ref().map_or(0, |data| data.len() as u64);
        }
        if this.received_bytes > BODY_BYTES_MAX {
            let cause = io::Error::other("its answer is over 64 MiB");
            return Poll::Ready(Some(Err(HttpError::new(HttpErrorKind::Decode, cause))));
        }
        // Silence counts from now, or from earlier if the body has fallen behind the slowest rate.
        let paid_until = Instant::now().min(this.start + time_for(this.received_bytes));
        this.deadline.as_mut().reset(paid_until + this.silence_max);
        Poll::Ready(frame)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use tokio::sync::Notify;

    use super::*;

    /// Answers when it is told to, with a body that never comes.
    #[derive(Debug)]
    struct Held(Arc<Notify>);

    #[async_trait::async_trait]
    impl HttpService for Held {
        async fn call(&self, _: HttpRequest) -> Result<HttpResponse, HttpError> {
            self.0.notified().await;
            Ok(HttpResponse::new(HttpResponseBody::new(Silent)))
        }
    }

    struct Silent;

    impl Body for Silent {
        type Data = Bytes;
        type Error = HttpError;

        fn poll_frame(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, HttpError>>> {
            Poll::Pending
        }
    }

    #[tokio::test]
    async fn a_large_upload_outlasts_the_time_limit_of_a_small_request_and_a_silent_body_fails() {
        let answer = Arc::new(Notify::new());
        let transport = Transport { inner: HttpClient::new(Held(answer.clone())), silence_max: Duration::ZERO };
        let send = |bytes: usize| transport.call(HttpRequest::new(vec![0; bytes].into()));
        let (large, ()) = tokio::join!(biased; send(8 << 20), async {
            for _ in 0..2 {
                assert_eq!(send(10).await.unwrap_err().kind(), HttpErrorKind::Timeout);
            }
            answer.notify_one();
        });
        assert_eq!(large.unwrap().into_body().bytes().await.unwrap_err().kind(), HttpErrorKind::Timeout);
    }
}
