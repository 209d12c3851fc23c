//! Which counts of a rollout are calls, and which repeat or replay one.
//!
//! Codex logs a `token_count` far more often than it calls the model: it repeats the last one as the
//! next request starts, logs an estimate after a compaction, and copies a parent's into a fork under
//! new times. From 0.153 it also logs each call twice, first as a `token_usage_record`.

use serde::{Deserialize, Serialize};

use super::HARNESS;
use super::events::EventTracker;
use super::held::HeldRecord;
use super::limits::{LastReport, Reported};
use super::record::{Counts, Info, Kinds, Payload, Record, Usage, token_count};
use super::thread::{Thread, Turns};
use crate::agents::{ABANDONED_AFTER_MS, release};
use crate::json::{Object, Text};
use crate::lines::LineReader;
use crate::output::{Draft, Output, Skip};
use crate::sighting::key;
use crate::unknown_usage::NO_RULE;
use crate::{CallKind, Event, Labels, file};

/// A replay is written in one burst. A pause this long ends it.
const REPLAY_GAP_MS: u64 = 1_000;
const FIRST_WITH_USAGE_RECORDS: [u32; 3] = [0, 153, 0];

/// A running total's input, cached input, output and sum.
type Total = [Option<f64>; 4];

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Rollout {
    thread: Thread,
    has_header: bool,
    project: Option<String>,
    model: Option<String>,
    effort: Option<String>,
    tier: Option<String>,
    context_limit: Option<u64>,
    turns: Turns,
    accepted_counts: u64,
    /// The running total moves with every real call, so a count with the same one is a repeat.
    previous_total: Option<Total>,
    /// When the total last started again from zero, as it does at a resume in old versions.
    total_restarted_ms: u64,
    /// Whether a first count with no usage record before it would be the parent's last one.
    may_repeat_parent: bool,
    /// In a fork, until its first pause: the time of the latest line.
    burst_at_ms: Option<u64>,
    held: Option<HeldRecord>,
    #[serde(skip)]
    last_report: LastReport,
    tracker: EventTracker,
}

impl LineReader for Rollout {
    type Record<'a> = Record<'a>;

    fn wants(&mut self, line: &[u8]) -> bool {
        let kinds = Kinds::of(line);
        self.tracker.look_at(line, kinds);
        self.burst_at_ms.is_some() || !kinds.is_bulk(line)
    }

    fn take(&mut self, record: Record<'_>, number: u64, out: &mut Output) -> Result<(), Skip> {
        let (payload, at_ms) = (&*record.payload, record.timestamp.ms());
        self.note_time(at_ms);
        match (record.r#type.get(), payload.r#type.get()) {
            (Some("session_meta"), _) if !self.has_header => self.header(payload, at_ms),
            (Some("turn_context"), _) => {
                payload.model.update(&mut self.model);
                self.project = self.project.take().or_else(|| payload.cwd.owned());
                self.effort = payload.effort.owned();
                self.tracker.turn_context(payload);
                self.enter_turn(&payload.turn_id);
            }
            (Some("token_usage_record"), _) => return self.hold(payload, at_ms, number, out),
            (Some("compacted"), _) => {
                // A compaction on the server leaves a record, and no count.
                self.held.iter_mut().for_each(|held| held.precedes_compaction = true);
                self.tracker.pending.after_compaction = true;
            }
            (Some("event_msg"), Some("token_count")) => {
                let reported = payload.rate_limits.get().map(|report| report.at(at_ms));
                return self.count(&payload.info, reported.unwrap_or_default(), at_ms, number, out);
            }
            (Some("event_msg"), Some("task_started")) => {
                self.tracker.note(Event::TurnStarted);
                self.tracker.pending.started_ms = at_ms;
                self.enter_turn(&payload.turn_id);
            }
            (Some("event_msg"), Some("task_complete" | "turn_aborted")) => {
                self.tracker.pending.started_ms = None;
                self.release(out)?;
            }
            (Some("event_msg"), Some("thread_settings_applied")) => {
                self.tier = match payload.thread_settings.service_tier.get() {
                    None | Some("default" | "standard" | "auto") => None,
                    Some("priority") => Some("fast".to_owned()),
                    Some(tier) => Some(tier.to_owned()),
                };
            }
            // These can hold copies of counts.
            (Some("session_meta" | "response_item" | "world_state"), _) => {}
            _ => return Err(NO_RULE),
        }
        Ok(())
    }

