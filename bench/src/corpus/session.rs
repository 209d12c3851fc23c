//! The agent-neutral model of a session: a growing context, a cache, and planted breaks.
//!
//! A planted break has the evidence of exactly one cause, and a loss well above the threshold.
//! Every other call loses no more than its provider's block rounding.

use fastrand::Rng;

use super::agent::{Agent, Shows};
use super::cause::Cause;
use super::models::{Model, Provider};
use super::spec::Spec;

const SECOND: u64 = 1000;
const MINUTE: u64 = 60 * SECOND;
/// A context past this size is compacted before the next call.
const FULL_CONTEXT: u64 = 150_000;
/// The smallest context that a user compacts. What remains is always much smaller.
const WORTH_COMPACTING: u64 = 70_000;

/// One model context.
#[derive(Debug)]
pub(super) struct Session {
    pub id: u128,
    /// For a subagent, the session that started it.
    pub parent: Option<Parent>,
    /// The last component of the working folder.
    pub project: &'static str,
    pub started_ms: u64,
    pub calls: Vec<Call>,
    /// How many of the calls are on disk already.
    pub written: usize,
    pub body_scale: f64,
}

/// What a subagent's records say of the session that started it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Parent {
    pub id: u128,
    pub started_ms: u64,
}

impl Session {
    pub(super) fn cwd(&self) -> String {
        format!("/home/user/{}", self.project)
    }

    pub(super) fn as_parent(&self) -> Parent {
        Parent { id: self.id, started_ms: self.started_ms }
    }

    /// The top-level session: the parent, or else this one.
    pub(super) fn root(&self) -> Parent {
        self.parent.unwrap_or(self.as_parent())
    }

    /// Whether a compaction follows the call, which can then stand for the one that wrote the summary.
    pub(super) fn is_compacted_after(&self, call: &Call) -> bool {
        self.calls.get(call.index + 1).is_some_and(Call::follows_compaction)
    }

    pub(super) fn ended_ms(&self) -> u64 {
        self.calls.last().map_or(self.started_ms, |call| call.at_ms)
    }
}

/// One model call. Writers may date the records around it up to a second before or after.
#[derive(Clone, Copy, Debug)]
pub(super) struct Call {
    pub index: usize,
    pub id: u128,
    pub at_ms: u64,
    pub settings: Settings,
    pub tokens: Tokens,
    /// Whether a message from the user comes before it.
    pub opens_turn: bool,
    /// Whether it answers the user, instead of asking for a tool.
    pub ends_turn: bool,
    /// The planted break, and the tokens that it lost.
    pub broke: Option<(Cause, u64)>,
}

impl Call {
    pub(super) fn cause(&self) -> Option<Cause> {
        self.broke.map(|(cause, _)| cause)
    }

    pub(super) fn follows_compaction(&self) -> bool {
        self.cause() == Some(Cause::Compacted)
    }
}

/// What a user can change between calls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Settings {
    pub model: &'static Model,
    pub high_effort: bool,
    pub fast: bool,
    /// How often the agent has been upgraded since the session began.
    pub upgrades: u64,
    wants_one_hour: bool,
}

impl Settings {
    pub(super) fn effort(&self) -> &'static str {
        if self.high_effort { "high" } else { "medium" }
    }

    pub(super) fn writes_for_one_hour(&self) -> bool {
        self.wants_one_hour && self.model.provider == Provider::Anthropic
    }
}

/// The counts of a call. The three of the prompt are disjoint, and `output` includes `reasoning`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tokens {
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
    pub reasoning: u64,
}

impl Tokens {
    pub(super) fn prompt(&self) -> u64 {
        self.input + self.cache_read + self.cache_write
    }

    /// Dollars for input, output, reads and writes at a mid-range price, for the agents that record
    /// their own estimate.
    pub(super) fn costs(&self) -> [f64; 4] {
        [(self.input, 3.0), (self.output, 15.0), (self.cache_read, 0.3), (self.cache_write, 3.75)]
            .map(|(tokens, per_million)| tokens as f64 * per_million / 1e6)
    }

    pub(super) fn cost(&self) -> f64 {
        self.costs().iter().sum()
    }
}

