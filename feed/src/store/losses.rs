//! The calls that damage has cost, for as long as no source has brought them back.

use rusqlite::Connection;
use stepfeed_call::{Call, Labels};

use super::chunks;
use super::sessions::{self, Head, Session};
use crate::error::{Result, unless_damaged};

/// Calls of one session that cannot be read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LostCalls {
    /// The agent.
    pub harness: String,
    /// The session's id.
    pub session: String,
    /// The session that started it.
    pub parent_session: Option<String>,
    /// The session's project.
    pub project: Option<String>,
    /// The times of the first and the last, in Unix milliseconds, if they are known.
    pub times_ms: Option<(u64, u64)>,
    /// How many there are, if that is known.
    pub count: Option<u64>,
}

impl LostCalls {
    /// Those of one chunk, or of the whole session.
    pub(crate) fn of(Session { info, .. }: &Session, head: Option<&Head>) -> Self {
        Self {
            harness: info.harness.clone(),
            session: info.session.clone(),
            parent_session: info.parent_session.clone(),
            project: info.project.clone(),
            times_ms: head.map(|head| (head.first.0, head.last.0)),
            count: head.map(|head| head.calls as u64),
        }
    }

    /// What is known of the first and the last, for a filter to look at.
    pub fn first_and_last(&self) -> [Call; 2] {
        let labels = Labels {
            parent_session: self.parent_session.clone(),
            project: self.project.clone(),
            ..Labels::new(&self.harness, &self.session)
        };
        let (first_ms, last_ms) = self.times_ms.unwrap_or((0, u64::MAX));
        [first_ms, last_ms].map(|at_ms| Call::new("", at_ms, labels.clone()))
    }

    fn count_present(&self, db: &Connection) -> Result<u64> {
        let (first_ms, last_ms) = self.times_ms.unwrap_or_default();
        let id = sessions::id(&self.harness, &self.session);
        let session = unless_damaged(Session::load(db, id))?.flatten();
        let heads = session.iter().flat_map(|it| &it.heads);
        let mut count = 0;
        for head in heads.filter(|it| it.first.0 <= last_ms && it.last.0 >= first_ms) {
            let records = unless_damaged(chunks::load(db, head.id))?.unwrap_or_default();
            count += records.iter().filter(|it| (first_ms..=last_ms).contains(&it.at_ms())).count();
        }
        Ok(count as u64)
    }
}

/// Notes a loss. The calls must already be gone from their session.
pub(crate) fn add(db: &Connection, lost: &LostCalls) -> Result<()> {
    let ((first_ms, last_ms), missing) =
        (lost.times_ms.unwrap_or_default(), lost.count.unwrap_or(0));
    let numbers = [first_ms, last_ms, lost.count_present(db)? + missing, missing];
    let [first_ms, last_ms, calls, missing] = numbers.map(u64::cast_signed);
    let LostCalls { harness, session, parent_session, project, .. } = lost;
    let values = (harness, session, parent_session, project, first_ms, last_ms, calls, missing);
    db.execute("INSERT INTO losses VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)?;
    Ok(())
}

/// Each loss with its row.
pub(crate) fn all(db: &Connection) -> Result<Vec<(i64, LostCalls)>> {
    let mut statement = db.prepare_cached("SELECT rowid, * FROM losses")?;
    let losses = statement.query_map([], |row| {
        let number = |column| row.get(column).map(i64::cast_unsigned);
        let lost = LostCalls {
            harness: row.get(1)?,
            session: row.get(2)?,
            parent_session: row.get(3)?,
            project: row.get(4)?,
            times_ms: Some((number(5)?, number(6)?)),
            // A row of 0 stands for a chunk of which not even the size is known.
            count: Some(number(8)?).filter(|&count| count > 0),
        };
        Ok((row.get(0)?, lost))
    })?;
    Ok(losses.collect::<rusqlite::Result<_>>()?)
}

pub(crate) fn remove(db: &Connection, row: i64) -> Result<()> {
    Ok(db.execute("DELETE FROM losses WHERE rowid = ?", [row]).map(drop)?)
}

/// Counts again how many calls each loss still lacks, and drops those that lack none.
pub(crate) fn recount(db: &Connection) -> Result<()> {
    for (row, lost) in all(db)?.into_iter().filter(|(_, lost)| lost.count.is_some()) {
        let values = [lost.count_present(db)?.cast_signed(), row];
        db.execute("DELETE FROM losses WHERE calls <= ? AND rowid = ?", values)?;
        db.execute("UPDATE losses SET missing = min(missing, calls - ?) WHERE rowid = ?", values)?;
    }
    Ok(())
}