    fn take_quickly(
        &mut self,
        line: &[u8],
        number: u64,
        out: &mut Output,
    ) -> Option<Result<(), Skip>> {
        let (at_ms, info, rest) = token_count(line)?;
        self.note_time(at_ms);
        let reported = self.last_report.read(rest, at_ms);
        Some(self.count(&info, reported, at_ms, number, out))
    }

    /// A held record's count comes once its tools have run, which can take long. If the file has
    /// been quiet for an hour, Codex was killed, and the record is all that there will be.
    fn pause(&self, modified_ms: u64, out: &mut Output) {
        let Some(held) = &self.held else { return };
        let abandoned_at_ms = modified_ms.saturating_add(ABANDONED_AFTER_MS);
        if file::now_ms() < abandoned_at_ms {
            out.revisit_at(abandoned_at_ms);
        } else if let Err(reason) = self.clone().release(out) {
            out.skip(format_args!("line {}", held.number), reason);
        }
    }
}

impl Rollout {
    pub(super) fn new(thread_id: &str) -> Self {
        Self { thread: Thread { id: thread_id.to_owned(), ..Thread::default() }, ..Self::default() }
    }

    fn header(&mut self, header: &Payload<'_>, at_ms: Option<u64>) {
        let Some(thread) = Thread::of(header) else { return };
        (self.thread, self.has_header) = (thread, true);
        // A thread that is reverted goes on in a new file.
        self.tracker.pending.events.insert_if(Event::Rewound, header.history_base.is_some());
        self.project = header.cwd.owned();
        self.burst_at_ms = at_ms.filter(|_| self.thread.is_fork);
        self.may_repeat_parent = header.history_base.is_some()
            && header.cli_version.get().and_then(release) >= Some(FIRST_WITH_USAGE_RECORDS);
    }

    fn note_time(&mut self, at_ms: Option<u64>) {
        if let Some((before, now)) = self.burst_at_ms.zip(at_ms) {
            self.burst_at_ms = Some(now).filter(|now| now.saturating_sub(before) < REPLAY_GAP_MS);
        }
    }

    fn enter_turn(&mut self, id: &Text<'_>) {
        if id.get().is_some_and(|id| self.turns.enter(id)) {
            self.tracker.note(Event::TurnStarted);
        }
    }

    /// Whether the current line is a fork's copy of its parent's history. Ids carry the time at which
    /// they were made, so a turn that is older than the thread is the parent's. Old versions have no
    /// such ids, and there the burst of lines at the file's start is the copy.
    fn is_replay(&self) -> bool {
        let is_parents = || self.turns.is_older_than(&self.thread);
        self.thread.is_fork && is_parents().unwrap_or(self.burst_at_ms.is_some())
    }

    fn hold(
        &mut self,
        record: &Payload<'_>,
        at_ms: Option<u64>,
        number: u64,
        out: &mut Output,
    ) -> Result<(), Skip> {
        self.may_repeat_parent = false;
        // A fork copies its parent's records, which keep the parent's id.
        if record.thread_id.get().is_some_and(|thread| thread != self.thread.id) {
            return Ok(());
        }
        let released = self.release(out);
        self.enter_turn(&record.turn_id);
        self.held = Some(HeldRecord {
            response_id: record.response_id.owned().unwrap_or_default(),
            model: record.model.owned(),
            counts: Counts::from(&*record.usage),
            at_ms,
            number,
            before_call: std::mem::take(&mut self.tracker.pending),
            precedes_compaction: false,
        });
        released
    }

    /// Makes the held record a step by itself, since no count will follow it.
    fn release(&mut self, out: &mut Output) -> Result<(), Skip> {
        let Some(held) = self.held.take() else { return Ok(()) };
        self.call(held.draft(&self.thread.id), held.counts, held.model.as_deref(), out)
    }

    /// A count has no id, but its running total names it. Its time does not, as a repeat has a later
    /// one, so that is used only where there is no total.
    fn count_key(&self, counts: Counts, total: Option<Total>, at_ms: Option<u64>) -> u64 {
        let [prompt, output] = counts.in_and_out();
        let [sum_in, _, sum_out, sum] =
            total.unwrap_or_default().map(|it| it.unwrap_or(0.0) as u64);
        let time = if sum_in.max(sum) > 0 { self.total_restarted_ms } else { at_ms.unwrap_or(0) };
        key(&[HARNESS, &self.thread.id], &[time, sum_in, sum_out, sum, prompt, output])
    }

