//! Where a reader puts what it finds, and what the caller gets.

use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use stepfeed_contract::Tokens;

use crate::{Call, CallKind, Labels, Likeness, Rank, Sighting, file};

/// The largest token count that is believed. Sums of such counts stay far inside a `u64`.
pub const MAX_TOKENS: u64 = 10_000_000_000;
/// The latest time that is believed: the start of the year 2100, in Unix milliseconds.
pub const MAX_TIME_MS: u64 = 4_102_444_800_000;
const MAX_COST_USD: f64 = 100_000.0;

const SIGHTINGS_PER_READING: usize = 2_048;
const SKIPPED_RECORDS_KEPT: usize = 20;
const LABELS_KEPT: usize = 8;
const SIDE_FILE_DUE_MS: u64 = 60_000;
/// Raise this when a reader's saved state changes shape: its files are then read from the start.
const STATE_VERSION: u8 = 1;

/// A part of a source: some calls, and the position after them. Save the two together.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// The calls, in the order of the source.
    pub sightings: Vec<Sighting>,
    /// Where to go on.
    pub position: Position,
}

/// How far a source has been read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// The source's [`stamp`](crate::Source::stamp), once it has been read to its end.
    pub stamp: Option<u64>,
    /// When to read the source again even if it has not changed, in Unix milliseconds.
    /// 0 stands for whenever the next scan is.
    pub revisit_at_ms: Option<u64>,
    /// How many records have been skipped.
    pub skipped: u64,
    /// The first few of them.
    pub first_skipped: Vec<SkippedRecord>,
    /// The reader's own notes. They hold ids and counts, and no prompt text.
    pub state: Vec<u8>,
}

/// A record that could not be used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SkippedRecord {
    /// Its place in the source, such as `line 12`.
    pub place: String,
    /// What is wrong with it.
    pub reason: String,
}

/// Why a reader cannot use a record.
pub(crate) type Skip = &'static str;

/// A sighting whose text is still borrowed from its record.
#[derive(Default)]
pub(crate) struct Draft<'a> {
    pub key: u64,
    pub rank: Rank,
    pub likeness: Likeness,
    pub order: u64,
    pub step_ref: String,
    pub at_ms: Option<u64>,
    pub kind: CallKind,
    pub labels: Labels<&'a str>,
    pub tokens: Tokens,
    pub cost_usd: Option<f64>,
    pub after_compaction: bool,
}

/// Checks and collects a reader's calls, and hands them on in readings of bounded size.
pub(crate) struct Output<'a> {
    reading: Reading,
    recent_labels: Vec<Arc<Labels>>,
    deliver: &'a mut dyn FnMut(Reading),
}

impl<'a> Output<'a> {
    pub(crate) fn new(from: Option<Position>, deliver: &'a mut dyn FnMut(Reading)) -> Self {
        let position = Position { stamp: None, revisit_at_ms: None, ..from.unwrap_or_default() };
        let reading = Reading { sightings: Vec::new(), position };
        Self { reading, recent_labels: Vec::new(), deliver }
    }

    /// Adds a call. One with no positive count is no step, and is passed over.
    pub(crate) fn call(&mut self, draft: Draft<'_>) -> Result<(), Skip> {
        let mut tokens = draft.tokens;
        if draft.kind != CallKind::CostOnly && !is_used(&tokens) {
            return Ok(());
        }
        let believable = |at_ms: &u64| (1..MAX_TIME_MS).contains(at_ms);
        let occurred_at_ms =
            draft.at_ms.filter(believable).ok_or("its time is missing or absurd")?;
        if draft.labels.session.is_empty() {
            return Err("it names no session");
        }
        if !is_believable(&tokens) {
            return Err("a token count is negative, fractional, absurdly large or not a number");
        }
        // The contract makes reasoning a part of output. A larger count cannot be that.
        tokens.reasoning = tokens.reasoning.filter(|&part| Some(part) <= tokens.output);

        let call = Call {
            step_ref: draft.step_ref,
            occurred_at_ms,
            kind: draft.kind,
            labels: self.share(&draft.labels),
            tokens,
            request_body_len: None,
            cost_usd: draft.cost_usd.filter(|&cost| cost > 0.0 && cost <= MAX_COST_USD),
            after_compaction: draft.after_compaction,
        };
        let Draft { key, rank, likeness, order, .. } = draft;
        let sighting = Sighting { key, rank, likeness, order, call };
        match self.reading.sightings.last_mut() {
            Some(last) if last.key == key && !last.is_other_call_than(&sighting) => {
                last.merge(sighting, true);
            }
            _ => self.reading.sightings.push(sighting),
        }
        Ok(())
    }

