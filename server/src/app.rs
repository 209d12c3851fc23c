//! The state that every request shares.

use std::sync::Arc;
use std::time::{Duration, Instant};

use stepfeed_feed::Feed;
use stepfeed_page::Site;
use tokio::sync::{Mutex, watch};

use crate::browser_key::BrowserKey;
use crate::token::Token;

/// A server goes through these in order.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Phase {
    Importing,
    Serving,
    /// Subscriptions are refused, and so is all else if the import has not ended.
    Draining {
        imported: bool,
    },
}

/// What every route shares.
pub(crate) struct App {
    pub(crate) feed: Arc<Feed>,
    pub(crate) site: Site,
    /// Another run may have other prices or filters, so this is a part of a page's revision.
    pub(crate) started: Instant,
    pub(crate) token: Token,
    pub(crate) browser_key: BrowserKey,
    pub(crate) phase: watch::Receiver<Phase>,
    pub(crate) request_timeout: Duration,
    /// Announcements queue here. Behind another process's import they would take every worker.
    pub(crate) announcing: Arc<Mutex<()>>,
}

impl App {
    /// Waits until the server is in this phase or a later one, and says in which.
    pub(crate) async fn reach(&self, wanted: Phase) -> Phase {
        let mut phase = self.phase.clone();
        let reached = phase.wait_for(|phase| *phase >= wanted).await;
        reached.map_or(Phase::Draining { imported: false }, |phase| *phase)
    }
}