    fn count(
        &mut self,
        info: &Object<Info>,
        reported: Reported,
        at_ms: Option<u64>,
        number: u64,
        out: &mut Output,
    ) -> Result<(), Skip> {
        let Some(info) = info.get() else { return self.no_call(reported, at_ms, number, out) };
        let total = info.total_token_usage.get().map(|total| {
            [total.input_tokens, total.cached_input_tokens, total.output_tokens, total.total_tokens]
                .map(|number| number.0)
        });
        let counts = Counts::from(&*info.last_token_usage);
        let previous_total = std::mem::replace(&mut self.previous_total, total);
        let is_repeat = previous_total == total && total.is_some();
        let is_parents = std::mem::take(&mut self.may_repeat_parent);
        // With neither input nor output, it is an estimate of the size after a compaction.
        if is_repeat || is_parents || counts.in_and_out() == [0, 0] {
            return self.no_call(reported, at_ms, number, out);
        }

        if total.zip(previous_total).is_some_and(|(now, before)| now[0] <= before[0]) {
            self.total_restarted_ms = at_ms.unwrap_or(0);
        }
        // Replays are numbered too, since the contract's names count them.
        self.accepted_counts += 1;
        let step_ref = self
            .turns
            .next_step_ref()
            .unwrap_or_else(|| format!("{}:call:{}", self.thread.id, self.accepted_counts));
        // A held record with other counts is a call of its own, which gets no count.
        let twin = self.held.take_if(|held| held.counts.in_and_out() == counts.in_and_out());
        self.release(out)?;
        self.context_limit = info.model_context_window.positive().or(self.context_limit);
        let before_call = match &twin {
            Some(twin) => {
                // This count was written once the tools had run, just before the next request.
                self.tracker.pending.started_ms = at_ms;
                twin.before_call
            }
            None => std::mem::take(&mut self.tracker.pending),
        };
        if self.is_replay() {
            return Ok(());
        }

        // The record's key, so that a count that comes after the record was given up replaces it.
        let (key, replaces) = match &twin {
            Some(twin) => (twin.key(&self.thread.id), None),
            None => {
                // Stores of format 1 know the call by its number, which shifts if the file is cut.
                let by_number = key(&[HARNESS, &self.thread.id, &step_ref], &[]);
                (self.count_key(counts, total, at_ms), Some(by_number))
            }
        };
        let draft = Draft {
            key,
            replaces,
            order: number,
            step_ref,
            at_ms,
            finished_at_ms: twin.as_ref().and_then(|twin| twin.at_ms),
            rate_limits: reported.limits,
            ..before_call.into_draft()
        };
        self.call(draft, counts, twin.as_ref().and_then(|twin| twin.model.as_deref()), out)
    }

    /// A count that is no call, and says that a limit is reached, is what a refused request leaves.
    fn no_call(
        &self,
        reported: Reported,
        at_ms: Option<u64>,
        number: u64,
        out: &mut Output,
    ) -> Result<(), Skip> {
        let Some(time) = at_ms.filter(|_| reported.is_reached && !self.is_replay()) else {
            return Ok(());
        };
        let draft = Draft {
            key: key(&[HARNESS, &self.thread.id, "limit"], &[time]),
            order: number,
            step_ref: format!("{}:limit:{time}", self.thread.id),
            at_ms,
            kind: CallKind::LimitHit,
            rate_limits: reported.limits,
            ..Draft::default()
        };
        self.call(draft, Counts::from(&Usage::default()), None, out)
    }

    fn call(
        &self,
        draft: Draft<'_>,
        counts: Counts,
        model: Option<&str>,
        out: &mut Output,
    ) -> Result<(), Skip> {
        let labels = Labels {
            harness: HARNESS,
            session: &self.thread.id,
            parent_session: self.thread.parent.as_deref(),
            project: self.project.as_deref(),
            branch: self.thread.branch.as_deref(),
            origin: self.thread.origin.as_deref(),
            provider: self.thread.provider.as_deref(),
            model: model.or(self.model.as_deref()),
            service_tier_applied: self.tier.as_deref(),
            effort: self.effort.as_deref(),
            agent_version: self.thread.version.as_deref(),
            context_limit: self.context_limit,
            ..Labels::default()
        };
        out.call(Draft { labels, tokens: counts.tokens(), ..draft })
    }
}
