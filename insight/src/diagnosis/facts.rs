//! What is known around a break, and the tests that the rules make of it.

use std::sync::Arc;

use stepfeed_call::{Event, Events, Labels};
use stepfeed_contract::PROMPT_DROP_TOKENS;

use super::{Agents, PI};
use crate::policy::{Family, Model};
use crate::{Cause, Lifetime, Part};

/// A read can pass the place where the prompt changed by this much, as counts are not exact.
const READ_OVERSHOOT: u64 = 300;
/// Where a request's start is not recorded, a slow response can add this much to a pause.
const UNRECORDED_START_MS: u64 = 30_000;
/// While it runs, omp renews a 5-minute cache three times, and records none of them.
const OMP_RENEWALS_MS: u64 = 3 * 285_000;
/// These record no effort while it is the default.
const EFFORT_ABSENT_BY_DEFAULT: Agents = Agents::Only(&["codex", "opencode", "kilo"]);

/// Where a call stands in its turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Place {
    TurnStart,
    MidTurn,
    /// The session's records do not show turns.
    #[default]
    Unknown,
}

/// The calls from one message of the user's to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Turn {
    pub(crate) first_prompt: u64,
    /// The prompt of its first call that reasoned.
    pub(crate) prompt_at_reasoning: Option<u64>,
    pub(crate) reasoning: Option<u64>,
    pub(crate) output: u64,
    pub(crate) events: Events,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Facts {
    pub(crate) before: Arc<Labels>,
    pub(crate) now: Arc<Labels>,
    /// What happened between the two steps.
    pub(crate) events: Events,
    pub(crate) compacted: bool,
    pub(crate) place: Place,
    /// The turn of the step before.
    pub(crate) last_turn: Turn,
    /// Whether any earlier call was made in a mode for planning.
    pub(crate) has_planned: bool,
    pub(crate) is_summary: bool,
    /// A summary that is recorded apart from its conversation, and so has no step before it.
    pub(crate) stands_alone: bool,

    pub(crate) prompt_before: u64,
    pub(crate) output_before: u64,
    pub(crate) reusable: u64,
    pub(crate) prompt: u64,
    pub(crate) read: u64,
    /// The most that other sessions can have kept warm: the tools and the system prompt.
    pub(crate) shared_start: u64,
    /// Whether the step before missed too, for no known reason.
    pub(crate) missed_before: bool,
    pub(crate) next_read: Option<u64>,

    pub(crate) idle_ms: u64,
    /// Whether `idle_ms` runs from one request's start to the next one's.
    pub(crate) is_idle_exact: bool,
    pub(crate) passed_midnight: bool,

    pub(crate) model: Model,
    pub(crate) lifetime: Option<Lifetime>,
    pub(crate) best_effort: bool,
}

/// A label that differs between two steps.
pub(crate) struct Change<'a> {
    pub(crate) what: &'static str,
    pub(crate) from: &'a str,
    pub(crate) to: &'a str,
}

