//! Follows one session's cache from step to step.

use std::collections::BTreeSet;
use std::sync::Arc;

use stepfeed_call::{Call, CallKind, Labels};
use stepfeed_contract::Tokens;

use crate::breaks::{Context, model_change};
use crate::policy::Family;
use crate::prices::{Price, Pricer, Rates};
use crate::{Amount, Break, Lifetime, Outlook, Prices, Usd};

/// A break loses more than one part in this many of what was reusable.
const LOSS_SHARE: u64 = 20;

/// What one call cost, and whether it broke the cache.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assessment {
    /// The list price; else what the agent recorded; else unknown.
    pub cost: Option<Usd>,
    /// Whether the cost is known to be too low, as at a tier that the price list lacks.
    pub is_underpriced: bool,
    /// The break, if the call is one.
    pub cache_break: Option<Box<Break>>,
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
/// It cannot see ahead, so what a report later calls a provider miss is a changed prefix here, and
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
    cache: Cache,
    baseline: Option<Baseline>,
    last_step_ms: u64,
    /// Whether the session was compacted since the baseline.
    compacted: bool,
}

/// What is known about the cache of the model in use.
#[derive(Clone, Debug, Default)]
struct Cache {
    /// The first labels that named the model.
    owner: Option<Arc<Labels>>,
    family: Family,
    is_used: bool,
    reports_writes: bool,
    written_lifetime: Option<Lifetime>,
}

impl Cache {
    fn lifetime(&self) -> Lifetime {
        self.written_lifetime.unwrap_or(self.family.lifetime(self.reports_writes))
    }
}

/// The latest step of the conversation that said how much it read.
#[derive(Clone, Debug)]
struct Baseline {
    labels: Arc<Labels>,
    tokens: Tokens,
    rates: Option<Rates>,
    missed_all: bool,
}

impl Baseline {
    fn reusable(&self, reports_writes: bool) -> u64 {
        let uncached = self.tokens.input.filter(|_| reports_writes);
        self.tokens.prompt().saturating_sub(uncached.unwrap_or(0))
    }
}

