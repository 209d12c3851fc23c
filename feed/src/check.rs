//! Checking every table of the store.

use rusqlite::Connection;
use stepfeed_call::Scope;

use crate::error::{Error, Result, unless_damaged};
use crate::feed::Feed;
use crate::health::damaged_chunks;
use crate::store::losses::LostCalls;
use crate::store::sessions::Listing;
use crate::store::{lookup, sources, window};

/// A part of the store that fails its check.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Damage {
    /// SQLite's own pages of the table with this name. Some of its rows cannot be reached.
    Pages(String),
    /// A chunk of calls. A repair brings back those whose files still exist.
    Chunk(LostCalls),
    /// A session's list of chunks. A repair rebuilds it.
    Session(LostCalls),
    /// This many buckets of the index from keys to chunks. A repair rebuilds it.
    Lookup(usize),
    /// This many runs of the last 24 hours' rows. The history has their calls too.
    RecentRows(usize),
    /// How far the source with this path has been read. It is read from its start.
    Position(Option<String>),
}

impl Feed {
    /// Checks the whole store. Other operations check only what they read.
    ///
    /// # Errors
    /// [`Error::Damaged`], if [`Feed::find_damage`] finds any.
    pub fn check(&self) -> Result<()> {
        if self.find_damage()?.is_empty() { Ok(()) } else { Err(Error::Damaged) }
    }

    /// Checks every page and every blob, and names what is hit.
    ///
    /// ```
    /// assert_eq!(stepfeed_feed::Feed::in_memory()?.find_damage()?, []);
    /// # Ok::<(), stepfeed_feed::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the store cannot be read at all.
    pub fn find_damage(&self) -> Result<Vec<Damage>> {
        self.snapshot(|db| {
            let mut damage = damaged_pages(db)?;
            // A table that cannot be gone through is named above.
            let listing =
                unless_damaged(Listing::of(db, Scope::All, |_| true))?.unwrap_or_default();
            damage
                .extend(listing.damaged.iter().map(|it| Damage::Session(LostCalls::of(it, None))));
            for session in &listing.sessions {
                damage.extend(damaged_chunks(db, session)?.into_iter().map(Damage::Chunk));
            }
            let buckets = lookup::count_damaged(db)?;
            damage.extend((buckets > 0).then_some(Damage::Lookup(buckets)));
            let runs = unless_damaged(window::damaged_runs(db))?.unwrap_or_default().len();
            damage.extend((runs > 0).then_some(Damage::RecentRows(runs)));
            let positions = unless_damaged(sources::damaged(db))?.unwrap_or_default();
            damage.extend(positions.into_iter().map(|(_, path)| Damage::Position(path)));
            Ok(damage)
        })
    }
}

pub(crate) fn damaged_pages(db: &Connection) -> Result<Vec<Damage>> {
    let is_sound = |what: &str| {
        let query = "SELECT integrity_check = 'ok' FROM pragma_integrity_check(?)";
        Ok::<bool, Error>(
            unless_damaged(db.query_row(query, [what], |it| it.get(0)).map_err(Error::from))?
                == Some(true),
        )
    };
    let mut tables = db.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'")?;
    let mut damage = Vec::new();
    for table in tables.query_map([], |row| row.get::<_, String>(0))? {
        let table = table?;
        if !is_sound(&table)? {
            damage.push(Damage::Pages(table));
        }
    }
    // Checking the schema's table checks the list of free pages too.
    if !is_sound("sqlite_schema")? {
        damage.push(Damage::Pages("sqlite_schema".to_owned()));
    }
    Ok(damage)
}
