//! Follows one session's cache from step to step.

use std::collections::BTreeSet;

use jiff::tz::TimeZone;
use stepfeed_call::{Call, Labels, Tokens};

use crate::conversation::{Conversation, uses_cache};
use crate::diagnosis::{Diagnosis, Facts};
use crate::omissions::Omissions;
use crate::prices::{Price, Pricer, Rates};
use crate::{Amount, Break, Cause, Lifetime, Outlook, Prices, Usd};

/// What one call cost, and whether it broke the cache.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assessment {
    /// The list price; else what the agent recorded; else unknown.
    pub cost: Option<Usd>,
    /// Whether the cost is known to be too low, as at a tier that the price list lacks.
    pub is_underpriced: bool,
    /// The break, if the call is one.
    pub cache_break: Option<Box<Break>>,
    pub(crate) omissions: Omissions,
    pub(crate) rates: Option<Rates>,
    pub(crate) idle_ms: u64,
    /// The lifetime of what the call writes, if its provider reports writes.
    pub(crate) write_lifetime: Option<Lifetime>,
}

impl Assessment {
    /// The cost, as a part of a sum.
    pub fn amount(&self) -> Amount {
        Amount::new(self.cost, self.is_underpriced)
    }
}

/// Prices the calls of one session and finds its breaks, a call at a time and in time order.
///
/// It cannot see ahead, so what a report later calls a provider miss is unexplained here, and
/// misses before a cache is first used are not breaks.
///
/// ```
/// use stepfeed_insight::{Prices, Tracker, demo};
///
/// let (prices, mut tracker) = (Prices::default(), Tracker::default());
/// for call in &demo::sessions(1_800_000_000_000)[0] {
///     if let Some(found) = tracker.push(&prices, call).cache_break {
///         println!("{}: {}, {}", found.cause.label(), found.evidence(), found.waste_label());
///     }
/// }
/// assert!(tracker.outlook().is_some_and(|outlook| outlook.cold_at_ms().is_some()));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Tracker {
    pricer: Pricer,
    /// The models that read or write a cache in this session. An unnamed one is the empty name.
    caching_models: BTreeSet<String>,
    conversation: Conversation,
    /// The rates of the latest step that said how much it read.
    rates: Option<Rates>,
    /// UTC, if none is given.
    time_zone: Option<TimeZone>,
}

fn model_name(labels: &Labels) -> &str {
    labels.model.as_deref().unwrap_or_default()
}

impl Tracker {
    /// A tracker for a session whose calls are all known, so that early misses count too.
    pub(crate) fn foreseeing(calls: &[Call]) -> Self {
        let mut tracker = Self::default();
        let mut last = None;
        for call in calls.iter().filter(|call| uses_cache(&call.tokens)) {
            let model = model_name(&call.labels);
            if last.replace(model) != Some(model) {
                tracker.caching_models.insert(model.to_owned());
            }
        }
        tracker
    }

    /// Sets the zone in which the agent's days begin. Some agents put the date in their prompt.
    #[must_use]
    pub fn in_zone(self, time_zone: TimeZone) -> Self {
        Self { time_zone: Some(time_zone), ..self }
    }

    /// Takes the session's next call.
    pub fn push(&mut self, prices: &Prices, call: &Call) -> Assessment {
        self.push_before(prices, call, &[])
    }

    /// Takes the session's next call, given those that follow it.
    pub(crate) fn push_before(
        &mut self,
        prices: &Prices,
        call: &Call,
        rest: &[Call],
    ) -> Assessment {
        let Price { rates, cost } = self.pricer.price(prices, call);
        let is_underpriced = rates.is_some_and(|rates| rates.is_floor);
        let idle_ms = self.conversation.idle_ms(call);

        self.conversation.approach(call);
        let facts = self.conversation.loss(call, rest, self.time_zone.as_ref());
        let facts = facts.filter(|facts| self.could_have_hit(facts, call));
        let cache_break = facts.and_then(|facts| diagnose(facts, call, rates));
        let has_no_reason =
            |found: &Break| matches!(found.cause, Cause::ProviderMiss | Cause::Unexplained);

        let was_used = self.conversation.cache.is_used;
        let is_baseline =
            self.conversation.pass(call, cache_break.as_deref().is_some_and(has_no_reason));
        let cache = &self.conversation.cache;
        if is_baseline {
            self.rates = rates;
            if cache.is_used && (!was_used || cache_break.is_some()) {
                self.caching_models.insert(model_name(&call.labels).to_owned());
            }
        }
        let write_lifetime = (is_baseline && cache.reports_writes).then(|| cache.lifetime());
        Assessment {
            cost,
            is_underpriced,
            cache_break,
            omissions: Omissions::default(),
            rates,
            idle_ms,
            write_lifetime,
        }
    }

    /// What is cached now, and what losing it would cost. `None` while no cache is in use.
    pub fn outlook(&self) -> Option<Outlook> {
        let Conversation { cache, compacted, last_sent_ms, .. } = &self.conversation;
        let cached_tokens = self.conversation.reusable().filter(|_| cache.is_used && !compacted)?;
        let lifetime = cache.lifetime();
        let written = Some(cached_tokens).filter(|_| cache.reports_writes);
        let rebuild = Tokens {
            input: Some(cached_tokens),
            cache_write: written,
            cache_write_1h: written.filter(|_| lifetime == Lifetime::OneHour),
            ..Tokens::default()
        };
        (cached_tokens > 0).then(|| Outlook {
            cached_tokens,
            last_used_ms: *last_sent_ms,
            lifetime,
            at_stake: self.rates.and_then(|rates| rates.waste(&rebuild, cached_tokens)),
        })
    }

    /// A model that shows no use of a cache may have none. But a prompt whose start keeps changing
    /// never reads one either, and its digests say so.
    fn could_have_hit(&self, facts: &Facts, call: &Call) -> bool {
        let caches = |labels| self.caching_models.contains(model_name(labels));
        self.conversation.cache.is_used
            || uses_cache(&call.tokens)
            || caches(&facts.before)
            || caches(&facts.now)
            || facts.start_changed()
            || facts.stands_alone
    }
}

fn diagnose(facts: Facts, call: &Call, rates: Option<Rates>) -> Option<Box<Break>> {
    let Facts { reusable, prompt, read, idle_ms, is_summary, .. } = facts;
    let lost_tokens = reusable.min(prompt).saturating_sub(read);
    let diagnosis = Diagnosis::of(facts);
    let cause = diagnosis.cause();
    // How much of a warm cache a summary can read is up to the agent's way of asking for one.
    if is_summary && cause != Cause::Expired {
        return None;
    }
    let waste = match cause.is_expected() {
        true => Some(Usd::ZERO),
        false => rates.and_then(|rates| rates.waste(&call.tokens, lost_tokens)),
    };
    Some(Box::new(Break {
        labels: call.labels.clone(),
        step_ref: call.step_ref.clone(),
        occurred_at_ms: call.occurred_at_ms,
        cause,
        changed: diagnosis.changed(),
        stated: diagnosis.is_stated(),
        lost_tokens,
        read_tokens: read,
        idle_ms,
        waste,
        is_underpriced: rates.is_some_and(|rates| rates.is_floor),
        diagnosis,
    }))
}