pub(crate) fn uses_cache(tokens: &Tokens) -> bool {
    tokens.cache_read > Some(0) || tokens.cache_write > Some(0)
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
        let idle_ms = match self.baseline {
            Some(_) => call.occurred_at_ms.saturating_sub(self.last_step_ms),
            None => 0,
        };
        let mut assessment = Assessment {
            cost,
            is_underpriced,
            cache_break: None,
            rates,
            idle_ms,
            write_lifetime: None,
        };

        self.compacted |= call.after_compaction || call.kind == CallKind::Summary;
        match (call.kind, call.tokens.cache_read) {
            // A summary may have a prompt of its own; the step after it shows what was lost.
            (CallKind::CostOnly, _) | (CallKind::Summary, None | Some(0)) => return assessment,
            (CallKind::Summary, _) => {}
            // Unknown is not a miss, and says nothing of what is cached now.
            (_, None) => {
                let before = self.baseline.as_ref().map_or(0, |baseline| baseline.tokens.prompt());
                self.compacted |= Context::has_dropped(before, call.tokens.prompt());
            }
            (_, Some(read)) => {
                let switched = self.switches_model(&call.labels);
                // Writes show that this cache reports them, and so held only what it said before.
                self.cache.reports_writes |= !switched && call.tokens.cache_write > Some(0);
                assessment.cache_break = self.find_break(call, read, &assessment, rest);
                if switched {
                    self.cache = Cache::default();
                }
                self.learn(call);
                assessment.write_lifetime =
                    self.cache.reports_writes.then(|| self.cache.lifetime());
                self.rebase(call, rates, read == 0 && assessment.cache_break.is_some());
            }
        }
        self.last_step_ms = call.occurred_at_ms;
        assessment
    }

    /// What is cached now, and what losing it would cost. `None` while no cache is in use.
    pub fn outlook(&self) -> Option<Outlook> {
        let baseline = self.baseline.as_ref().filter(|_| self.cache.is_used && !self.compacted)?;
        let cached_tokens = baseline.reusable(self.cache.reports_writes);
        let lifetime = self.cache.lifetime();
        let written = Some(cached_tokens).filter(|_| self.cache.reports_writes);
        let rebuild = Tokens {
            input: Some(cached_tokens),
            cache_write: written,
            cache_write_1h: written.filter(|_| lifetime == Lifetime::OneHour),
            ..Tokens::default()
        };
        (cached_tokens > 0).then(|| Outlook {
            cached_tokens,
            last_used_ms: self.last_step_ms,
            lifetime,
            at_stake: baseline.rates.and_then(|rates| rates.waste(&rebuild, cached_tokens)),
        })
    }

    fn switches_model(&self, labels: &Arc<Labels>) -> bool {
        let owner = self.cache.owner.as_ref();
        owner.is_some_and(|owner| {
            !Arc::ptr_eq(owner, labels) && model_change(owner, labels).is_some()
        })
    }

    fn learn(&mut self, call: &Call) {
        let cache = &mut self.cache;
        if let (None, Some(model)) = (&cache.owner, &call.labels.model) {
            cache.family = Family::of(model);
            cache.owner = Some(call.labels.clone());
        }
        if !cache.is_used && uses_cache(&call.tokens) {
            cache.is_used = true;
            self.caching_models.insert(model_name(&call.labels).to_owned());
        }
        cache.reports_writes |= call.tokens.cache_write > Some(0);
        cache.written_lifetime = Lifetime::written(&call.tokens).or(cache.written_lifetime);
    }

    fn rebase(&mut self, call: &Call, rates: Option<Rates>, missed_all: bool) {
        let labels = match self.baseline.take() {
            // A replay's record lacks the settings of the request that it repeats.
            Some(Baseline { labels, .. })
                if call.kind == CallKind::CacheWarm || Arc::ptr_eq(&labels, &call.labels) =>
            {
                labels
            }
            _ => call.labels.clone(),
        };
        self.baseline = Some(Baseline { labels, tokens: call.tokens, rates, missed_all });
        self.compacted = false;
    }

    fn find_break(
        &self,
        call: &Call,
        read: u64,
        &Assessment { rates, idle_ms, is_underpriced, .. }: &Assessment,
        rest: &[Call],
    ) -> Option<Box<Break>> {
        let (baseline, cache) = (self.baseline.as_ref()?, &self.cache);
        let (reusable, prompt) = (baseline.reusable(cache.reports_writes), call.tokens.prompt());
        let lost_tokens = reusable.min(prompt).saturating_sub(read);
        if lost_tokens <= cache.family.rounding().max(reusable / LOSS_SHARE) {
            return None;
        }
        let caches = |labels| self.caching_models.contains(model_name(labels));
        if !(cache.is_used
            || uses_cache(&call.tokens)
            || caches(&baseline.labels)
            || caches(&call.labels))
        {
            return None;
        }

        let next = rest.iter().find(|next| next.is_step());
        let best_effort = cache.family.is_best_effort(cache.reports_writes);
        let context = Context {
            before: baseline.labels.clone(),
            prompt_before: baseline.tokens.prompt(),
            prompt,
            compacted: self.compacted || Context::has_dropped(baseline.tokens.prompt(), prompt),
            lifetime: cache.lifetime(),
            best_effort,
            lone_miss: best_effort
                && read == 0
                && !baseline.missed_all
                && next.is_some_and(|next| next.tokens.cache_read > Some(0)),
        };
        let (cause, stated) = context.cause(&call.labels, idle_ms);
        let waste = if cause.is_expected() {
            Some(Usd::ZERO)
        } else {
            rates.and_then(|rates| rates.waste(&call.tokens, lost_tokens))
        };
        Some(Box::new(Break {
            labels: call.labels.clone(),
            step_ref: call.step_ref.clone(),
            occurred_at_ms: call.occurred_at_ms,
            cause,
            stated,
            lost_tokens,
            read_tokens: read,
            idle_ms,
            waste,
            is_underpriced,
            context,
        }))
    }
}
