//! The open subscriptions, and finding out which of them a commit concerns.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::task::Waker;
use std::time::Duration;

use stepfeed_contract::{Refusal, RefusalCode, SessionFilter};

use super::commit_signal::{self, Listener};
use super::mailbox::{Ending, Mailbox};
use super::{Next, Subscription};
use crate::cursor::Issuer;
use crate::error::Result;
use crate::store::database::{Database, lock};
use crate::store::meta::Meta;
use crate::store::sessions::{self, SessionId};

const SLOTS: usize = 16;
/// A little over a quarter of a second, so that jitter on the way never puts five in a second.
const NOTICE_INTERVAL: Duration = Duration::from_millis(260);

pub(crate) struct Hub {
    database: Arc<Database>,
    cursors: Issuer,
    /// Never held while the store is read, so that polling does not wait for an import.
    state: Mutex<State>,
    listener: Mutex<Option<Listener>>,
}

#[derive(Default)]
struct State {
    entries: BTreeMap<u64, Entry>,
    last_id: u64,
    drains: usize,
    interval: Duration,
}

struct Entry {
    kind: Kind,
    session: Option<SessionId>,
    mailbox: Mailbox,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Subscriber,
    Observer,
}

impl Hub {
    pub(crate) fn new(database: Arc<Database>, cursors: Issuer) -> Self {
        let state = Mutex::new(State { interval: NOTICE_INTERVAL, ..State::default() });
        Self { database, cursors, state, listener: Mutex::default() }
    }

    /// Tells subscribers, in this process and in others, of a commit.
    pub(crate) fn committed(&self) {
        self.refresh();
        if let Some(path) = self.database.path() {
            commit_signal::send(path);
        }
    }

    pub(super) fn open(
        self: &Arc<Self>,
        filter: Option<SessionFilter>,
        kind: Kind,
    ) -> Result<Subscription> {
        self.listen()?;
        let through = self.database.read(|db| Meta::load(db))?.last_cursor;
        let session = filter.map(|filter| sessions::id(&filter.harness, &filter.session));
        let mailbox = Mailbox::new(through, kind == Kind::Subscriber);
        let id = lock(&self.state).admit(Entry { kind, session, mailbox })?;
        // A commit may have come between reading the cursor and taking the slot.
        self.refresh();
        Ok(Subscription { hub: self.clone(), id })
    }

    pub(super) fn poll(&self, id: u64, waker: &Waker) -> Next {
        let State { entries, interval, .. } = &mut *lock(&self.state);
        let take = |entry: &mut Entry| entry.mailbox.take(waker, *interval, &self.cursors);
        entries.get_mut(&id).map_or(Next::Ended(None), take)
    }

    pub(super) fn close(&self, id: u64) {
        lock(&self.state).entries.remove(&id);
    }

    pub(super) fn start_draining(&self) {
        let mut state = lock(&self.state);
        state.drains += 1;
        state.entries.values_mut().for_each(|entry| entry.mailbox.end(Ending::Stopping));
    }

    pub(super) fn stop_draining(&self) {
        lock(&self.state).drains -= 1;
    }

    pub(super) fn set_interval(&self, interval: Duration) {
        lock(&self.state).interval = interval;
    }

    /// Starts listening for other processes' commits, unless that is done or there can be none.
    fn listen(self: &Arc<Self>) -> Result<()> {
        let mut listener = lock(&self.listener);
        if let (None, Some(path)) = (&*listener, self.database.path()) {
            let hub = Arc::downgrade(self);
            *listener = Some(Listener::start(path, move || {
                if let Some(hub) = hub.upgrade() {
                    hub.refresh();
                }
            })?);
        }
        Ok(())
    }

    fn refresh(&self) {
        let interests: Vec<_> =
            lock(&self.state).entries.iter().map(|(&id, entry)| (id, entry.session)).collect();
        if interests.is_empty() {
            return;
        }
        let news = self.database.read(|db| {
            let meta = Meta::load(db)?;
            let through = meta.last_cursor;
            let latest = interests.into_iter().map(|(id, session)| {
                let latest = session.map_or(Ok(through), |it| sessions::last_cursor(db, it))?;
                // A retraction concerns every follower, since its cursor no longer holds.
                Ok((id, latest.max(meta.left_session_at())))
            });
            Ok((through, latest.collect::<Result<Vec<_>>>()?))
        });
        // The commit stands even if this fails, and the next look finds it.
        let Ok((through, latest)) = news else { return };
        let State { entries, interval, .. } = &mut *lock(&self.state);
        for (id, latest) in latest {
            if let Some(entry) = entries.get_mut(&id).filter(|entry| entry.mailbox.is_open()) {
                entry.mailbox.post(latest, through, *interval);
            }
        }
    }
}

impl State {
    fn admit(&mut self, entry: Entry) -> Result<u64> {
        if self.drains > 0 {
            return Err(Refusal::new(RefusalCode::Draining, "the provider is stopping").into());
        }
        let holds_slot = |entry: &&Entry| entry.kind == Kind::Subscriber && entry.mailbox.is_open();
        if holds_slot(&&entry) && self.entries.values().filter(holds_slot).count() >= SLOTS {
            let message = format!("{SLOTS} subscriptions are open already");
            return Err(Refusal::new(RefusalCode::SubscriptionCapacity, message).into());
        }
        self.last_id += 1;
        self.entries.insert(self.last_id, entry);
        Ok(self.last_id)
    }
}