/// Plays a session call by call, with times counted from its start.
pub(super) struct Player {
    rng: Rng,
    agent: Agent,
    break_share: f64,
    /// The calls in which breaks are planted. Any later ones are appended, and healthy.
    planned: usize,
    /// The tools and the system prompt, which a compaction keeps.
    preamble: u64,
    has_turns: bool,
    settings: Settings,
    previous: Option<Call>,
    turn_first_prompt: u64,
    /// Whether the previous call was the first of a run of misses.
    began_churning: bool,
}

impl Player {
    pub(super) fn new(spec: &Spec, mut rng: Rng, planned: usize, is_subagent: bool) -> Self {
        let models = spec.agent.models();
        let settings = Settings {
            model: &models[rng.usize(..models.len())],
            high_effort: rng.bool(),
            fast: false,
            upgrades: 0,
            wants_one_hour: spec.agent.shows(Shows::WriteLifetime) && !is_subagent && rng.bool(),
        };
        let preamble = rng.u64(12_000..22_000);
        let Spec { agent, break_share, .. } = *spec;
        Self {
            has_turns: !(is_subagent && agent.shows(Shows::BareSubagents)),
            rng,
            agent,
            break_share,
            planned,
            preamble,
            settings,
            previous: None,
            turn_first_prompt: 0,
            began_churning: false,
        }
    }

    pub(super) fn next_call(&mut self) -> Call {
        let call = match self.previous {
            None => {
                let prompt = self.preamble + self.rng.u64(50..3000);
                self.call(0, 2 * SECOND, prompt, 0)
            }
            Some(previous) => self.call_after(&previous),
        };
        if call.opens_turn || call.follows_compaction() {
            self.turn_first_prompt = call.tokens.prompt();
        }
        self.began_churning = call.cause() == Some(Cause::Unexplained)
            && self.previous.is_some_and(|previous| previous.broke.is_none());
        self.previous = Some(call);
        call
    }

    fn call_after(&mut self, previous: &Call) -> Call {
        let cause = self.pick_cause(previous);
        let at_ms = previous.at_ms + self.gap_ms(previous, cause);
        self.change_settings(cause);

        let input = previous.tokens.input;
        let reports_writes = previous.settings.model.reports_writes;
        let reusable = previous.tokens.prompt() - if reports_writes { input } else { 0 };
        let prompt = match cause {
            Some(Cause::Compacted) => self.preamble + self.rng.u64(14_000..24_000),
            _ => previous.tokens.prompt() + self.growth(previous),
        };
        let kept = match cause {
            None => reusable,
            Some(Cause::Compacted) => self.preamble,
            // Where a miss can be the provider's, only one that repeats proves a change.
            Some(Cause::Unexplained)
                if self.settings.model.provider == Provider::Anthropic
                    && previous.broke.is_none()
                    && self.rng.bool() =>
            {
                reusable * self.rng.u64(25..60) / 100
            }
            Some(Cause::ReasoningDropped) => self.turn_first_prompt,
            Some(Cause::ProviderMiss) if self.rng.bool() => self.preamble / 4,
            Some(Cause::MessagesChanged) => self.preamble / 2,
            Some(_) => 0,
        };
        let read = kept - kept % self.settings.model.block;
        Call {
            opens_turn: previous.ends_turn,
            broke: cause.map(|cause| (cause, reusable.min(prompt) - read)),
            ..self.call(previous.index + 1, at_ms, prompt, read)
        }
    }

    fn call(&mut self, index: usize, at_ms: u64, prompt: u64, cache_read: u64) -> Call {
        let fresh = prompt - cache_read;
        let input = if self.settings.model.reports_writes { self.rng.u64(1..10) } else { fresh };
        let longest = if self.rng.u8(..10) == 0 { 3000 } else { 500 };
        let output = self.rng.u64(40..longest);
        let reasoning = match self.settings.model.provider {
            Provider::OpenAi | Provider::Google => self.rng.u64(..output * 2 / 3),
            _ => 0,
        };
        Call {
            index,
            id: self.rng.u128(..),
            at_ms,
            settings: self.settings,
            tokens: Tokens { input, cache_read, cache_write: fresh - input, output, reasoning },
            opens_turn: true,
            ends_turn: self.rng.u8(..8) == 0 && self.has_turns,
            broke: None,
        }
    }

