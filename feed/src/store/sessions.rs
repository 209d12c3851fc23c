//! Sessions, each with the list of its chunks.

use rusqlite::{Connection, Row};
use serde::{Deserialize, Serialize};
use stepfeed_contract::Verdict;

use super::chunks::ChunkId;
use super::record::Moment;
use super::{Record, codec};
use crate::SessionInfo;
use crate::error::Result;

pub(crate) type SessionId = i64;

pub(crate) fn id(harness: &str, name: &str) -> SessionId {
    super::record::pair_hash(harness, name) as i64
}

/// The newest cursor among a session's rows, or 0 if it has none.
pub(crate) fn last_cursor(db: &Connection, id: SessionId) -> Result<u64> {
    let query = "SELECT coalesce(max(last_cursor), 0) FROM sessions WHERE id = ?";
    Ok(db.prepare_cached(query)?.query_row([id], |row| row.get::<_, i64>(0))? as u64)
}

pub(crate) struct Session {
    pub info: SessionInfo,
    /// The newest cursor among its rows.
    pub last_cursor: u64,
    /// Its chunks, oldest first. No two share a moment.
    pub heads: Vec<Head>,
}

/// What is known of a chunk without loading it. This is a part of the store's format.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Head {
    pub id: ChunkId,
    pub first: Moment,
    pub last: Moment,
    pub calls: usize,
    pub steps: u64,
    pub busts: u64,
    /// Whether a step has a `cache_read`, and so can be a later step's baseline.
    pub has_baseline: bool,
    pub cache_read: u64,
    /// The prompts of the steps that have a `cache_read`.
    pub measured_prompt: u64,
}

impl Head {
    pub(crate) fn of(id: ChunkId, records: &[Record]) -> Self {
        let mut head = Self {
            id,
            first: records.first().map(Record::moment).unwrap_or_default(),
            last: records.last().map(Record::moment).unwrap_or_default(),
            calls: records.len(),
            ..Self::default()
        };
        for record in records.iter().filter(|record| record.call().is_step()) {
            let tokens = &record.call().tokens;
            head.steps += 1;
            head.busts +=
                u64::from(matches!(record.judgement.verdict, Verdict::Bust | Verdict::FullBust));
            if let Some(read) = tokens.cache_read {
                head.has_baseline = true;
                head.cache_read = head.cache_read.saturating_add(read);
                head.measured_prompt = head.measured_prompt.saturating_add(tokens.prompt());
            }
        }
        head
    }
}

impl Session {
    pub(crate) fn new(harness: &str, name: &str) -> Self {
        let info =
            SessionInfo { harness: harness.into(), session: name.into(), ..Default::default() };
        Self { info, last_cursor: 0, heads: Vec::new() }
    }

    pub(crate) fn load(db: &Connection, id: SessionId) -> Result<Option<Self>> {
        let mut statement = db.prepare_cached("SELECT * FROM sessions WHERE id = ?")?;
        statement.query([id])?.next()?.map(Self::from_row).transpose()
    }

    /// The sessions that `select` accepts, in no particular order.
    pub(crate) fn select(
        db: &Connection,
        select: impl Fn(&SessionInfo) -> bool,
    ) -> Result<Vec<Self>> {
        let mut statement = db.prepare_cached("SELECT * FROM sessions")?;
        let mut rows = statement.query([])?;
        let mut sessions = Vec::new();
        while let Some(row) = rows.next()? {
            sessions.extend(Some(Self::from_row(row)?).filter(|session| select(&session.info)));
        }
        Ok(sessions)
    }

    /// The same, ordered by harness and name.
    pub(crate) fn select_in_order(
        db: &Connection,
        select: impl Fn(&SessionInfo) -> bool,
    ) -> Result<Vec<Self>> {
        let mut sessions = Self::select(db, select)?;
        sessions.sort_unstable_by(|left, right| left.name().cmp(&right.name()));
        Ok(sessions)
    }

    fn from_row(row: &Row<'_>) -> Result<Self> {
        let heads: Vec<Head> = codec::open(codec::blob(row, 6)?)?;
        let info = SessionInfo {
            harness: row.get(1)?,
            session: row.get(2)?,
            parent_session: row.get(3)?,
            project: row.get(4)?,
            first_ms: heads.first().map_or(0, |head| head.first.0),
            last_ms: heads.last().map_or(0, |head| head.last.0),
            steps: heads.iter().map(|head| head.steps).sum(),
        };
        Ok(Self { info, last_cursor: row.get::<_, i64>(5)? as u64, heads })
    }

    fn name(&self) -> (&str, &str) {
        (&self.info.harness, &self.info.session)
    }

    pub(crate) fn id(&self) -> SessionId {
        id(&self.info.harness, &self.info.session)
    }

    pub(crate) fn calls(&self) -> usize {
        self.heads.iter().map(|head| head.calls).sum()
    }

    pub(crate) fn reads_cache(&self) -> bool {
        self.heads.iter().any(|head| head.cache_read > 0)
    }

    /// Writes the session, or deletes it if it has no chunk left.
    pub(crate) fn save(&self, db: &Connection) -> Result<()> {
        if self.heads.is_empty() {
            db.prepare_cached("DELETE FROM sessions WHERE id = ?")?.execute([self.id()])?;
            return Ok(());
        }
        let SessionInfo { harness, session, parent_session, project, .. } = &self.info;
        let heads = codec::seal(&self.heads, 16 + 32 * self.heads.len())?;
        let last_cursor = self.last_cursor as i64;
        db.prepare_cached("REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?)")?.execute((
            self.id(),
            harness,
            session,
            parent_session,
            project,
            last_cursor,
            heads,
        ))?;
        Ok(())
    }
}
