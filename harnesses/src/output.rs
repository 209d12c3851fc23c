//! Where a reader puts what it finds, and what the caller gets.

use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use stepfeed_call::RateLimits;
use stepfeed_call::limits::{is_believable, is_believable_cost, is_believable_time};

use crate::position::{Pass, PassReason, Position, SkippedRecord};
use crate::repository::Locator;
use crate::{Call, CallKind, Events, Labels, Likeness, Rank, Sighting, Tokens, file};

/// No response takes a day.
const MAX_DURATION_MS: f64 = 86_400_000.0;
const SIGHTINGS_PER_READING: usize = 2_048;
const SKIPPED_RECORDS_KEPT: usize = 20;
const LABELS_KEPT: usize = 8;
const SIDE_FILE_DUE_MS: u64 = 60_000;

/// A part of a source: some calls, and the position after them. Save the two together.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reading {
    /// The calls, in the order of the source.
    pub sightings: Vec<Sighting>,
    /// Where to go on.
    pub position: Position,
}

/// Why a reader cannot use a record.
pub(crate) type Skip = &'static str;

/// A sighting whose text is still borrowed from its record.
#[derive(Default)]
pub(crate) struct Draft<'a> {
    pub key: u64,
    pub replaces: Option<u64>,
    pub rank: Rank,
    pub likeness: Likeness,
    pub order: u64,
    pub step_ref: String,
    pub at_ms: Option<u64>,
    pub kind: CallKind,
    /// Its project is the working folder, as recorded. Its origin may be a remote's URL.
    pub labels: Labels<&'a str>,
    pub tokens: Tokens,
    pub cost_usd: Option<f64>,
    pub rate_limits: Option<Arc<RateLimits>>,
    pub after_compaction: bool,
    pub events: Events,
    pub message_id: Option<&'a str>,
    pub started_at_ms: Option<u64>,
    pub finished_at_ms: Option<u64>,
    /// The time from sending the request to the end of its response, and to its first token.
    pub duration_ms: Option<f64>,
    pub first_token_ms: Option<f64>,
}

/// Checks and collects a reader's calls, and hands them on in readings of bounded size.
pub(crate) struct Output<'a> {
    reading: Reading,
    previous: PreviousPass,
    locator: Locator,
    recent_labels: Vec<Arc<Labels>>,
    deliver: &'a mut dyn FnMut(Reading),
}

/// How this read relates to the last one.
struct PreviousPass {
    pass: Pass,
    is_correction: bool,
    is_unfinished: bool,
    has_same_content: bool,
}

impl<'a> Output<'a> {
    pub(crate) fn new(
        from: Option<Position>,
        stamp: u64,
        reader_version: u32,
        deliver: &'a mut dyn FnMut(Reading),
    ) -> Self {
        let is_correction = from.as_ref().is_some_and(|it| it.reader_version != reader_version);
        let from = from.unwrap_or_default();
        let previous = PreviousPass {
            pass: from.pass,
            is_correction,
            is_unfinished: from.stamp.is_none(),
            // A reader with a state goes on from there, and so does not see what its source lost.
            has_same_content: from.stamp == Some(stamp) && from.state.is_empty(),
        };
        let position = Position { stamp: None, revisit_at_ms: None, reader_version, ..from };
        let reading = Reading { sightings: Vec::new(), position };
        Self { reading, previous, locator: Locator::default(), recent_labels: Vec::new(), deliver }
    }

