//! Reading the whole history, in memory that does not grow with it.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use rayon::prelude::*;
use rusqlite::Connection;
use stepfeed_contract::StepRow;
use stepfeed_harnesses::Call;

use crate::error::Result;
use crate::store::Record;
use crate::store::chunks::{self, Packed};
use crate::store::sessions::{self, Session};
use crate::{Error, Feed};

const BATCH_CALLS: usize = 256;

/// What is known of a session without loading its calls.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SessionInfo {
    /// The agent.
    pub harness: String,
    /// The session's id.
    pub session: String,
    /// For a subagent, the session that started it.
    pub parent_session: Option<String>,
    /// The project of its latest call. Earlier calls may name another.
    pub project: Option<String>,
    /// The time of its first call, in Unix milliseconds.
    pub first_ms: u64,
    /// The time of its latest call.
    pub last_ms: u64,
    /// How many steps it has.
    pub steps: u64,
}

impl Feed {
    /// Every session, ordered by harness and id.
    ///
    /// # Errors
    /// If the store cannot be read.
    pub fn list_sessions(&self) -> Result<Vec<SessionInfo>> {
        let sessions = self.snapshot(|db| Session::select_in_order(db, |_| true))?;
        Ok(sessions.into_iter().map(|session| session.info).collect())
    }

    /// The calls of one session, in time order.
    ///
    /// # Errors
    /// If the store cannot be read.
    pub fn calls(&self, harness: &str, session: &str) -> Result<Vec<Call>> {
        let packed = self.snapshot(|db| {
            let session = Session::load(db, sessions::id(harness, session))?;
            session.map(|session| Packed::load(db, &session)).transpose()
        })?;
        let mut calls = Vec::new();
        packed.map_or(Ok(()), |packed| packed.unpack_into(&mut calls))?;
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
        let sums: Vec<_> = self.snapshot(|db| {
            let mut sessions = Session::select(db, select)?;
            // In the order of the table, and many small ones at a time: the threads share one connection.
            sessions.sort_by_key(|session| session.heads.first().map(|head| head.id));
            let mut calls = 0;
            let batches = sessions.split_inclusive(|session| {
                calls = if calls >= BATCH_CALLS { 0 } else { calls } + session.calls();
                calls >= BATCH_CALLS
            });
            let packed = batches.map(move |batch| -> Result<Vec<_>> {
                batch.iter().map(|session| Packed::load(&*db, session)).collect()
            });
            let fold = |(mut sum, mut calls): (Sum, Vec<Call>), batch: Result<Vec<Packed>>| {
                for session in batch? {
                    session.unpack_into(&mut calls)?;
                    add(&mut sum, &calls);
                }
                Ok((sum, calls))
            };
            packed.par_bridge().try_fold(|| (empty(), Vec::new()), fold).collect::<Result<_>>()
        })?;
        Ok(sums.into_iter().map(|(sum, _)| sum).reduce(merge).unwrap_or_else(empty))
    }

    /// Passes on the row of each step that `keep` accepts, in the sessions that `select` accepts,
    /// oldest first. `visit` must not use the feed.
    ///
    /// # Errors
    /// If the store cannot be read, or the first error of `visit`.
    pub fn for_each_row<E: From<Error>>(
        &self,
        select: impl Fn(&SessionInfo) -> bool,
        keep: impl Fn(&Call) -> bool,
        mut visit: impl FnMut(StepRow) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        self.snapshot(|db| {
            let mut merge = TimeOrder::new(Session::select_in_order(db, select)?);
            while let Some(record) = merge.next(db)? {
                if record.call().is_step()
                    && keep(record.call())
                    && let Err(error) = visit(record.to_row(&self.cursors))
                {
                    return Ok(Err(error));
                }
            }
            Ok(Ok(()))
        })?
    }
}

/// Merges chunks by time, and loads each only when its time has come.
struct TimeOrder {
    /// For each chunk: the time of its next record, its rank among all sessions' chunks, and its id.
    queue: BinaryHeap<Reverse<(u64, usize, chunks::ChunkId)>>,
    open: HashMap<chunks::ChunkId, std::vec::IntoIter<Record>, foldhash::fast::RandomState>,
}

impl TimeOrder {
    fn new(sessions: Vec<Session>) -> Self {
        let heads = sessions.into_iter().flat_map(|session| session.heads).enumerate();
        let entries = heads.map(|(rank, head)| Reverse((head.first.0, rank, head.id)));
        Self { queue: entries.collect(), open: HashMap::default() }
    }

    fn next(&mut self, db: &Connection) -> Result<Option<Record>> {
        let Some(Reverse((_, rank, id))) = self.queue.pop() else { return Ok(None) };
        let mut records = match self.open.remove(&id) {
            Some(records) => records,
            None => chunks::load(db, id)?.into_iter(),
        };
        let record = records.next();
        if let Some(following) = records.as_slice().first() {
            self.queue.push(Reverse((following.at_ms(), rank, id)));
            self.open.insert(id, records);
        }
        Ok(record)
    }
}
