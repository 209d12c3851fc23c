//! Keeping the store up to date while agents write, by change notification and a little polling.

mod follower;
mod inbox;
mod recent;
mod watches;

use std::fmt;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use stepfeed_harnesses::{ReadOptions, Refused, Stores};

use self::follower::Follower;
use self::inbox::Inbox;
use crate::error::Result;
use crate::{Error, Feed, Scan};

/// How to follow.
#[derive(Clone, Copy, Debug)]
pub struct FollowOptions {
    /// How to read.
    pub read: ReadOptions,
    /// The most folders to watch. Beyond it, those that changed last are chosen.
    pub max_watches: usize,
    /// The least time between two sweeps, which look at every file for what notification missed.
    pub sweep_interval: Duration,
}

/// 16,384 watches, and a sweep a minute.
impl Default for FollowOptions {
    fn default() -> Self {
        Self {
            read: ReadOptions::default(),
            max_watches: 16_384,
            sweep_interval: Duration::from_secs(60),
        }
    }
}

/// What went wrong while following. Following goes on, and each is reported once while it lasts.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Trouble {
    /// A sweep could not read a file that the one before could, or did not know.
    #[error(transparent)]
    Refused(Refused),
    /// Not every folder can be watched, so sweeps come more often.
    #[error("not every folder can be watched ({0}), so steps of older sessions may show late")]
    Unwatched(String),
    /// The store cannot be written. Nothing is lost: the next sweep tries again.
    #[error("the store cannot be updated: {0}")]
    Store(Error),
}

/// Files are followed until this is dropped.
#[must_use = "following stops when this is dropped"]
pub struct Following {
    inbox: Arc<Inbox>,
    /// Disconnects when the thread has ended.
    ended: Receiver<()>,
}

impl Feed {
    /// Brings the store up to date, and keeps it so from a thread of its own. Returns the first scan.
    ///
    /// The sources that changed last are also polled every second, since not every write is notified.
    /// `discover` is called again every few seconds, since some stores are only known once they exist.
    ///
    /// ```
    /// use std::sync::Arc;
    /// use stepfeed_feed::{Feed, FollowOptions};
    /// use stepfeed_harnesses::{Home, Stores};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// let (feed, home) = (Arc::new(Feed::in_memory()?), Home::at(&folder));
    /// let discover = move || Stores::discover(&home);
    /// let (_following, scan) =
    ///     feed.follow(discover, FollowOptions::default(), |trouble| eprintln!("{trouble}"))?;
    /// assert!(scan.refused.is_empty());
    /// # Ok::<(), stepfeed_feed::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the first scan fails.
    pub fn follow(
        self: &Arc<Self>,
        discover: impl Fn() -> Stores + Send + 'static,
        options: FollowOptions,
        report: impl Fn(Trouble) + Send + 'static,
    ) -> Result<(Following, Scan)> {
        let inbox = Arc::new(Inbox::new(self.path()));
        let (discover, report) = (Box::new(discover), Box::new(report));
        let (follower, scan) =
            Follower::start(self.clone(), inbox.clone(), discover, options, report)?;
        let (running, ended) = mpsc::channel();
        thread::Builder::new().name("stepfeed-follow".into()).spawn(move || {
            follower.run();
            drop(running);
        })?;
        Ok((Following { inbox, ended }, scan))
    }
}

impl Drop for Following {
    fn drop(&mut self) {
        self.inbox.close();
        // A scan may be waiting for another process's import. It then ends on its own.
        let _ = self.ended.recv_timeout(Duration::from_secs(1));
    }
}

impl fmt::Debug for Following {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Following").finish_non_exhaustive()
    }
}
