//! Accepting connections, limiting the unauthenticated ones, and shutting down gracefully.

use std::collections::VecDeque;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{sleep, timeout};

use crate::app::{App, Phase};
use crate::auth::Authenticated;
use crate::routes;

/// Of the connections that have had no authenticated request, only the newest this many are kept.
const MAX_UNAUTHENTICATED: usize = 256;
const MAX_HEAD_BYTES: usize = 64 << 10;
/// For this long after the signal to stop, a subscriber that comes back is told `draining`.
const DRAINING: Duration = Duration::from_millis(250);
/// Requests under way then get this long.
const GRACE: Duration = Duration::from_secs(2);
const STOPPING: Phase = Phase::Draining { imported: false };

pub(crate) async fn serve(listener: TcpListener, app: Arc<App>) {
    let router = routes::router(app.clone());
    let mut open =
        Connections { app, router, tasks: JoinSet::new(), unauthenticated: VecDeque::new() };
    let app = open.app.clone();

    open.accept_until(&listener, app.reach(STOPPING)).await;
    let _drain = app.feed.drain();
    if !open.tasks.is_empty() {
        open.accept_until(&listener, sleep(DRAINING)).await;
    }
    drop(listener);
    let _ = timeout(GRACE, async { while open.tasks.join_next().await.is_some() {} }).await;
}

struct Connections {
    app: Arc<App>,
    router: Router,
    tasks: JoinSet<()>,
    /// The oldest comes first.
    unauthenticated: VecDeque<(Authenticated, AbortHandle)>,
}

impl Connections {
    async fn accept_until(&mut self, listener: &TcpListener, end: impl Future) {
        let mut end = pin!(end);
        loop {
            tokio::select! {
                _ = &mut end => return,
                Some(_) = self.tasks.join_next() => {}
                accepted = listener.accept() => match accepted {
                    Ok((stream, _)) => self.add(stream),
                    // The process has most likely run out of file descriptors.
                    Err(_) => {
                        self.limit_unauthenticated(self.unauthenticated.len() / 2);
                        sleep(Duration::from_millis(10)).await;
                    }
                },
            }
        }
    }

    fn add(&mut self, stream: TcpStream) {
        let authenticated = Authenticated::default();
        let task =
            serve_connection(stream, self.app.clone(), self.router.clone(), authenticated.clone());
        self.unauthenticated.push_back((authenticated, self.tasks.spawn(task)));
        self.limit_unauthenticated(MAX_UNAUTHENTICATED);
    }

    fn limit_unauthenticated(&mut self, most: usize) {
        self.unauthenticated
            .retain(|(authenticated, task)| !authenticated.is_set() && !task.is_finished());
        let excess = self.unauthenticated.len().saturating_sub(most);
        self.unauthenticated.drain(..excess).for_each(|(_, task)| task.abort());
    }
}

/// Serves one connection. Its errors are the peer's, and only end it.
async fn serve_connection(
    mut stream: TcpStream,
    app: Arc<App>,
    router: Router,
    authenticated: Authenticated,
) {
    let _ = stream.set_nodelay(true);
    // Otherwise the kernel queues hours of notices for a subscriber that has stopped reading.
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(&stream).set_tcp_notsent_lowat(1 << 10);

    let router = TowerToHyperService::new(router);
    let service = service_fn(|mut request| {
        request.extensions_mut().insert(authenticated.clone());
        router.call(request)
    });
    let mut closing = pin!(async {
        app.reach(STOPPING).await;
        sleep(DRAINING).await;
    });
    {
        let mut connection = pin!(
            http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(app.request_timeout)
                .max_header_size(MAX_HEAD_BYTES)
                .serve_connection(TokioIo::new(&mut stream), service)
        );
        tokio::select! {
            result = &mut connection => if result.is_err_and(|it| !it.is_parse()) { return },
            () = &mut closing => {
                connection.as_mut().graceful_shutdown();
                let _ = connection.await;
                return;
            }
        }
    }
    // Closing with a refused request unread would reset the connection, and lose the refusal.
    let mut sink = tokio::io::sink();
    tokio::select! {
        _ = timeout(GRACE, tokio::io::copy(&mut stream, &mut sink)) => {}
        () = closing => {}
    }
}
