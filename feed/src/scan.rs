//! Bringing the store up to date with the agents' files.

use std::cmp::Reverse;
use std::path::PathBuf;

use stepfeed_harnesses::{Found, Position, ReadOptions, Reading, Refused, Source};

use crate::Feed;
use crate::error::Result;
use crate::readers::{News, read_in_parallel};
use crate::store::{Origin, sources};
use crate::writer::Writer;

/// A long import commits after this many bytes of sources, so that an interruption loses little
/// and other processes get their turn.
const BYTES_PER_COMMIT: u64 = 2 << 30;

/// What a scan did.
#[derive(Debug, Default)]
pub struct Scan {
    /// How many sources had something new and were read.
    pub read: usize,
    /// How many more records are skipped than before. [`Feed::health`] lists them.
    pub skipped: u64,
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
        mut found: Found,
        options: ReadOptions,
        mut on_progress: impl FnMut(Progress),
    ) -> Result<Scan> {
        let mut scan = Scan { refused: found.refused, ..Scan::default() };
        let now_ms = self.now_ms();
        let mut stale = Vec::new();
        // In the order of the table, each of its pages is read once.
        found.sources.sort_by_cached_key(|source| sources::id(&source.path));
        self.snapshot(|db| {
            found.sources.into_iter().try_for_each(|source| {
                let position = sources::freshness(db, &source.path)?;
                if needs_reading(&source, &position, now_ms) {
                    stale.push(source);
                } else {
                    scan.note_revisit(&source, &position);
                }
                Ok(())
            })
        })?;

        // The largest go first, so that no core is left alone with one at the end.
        stale.sort_by_key(|source| Reverse(source.size >> 20));
        let total = stale.iter().map(|source| source.size).sum();
        let mut done = 0;
        let mut on_done = |source: &Source| {
            done += source.size;
            on_progress(Progress { done, total });
        };
        let mut rest = stale.iter().peekable();
        while rest.peek().is_some() {
            // The lock is taken before the reading, so that two processes never read the same thing.
            self.commit(|writer| {
                let (mut jobs, mut bytes) = (Vec::new(), 0);
                while let Some(source) = rest.next_if(|_| bytes < BYTES_PER_COMMIT) {
                    bytes += source.size;
                    match sources::load(writer.db(), &source.path)? {
                        Some(position) if !needs_reading(source, &position, now_ms) => {
                            scan.note_revisit(source, &position);
                            on_done(source);
                        }
                        position => jobs.push((source, position)),
                    }
                }
                read_in_parallel(jobs, options, |parcel| {
                    for (source, news) in parcel {
                        if matches!(news, News::Ended(_)) {
                            on_done(source);
                        }
                        scan.take(writer, source, news)?;
                    }
                    writer.flush()
                })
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

impl Scan {
    fn take(&mut self, writer: &mut Writer, source: &Source, news: News) -> Result<()> {
        match news {
            News::Read(Reading { sightings, position }) => {
                let origin = Origin::Source(sources::id(&source.path));
                sightings.into_iter().try_for_each(|sighting| writer.add(sighting, origin))?;
                self.note_revisit(source, &position);
                if position.skipped > 0 {
                    let before = sources::load(writer.db(), &source.path)?.unwrap_or_default();
                    self.skipped += position.skipped.saturating_sub(before.skipped);
                }
                sources::save(writer.db(), &source.path, position)?;
            }
            News::Ended(Ok(())) => self.read += 1,
            News::Ended(Err(reason)) if reason.is_gone() => {}
            News::Ended(Err(reason)) => {
                self.refused.push(Refused { path: source.path.clone(), reason })
            }
        }
        Ok(())
    }

    fn note_revisit(&mut self, source: &Source, position: &Position) {
        let at_ms = position.revisit_at_ms.filter(|&at_ms| at_ms > 0 && position.stamp.is_some());
        self.revisits.extend(at_ms.map(|at_ms| (source.path.clone(), at_ms)));
    }
}
