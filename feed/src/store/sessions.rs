//! Sessions, each with the list of its chunks.

use std::collections::HashSet;

use rusqlite::{Connection, Params, Row};
use serde::{Deserialize, Serialize};
use stepfeed_call::{Scope, SessionInfo};
use stepfeed_contract::Verdict;

use super::blob;
use super::chunks::ChunkId;
use super::record::{Moment, Record, pair_hash};
use crate::error::{Result, unless_damaged};

pub(crate) type SessionId = i64;

pub(crate) fn id(harness: &str, name: &str) -> SessionId {
    pair_hash(harness, name) as i64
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

/// The sessions that a query found.
#[derive(Default)]
pub(crate) struct Listing {
    pub sessions: Vec<Session>,
    /// Those whose list of chunks fails its check. They have no heads here.
    pub damaged: Vec<Session>,
}

impl Listing {
    /// The sessions of a scope that `select` accepts, in no particular order.
    pub(crate) fn of(
        db: &Connection,
        scope: Scope<'_>,
        select: impl Fn(&SessionInfo) -> bool,
    ) -> Result<Self> {
        let mut listing = Self::default();
        match scope {
            Scope::All => listing.add(db, "", [], &select)?,
            Scope::ActiveSince(since_ms) => {
                let since_ms = i64::try_from(since_ms).unwrap_or(i64::MAX);
                listing.add(db, "WHERE last_ms >= ?", [since_ms], &select)?;
            }
            Scope::WithSubagents { harness, session } => {
                for name in with_descendants(db, harness, session)? {
                    listing.add(db, "WHERE id = ?", [id(harness, &name)], &select)?;
                }
            }
        }
        Ok(listing)
    }

    fn add(
        &mut self,
        db: &Connection,
        condition: &str,
        values: impl Params,
        select: impl Fn(&SessionInfo) -> bool,
    ) -> Result<()> {
        let mut statement = db.prepare_cached(&format!("SELECT * FROM sessions {condition}"))?;
        let mut rows = statement.query(values)?;
        while let Some(row) = rows.next()? {
            match unless_damaged(Session::from_row(row))? {
                Some(session) => self.sessions.extend(Some(session).filter(|it| select(&it.info))),
                None => self.damaged.push(Session::named_in(row)),
            }
        }
        Ok(())
    }
}

fn with_descendants(db: &Connection, harness: &str, root: &str) -> Result<HashSet<String>> {
    let mut children =
        db.prepare_cached("SELECT name FROM sessions WHERE parent = ? AND harness = ?")?;
    let (mut family, mut unvisited) = (HashSet::new(), vec![root.to_owned()]);
    while let Some(name) = unvisited.pop() {
        if family.insert(name.clone()) {
            for child in children.query_map([&name, harness], |row| row.get(0))? {
                unvisited.push(child?);
            }
        }
    }
    Ok(family)
}

impl Session {
    pub(crate) fn new(harness: &str, name: &str) -> Self {
        let mut info = SessionInfo::default();
        (info.harness, info.session) = (harness.into(), name.into());
        Self { info, last_cursor: 0, heads: Vec::new() }
    }

    pub(crate) fn load(db: &Connection, id: SessionId) -> Result<Option<Self>> {
        let mut statement = db.prepare_cached("SELECT * FROM sessions WHERE id = ?")?;
        statement.query([id])?.next()?.map(Self::from_row).transpose()
    }

    fn named_in(row: &Row<'_>) -> Self {
        let [harness, name] = [1, 2].map(|it| row.get_ref(it).ok()?.as_str().ok());
        Self::new(harness.unwrap_or_default(), name.unwrap_or_default())
    }

    fn from_row(row: &Row<'_>) -> Result<Self> {
        let heads: Vec<Head> = blob::value(blob::column(row, 7)?)?;
        let mut info = Self::named_in(row).info;
        (info.parent_session, info.project) = (row.get(3)?, row.get(4)?);
        (info.is_repository, info.branch, info.origin) = (row.get(8)?, row.get(9)?, row.get(10)?);
        info.first_ms = heads.first().map_or(0, |head| head.first.0);
        info.last_ms = heads.last().map_or(0, |head| head.last.0);
        info.steps = heads.iter().map(|head| head.steps).sum();
        Ok(Self { info, last_cursor: row.get::<_, i64>(5)? as u64, heads })
    }

    /// Takes over the labels of the session's latest call.
    pub(crate) fn describe_by(&mut self, latest: &Record) {
        let (info, labels) = (&mut self.info, &latest.call().labels);
        info.parent_session.clone_from(&labels.parent_session);
        info.project.clone_from(&labels.project);
        info.is_repository = labels.is_repository;
        info.branch.clone_from(&labels.branch);
        info.origin.clone_from(&labels.origin);
    }

    pub(crate) fn name(&self) -> (&str, &str) {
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
        let heads = blob::of_value(&self.heads, 16 + 32 * self.heads.len())?;
        let last_cursor = self.last_cursor as i64;
        db.prepare_cached("REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?
            .execute((
                self.id(),
                harness,
                session,
                parent_session,
                project,
                last_cursor,
                self.heads.last().map_or(0, |head| head.last.0 as i64),
                heads,
                self.info.is_repository,
                &self.info.branch,
                &self.info.origin,
            ))?;
        Ok(())
    }
}