    /// Adds a call. One with no positive count is no step, and is passed over.
    pub(crate) fn call(&mut self, draft: Draft<'_>) -> Result<(), Skip> {
        let mut tokens = draft.tokens;
        if !matches!(draft.kind, CallKind::CostOnly | CallKind::LimitHit) && !is_used(&tokens) {
            return Ok(());
        }
        let believable = |at_ms: &u64| is_believable_time(*at_ms);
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

        let duration_ms = draft.duration_ms.filter(|it| (0.0..=MAX_DURATION_MS).contains(it));
        let streaming_ms = duration_ms
            .zip(draft.first_token_ms)
            .and_then(|(whole, waited)| (0.0..=whole).contains(&waited).then_some(whole - waited));

        let mut labels = draft.labels;
        self.locator.locate(&mut labels, occurred_at_ms);
        let call = Call {
            step_ref: draft.step_ref,
            occurred_at_ms,
            kind: draft.kind,
            labels: share(&mut self.recent_labels, &labels),
            tokens,
            cost_usd: draft.cost_usd.filter(|&cost| is_believable_cost(cost)),
            after_compaction: draft.after_compaction,
            events: draft.events,
            rate_limits: draft.rate_limits,
            message_id: draft.message_id.map(str::to_owned),
            started_at_ms: draft.started_at_ms.filter(believable),
            finished_at_ms: draft.finished_at_ms.filter(believable),
            request_body_len: None,
            sent_to_last_content_ms: duration_ms.map(|it| it.round() as u64),
            first_to_last_content_ms: streaming_ms.map(|it| it.round() as u64),
        };
        let Draft { key, replaces, rank, likeness, order, .. } = draft;
        let mut sighting = Sighting { key, replaces, rank, likeness, order, call };
        if let Some(replaced) = self.reading.sightings.pop_if(|last| sighting.takes_over(last)) {
            sighting.keep_known(&replaced.call);
        }
        match self.reading.sightings.last_mut() {
            Some(last) if last.key == key && !last.is_other_call_than(&sighting) => {
                last.merge(sighting, true);
            }
            _ => self.reading.sightings.push(sighting),
        }
        Ok(())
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

    pub(crate) fn position(&self) -> &Position {
        &self.reading.position
    }

    /// Drops the calls that have not been handed on, and returns to the position before them.
    pub(crate) fn roll_back(&mut self, to: &Position) {
        self.reading.sightings.clear();
        self.reading.position.clone_from(to);
    }

    /// The state that [`Output::save`] left at the end of the last read, if this read can go on
    /// from there.
    pub(crate) fn saved<State: DeserializeOwned>(&self) -> Option<State> {
        self.saved_by_any_version().filter(|_| !self.previous.is_correction)
    }

    /// The start of the saved state. Only a part whose shape never changes may be read so.
    pub(crate) fn saved_by_any_version<Start: DeserializeOwned>(&self) -> Option<Start> {
        postcard::from_bytes(&self.reading.position.state).ok()
    }

    pub(crate) fn save(&mut self, state: &impl Serialize) {
        // Without a state the source is read from its start, which is only slower.
        self.reading.position.state = postcard::to_stdvec(state).unwrap_or_default();
    }

    /// Begins a new pass, because the source is read from its start. Every reader calls this unless
    /// it goes on from a saved state.
    pub(crate) fn start_over(&mut self) {
        let PreviousPass { pass, is_correction, is_unfinished, has_same_content } = self.previous;
        let reason = match (is_correction, has_same_content) {
            (true, true) if !is_unfinished => PassReason::CorrectionOfSameContent,
            (true, _) => PassReason::Correction,
            (false, _) if is_unfinished && pass.reason != PassReason::NewContent => {
                PassReason::Correction
            }
            (false, _) => PassReason::NewContent,
        };
        self.reading.position = Position {
            reader_version: self.reading.position.reader_version,
            pass: Pass { number: pass.number.saturating_add(1), reason },
            ..Position::default()
        };
    }

    /// Says, before [`Output::start_over`], whether the source still has every record that the last
    /// pass read. Only then can a correction delete a call that it does not find.
    pub(crate) fn still_has_all_records(&mut self, has_all: bool) {
        self.previous.has_same_content = has_all;
    }

    /// Says that this pass may miss calls that the last one found, because a file of theirs is gone.
    pub(crate) fn may_miss_calls(&mut self) {
        let reason = &mut self.reading.position.pass.reason;
        if *reason == PassReason::CorrectionOfSameContent {
            *reason = PassReason::Correction;
        }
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

/// Neighbouring calls share one copy of equal labels.
fn share(recent_labels: &mut Vec<Arc<Labels>>, labels: &Labels<&str>) -> Arc<Labels> {
    if let Some(recent) = recent_labels.iter().rfind(|recent| ***recent == *labels) {
        return Arc::clone(recent);
    }
    if recent_labels.len() == LABELS_KEPT {
        recent_labels.remove(0);
    }
    let owned = Arc::new(labels.map(|&text| text.to_owned()));
    recent_labels.push(Arc::clone(&owned));
    owned
}

/// Whether a call has any positive count. Refused and stopped requests leave all zeros.
pub(crate) fn is_used(tokens: &Tokens) -> bool {
    tokens.prompt() > 0 || tokens.output > Some(0)
}
