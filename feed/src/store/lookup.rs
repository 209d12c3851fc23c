//! Which chunks may hold the call that has a hash.
//!
//! An entry is 32 bits of the hash and a chunk's id, and eleven more bits choose its bucket. So a match
//! is only a hint, and the caller checks the chunk. One more call rewrites two small buckets.

use rusqlite::Connection;

use super::blob;
use super::bloom::Bloom;
use super::chunks::ChunkId;
use crate::error::{Result, unless_damaged};

const BUCKETS: usize = 2_048;

/// The buckets that one transaction has used.
pub(crate) struct Lookup {
    buckets: Vec<Option<Bucket>>,
    /// Whether the table is known to be empty, as it is in a first import.
    is_new: bool,
    /// A bucket with this many entries in memory is spilled: left in the table, behind a filter.
    pub spills_at: usize,
}

#[derive(Default)]
struct Bucket {
    /// Sorted, and with repeats. If the bucket is spilled, only those that were added since.
    entries: Vec<u64>,
    has_changed: bool,
    spilled: Option<Box<Spilled>>,
}

struct Spilled {
    /// Of the hashes in the table.
    filter: Bloom,
    /// The entries in the table that no longer hold.
    removed: Vec<u64>,
}

impl Lookup {
    pub(crate) fn new(is_new: bool) -> Self {
        let buckets = std::iter::repeat_with(|| None).take(BUCKETS).collect();
        Self { buckets, is_new, spills_at: usize::MAX }
    }

    /// Brings the entries near these hashes into the processor's cache, which the files being read
    /// keep emptying. Here the waits for memory overlap, and in `get` they would come one by one.
    pub(crate) fn prefetch(&self, hashes: &[u64]) {
        let near = hashes.iter().filter_map(|&hash| {
            let entries = &self.buckets[index(hash) as usize].as_ref()?.entries;
            Some(entries.get(guess(entries, hash))? ^ entries.last()?)
        });
        std::hint::black_box(near.fold(0, u64::wrapping_add));
    }

    /// The `nth` chunk that may hold the hash.
    pub(crate) fn get(
        &mut self,
        db: &Connection,
        hash: u64,
        nth: usize,
    ) -> Result<Option<ChunkId>> {
        let bucket = self.bucket(db, hash)?;
        let is_match = |entry: &u64| entry >> 32 == hash >> 32;
        let found = match &bucket.spilled {
            Some(spilled) if spilled.filter.may_hold((hash >> 32) as u32) => {
                bucket.with_spilled(db, index(hash), is_match)?.get(nth).copied()
            }
            _ => bucket.entries.get(position(&bucket.entries, entry(hash, 0)) + nth).copied(),
        };
        Ok(found.filter(is_match).map(|entry| entry as ChunkId))
    }

    pub(crate) fn insert(&mut self, db: &Connection, hash: u64, chunk: ChunkId) -> Result<()> {
        let (bucket, entry) = (self.bucket(db, hash)?, entry(hash, chunk));
        bucket.entries.insert(position(&bucket.entries, entry), entry);
        bucket.has_changed = true;
        Ok(())
    }

    pub(crate) fn remove(&mut self, db: &Connection, hash: u64, chunk: ChunkId) -> Result<()> {
        let (bucket, entry) = (self.bucket(db, hash)?, entry(hash, chunk));
        match (bucket.entries.binary_search(&entry), &mut bucket.spilled) {
            (Ok(index), _) => _ = bucket.entries.remove(index),
            (Err(_), Some(spilled)) => spilled.removed.push(entry),
            (Err(_), None) => return Ok(()),
        }
        bucket.has_changed = true;
        Ok(())
    }

    pub(crate) fn save(&mut self, db: &Connection) -> Result<()> {
        for (index, bucket) in (0_u32..).zip(&mut self.buckets) {
            match bucket.as_mut().filter(|it| it.has_changed) {
                Some(bucket) if bucket.spilled.is_some() => bucket.spill(db, index)?,
                Some(bucket) => bucket.save(db, index)?,
                None => {}
            }
        }
        Ok(())
    }

