//! Reading the whole history, in memory that does not grow with it. A damaged chunk is left out,
//! and noted for [`Feed::left_out`].

use rayon::prelude::*;
use rusqlite::Connection;
use stepfeed_call::{Call, History, Scope, SessionInfo, Unread};

use crate::error::{Error, Result, unless_damaged};
use crate::feed::Feed;
use crate::store::chunks::Packed;
use crate::store::database::lock;
use crate::store::sessions::{self, Listing, Session, SessionId};

/// Threads share one connection, so each takes many small sessions at a time.
const BATCH_CALLS: usize = 256;

/// A session's chunks, still encoded. One that could not be loaded is `None`.
struct PackedSession {
    id: SessionId,
    calls: usize,
    chunks: Vec<Option<Packed>>,
}

impl PackedSession {
    fn load(db: &Connection, session: &Session) -> Result<Self> {
        let chunks = session.heads.iter().map(|head| unless_damaged(Packed::load(db, head.id)));
        Ok(Self {
            id: session.id(),
            calls: session.calls(),
            chunks: chunks.collect::<Result<_>>()?,
        })
    }
}

impl History for Feed {
    type Error = Error;

    fn sessions_in(&self, scope: Scope<'_>) -> Result<Vec<SessionInfo>> {
        let mut sessions = self.snapshot(|db| self.select(db, scope, |_| true))?;
        sessions.sort_unstable_by(|left, right| left.name().cmp(&right.name()));
        Ok(sessions.into_iter().map(|session| session.info).collect())
    }

    fn unread(&self) -> Result<Unread> {
        let (left_out, mut unread) = (self.left_out()?, Unread::default());
        let lost = left_out.damaged.iter().chain(&left_out.lost);
        unread.refused_files = lock(&self.unread_files).len() as u64;
        unread.skipped_records = left_out.skipped_records;
        unread.damaged_calls = lost.map(|calls| calls.count.unwrap_or(1)).sum();
        Ok(unread)
    }

    fn fold_in<Sum: Send>(
        &self,
        scope: Scope<'_>,
        select: impl Fn(&SessionInfo) -> bool,
        empty: impl Fn() -> Sum + Send + Sync,
        add: impl Fn(&mut Sum, &[Call]) + Send + Sync,
        merge: impl Fn(Sum, Sum) -> Sum,
    ) -> Result<Sum> {
        let sums: Vec<_> = self.snapshot(|db| {
            let mut sessions = self.select(db, scope, select)?;
            // In the order of the table, each of its pages is read once.
            sessions.sort_by_key(|session| session.heads.first().map(|head| head.id));
            let mut calls = 0;
            let batches = sessions.split_inclusive(|session| {
                calls = if calls >= BATCH_CALLS { 0 } else { calls } + session.calls();
                calls >= BATCH_CALLS
            });
            let mut packed = batches.map(move |batch| -> Result<Vec<_>> {
                batch.iter().map(|session| PackedSession::load(&*db, session)).collect()
            });
            let fold = |(mut sum, mut calls): (Sum, Vec<Call>), batch: Result<Vec<_>>| {
                for session in batch? {
                    self.unpack(session, &mut calls)?;
                    if !calls.is_empty() {
                        add(&mut sum, &calls);
                    }
                }
                Ok((sum, calls))
            };
            let start = || (empty(), Vec::new());
            match sessions.len() {
                // One session cannot be shared out, so it is not worth starting the threads.
                0 | 1 => Ok(vec![packed.try_fold(start(), fold)?]),
                _ => packed.par_bridge().try_fold(start, fold).collect::<Result<_>>(),
            }
        })?;
        Ok(sums.into_iter().map(|(sum, _)| sum).reduce(merge).unwrap_or_else(empty))
    }
}

impl Feed {
    /// Every session, ordered by harness and id.
    ///
    /// # Errors
    /// If the store cannot be read.
    pub fn list_sessions(&self) -> Result<Vec<SessionInfo>> {
        self.sessions_in(Scope::All)
    }

    /// The calls of one session, in time order.
    ///
    /// # Errors
    /// If the store cannot be read.
    pub fn calls(&self, harness: &str, session: &str) -> Result<Vec<Call>> {
        self.calls_since(harness, session, 0)
    }

    /// The calls of one session from a time on. The chunks before it are not loaded.
    ///
    /// # Errors
    /// If the store cannot be read.
    pub fn calls_since(&self, harness: &str, session: &str, since_ms: u64) -> Result<Vec<Call>> {
        let packed = self.snapshot(|db| {
            let mut session = self.load_session(db, sessions::id(harness, session))?;
            session.iter_mut().for_each(|it| it.heads.retain(|head| head.last.0 >= since_ms));
            session.map(|session| PackedSession::load(db, &session)).transpose()
        })?;
        let mut calls = Vec::new();
        packed.map_or(Ok(()), |packed| self.unpack(packed, &mut calls))?;
        calls.retain(|call| call.occurred_at_ms >= since_ms);
        Ok(calls)
    }

    /// Folds the sessions that `select` accepts, on all cores and in no particular order.
    ///
    /// `add` gets the calls of one whole session, in time order.
    ///
    /// ```
    /// let feed = stepfeed_feed::Feed::in_memory()?;
    /// let calls = feed.fold_sessions(|_| true, || 0, |sum, calls| *sum += calls.len(), |a, b| a + b)?;
    /// assert_eq!(calls, 0);
    /// # Ok::<(), stepfeed_feed::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the store cannot be read.
    pub fn fold_sessions<Sum: Send>(
        &self,
        select: impl Fn(&SessionInfo) -> bool,
        empty: impl Fn() -> Sum + Send + Sync,
        add: impl Fn(&mut Sum, &[Call]) + Send + Sync,
        merge: impl Fn(Sum, Sum) -> Sum,
    ) -> Result<Sum> {
        self.fold_in(Scope::All, select, empty, add, merge)
    }

    pub(crate) fn select(
        &self,
        db: &Connection,
        scope: Scope<'_>,
        select: impl Fn(&SessionInfo) -> bool,
    ) -> Result<Vec<Session>> {
        let Listing { sessions, damaged } = Listing::of(db, scope, select)?;
        lock(&self.damaged_sessions).extend(damaged.iter().map(Session::id));
        Ok(sessions)
    }

    pub(crate) fn load_session(&self, db: &Connection, id: SessionId) -> Result<Option<Session>> {
        Ok(self.noting_damage(id, Session::load(db, id))?.flatten())
    }

    pub(crate) fn noting_damage<T>(&self, id: SessionId, result: Result<T>) -> Result<Option<T>> {
        let whole = unless_damaged(result)?;
        if whole.is_none() {
            lock(&self.damaged_sessions).insert(id);
        }
        Ok(whole)
    }

    /// Replaces the content of `calls`, whose memory is used again.
    fn unpack(&self, session: PackedSession, calls: &mut Vec<Call>) -> Result<()> {
        calls.clear();
        calls.reserve_exact(session.calls);
        for chunk in session.chunks {
            let length = calls.len();
            let outcome = chunk.ok_or(Error::Damaged).and_then(|it| it.append_to(calls));
            if self.noting_damage(session.id, outcome)?.is_none() {
                calls.truncate(length);
            }
        }
        Ok(())
    }
}