/// A label that one of the steps lacks is unknown, which is no change.
fn change<'a>(what: &'static str, [from, to]: [Option<&'a str>; 2]) -> Option<Change<'a>> {
    let (from, to) = from.zip(to)?;
    (from != to).then_some(Change { what, from, to })
}

pub(crate) fn model_change<'a>(before: &'a Labels, now: &'a Labels) -> Option<Change<'a>> {
    change("", [before, now].map(|it| it.model.as_deref()))
        .or_else(|| change("provider ", [before, now].map(|it| it.provider.as_deref())))
}

impl Facts {
    pub(crate) fn saw(&self, event: Event) -> bool {
        self.events.contains(event)
    }

    /// Whether this step opens a turn, and the event happened in the turn before.
    pub(crate) fn saw_last_turn(&self, event: Event) -> bool {
        self.place == Place::TurnStart && self.last_turn.events.contains(event)
    }

    pub(crate) fn lifetime(&self) -> Lifetime {
        self.lifetime.unwrap_or(Lifetime::Unknown)
    }

    fn both(&self, label: impl Fn(&Labels) -> &Option<String>) -> [Option<&str>; 2] {
        [&self.before, &self.now].map(|labels| label(labels).as_deref())
    }

    fn differs(&self, label: impl Fn(&Labels) -> &Option<String>) -> bool {
        change("", self.both(label)).is_some()
    }

    pub(crate) fn model_change(&self) -> Option<Change<'_>> {
        model_change(&self.before, &self.now)
    }

    pub(crate) fn account_changed(&self) -> bool {
        self.saw(Event::AccountChanged) || self.differs(|it| &it.account_ref)
    }

    pub(crate) fn tier_change(&self) -> Option<Change<'_>> {
        let asked = self.both(|it| &it.service_tier_applied).map(|it| it.or(Some("standard")));
        change("speed ", asked).or_else(|| change("tier ", self.both(|it| &it.service_tier_served)))
    }

    pub(crate) fn effort_change(&self) -> Option<Change<'_>> {
        let default = EFFORT_ABSENT_BY_DEFAULT.include(&self.now).then_some("default");
        change("effort ", self.both(|it| &it.effort).map(|effort| effort.or(default)))
    }

    pub(crate) fn version_change(&self) -> Option<Change<'_>> {
        change("version ", self.both(|it| &it.agent_version))
    }

    /// The cause that the provider names.
    pub(crate) fn stated(&self) -> Option<Cause> {
        self.now.miss_reason.as_deref().and_then(Cause::stated)
    }

    /// Whether the provider, a digest or a record of the request shows that this part changed.
    pub(crate) fn changed(&self, part: Part) -> bool {
        let (stated, recorded) = match part {
            Part::Tools => (
                Cause::ToolsChanged,
                self.saw(Event::ToolsChanged)
                    || self.differs(|it| &it.tools_digest)
                        && !self.saw(Event::OnlyDeferredToolsChanged),
            ),
            Part::System => (
                Cause::SystemChanged,
                self.saw(Event::SystemChanged) || self.differs(|it| &it.system_digest),
            ),
            Part::Messages => (
                Cause::MessagesChanged,
                self.events.intersects(Event::MessagesChanged | Event::HistoryPruned)
                    || self.differs(|it| &it.signed_floor),
            ),
            Part::Settings => (
                Cause::ModelChanged,
                self.saw(Event::SettingsChanged)
                    || self
                        .model_change()
                        .or(self.tier_change())
                        .or(self.effort_change())
                        .is_some(),
            ),
        };
        recorded || self.now.miss_reason.as_deref() == Some(stated.as_str())
    }

    /// Whether the tools or the system prompt are shown to have changed.
    pub(crate) fn start_changed(&self) -> bool {
        self.changed(Part::Tools) || self.changed(Part::System)
    }

    /// Whether the record of the request rules a change out.
    pub(crate) fn is_unchanged(&self) -> bool {
        self.saw(Event::OnlyAppended) && self.stated().is_none()
    }

    /// Whether none of the conversation was read, as after a change to the start of the prompt.
    pub(crate) fn lost_conversation(&self) -> bool {
        self.read <= self.shared_start
    }

    pub(crate) fn was_surely_cold(&self) -> bool {
        let lifetime = self.lifetime();
        let doubt_ms = match (&*self.now.harness, lifetime) {
            ("omp", Lifetime::FiveMinutes) => OMP_RENEWALS_MS,
            _ if self.is_idle_exact => 0,
            _ => UNRECORDED_START_MS,
        };
        self.idle_ms > lifetime.ms().saturating_add(doubt_ms) && self.lost_conversation()
    }

    pub(crate) fn was_probably_cold(&self) -> bool {
        self.idle_ms > self.lifetime().shortest_ms() && self.lost_conversation()
    }

    /// A cache with no promised lifetime can be gone early, and any cache's clock starts with the
    /// request.
    pub(crate) fn may_have_expired(&self) -> bool {
        let lifetime = self.lifetime();
        let soonest_ms = match lifetime {
            _ if lifetime.is_unknown() => Lifetime::FiveMinutes.ms(),
            _ if self.is_idle_exact || !lifetime.is_exact() => lifetime.shortest_ms(),
            _ => lifetime.ms().saturating_sub(2 * UNRECORDED_START_MS),
        };
        self.idle_ms > soonest_ms && self.lost_conversation()
    }

    /// How much smaller the prompt is than the one before.
    pub(crate) fn shrinkage(&self) -> u64 {
        self.prompt_before.saturating_sub(self.prompt)
    }

    /// The most that the prompt can have lost here by leaving out the last turn's reasoning.
    fn droppable_reasoning(&self) -> u64 {
        let Turn { reasoning, output, .. } = self.last_turn;
        match self.model.family {
            _ if self.place == Place::MidTurn || self.model.keeps_reasoning() => 0,
            _ if self.place == Place::Unknown => PROMPT_DROP_TOKENS,
            Family::OpenAi | Family::Gemini => reasoning.unwrap_or(output),
            // Agents write 0 where these do not count their reasoning apart.
            _ => output,
        }
    }

    /// Whether a new turn read up to where the last turn's reasoning began, and no further.
    pub(crate) fn read_up_to_reasoning(&self) -> bool {
        let stops_at = |prompt: u64| {
            let lowest = prompt.saturating_sub(self.model.read_granularity());
            (lowest..=prompt.saturating_add(READ_OVERSHOOT)).contains(&self.read)
        };
        // OpenAI's models are known to drop it. For the others, the size has to show it too.
        let is_gone = match self.model.family {
            Family::OpenAi => self.last_turn.reasoning != Some(0),
            _ => self.prompt < self.prompt_before.saturating_add(self.output_before),
        };
        self.place == Place::TurnStart
            && self.read > 0
            && !self.model.keeps_reasoning()
            && is_gone
            && (stops_at(self.last_turn.first_prompt)
                || self.last_turn.prompt_at_reasoning.is_some_and(stops_at))
    }

    /// Whether a new turn's prompt is smaller, by no more than the last turn's reasoning. A cache
    /// that is read in large steps then falls back further than the reasoning began.
    pub(crate) fn shrank_by_reasoning(&self) -> bool {
        self.place == Place::TurnStart
            && matches!(self.model.family, Family::Claude | Family::Gemini)
            && (1..=self.droppable_reasoning()).contains(&self.shrinkage())
    }

    /// Whether the prompt shrank in a way that only a cut of the history accounts for. Between
    /// turns, a small fall can also be a tool or an instruction that went away, which pi would record.
    pub(crate) fn shrank_by_pruning(&self) -> bool {
        let excess = self.shrinkage().saturating_sub(self.droppable_reasoning());
        let is_clear = self.place == Place::MidTurn
            || self.place == Place::TurnStart && Agents::Only(PI).include(&self.now)
            || excess >= PROMPT_DROP_TOKENS
            || self.model.keeps_reasoning() && !self.lost_conversation();
        excess > 0 && is_clear && !self.saw(Event::Rewound)
    }

    /// Whether the step after read exactly the entry from before the break, which so still matched.
    pub(crate) fn old_entry_lived(&self) -> bool {
        !self.best_effort && self.next_read == Some(self.reusable)
    }

    /// Whether a best-effort cache missed once, though the prompt only grew.
    pub(crate) fn missed_by_chance(&self) -> bool {
        // After a slight loss, a hit is hardly more than the miss read.
        let rounding = self.model.rounding();
        let recovered = self.next_read.is_some_and(|next| {
            next > self.read.saturating_add(rounding)
                || next.saturating_add(rounding) >= self.prompt
        });
        self.best_effort
            && recovered
            && !self.missed_before
            && !self.may_have_expired()
            && self.shrinkage() <= self.droppable_reasoning()
            && !self.events.intersects(Event::RequestChanged | Event::Rewound)
    }
}
