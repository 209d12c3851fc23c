//! One subscriber's notices: their pace, and when it has fallen too far behind.

use std::task::Waker;
use std::time::{Duration, Instant};

use stepfeed_contract::{Notice, Refusal, RefusalCode};

use super::Next;
use crate::cursor::Issuer;

/// A subscriber lags when it has left more notices than this untaken.
const QUEUE_BOUND: u32 = 32;

/// The newest notice says all that older ones do, so the queue is a cursor and a count.
pub(super) struct Mailbox {
    can_lag: bool,
    /// The cursor last notified, or else the newest when the subscription opened.
    notified: u64,
    notified_at: Option<Instant>,
    queue: Option<Queue>,
    ending: Option<Ending>,
    waker: Option<Waker>,
}

struct Queue {
    through: u64,
    length: u32,
    grown_at: Instant,
}

#[derive(Clone, Copy)]
pub(super) enum Ending {
    Lagged,
    Stopping,
}

impl Mailbox {
    pub(super) fn new(through: u64, can_lag: bool) -> Self {
        let (notified_at, queue, ending, waker) = (None, None, None, None);
        Self { can_lag, notified: through, notified_at, queue, ending, waker }
    }

    pub(super) fn is_open(&self) -> bool {
        self.ending.is_none()
    }

    /// Queues a notice of `through`, if `latest`, the newest cursor that concerns it, is news.
    pub(super) fn post(&mut self, latest: u64, through: u64, interval: Duration) {
        if latest <= self.queue.as_ref().map_or(self.notified, |queue| queue.through) {
            return;
        }
        let now = Instant::now();
        let Some(queue) = &mut self.queue else {
            self.queue = Some(Queue { through, length: 1, grown_at: now });
            return self.wake();
        };
        queue.through = through;
        if self.can_lag && now.duration_since(queue.grown_at) >= interval {
            (queue.length, queue.grown_at) = (queue.length + 1, now);
            if queue.length > QUEUE_BOUND {
                self.end(Ending::Lagged);
            }
        }
    }

    pub(super) fn end(&mut self, ending: Ending) {
        self.ending.get_or_insert(ending);
        self.wake();
    }

    pub(super) fn take(&mut self, waker: &Waker, interval: Duration, cursors: &Issuer) -> Next {
        let now = Instant::now();
        let held_until = self.notified_at.and_then(|at| at.checked_add(interval));
        match (self.ending, &self.queue) {
            (Some(Ending::Stopping), _) => Next::Ended(None),
            (Some(Ending::Lagged), _) => {
                let lagged = Refusal::new(RefusalCode::Lagged, "the subscriber fell behind");
                Next::Ended(Some(lagged.with_through(cursors.format(self.notified))))
            }
            (None, Some(queue)) if held_until <= Some(now) => {
                (self.notified, self.notified_at, self.queue) = (queue.through, Some(now), None);
                Next::Notice(Notice { through: cursors.format(self.notified) })
            }
            (None, queue) => {
                self.waker = Some(waker.clone());
                Next::Pending(held_until.filter(|_| queue.is_some()))
            }
        }
    }

    fn wake(&mut self) {
        if let Some(waker) = self.waker.take() {
            waker.wake();
        }
    }
}
