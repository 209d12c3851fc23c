//! A cache break, the rules that name its cause, and its evidence in words.

use std::sync::Arc;

use stepfeed_call::Labels;
use stepfeed_contract::PROMPT_DROP_TOKENS;

use crate::wording::{duration, tokens};
use crate::{Amount, Cause, Lifetime, Usd};

const SLOW_RESPONSE_MS: u64 = 60_000;

/// A step that paid again for tokens which the step before had left in the cache.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Break {
    /// The step's agent, session, project, model and settings.
    pub labels: Arc<Labels>,
    /// The step's id.
    pub step_ref: String,
    /// Unix milliseconds.
    pub occurred_at_ms: u64,
    /// Why it happened.
    pub cause: Cause,
    /// Whether the provider named the cause. If not, it is inferred.
    pub stated: bool,
    /// The tokens that could have been read, and were not.
    pub lost_tokens: u64,
    /// The tokens that were still read.
    pub read_tokens: u64,
    /// The time since the session's previous step, in milliseconds.
    pub idle_ms: u64,
    /// What the lost tokens cost, less what reading them would have. It is zero for an expected
    /// break, and `None` where the model has no price, or none for reads.
    pub waste: Option<Usd>,
    /// Whether the waste rests on a price that is known to be too low.
    pub is_underpriced: bool,
    pub(crate) context: Context,
}

/// The facts around a break, from which its cause and evidence follow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Context {
    pub(crate) before: Arc<Labels>,
    pub(crate) prompt_before: u64,
    pub(crate) prompt: u64,
    /// The agent marked a compaction, or the prompt dropped.
    pub(crate) compacted: bool,
    pub(crate) lifetime: Lifetime,
    pub(crate) best_effort: bool,
    /// A best-effort cache read nothing on this step, unlike on its neighbours.
    pub(crate) lone_miss: bool,
}

impl Context {
    pub(crate) fn has_dropped(prompt_before: u64, prompt: u64) -> bool {
        prompt_before.saturating_sub(prompt) >= PROMPT_DROP_TOKENS
    }

    /// The first cause that fits, and whether the provider stated it.
    pub(crate) fn cause(&self, now: &Labels, idle_ms: u64) -> (Cause, bool) {
        let (before, compacted) = (&*self.before, self.compacted);
        let inferred = match now.miss_reason.as_deref().and_then(Cause::stated) {
            // That is how a compaction looks to the provider.
            Some(Cause::MessagesChanged) if compacted => Cause::Compacted,
            Some(cause) => return (cause, true),
            None if compacted => Cause::Compacted,
            None if model_change(before, now).is_some() => Cause::ModelChanged,
            None if idle_ms > self.lifetime.shortest_ms() => Cause::Expired,
            None if settings_change(before, now).is_some() => Cause::SettingsChanged,
            None if version_change(before, now).is_some() => Cause::AgentUpgraded,
            None if self.lone_miss => Cause::ProviderMiss,
            None => Cause::PrefixChanged,
        };
        (inferred, false)
    }
}

impl Break {
    /// `stated` or `inferred`.
    pub fn basis(&self) -> &'static str {
        if self.stated { "stated" } else { "inferred" }
    }

    /// The waste, as a part of a sum.
    pub fn wasted(&self) -> Amount {
        Amount::new(self.waste, self.is_underpriced)
    }

    /// The waste in words: an amount, `unpriced` or `expected`.
    pub fn waste_label(&self) -> String {
        waste_label(&self.cause, self.wasted())
    }

    /// The cause, the waste and the evidence, in one line.
    pub fn describe(&self) -> String {
        let waste = match self.waste {
            _ if self.cause.is_expected() => self.waste_label(),
            Some(_) => format!("{} wasted", self.wasted()),
            None => format!("{} lost", tokens(self.lost_tokens)),
        };
        format!("{}, {waste}: {}", self.cause.label(), self.evidence())
    }

    /// What points to the cause, in a short phrase such as `idle 47 min, cache lives 5 min`.
    pub fn evidence(&self) -> String {
        let Context { before, prompt_before, prompt, lifetime, .. } = &self.context;
        let idle = duration(self.idle_ms);
        let change = match self.cause {
            Cause::ModelChanged => model_change(before, &self.labels),
            Cause::SettingsChanged => settings_change(before, &self.labels),
            Cause::AgentUpgraded => version_change(before, &self.labels),
            _ => None,
        };
        if let Some(Change { what, from, to }) = change {
            return format!("{what}{from} → {to}");
        }
        let reusable = tokens(self.read_tokens.saturating_add(self.lost_tokens));
        let read = match self.read_tokens {
            0 => format!("read none of {reusable}"),
            read => format!("read the first {} of {reusable}", tokens(read)),
        };
        match self.cause {
            _ if self.stated => format!("the provider says so; {read}"),
            Cause::Compacted => format!("prompt {} → {}", tokens(*prompt_before), tokens(*prompt)),
            Cause::Expired => format!("idle {idle}, cache lives {lifetime}"),
            _ if self.may_have_expired() => {
                format!("{read}; may have expired in {idle} idle")
            }
            Cause::ProviderMiss => format!("{read}, then hit again"),
            _ if self.context.best_effort => format!("{read}; may be the provider's miss"),
            _ => format!("{read} after {idle} idle"),
        }
    }

    /// A best-effort cache can be gone early, and any cache's clock starts before the response.
    fn may_have_expired(&self) -> bool {
        if self.context.best_effort {
            return self.idle_ms > Lifetime::FiveMinutes.ms();
        }
        self.read_tokens == 0 && self.idle_ms > self.context.lifetime.ms() - SLOW_RESPONSE_MS
    }
}

pub(crate) fn waste_label(cause: &Cause, waste: Amount) -> String {
    if cause.is_expected() { "expected".to_owned() } else { waste.to_string() }
}

/// A label that differs between two steps.
pub(crate) struct Change<'a> {
    what: &'static str,
    from: &'a str,
    to: &'a str,
}

/// A label that one of the steps lacks is unknown, which is no change.
fn change<'a>(
    what: &'static str,
    from: &'a Option<String>,
    to: &'a Option<String>,
) -> Option<Change<'a>> {
    let (from, to) = from.as_deref().zip(to.as_deref())?;
    (from != to).then_some(Change { what, from, to })
}

pub(crate) fn model_change<'a>(before: &'a Labels, now: &'a Labels) -> Option<Change<'a>> {
    change("", &before.model, &now.model)
        .or_else(|| change("provider ", &before.provider, &now.provider))
}

fn settings_change<'a>(before: &'a Labels, now: &'a Labels) -> Option<Change<'a>> {
    let [from, to] =
        [before, now].map(|labels| labels.service_tier_applied.as_deref().unwrap_or("standard"));
    change("effort ", &before.effort, &now.effort)
        .or_else(|| (from != to).then_some(Change { what: "speed ", from, to }))
        .or_else(|| change("tier ", &before.service_tier_served, &now.service_tier_served))
}

fn version_change<'a>(before: &'a Labels, now: &'a Labels) -> Option<Change<'a>> {
    change("version ", &before.agent_version, &now.agent_version)
}
