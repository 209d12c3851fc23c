//! What a session has left in its cache so far, and whether the next step lost any of it.

use std::sync::Arc;

use jiff::tz::TimeZone;
use stepfeed_call::{Call, CallKind, Event, Events, Labels, Tokens};

use crate::diagnosis::{Facts, Place, SUMMARY_SHARES_PREFIX, Turn, model_change};
use crate::policy::{Family, Model};
use crate::wording::timestamp;
use crate::{Lifetime, Part};

/// A break loses more than one part in this many of what was reusable.
const LOSS_SHARE: u64 = 20;
/// Gemini's read rises in blocks of up to this size, and between them drifts down by a little.
const GEMINI_BLOCK: u64 = 8_400;
const GEMINI_DRIFT: u64 = 400;
/// A first prompt above this is a copied history, unless the first call read it from the cache.
const LARGEST_PREAMBLE: u64 = 60_000;

/// What is known about the cache of the model in use.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cache {
    /// The first labels that named the model.
    owner: Option<Arc<Labels>>,
    model: Model,
    pub(crate) is_used: bool,
    pub(crate) reports_writes: bool,
    recorded_lifetime: Option<Lifetime>,
    /// The reads of the last three steps.
    recent_reads: [u64; 3],
}

impl Cache {
    pub(crate) fn lifetime(&self) -> Lifetime {
        self.recorded_lifetime.unwrap_or(self.model.lifetime(self.reports_writes))
    }

    fn is_other_than(&self, labels: &Arc<Labels>) -> bool {
        self.owner.as_ref().is_some_and(|owner| {
            !Arc::ptr_eq(owner, labels) && model_change(owner, labels).is_some()
        })
    }

    fn learn(&mut self, call: &Call, read: u64) {
        if self.is_other_than(&call.labels) {
            *self = Self::default();
        }
        if let (None, Some(model)) = (&self.owner, &call.labels.model) {
            self.model = Model::named(model);
            self.owner = Some(call.labels.clone());
        }
        self.is_used |= uses_cache(&call.tokens);
        self.reports_writes |= call.tokens.cache_write > Some(0);
        self.recorded_lifetime = Lifetime::recorded(call).or(self.recorded_lifetime);
        self.recent_reads = [self.recent_reads[1], self.recent_reads[2], read];
    }
}

pub(crate) fn uses_cache(tokens: &Tokens) -> bool {
    tokens.cache_read > Some(0) || tokens.cache_write > Some(0)
}

/// The latest step of the conversation that said how much it read.
#[derive(Clone, Debug)]
struct Baseline {
    labels: Arc<Labels>,
    tokens: Tokens,
    missed: bool,
}

/// One session, up to its latest call.
#[derive(Clone, Debug, Default)]
pub(crate) struct Conversation {
    pub(crate) cache: Cache,
    baseline: Option<Baseline>,
    /// When the latest request that renewed the cache was sent, as near as is recorded.
    pub(crate) last_sent_ms: u64,
    knows_last_start: bool,
    /// Whether the session was compacted since the baseline.
    pub(crate) compacted: bool,
    /// What happened since the baseline.
    events: Events,
    /// What happened up to the baseline.
    earlier_events: Events,
    turn: Turn,
    shared_start: u64,
}

fn sent_ms(call: &Call) -> u64 {
    call.started_at_ms.unwrap_or(call.occurred_at_ms)
}

impl Conversation {
    /// What the next step could read.
    pub(crate) fn reusable(&self) -> Option<u64> {
        let tokens = &self.baseline.as_ref()?.tokens;
        let uncached = tokens.input.filter(|_| self.cache.reports_writes);
        Some(tokens.prompt().saturating_sub(uncached.unwrap_or(0)))
    }

    pub(crate) fn idle_ms(&self, call: &Call) -> u64 {
        self.baseline.as_ref().map_or(0, |_| sent_ms(call).saturating_sub(self.last_sent_ms))
    }

    /// Takes what happened before a call.
    pub(crate) fn approach(&mut self, call: &Call) {
        self.events |= call.events;
        let view_before = self.baseline.as_ref().and_then(|it| it.labels.view_version);
        self.compacted |= call.after_compaction
            || call.events.contains(Event::Cleared)
            || view_before.zip(call.labels.view_version).is_some_and(|(from, to)| from != to);
        // Writes show that this cache reports them, and so held only what it said before.
        if !self.cache.reports_writes && call.kind != CallKind::Summary {
            self.cache.reports_writes =
                call.tokens.cache_write > Some(0) && !self.cache.is_other_than(&call.labels);
        }
    }