    fn share(&mut self, labels: &Labels<&str>) -> Arc<Labels> {
        let is_same = |recent: &&Arc<Labels>| recent.map(String::as_str) == *labels;
        if let Some(recent) = self.recent_labels.iter().rfind(is_same) {
            return Arc::clone(recent);
        }
        if self.recent_labels.len() == LABELS_KEPT {
            self.recent_labels.remove(0);
        }
        let owned = Arc::new(labels.map(|&text| text.to_owned()));
        self.recent_labels.push(Arc::clone(&owned));
        owned
    }

    /// The sightings that have not been handed on yet.
    pub(crate) fn pending(&mut self) -> &mut [Sighting] {
        &mut self.reading.sightings
    }

    pub(crate) fn skip(&mut self, place: impl std::fmt::Display, reason: impl std::fmt::Display) {
        let position = &mut self.reading.position;
        position.skipped += 1;
        if position.first_skipped.len() < SKIPPED_RECORDS_KEPT {
            let record = SkippedRecord { place: place.to_string(), reason: reason.to_string() };
            position.first_skipped.push(record);
        }
    }

    /// Runs `read` on a record that will be read again, so that its faults are not counted twice.
    pub(crate) fn tentatively(&mut self, read: impl FnOnce(&mut Self)) {
        let Position { skipped, ref first_skipped, .. } = self.reading.position;
        let kept = first_skipped.len();
        read(self);
        self.reading.position.skipped = skipped;
        self.reading.position.first_skipped.truncate(kept);
    }

    /// The state that [`Output::save`] left at the end of the last read.
    pub(crate) fn saved<State: DeserializeOwned>(&self) -> Option<State> {
        let state = self.reading.position.state.strip_prefix(&[STATE_VERSION])?;
        postcard::from_bytes(state).ok()
    }

    pub(crate) fn save(&mut self, state: &impl Serialize) {
        // Without a state the source is read from its start, which is only slower.
        self.reading.position.state =
            postcard::to_extend(state, vec![STATE_VERSION]).unwrap_or_default();
    }

    /// Forgets the last read, because the source is read from its start.
    pub(crate) fn start_over(&mut self) {
        self.reading.position = Position::default();
    }

    pub(crate) fn revisit_at(&mut self, at_ms: u64) {
        let due = &mut self.reading.position.revisit_at_ms;
        *due = Some(due.map_or(at_ms, |earlier| earlier.min(at_ms)));
    }

    /// Notes that a file which describes the source is missing. While the source is new, that file
    /// may be yet to come.
    pub(crate) fn expect_side_file(&mut self, source: &Path) {
        let modified_ms = source.metadata().map_or(0, |metadata| file::modified_ms(&metadata));
        if file::now_ms().abs_diff(modified_ms) < SIDE_FILE_DUE_MS {
            self.revisit_at(0);
        }
    }

    pub(crate) fn is_full(&self) -> bool {
        self.reading.sightings.len() >= SIGHTINGS_PER_READING
    }

    /// Hands on the calls so far, with the state last saved.
    pub(crate) fn flush(&mut self) {
        let sightings = std::mem::take(&mut self.reading.sightings);
        (self.deliver)(Reading { sightings, position: self.reading.position.clone() });
    }

    pub(crate) fn finish(mut self, stamp: u64) {
        self.reading.position.stamp = Some(stamp);
        (self.deliver)(self.reading);
    }
}

/// Whether every count, and the prompt, is at most [`MAX_TOKENS`].
pub fn is_believable(tokens: &Tokens) -> bool {
    let Tokens { cache_write_5m, cache_write_1h, output, reasoning, .. } = *tokens;
    let counts = [Some(tokens.prompt()), cache_write_5m, cache_write_1h, output, reasoning];
    counts.into_iter().all(|count| count <= Some(MAX_TOKENS))
}

/// Whether a call has any positive count. Refused and stopped requests leave all zeros.
pub(crate) fn is_used(tokens: &Tokens) -> bool {
    tokens.prompt() > 0 || tokens.output > Some(0)
}