    fn bucket(&mut self, db: &Connection, hash: u64) -> Result<&mut Bucket> {
        let slot = &mut self.buckets[index(hash) as usize];
        if slot.is_none() && !self.is_new {
            *slot = Some(Bucket { entries: load(db, index(hash))?, ..Bucket::default() });
        }
        let bucket = slot.get_or_insert_default();
        if bucket.entries.len() >= self.spills_at {
            bucket.spill(db, index(hash))?;
        }
        Ok(bucket)
    }
}

impl Bucket {
    /// Writes `entries`, which must be all that the bucket has.
    fn save(&mut self, db: &Connection, index: u32) -> Result<()> {
        if std::mem::take(&mut self.has_changed) {
            let mut bytes = blob::begin(8 * self.entries.len());
            bytes.extend(self.entries.iter().flat_map(|entry| entry.to_le_bytes()));
            let mut statement = db.prepare_cached("REPLACE INTO lookup VALUES (?, ?)")?;
            statement.execute((index, blob::end(bytes)))?;
        }
        Ok(())
    }

    #[cold]
    fn spill(&mut self, db: &Connection, index: u32) -> Result<()> {
        if self.spilled.is_some() {
            self.entries = self.with_spilled(db, index, |_| true)?;
        }
        self.save(db, index)?;
        let hashes = std::mem::take(&mut self.entries).into_iter().map(|it| (it >> 32) as u32);
        self.spilled = Some(Box::new(Spilled { filter: Bloom::of(hashes), removed: Vec::new() }));
        Ok(())
    }

    /// The entries of a spilled bucket that `keep` accepts, sorted.
    fn with_spilled(
        &self,
        db: &Connection,
        index: u32,
        keep: impl Fn(&u64) -> bool,
    ) -> Result<Vec<u64>> {
        let mut entries = load(db, index)?;
        entries.retain(&keep);
        for removed in self.spilled.iter().flat_map(|it| &it.removed) {
            if let Ok(at) = entries.binary_search(removed) {
                entries.remove(at);
            }
        }
        entries.extend(self.entries.iter().copied().filter(&keep));
        // A stable sort only merges the two sorted runs.
        entries.sort();
        Ok(entries)
    }
}

fn index(hash: u64) -> u32 {
    (hash % BUCKETS as u64) as u32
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
fn position(entries: &[u64], entry: u64) -> usize {
    let guess = guess(entries, entry);
    let (before, after) = entries.split_at(guess);
    let above = before.iter().rev().take_while(|&&other| other >= entry).count();
    guess - above + after.iter().take_while(|&&other| other < entry).count()
}

/// Hashes are spread evenly, so this lands close, and touches less memory than a binary search.
fn guess(entries: &[u64], entry: u64) -> usize {
    ((u128::from(entry) * entries.len() as u128) >> 64) as usize
}

fn entry(hash: u64, chunk: ChunkId) -> u64 {
    (hash >> 32 << 32) | u64::from(chunk)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn spilling_changes_no_answer(
            steps in prop::collection::vec((0..8_u8, 0..6_u64, 0..3_u32), 0..60),
            spills_at in 1..6_usize,
        ) {
            let db = Connection::open_in_memory().unwrap();
            db.execute_batch("CREATE TABLE lookup (bucket INTEGER PRIMARY KEY, entries BLOB)").unwrap();
            let (mut lookup, mut model) = (Lookup { spills_at, ..Lookup::new(true) }, Vec::new());
            for (action, number, chunk) in steps {
                // All are in one bucket.
                let hash = number << 61;
                match action {
                    0 => {
                        lookup.save(&db).unwrap();
                        lookup = Lookup { spills_at, ..Lookup::new(false) };
                    }
                    1 => lookup.save(&db).unwrap(),
                    2 | 3 => {
                        lookup.remove(&db, hash, chunk).unwrap();
                        model.iter().position(|&it| it == (hash, chunk)).map(|at| model.remove(at));
                    }
                    _ => {
                        lookup.insert(&db, hash, chunk).unwrap();
                        model.push((hash, chunk));
                    }
                }
                model.sort_unstable();
                let found = (0..6).map(|number| number << 61).flat_map(|hash| {
                    let chunks = (0..).map_while(|nth| lookup.get(&db, hash, nth).unwrap());
                    Vec::from_iter(chunks.map(|chunk| (hash, chunk)))
                });
                prop_assert_eq!(&Vec::from_iter(found), &model);
            }
        }
    }
}
