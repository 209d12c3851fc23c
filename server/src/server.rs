//! The server: a feed behind HTTP, on a thread of its own.

use std::fmt;
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use stepfeed_feed::Feed;
use stepfeed_insight::Analyst;
use stepfeed_page::Site;
use tokio::net::TcpListener;
use tokio::sync::watch;

use crate::app::{App, Phase};
use crate::browser_key::BrowserKey;
use crate::connections;
use crate::error::StartError;
use crate::token::Token;

/// Where a server listens unless it is told otherwise.
pub const DEFAULT_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 7837);

/// Each worker may hold a connection to the store, with its cache.
const WORKERS: usize = 16;

/// How to serve.
#[derive(Debug)]
pub struct Config {
    /// A loopback address. Port 0 picks a free port.
    pub listen: SocketAddr,
    /// Hold authenticated requests until [`Server::finish_import`], so that nobody takes a part of the
    /// history for the whole.
    pub importing: bool,
    /// How long a connection may take over a request's head, and then over its body.
    pub request_timeout: Duration,
    /// The prices, filter and time zone of the web page. The feed is never filtered.
    pub analyst: Analyst,
    /// More filters of the page, as in [`Site::filters`]. A `since` of `7d` moves with the clock.
    pub filters: Vec<(String, String)>,
    /// The agents that the page's filters may name even if the store has none of their calls.
    pub agents: &'static [&'static str],
    /// Whether the calls are invented, which the page then says.
    pub is_sample: bool,
}

/// A free port of 127.0.0.1, no import, and 10 seconds for a request.
impl Default for Config {
    fn default() -> Self {
        Self {
            listen: SocketAddr::new(DEFAULT_ADDRESS.ip(), 0),
            importing: false,
            request_timeout: Duration::from_secs(10),
            analyst: Analyst::default(),
            filters: Vec::new(),
            agents: &[],
            is_sample: false,
        }
    }
}

/// A running server. Dropping it stops it: subscriptions end, requests under way get two seconds
/// to finish, and the port is free afterwards.
pub struct Server {
    address: SocketAddr,
    token: Token,
    phase: watch::Sender<Phase>,
    thread: Option<JoinHandle<()>>,
}

impl Server {
    /// Starts to serve a feed. The token is kept beside the feed's store, in a file with `.token`
    /// added to its name; for a store in memory it is kept in no file.
    ///
    /// # Errors
    /// If the address is no loopback one or is taken, or the token cannot be kept.
    pub fn start(feed: Arc<Feed>, config: Config) -> Result<Self, StartError> {
        let listener = bind(config.listen)?;
        let address = listener.local_addr()?;
        let token = feed.path().map_or_else(|| Ok(Token::random()?), Token::beside)?;
        let phase =
            watch::Sender::new(if config.importing { Phase::Importing } else { Phase::Serving });
        let mut site = Site::new(config.analyst);
        (site.filters, site.agents, site.is_sample) =
            (config.filters, config.agents, config.is_sample);
        let app = App {
            feed,
            token: token.clone(),
            browser_key: BrowserKey::new(&token),
            phase: phase.subscribe(),
            request_timeout: config.request_timeout,
            announcing: Arc::default(),
            site,
            started: Instant::now(),
        };

        let mut builder = tokio::runtime::Builder::new_current_thread();
        let runtime = builder.enable_all().max_blocking_threads(WORKERS).build()?;
        let listener = {
            let _inside = runtime.enter();
            TcpListener::from_std(listener)?
        };
        let thread = thread::Builder::new().name("stepfeed-server".into()).spawn(move || {
            runtime.block_on(connections::serve(listener, Arc::new(app)));
            // A worker may be waiting for another process's import.
            runtime.shutdown_timeout(Duration::from_millis(500));
        })?;
        Ok(Self { address, token, phase, thread: Some(thread) })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The secret that admits a caller.
    pub fn token(&self) -> &str {
        self.token.as_str()
    }

    /// The address with the token, for a browser or a client.
    pub fn url(&self) -> String {
        format!("http://{}/?token={}", self.address, self.token())
    }

    /// Lets through the requests that [`Config::importing`] holds.
    pub fn finish_import(&self) {
        self.phase.send_replace(Phase::Serving);
    }
}

fn bind(address: SocketAddr) -> Result<std::net::TcpListener, StartError> {
    if !address.ip().is_loopback() {
        return Err(StartError::NotLoopback(address));
    }
    let listener = std::net::TcpListener::bind(address).map_err(|error| match error.kind() {
        io::ErrorKind::AddrInUse => StartError::InUse(address),
        _ => error.into(),
    })?;
    listener.set_nonblocking(true)?;
    Ok(listener)
}

impl Drop for Server {
    fn drop(&mut self) {
        self.phase
            .send_modify(|phase| *phase = Phase::Draining { imported: *phase == Phase::Serving });
        if let Some(thread) = self.thread.take() {
            // A panic there has been reported already.
            let _ = thread.join();
        }
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Server").field("address", &self.address).finish_non_exhaustive()
    }
}
