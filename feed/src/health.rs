//! What the store has noted while reading, and what its totals leave out.

use rusqlite::Connection;
use stepfeed_call::Scope;

use crate::error::{Result, unless_damaged};
use crate::feed::Feed;
use crate::store::chunks;
use crate::store::database::lock;
use crate::store::losses::{self, LostCalls};
use crate::store::sessions::{Listing, Session};
use crate::store::sources::{self, SkippedInSource};

/// Everything that was read but not kept.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Health {
    /// The sources in which records were skipped, ordered by path.
    pub skipped: Vec<SkippedInSource>,
    /// The calls about which two sources disagree.
    pub conflicts: Vec<Conflict>,
}

/// One call with different counts in two sources.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conflict {
    /// The call's harness.
    pub harness: String,
    /// The call's `step_ref`.
    pub step_ref: String,
    /// The source whose counts are kept. `None` if it is gone.
    pub kept: Option<String>,
    /// The source that says otherwise.
    pub other: Option<String>,
}

/// What a total over the store lacks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LeftOut {
    /// How many records of sources could not be used, in all scans so far.
    pub skipped_records: u64,
    /// Calls in damaged chunks that this handle's reads have passed over. [`Feed::repair`] may
    /// bring them back.
    pub damaged: Vec<LostCalls>,
    /// Calls that a repair had to give up, and that no source has brought back.
    pub lost: Vec<LostCalls>,
}

impl Feed {
    /// Says what totals leave out. This is cheap. Ask after reading, which is what finds damage.
    ///
    /// ```
    /// let left_out = stepfeed_feed::Feed::in_memory()?.left_out()?;
    /// assert!(left_out.damaged.is_empty() && left_out.skipped_records == 0);
    /// # Ok::<(), stepfeed_feed::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the store cannot be read.
    pub fn left_out(&self) -> Result<LeftOut> {
        let suspects = lock(&self.damaged_sessions).clone();
        self.snapshot(|db| {
            let mut damaged = Vec::new();
            // They are checked again, since another process may have repaired them.
            if !suspects.is_empty() {
                let listing = Listing::of(db, Scope::All, |_| true)?;
                damaged.extend(listing.damaged.iter().map(|it| LostCalls::of(it, None)));
                for session in listing.sessions.iter().filter(|it| suspects.contains(&it.id())) {
                    damaged.extend(damaged_chunks(db, session)?);
                }
            }
            let lost = unless_damaged(losses::all(db))?.unwrap_or_default();
            Ok(LeftOut {
                skipped_records: unless_damaged(sources::count_skipped_records(db))?.unwrap_or(0),
                damaged,
                lost: lost.into_iter().map(|(_, lost)| lost).collect(),
            })
        })
    }

    /// Lists what was skipped or contradicted.
    ///
    /// # Errors
    /// If the store cannot be read.
    pub fn health(&self) -> Result<Health> {
        self.snapshot(|db| {
            let mut statement = db.prepare(
                "SELECT harness, step_ref, (SELECT path FROM sources WHERE id = kept_source),
                    (SELECT path FROM sources WHERE id = other_source)
                FROM conflicts ORDER BY harness, step_ref",
            )?;
            let conflicts = statement.query_map([], |row| {
                let (harness, step_ref, kept, other) = row.try_into()?;
                Ok(Conflict { harness, step_ref, kept, other })
            })?;
            let conflicts = conflicts.collect::<rusqlite::Result<_>>()?;
            Ok(Health { skipped: sources::with_skipped_records(db)?, conflicts })
        })
    }
}

pub(crate) fn damaged_chunks(db: &Connection, session: &Session) -> Result<Vec<LostCalls>> {
    let mut damaged = Vec::new();
    for head in &session.heads {
        if unless_damaged(chunks::load(db, head.id))?.is_none() {
            damaged.push(LostCalls::of(session, Some(head)));
        }
    }
    Ok(damaged)
}