    /// The facts around a call, if it read clearly less than it could have.
    pub(crate) fn loss(
        &self,
        call: &Call,
        rest: &[Call],
        zone: Option<&TimeZone>,
    ) -> Option<Facts> {
        let (read, prompt) =
            (call.tokens.cache_read.filter(|_| call.is_step())?, call.tokens.prompt());
        let is_summary = call.kind == CallKind::Summary;
        if is_summary && !SUMMARY_SHARES_PREFIX.include(&call.labels) {
            return None;
        }
        let Some((before, reusable)) = self.baseline.as_ref().zip(self.reusable()) else {
            return is_summary.then(|| lone_summary(call, read))?;
        };
        let model = self.cache.model;
        if reusable.min(prompt).saturating_sub(read) <= model.rounding().max(reusable / LOSS_SHARE)
        {
            return None;
        }

        let utc = TimeZone::UTC;
        let date = |at_ms| zone.unwrap_or(&utc).to_datetime(timestamp(at_ms)).date();
        let knows_turns = self.earlier_events.contains(Event::TurnStarted);
        let facts = Facts {
            before: before.labels.clone(),
            now: call.labels.clone(),
            events: self.events,
            compacted: self.compacted,
            place: match self.events.contains(Event::TurnStarted) {
                true => Place::TurnStart,
                false if knows_turns => Place::MidTurn,
                false => Place::Unknown,
            },
            last_turn: self.turn,
            has_planned: self.earlier_events.contains(Event::Planning),
            is_summary,
            stands_alone: false,
            prompt_before: before.tokens.prompt(),
            output_before: before.tokens.output.unwrap_or(0),
            reusable,
            prompt,
            read,
            shared_start: self.shared_start.saturating_add(model.rounding()),
            missed_before: before.missed,
            next_read: rest.iter().find(|next| next.is_step()).and_then(|it| it.tokens.cache_read),
            idle_ms: self.idle_ms(call),
            is_idle_exact: self.knows_last_start && call.started_at_ms.is_some(),
            passed_midnight: date(self.last_sent_ms) != date(sent_ms(call)),
            model,
            lifetime: Some(self.cache.lifetime()),
            best_effort: before.labels.cache_implicit == Some(true)
                || model.is_best_effort(self.cache.reports_writes),
        };
        (!self.is_healthy(&facts)).then_some(facts)
    }

    /// Whether a short read is all that there was to read.
    fn is_healthy(&self, facts: &Facts) -> bool {
        let highest_read = self.cache.recent_reads.into_iter().max().unwrap_or(0);
        let is_within_block = facts.model.family == Family::Gemini
            && facts.read.saturating_add(GEMINI_DRIFT) >= highest_read
            && facts.reusable.min(facts.prompt).saturating_sub(facts.read) <= GEMINI_BLOCK;
        // What the other branch had cached is not known, only that it holds the session's start.
        let is_on_other_branch = facts.saw(Event::Rewound)
            && facts.read > 0
            && facts.read.saturating_add(facts.model.rounding()) >= self.shared_start
            && !facts.was_probably_cold()
            && !facts.changed(Part::Settings);
        (is_within_block || is_on_other_branch)
            && !facts.start_changed()
            && !facts.compacted
            && facts.model_change().is_none()
    }

    /// Moves past a call. `missed` says that it broke the cache for no known reason.
    /// Returns whether the next step will be compared with this one.
    pub(crate) fn pass(&mut self, call: &Call, missed: bool) -> bool {
        self.compacted |= call.kind == CallKind::Summary;
        let is_baseline = match (call.kind, call.tokens.cache_read) {
            _ if !call.is_step() => return false,
            // A summary may have a prompt of its own; the step after it shows what was lost.
            (CallKind::Summary, None | Some(0)) => return false,
            // Unknown is not a miss, and says nothing of what is cached now.
            (CallKind::Summary, _) | (_, None) => false,
            (_, Some(read)) => {
                self.rebase(call, read, missed);
                true
            }
        };
        (self.last_sent_ms, self.knows_last_start) = (sent_ms(call), call.started_at_ms.is_some());
        is_baseline
    }

    fn rebase(&mut self, call: &Call, read: u64, missed: bool) {
        let (tokens, prompt) = (call.tokens, call.tokens.prompt());
        self.cache.learn(call, read);
        self.shared_start = match self.baseline {
            Some(_) => self.shared_start.min(prompt),
            None => prompt.min(LARGEST_PREAMBLE.max(read)),
        };
        let events = std::mem::take(&mut self.events);
        if events.contains(Event::TurnStarted) || self.baseline.is_none() {
            self.turn = Turn { first_prompt: prompt, ..Turn::default() };
        } else if self.compacted {
            (self.turn.first_prompt, self.turn.prompt_at_reasoning) = (prompt, None);
        }
        let turn = &mut self.turn;
        turn.events |= events;
        turn.output = turn.output.saturating_add(tokens.output.unwrap_or(0));
        if let Some(reasoning) = tokens.reasoning {
            turn.reasoning = Some(turn.reasoning.unwrap_or(0).saturating_add(reasoning));
            turn.prompt_at_reasoning =
                turn.prompt_at_reasoning.or((reasoning > 0).then_some(prompt));
        }
        self.earlier_events |= events;
        self.compacted = false;

        let labels = match self.baseline.take() {
            // A replay's record lacks the settings of the request that it repeats.
            Some(Baseline { labels, .. })
                if call.kind == CallKind::CacheWarm || Arc::ptr_eq(&labels, &call.labels) =>
            {
                labels
            }
            _ => call.labels.clone(),
        };
        self.baseline = Some(Baseline { labels, tokens, missed });
    }
}

/// Claude Code records a summary in a session of its own. Its prompt is the conversation, nearly
/// all of which it reads while the cache is warm.
fn lone_summary(call: &Call, read: u64) -> Option<Facts> {
    let (labels, prompt) = (&call.labels, call.tokens.prompt());
    let model = Model::named(labels.model.as_deref()?);
    let is_cold = read < prompt / 2 && prompt - read > LARGEST_PREAMBLE / 2;
    (is_cold && labels.parent_session.is_some() && model.family == Family::Claude).then(|| Facts {
        before: labels.clone(),
        now: labels.clone(),
        is_summary: true,
        stands_alone: true,
        reusable: prompt,
        prompt,
        read,
        model,
        ..Facts::default()
    })
}
