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
/// The time allowed for a request's head to arrive, which is also how long a connection may be idle.
const HEAD_TIME: Duration = Duration::from_secs(15);
const HEAD_BYTES_MAX: usize = 16 << 10;
/// A connection is closed if its client reads nothing of the answer for this long.
const WRITE_TIME: Duration = Duration::from_secs(30);
const SHUTDOWN_TIME: Duration = Duration::from_secs(5);

pub(super) fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows, `SO_REUSEADDR` would let another program take the port.
    socket.set_reuseaddr(!cfg!(windows))?;
    socket.bind(address)?;
    // A long backlog, since after a restart every spectator reconnects at once.
    socket.listen(4096)
}

pub(super) async fn serve(listener: TcpListener, router: Router, mut stopping: watch::Receiver<bool>) {
    let (permits, graceful) = (Arc::new(Semaphore::new(CONNECTIONS_MAX)), GracefulShutdown::new());
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_TIME).max_buf_size(HEAD_BYTES_MAX);
    let mut has_warned = false;
    loop {
        let (permit, accepted) = tokio::select! {
            next = async { (permits.clone().acquire_owned().await, listener.accept().await) } => next,
            _ = stopping.changed() => break,
        };
        let socket = match accepted {
            Ok((socket, _)) => socket,
            Err(error) => {
                if !has_warned {
                    has_warned = true;
                    tracing::warn!(target: "tickreel", "cannot take a connection: {error}");
                }
                // Most likely no file descriptor is left, so wait for another connection to end.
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
        // Errors are not logged: the operator can do nothing about a client that disconnects or sends nonsense.
        tokio::spawn(async move { drop((connection.await, permit)) });
    }
    drop(listener);
    let _ = timeout(SHUTDOWN_TIME, graceful.shutdown()).await;
}
