//! What the store has noted while reading, and whether it is sound itself.

use stepfeed_harnesses::SkippedRecord;

use crate::error::Result;
use crate::store::sessions::Session;
use crate::store::{chunks, sources};
use crate::{Error, Feed};

/// Everything that was read but not kept.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Health {
    /// The sources in which records were skipped, ordered by path.
    pub skipped: Vec<SkippedInSource>,
    /// The calls about which two sources disagree.
    pub conflicts: Vec<Conflict>,
}

/// The records of one source that could not be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SkippedInSource {
    /// The source.
    pub path: String,
    /// How many there are.
    pub count: u64,
    /// The first few.
    pub first: Vec<SkippedRecord>,
}

/// One call with different counts in two sources.
#[derive(Clone, Debug, PartialEq, Eq)]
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

impl Feed {
    /// Checks the whole store. Other operations check only what they read.
    ///
    /// # Errors
    /// [`Error::Damaged`], if any page or call fails its check.
    pub fn check(&self) -> Result<()> {
        self.snapshot(|db| {
            if db.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))? != "ok" {
                return Err(Error::Damaged);
            }
            for head in Session::select(db, |_| true)?.iter().flat_map(|session| &session.heads) {
                chunks::load(db, head.id)?;
            }
            Ok(())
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
