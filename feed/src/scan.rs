//! Bringing the store up to date with the agents' files.

use std::path::PathBuf;
use std::sync::Mutex;

use rayon::prelude::*;
use stepfeed_harnesses::{Found, Position, ReadOptions, Reading, Refused, Source};

use crate::Feed;
use crate::error::{Error, Result};
use crate::store::{Origin, lock, sources};
use crate::writer::Writer;

/// A long import commits after this many bytes of sources, so that an interruption loses little
/// and other processes get their turn.
const BYTES_PER_COMMIT: u64 = 2 << 30;

/// What a scan did.
#[derive(Debug, Default)]
pub struct Scan {
    /// How many sources had something new and were read.
    pub read: usize,
    /// What could not be read, ordered by path. The next scan tries it again.
    pub refused: Vec<Refused>,
    /// Sources that need another look even if they do not change, each with its time.
    pub revisits: Vec<(PathBuf, u64)>,
}

/// How far a scan has come, in bytes of the sources that have something new.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// The size of those that are done.
    pub done: u64,
    /// The size of them all.
    pub total: u64,
}

impl Feed {
    /// Reads what is new in the sources found, on all cores. Each source's calls are committed
    /// together with its position, and a source that is refused does not stop the others.
    ///
    /// # Errors
    /// If the store cannot be read or written.
    pub fn scan(
        &self,
        found: Found,
        options: ReadOptions,
        on_progress: impl Fn(Progress) + Sync,
    ) -> Result<Scan> {
        let mut scan = Scan { refused: found.refused, ..Scan::default() };
        let now_ms = self.now_ms();
        let mut stale = Vec::new();
        self.snapshot(|db| {
            found.sources.into_iter().try_for_each(|source| {
                let position = sources::freshness(db, &source.path)?;
                if needs_reading(&source, &position, now_ms) {
                    stale.push(source);
                } else {
                    scan.revisits.extend(position.revisit_at_ms.map(|at_ms| (source.path, at_ms)));
                }
                Ok(())
            })
        })?;

        // The largest go first, so that no core is left alone with one at the end.
        stale.sort_by_key(|source| std::cmp::Reverse(source.size));
        let mut progress =
            Progress { done: 0, total: stale.iter().map(|source| source.size).sum() };
        let mut rest = &stale[..];
        while !rest.is_empty() {
            let mut bytes = 0;
            let fits = |source: &&Source| {
                let has_room = bytes < BYTES_PER_COMMIT;
                bytes += source.size;
                has_room
            };
            let batch;
            (batch, rest) = rest.split_at(rest.iter().take_while(fits).count());
            // The lock is held while reading, so that two processes never read the same thing.
            self.commit(|writer| {
                let import =
                    Import { writer, scan: &mut scan, progress: &mut progress, failure: None };
                let import = Mutex::new(import);
                let read = |source| read(source, options, now_ms, &import).map(&on_progress);
                match batch {
                    [only] => read(only),
                    _ => batch.iter().par_bridge().try_for_each(read),
                };
                lock(&import).failure.take().map_or(Ok(()), Err)
            })?;
        }
        scan.refused.sort_by(|left, right| left.path.cmp(&right.path));
        Ok(scan)
    }

    /// Makes the next scan read every source from its start, as is needed after a reader is fixed.
    /// No step is deleted, so those whose files are gone stay as they are.
    ///
    /// # Errors
    /// If the store cannot be written.
    pub fn reset_positions(&self) -> Result<()> {
        self.commit(|writer| sources::reset(writer.db()))
    }
}

fn needs_reading(source: &Source, position: &Position, now_ms: u64) -> bool {
    position.stamp != Some(source.stamp) || position.revisit_at_ms.is_some_and(|at| at <= now_ms)
}

/// What the reading threads share. Each writes its own results, while the others parse.
struct Import<'a, 'db> {
    writer: &'a mut Writer<'db>,
    scan: &'a mut Scan,
    progress: &'a mut Progress,
    failure: Option<Error>,
}

/// Returns `None` once the store has failed, which stops the other threads too.
fn read(
    source: &Source,
    options: ReadOptions,
    now_ms: u64,
    import: &Mutex<Import>,
) -> Option<Progress> {
    let position = lock(import).attempt(|it| sources::load(it.writer.db(), &source.path))?;
    // Another process may have read it while this one waited for the lock.
    let is_new = position.as_ref().is_none_or(|position| needs_reading(source, position, now_ms));
    let mut deliver = |reading| _ = lock(import).attempt(|it| it.write(source, reading));
    let outcome = if is_new { source.read(position, options, &mut deliver) } else { Ok(()) };

    lock(import).attempt(|import| {
        match outcome {
            Ok(()) => import.scan.read += usize::from(is_new),
            Err(reason) if reason.is_gone() => {}
            Err(reason) => import.scan.refused.push(Refused { path: source.path.clone(), reason }),
        }
        import.progress.done += source.size;
        Ok(*import.progress)
    })
}

impl Import<'_, '_> {
    /// After a failure SQLite may have rolled back, and any further write would stand alone.
    fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        if self.failure.is_some() {
            return None;
        }
        work(self).map_err(|error| self.failure = Some(error)).ok()
    }

    fn write(&mut self, source: &Source, Reading { sightings, position }: Reading) -> Result<()> {
        let origin = Origin::Source(sources::id(&source.path));
        for sighting in sightings {
            self.writer.add(sighting, origin)?;
        }
        self.writer.flush()?;
        if let Some(at_ms) = position.revisit_at_ms.filter(|_| position.stamp.is_some()) {
            self.scan.revisits.push((source.path.clone(), at_ms));
        }
        sources::save(self.writer.db(), &source.path, position)
    }
}
