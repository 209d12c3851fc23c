//! The hashes of forgotten calls, which keep them from coming back.
//!
//! A call can come back under its key, under another key after its reader was fixed, or as an
//! announcement, which has only a name. But a name alone must not stop a source's call: a relay may
//! give all calls the same one.

use rusqlite::Connection;
use stepfeed_harnesses::Sighting;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::identity::Basis;
use super::record::{Origin, name_hash};
use crate::error::Result;

pub(crate) fn any(db: &Connection) -> Result<bool> {
    Ok(db.prepare_cached("SELECT 1 FROM tombstones")?.exists([])?)
}

pub(crate) fn add(db: &Connection, sighting: &Sighting) -> Result<()> {
    let mut statement = db.prepare_cached("INSERT OR IGNORE INTO tombstones VALUES (?)")?;
    for hash in [sighting.key, name_and_time(sighting), announcement(sighting)] {
        statement.execute([hash.cast_signed()])?;
    }
    Ok(())
}

/// Whether the sighting is of a forgotten call. If so, it is from now on known by all of its hashes.
pub(crate) fn cover(db: &Connection, sighting: &Sighting, origin: Origin) -> Result<bool> {
    let mut statement = db.prepare_cached("SELECT 1 FROM tombstones WHERE key = ?")?;
    let mut has = |hash: u64| statement.exists([hash.cast_signed()]);
    // An announced call's key is the hash of its name.
    let name = name_hash(&sighting.call);
    let mut is_forgotten = has(sighting.key)?
        || has(name_and_time(sighting))?
        || has(if origin.basis() == Basis::Runner { announcement(sighting) } else { name })?;
    if let Some(old_key) = sighting.replaces
        && has(old_key)?
    {
        // A key that was made of a line's place could later be another call's.
        db.prepare_cached("DELETE FROM tombstones WHERE key = ?")?
            .execute([old_key.cast_signed()])?;
        is_forgotten = true;
    }
    if is_forgotten {
        add(db, sighting)?;
    }
    Ok(is_forgotten)
}

fn name_and_time(sighting: &Sighting) -> u64 {
    xxh3_64_with_seed(&sighting.call.occurred_at_ms.to_le_bytes(), name_hash(&sighting.call))
}

fn announcement(sighting: &Sighting) -> u64 {
    !name_hash(&sighting.call)
}
