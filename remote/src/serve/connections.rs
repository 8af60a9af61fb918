//! Accepts connections, and bounds what each may cost.

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
    service::TowerToHyperService,
};
use tokio::{
    net::{TcpListener, TcpSocket},
    sync::{Semaphore, watch},
    time::{sleep, timeout},
};
use tokio_io_timeout::TimeoutStream;

const CONNECTIONS_MAX: usize = 10_000;
/// For a request's head to come, which is also how long a connection may be idle.
const HEAD_TIME: Duration = Duration::from_secs(15);
const HEAD_BYTES_MAX: usize = 16 << 10;
/// For a client to take any more of its answer.
const WRITE_TIME: Duration = Duration::from_secs(30);
const SHUTDOWN_TIME: Duration = Duration::from_secs(5);

pub(super) fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows this would let another program take the port.
    socket.set_reuseaddr(!cfg!(windows))?;
    socket.bind(address)?;
    // After a restart, every spectator comes back at once.
    socket.listen(4096)
}

pub(super) async fn serve(listener: TcpListener, router: Router, mut stopping: watch::Receiver<bool>) {
    let (places, graceful) = (Arc::new(Semaphore::new(CONNECTIONS_MAX)), GracefulShutdown::new());
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_TIME).max_buf_size(HEAD_BYTES_MAX);
    let mut has_warned = false;
    loop {
        let (place, accepted) = tokio::select! {
            next = async { (places.clone().acquire_owned().await, listener.accept().await) } => next,
            _ = stopping.changed() => break,
        };
        let socket = match accepted {
            Ok((socket, _)) => socket,
            Err(error) => {
                if !std::mem::replace(&mut has_warned, true) {
                    tracing::warn!(target: "tickreel", "cannot take a connection: {error}");
                }
                // Most likely there is no descriptor left, until another connection ends.
                sleep(Duration::from_millis(50)).await;
                continue;
            }
        };
        let _ = socket.set_nodelay(true);
        let mut socket = TimeoutStream::new(socket);
        socket.set_write_timeout(Some(WRITE_TIME));
        let connection =
            http.serve_connection(TokioIo::new(Box::pin(socket)), TowerToHyperService::new(router.clone()));
        let connection = graceful.watch(connection);
        // A client that breaks off or talks nonsense is not the operator's trouble.
        tokio::spawn(async move { drop((connection.await, place)) });
    }
    drop(listener);
    let _ = timeout(SHUTDOWN_TIME, graceful.shutdown()).await;
}
