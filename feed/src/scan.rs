//! Bringing the store up to date with the agents' files.

use std::cmp::Reverse;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use stepfeed_harnesses::{Found, PassReason, Position, ReadOptions, Reading, Refused, Source};

use crate::error::{Result, unless_damaged};
use crate::feed::Feed;
use crate::readers::{Job, Message, read_in_parallel};
use crate::store::database::lock;
use crate::store::meta::Meta;
use crate::store::record::Origin;
use crate::store::sources::{self, LastCall};
use crate::store::{chunks, losses};
use crate::writer::{Added, Writer};

/// A commit rewrites most of the lookup, so the intervals between commits double up to this.
const LONGEST_COMMIT_INTERVAL: Duration = Duration::from_secs(2);
/// Sources are read largest first, in steps of this size, and otherwise in the order of their table.
const SIZE_STEP_BYTES: u64 = 1 << 20;

/// This many calls are about 1 MB in the store.
const LARGE_IMPORT_CALLS: usize = 5_000;

/// What a scan did.
#[derive(Debug, Default)]
#[non_exhaustive]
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

/// What a scan knows of a source that it is reading.
#[derive(Clone, Copy, Default)]
struct Reader {
    last_call: LastCall,
    skipped: u64,
    is_done: bool,
}

struct Import<'a> {
    feed: &'a Feed,
    sources: &'a [Source],
    /// Those of them that had something new, once that is known.
    stale: Option<Vec<usize>>,
    readers: Vec<Reader>,
    options: ReadOptions,
    scan: Scan,
    sightings: usize,
    progress: Progress,
    on_progress: &'a mut dyn FnMut(Progress),
    commit_interval: Duration,
    next_commit: Instant,
}

impl Feed {
    /// Reads what is new in the sources found, on all cores. Each source's calls are committed
    /// together with its position, and a source that is refused does not stop the others. A long
    /// scan commits as it goes, so one that is killed has not worked in vain.
    ///
    /// # Errors
    /// If the store cannot be read or written, or is [busy](crate::Error::Busy).
    pub fn scan(
        &self,
        Found { mut sources, refused, is_complete, .. }: Found,
        options: ReadOptions,
        mut on_progress: impl FnMut(Progress),
    ) -> Result<Scan> {
        let started = Instant::now();
        // In the order of the table, each of its pages is read once.
        sources.sort_by_cached_key(|source| sources::id(&source.path));
        let found_refused = refused.len();
        let mut import = Import {
            feed: self,
            sources: &sources,
            stale: None,
            readers: Vec::new(),
            options,
            scan: Scan { refused, ..Scan::default() },
            sightings: 0,
            progress: Progress::default(),
            on_progress: &mut on_progress,
            commit_interval: self.first_commit_after,
            next_commit: started + self.first_commit_after.min(LONGEST_COMMIT_INTERVAL),
        };
        let mut round = || {
            import.scan.refused.truncate(found_refused);
            import.scan.revisits.clear();
            import.run()
        };
        // A deleted mistake can have a true copy in a source that was read before it.
        let outcome = match self.repairing(&mut round) {
            Ok(true) => self.repairing(&mut round),
            other => other,
        };
        import.note_unread_files(is_complete, outcome.is_err());
        outcome?;
        if import.sightings >= LARGE_IMPORT_CALLS {
            self.database.checkpoint_in_background();
        }
        import.scan.refused.sort_by(|left, right| left.path.cmp(&right.path));
        Ok(import.scan)
    }

    /// Makes the next scan read every source from its start, and correct what it finds: a call whose
    /// counts have changed is replaced, and one that the source never held is deleted. The calls of
    /// a source that is gone, or that has lost them, stay as they are.
    ///
    /// # Errors
    /// If the store cannot be written.
    pub fn reset_positions(&self) -> Result<()> {
        self.commit(|writer| sources::correct_all(writer.db()))
    }
}

impl<'a> Import<'a> {
    /// Returns whether some source has to be read once more.
    fn run(&mut self) -> Result<bool> {
        let (mut stale, mut meta) = self.find_stale()?;
        self.stale = Some(stale.clone());
        // No core is then left alone with a large source at the end.
        stale.sort_by_key(|&index| Reverse(self.sources[index].size / SIZE_STEP_BYTES));
        let total = stale.iter().map(|&index| self.sources[index].size).sum();
        self.progress = Progress { done: 0, total };
        self.readers =
            vec![Reader::default(); if stale.is_empty() { 0 } else { self.sources.len() }];

        let feed = self.feed;
        while !stale.is_empty() {
            // The lock is taken before the reading, so that two processes never read the same thing.
            meta = feed.commit(|writer| self.read(writer, &stale).map(|()| *writer.meta()))?;
            stale.retain(|&index| !self.readers[index].is_done);
        }
        let mut wants_reading = false;
        while meta.swept_through.is_some() {
            meta = feed.commit(|writer| {
                self.delete_mistakes(writer)?;
                wants_reading |= writer.wants_reading;
                Ok(*writer.meta())
            })?;
        }
        if meta.must_erase {
            // What was in the way of `forget` may still be. The next scan tries again.
            let _ = feed.erase(Duration::ZERO);
        }
        Ok(wants_reading)
    }

    /// Lets totals say what they lack. A scan that failed may have committed none of its sources.
    fn note_unread_files(&self, is_complete: bool, has_failed: bool) {
        let mut unread = lock(&self.feed.unread_files);
        if is_complete {
            unread.clear();
        }
        self.sources.iter().for_each(|source| _ = unread.remove(&source.path));
        unread.extend(self.scan.refused.iter().map(|refused| refused.path.clone()));
        if has_failed {
            let stale = self.stale.clone().unwrap_or_else(|| (0..self.sources.len()).collect());
            unread.extend(stale.into_iter().map(|index| self.sources[index].path.clone()));
        }
    }

