//! Which chunks may hold the call that has a hash.
//!
//! An entry is 32 bits of the hash and a chunk's id, and eleven more bits choose its bucket. So a match
//! is only a hint, and the caller checks the chunk. One more call rewrites two small buckets.

use rusqlite::Connection;

use super::blob;
use super::chunks::ChunkId;
use crate::error::{Result, unless_damaged};

const BUCKETS: usize = 2_048;

/// The buckets that one transaction has used.
pub(crate) struct Lookup {
    buckets: Vec<Option<Bucket>>,
    /// Whether the table is known to be empty, as it is in a first import.
    is_new: bool,
}

#[derive(Default)]
struct Bucket {
    /// Sorted, and with repeats.
    entries: Vec<u64>,
    has_changed: bool,
}

impl Lookup {
    pub(crate) fn new(is_new: bool) -> Self {
        Self { buckets: std::iter::repeat_with(|| None).take(BUCKETS).collect(), is_new }
    }

    /// The `nth` chunk that may hold the hash.
    pub(crate) fn get(
        &mut self,
        db: &Connection,
        hash: u64,
        nth: usize,
    ) -> Result<Option<ChunkId>> {
        let entries = &self.bucket(db, hash)?.entries;
        let first = position(entries, entry(hash, 0));
        let found = entries.get(first + nth).filter(|&&other| other >> 32 == hash >> 32);
        Ok(found.map(|&entry| entry as ChunkId))
    }

    pub(crate) fn insert(&mut self, db: &Connection, hash: u64, chunk: ChunkId) -> Result<()> {
        let (bucket, entry) = (self.bucket(db, hash)?, entry(hash, chunk));
        bucket.entries.insert(position(&bucket.entries, entry), entry);
        bucket.has_changed = true;
        Ok(())
    }

    pub(crate) fn remove(&mut self, db: &Connection, hash: u64, chunk: ChunkId) -> Result<()> {
        let bucket = self.bucket(db, hash)?;
        if let Ok(index) = bucket.entries.binary_search(&entry(hash, chunk)) {
            bucket.entries.remove(index);
            bucket.has_changed = true;
        }
        Ok(())
    }

    pub(crate) fn save(&mut self, db: &Connection) -> Result<()> {
        let mut statement = db.prepare_cached("REPLACE INTO lookup VALUES (?, ?)")?;
        for (index, bucket) in (0_u32..).zip(&mut self.buckets) {
            if let Some(bucket) = bucket.as_mut().filter(|it| it.has_changed) {
                let mut bytes = blob::begin(8 * bucket.entries.len());
                bytes.extend(bucket.entries.iter().flat_map(|entry| entry.to_le_bytes()));
                statement.execute((index, blob::end(bytes)))?;
                bucket.has_changed = false;
            }
        }
        Ok(())
    }

    fn bucket(&mut self, db: &Connection, hash: u64) -> Result<&mut Bucket> {
        let index = hash as usize % BUCKETS;
        let slot = &mut self.buckets[index];
        if slot.is_none() && !self.is_new {
            *slot = Some(Bucket { entries: load(db, index as u32)?, has_changed: false });
        }
        Ok(slot.get_or_insert_default())
    }
}

pub(crate) fn count_damaged(db: &Connection) -> Result<usize> {
    let buckets = (0..BUCKETS as u32).map(|bucket| unless_damaged(load(db, bucket)));
    buckets.map(|it| Ok(usize::from(it?.is_none()))).sum()
}

fn load(db: &Connection, bucket: u32) -> Result<Vec<u64>> {
    let mut statement = db.prepare_cached("SELECT entries FROM lookup WHERE bucket = ?")?;
    let mut rows = statement.query([bucket])?;
    let Some(row) = rows.next()? else { return Ok(Vec::new()) };
    let (entries, _) = blob::bytes(blob::column(row, 0)?)?.as_chunks();
    Ok(entries.iter().map(|&bytes| u64::from_le_bytes(bytes)).collect())
}

/// The index of the first entry that is not below `entry`.
///
/// Hashes are spread evenly, so a guess lands close, and touches less memory than a binary search.
fn position(entries: &[u64], entry: u64) -> usize {
    let guess = ((u128::from(entry) * entries.len() as u128) >> 64) as usize;
    let (before, after) = entries.split_at(guess);
    let above = before.iter().rev().take_while(|&&other| other >= entry).count();
    guess - above + after.iter().take_while(|&&other| other < entry).count()
}

fn entry(hash: u64, chunk: ChunkId) -> u64 {
    (hash >> 32 << 32) | u64::from(chunk)
}