    /// The reply, plus a tool's result, which now and then is larger than the whole context.
    fn growth(&mut self, previous: &Call) -> u64 {
        let result = if self.rng.u8(..50) == 0 { 8000..30_000 } else { 30..1200 };
        previous.tokens.output + self.rng.u64(result)
    }

    fn pick_cause(&mut self, previous: &Call) -> Option<Cause> {
        let calls_left = self.planned.saturating_sub(previous.index + 1);
        let provider = self.settings.model.provider;
        if calls_left == 0 {
            return None;
        }
        if let Some(cause) = previous.cause() {
            // A prefix that changes on every call misses many times in a row.
            let churns = cause == Cause::Unexplained && previous.tokens.cache_read == 0;
            let must_repeat = self.began_churning && provider != Provider::Anthropic;
            return (churns && (must_repeat || self.rng.bool())).then_some(cause);
        }
        if previous.tokens.prompt() > FULL_CONTEXT {
            return Some(Cause::Compacted);
        }
        if !previous.ends_turn {
            // A miss is the provider's only between two hits, and most surely in mid-turn.
            let may_miss = provider.is_best_effort() && previous.index > 0 && calls_left > 1;
            let misses = may_miss && self.rng.f64() < self.break_share / 40.0;
            return misses.then_some(Cause::ProviderMiss);
        }
        if self.rng.f64() >= self.break_share {
            return None;
        }
        let turn_growth = previous.tokens.prompt().saturating_sub(self.turn_first_prompt);
        let agent = self.agent;
        let stated = [Cause::ToolsChanged, Cause::SystemChanged, Cause::MessagesChanged];
        let possible = [
            (stated[self.rng.usize(..stated.len())], agent.shows(Shows::Diagnostics)),
            (Cause::Compacted, previous.tokens.prompt() > WORTH_COMPACTING),
            (Cause::ModelChanged, true),
            (Cause::Expired, provider.surely_cold_after_minutes(false).is_some()),
            (Cause::SettingsChanged, agent.shows(Shows::Effort) || agent.shows(Shows::Tier)),
            (Cause::AgentUpgraded, agent.shows(Shows::Diagnostics)),
            (
                Cause::ReasoningDropped,
                self.settings.model.id.starts_with("gpt-5")
                    && turn_growth > previous.tokens.prompt() / 10,
            ),
            (Cause::Unexplained, calls_left > 1),
        ];
        let causes: Vec<_> = possible.into_iter().filter(|(_, possible)| *possible).collect();
        self.rng.choice(causes).map(|(cause, _)| cause)
    }

    fn gap_ms(&mut self, previous: &Call, cause: Option<Cause>) -> u64 {
        let one_hour = self.settings.writes_for_one_hour();
        let cold_after = self.settings.model.provider.surely_cold_after_minutes(one_hour);
        let range = match (cause, cold_after) {
            (Some(Cause::Expired), Some(minutes)) => minutes * MINUTE..(minutes + 45) * MINUTE,
            // Long enough to lose a five-minute cache, but this one lives for an hour.
            (None, _) if previous.ends_turn && one_hour && self.rng.u8(..5) == 0 => {
                6 * MINUTE..50 * MINUTE
            }
            _ if previous.ends_turn => 15 * SECOND..4 * MINUTE,
            _ => 3 * SECOND..25 * SECOND,
        };
        self.rng.u64(range)
    }

    fn change_settings(&mut self, cause: Option<Cause>) {
        let Self { settings, agent, rng, .. } = self;
        match cause {
            Some(Cause::ModelChanged) => {
                let others: Vec<_> =
                    agent.models().iter().filter(|model| *model != settings.model).collect();
                settings.model = rng.choice(others).unwrap_or(settings.model);
            }
            Some(Cause::SettingsChanged) => {
                if agent.shows(Shows::Tier) && (!agent.shows(Shows::Effort) || rng.bool()) {
                    settings.fast = !settings.fast;
                } else {
                    settings.high_effort = !settings.high_effort;
                }
            }
            Some(Cause::AgentUpgraded) => settings.upgrades += 1,
            _ => {}
        }
    }
}
