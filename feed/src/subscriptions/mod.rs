//! `usage.steps.subscribe`: telling readers that there is something to read.

mod commit_signal;
mod hub;
mod mailbox;

use std::fmt;
use std::sync::Arc;
use std::task::{Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use stepfeed_contract::{Notice, Refusal, SubscribeRequest};

pub(crate) use self::hub::Hub;
use self::hub::Kind;
use crate::Feed;
use crate::error::Result;

/// An open subscription. Dropping it frees its slot.
pub struct Subscription {
    hub: Arc<Hub>,
    id: u64,
}

/// What a subscription has to say.
#[derive(Clone, Debug, PartialEq)]
pub enum Next {
    /// There is something to read.
    Notice(Notice),
    /// Nothing yet. With a time, a notice is being held back until then.
    Pending(Option<Instant>),
    /// It is over: with `lagged`, or with no body because the provider is stopping.
    Ended(Option<Refusal>),
}

/// While this lives, new subscriptions are refused with `draining`.
#[must_use = "the feed takes subscriptions again once this is dropped"]
pub struct Drain(Arc<Hub>);

impl Feed {
    /// `usage.steps.subscribe`. Commits by other processes on the same store are notified too.
    ///
    /// ```
    /// use std::time::Duration;
    /// use stepfeed_contract::{Notice, SubscribeRequest};
    /// use stepfeed_feed::{Call, Feed, Next};
    ///
    /// let feed = Feed::in_memory()?;
    /// let mut subscription = feed.subscribe(&SubscribeRequest::default())?;
    /// feed.insert([Call::default()])?;
    /// let through = feed.through()?;
    /// assert_eq!(subscription.wait(Duration::ZERO), Next::Notice(Notice { through }));
    /// # Ok::<(), stepfeed_feed::Error>(())
    /// ```
    ///
    /// # Errors
    /// `invalid_request`, `subscription_capacity` and `draining`.
    pub fn subscribe(&self, request: &SubscribeRequest) -> Result<Subscription> {
        self.hub.open(request.validate()?, Kind::Subscriber)
    }

    /// A subscription for the provider's own displays. It takes no slot and never lags.
    ///
    /// # Errors
    /// `invalid_request` and `draining`.
    pub fn observe(&self, request: &SubscribeRequest) -> Result<Subscription> {
        self.hub.open(request.validate()?, Kind::Observer)
    }

    /// Ends every subscription, as a provider does when it stops. Other operations go on.
    pub fn drain(&self) -> Drain {
        self.hub.start_draining();
        Drain(self.hub.clone())
    }

    /// Replaces the least time between two notices, and with it the time in which a subscriber
    /// lags. This is for tests: the contract allows no more than four notices a second.
    #[must_use]
    pub fn with_notice_interval(self, interval: Duration) -> Self {
        self.hub.set_interval(interval);
        self
    }
}

impl Subscription {
    /// Answers at once, which suits an async runtime. After `Pending`, ask again at its time, or
    /// when `waker` is woken.
    pub fn poll(&mut self, waker: &Waker) -> Next {
        self.hub.poll(self.id, waker)
    }

    /// Waits for a notice or the end. `Pending` means that the time has run out.
    pub fn wait(&mut self, timeout: Duration) -> Next {
        let waker = Waker::from(Arc::new(Unpark(thread::current())));
        let started = Instant::now();
        loop {
            let left = timeout.saturating_sub(started.elapsed());
            match self.poll(&waker) {
                Next::Pending(due) if !left.is_zero() => {
                    let held = due.map(|due| due.saturating_duration_since(Instant::now()));
                    thread::park_timeout(held.unwrap_or(left).min(left));
                }
                next => return next,
            }
        }
    }
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.hub.close(self.id);
    }
}

impl Drop for Drain {
    fn drop(&mut self) {
        self.0.stop_draining();
    }
}

impl fmt::Debug for Subscription {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Subscription").finish_non_exhaustive()
    }
}

impl fmt::Debug for Drain {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Drain").finish_non_exhaustive()
    }
}