    fn find_stale(&mut self) -> Result<(Vec<usize>, Meta)> {
        let now_ms = self.feed.now_ms();
        self.feed.snapshot(|db| {
            let mut stale = Vec::new();
            for (index, source) in self.sources.iter().enumerate() {
                let position = sources::freshness(db, sources::id(&source.path))?;
                if source.needs_reading(&position, now_ms) {
                    stale.push(index);
                } else {
                    self.scan.note_revisit(source, &position);
                }
            }
            Ok((stale, Meta::load(db)?))
        })
    }

    /// Reads until all is done, or until another process has written between two commits.
    fn read(&mut self, writer: &mut Writer, stale: &[usize]) -> Result<()> {
        let mut is_interrupted = false;
        let jobs = self.jobs(writer, stale)?;
        read_in_parallel(jobs, self.options, |batch| {
            batch.into_iter().try_for_each(|(index, message)| self.take(writer, index, message))?;
            writer.flush()?;
            let is_last = self.progress.done == self.progress.total;
            if !is_last && self.feed.path().is_some() && self.is_commit_due() {
                is_interrupted = !writer.commit_and_go_on(&self.feed.database.waiting)?;
                self.feed.hub.committed();
            }
            Ok(if is_interrupted { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        if is_interrupted {
            return Ok(());
        }
        losses::recount(writer.db())
    }

    fn jobs(&mut self, writer: &Writer, stale: &[usize]) -> Result<Vec<Job<'a>>> {
        let (mut jobs, now_ms) = (Vec::new(), self.feed.now_ms());
        for &index in stale {
            let source = &self.sources[index];
            let (position, last_call) =
                sources::load(writer.db(), sources::id(&source.path))?.unzip();
            match position {
                Some(position) if !source.needs_reading(&position, now_ms) => {
                    self.scan.note_revisit(source, &position);
                    self.note_done(index);
                }
                position => {
                    let skipped = position.as_ref().map_or(0, |it| it.skipped);
                    let last_call = last_call.unwrap_or_default();
                    self.readers[index] = Reader { last_call, skipped, is_done: false };
                    jobs.push((index, source, position));
                }
            }
        }
        Ok(jobs)
    }

    fn take(&mut self, writer: &mut Writer, index: usize, message: Message) -> Result<()> {
        match message {
            Message::Read(reading) => return self.add(writer, index, reading),
            Message::Ended(Ok(())) => self.scan.read += 1,
            Message::Ended(Err(reason)) if reason.is_gone() => {}
            Message::Ended(Err(reason)) => {
                self.scan.refused.push(Refused { path: self.sources[index].path.clone(), reason });
            }
        }
        self.note_done(index);
        Ok(())
    }

    fn add(&mut self, writer: &mut Writer, index: usize, reading: Reading) -> Result<()> {
        let Reading { sightings, position, .. } = reading;
        let (source, reader) = (&self.sources[index], &mut self.readers[index]);
        let (id, pass) = (sources::id(&source.path), position.pass);
        self.sightings += sightings.len();
        writer.prefetch(&sightings);
        for mut sighting in sightings {
            writer.tag(&mut sighting.call, Some(&source.path));
            let origin = Origin::Source { id, pass: pass.number };
            reader.last_call = match writer.add(sighting, origin, pass.reason)? {
                Added::Kept(key) => LastCall::Kept { key },
                Added::Forgotten => LastCall::Forgotten,
            };
        }
        sources::save(writer.db(), &source.path, &position, reader.last_call)?;
        if position.stamp.is_some() && pass.reason == PassReason::CorrectionOfSameContent {
            sources::note_mistaken_pass(writer.db(), id, pass.number.saturating_sub(1))?;
            writer.meta().swept_through = Some(0);
        }
        if reader.last_call != LastCall::Forgotten {
            self.scan.skipped += position.skipped.saturating_sub(reader.skipped);
            reader.skipped = reader.skipped.max(position.skipped);
        }
        self.scan.note_revisit(source, &position);
        Ok(())
    }

    /// Searches chunks for the calls that corrections did not find, until a commit is due.
    fn delete_mistakes(&mut self, writer: &mut Writer) -> Result<()> {
        let passes = sources::mistaken_passes(writer.db())?;
        while let Some(after) = writer.meta().swept_through {
            let next = chunks::next_id(writer.db(), after)?;
            writer.meta().swept_through = next;
            let Some(chunk) = next else { return sources::clear_mistaken_passes(writer.db()) };
            // A damaged chunk has no call to delete, and is no reason to stop.
            unless_damaged(
                writer.delete_mistakes(chunk, |id, pass| passes.get(&id) == Some(&pass)),
            )?;
            writer.flush()?;
            if self.is_commit_due() {
                break;
            }
        }
        Ok(())
    }

    fn is_commit_due(&mut self) -> bool {
        let now = Instant::now();
        if now < self.next_commit {
            return false;
        }
        self.next_commit = now + self.commit_interval.min(LONGEST_COMMIT_INTERVAL);
        self.commit_interval = self.commit_interval.saturating_mul(2);
        true
    }

    fn note_done(&mut self, index: usize) {
        self.readers[index].is_done = true;
        self.progress.done += self.sources[index].size;
        (self.on_progress)(self.progress);
    }
}

impl Scan {
    fn note_revisit(&mut self, source: &Source, position: &Position) {
        let at_ms = position.revisit_at_ms.filter(|&at_ms| at_ms > 0 && position.stamp.is_some());
        self.revisits.extend(at_ms.map(|at_ms| (source.path.clone(), at_ms)));
    }
}
