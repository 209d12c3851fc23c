//! What is worth knowing besides breaks: caches never used, and the choice of lifetime.

use std::fmt;

use stepfeed_call::Call;
use stepfeed_contract::Tokens;

use crate::totals::add;
use crate::tracker::uses_cache;
use crate::wording::{counted, tokens};
use crate::{Amount, Assessment, Cause, Lifetime, Totals, Usd};

/// A prompt this large is well above every provider's minimum for caching.
const LARGE_PROMPT: u64 = 10_000;

/// Something that the calls show. Its `Display` is a sentence or two for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    /// Sessions that sent large prompts again and again, and show no use of a cache.
    NeverCached {
        /// How many sessions.
        sessions: u64,
        /// Their prompt tokens.
        prompt_tokens: u64,
        /// What they cost.
        cost: Amount,
    },
    /// What the steps that used one lifetime would have cost with the other, on the same pauses.
    Lifetime {
        /// The lifetime that they used: five minutes or an hour.
        used: Lifetime,
        /// How many steps.
        steps: u64,
        /// The pauses of between five minutes and an hour, which only the longer one survives.
        pauses: u64,
        /// Their cost with five minutes.
        cost_5m: Usd,
        /// Their cost with an hour.
        cost_1h: Usd,
    },
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NeverCached { sessions, prompt_tokens, cost } => write!(
                formatter,
                "{} sent large prompts and never read a cache ({} tokens, {cost}): not cached, or \
                 not reported.",
                counted(sessions, "session"),
                tokens(prompt_tokens),
            ),
            Self::Lifetime { used, steps, pauses, cost_5m, cost_1h } => {
                let (own, other, paid, instead) = match used {
                    Lifetime::OneHour => ("1-hour", "5-minute", cost_1h, cost_5m),
                    _ => ("5-minute", "1-hour", cost_5m, cost_1h),
                };
                write!(
                    formatter,
                    "A {other} cache would have cost {} {} on the {} that used the {own} one ({} \
                     of 5 to 60 min).",
                    paid.max(instead).saturating_sub(paid.min(instead)),
                    if instead < paid { "less" } else { "more" },
                    counted(steps, "step"),
                    counted(pauses, "pause"),
                )
            }
        }
    }
}

/// The sums behind the findings.
#[derive(Clone, Debug, Default)]
pub(super) struct Findings {
    never_cached_sessions: u64,
    never_cached: Totals,
    on_5m: WhatIf,
    on_1h: WhatIf,
}

#[derive(Clone, Copy, Debug, Default)]
struct WhatIf {
    steps: u64,
    pauses: u64,
    paid: Usd,
    instead: Usd,
}

impl WhatIf {
    fn merge(&mut self, other: Self) {
        self.steps += other.steps;
        self.pauses += other.pauses;
        self.paid += other.paid;
        self.instead += other.instead;
    }
}

impl Findings {
    pub(super) fn record_step(&mut self, call: &Call, found: &Assessment) {
        let (Some(rates), Some(paid)) = (found.rates, found.cost) else { return };
        if !rates.prices_lifetimes() {
            return;
        }
        let paused =
            found.idle_ms > Lifetime::FiveMinutes.ms() && found.idle_ms <= Lifetime::OneHour.ms();
        let mut read = call.tokens.cache_read.unwrap_or(0);
        let mut written = call.tokens.cache_write.unwrap_or(0);
        let (what_if, written_1h) = match found.write_lifetime {
            Some(Lifetime::FiveMinutes) => {
                let expiry = found.cache_break.as_ref().filter(|it| it.cause == Cause::Expired);
                let kept = expiry.filter(|_| paused).map_or(0, |it| it.lost_tokens.min(written));
                written -= kept;
                add(&mut read, kept);
                (&mut self.on_5m, written)
            }
            Some(Lifetime::OneHour) => {
                if paused {
                    add(&mut written, std::mem::take(&mut read));
                }
                (&mut self.on_1h, 0)
            }
            _ => return,
        };
        let instead = rates.cost(&Tokens {
            cache_read: Some(read),
            cache_write: Some(written),
            cache_write_1h: Some(written_1h),
            ..call.tokens
        });
        what_if.merge(WhatIf { steps: 1, pauses: u64::from(paused), paid, instead });
    }

    /// Takes a whole session, and the totals of its selected calls.
    pub(super) fn record_session(&mut self, session: &[Call], selected: &Totals) {
        let large = session.iter().filter(|call| call.tokens.prompt() >= LARGE_PROMPT);
        // One miss can be chance, and a first step has nothing to read.
        if selected.steps > 0
            && !session.iter().any(|call| uses_cache(&call.tokens))
            && large.count() >= 3
        {
            self.never_cached_sessions += 1;
            self.never_cached += selected;
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.never_cached_sessions += other.never_cached_sessions;
        self.never_cached += &other.never_cached;
        self.on_5m.merge(other.on_5m);
        self.on_1h.merge(other.on_1h);
    }

    pub(super) fn finish(self) -> Vec<Finding> {
        let never_cached = (self.never_cached_sessions > 0).then(|| Finding::NeverCached {
            sessions: self.never_cached_sessions,
            prompt_tokens: self.never_cached.tokens.prompt(),
            cost: self.never_cached.cost,
        });
        let (short, long) = (self.on_5m, self.on_1h);
        let lifetimes = [
            (Lifetime::FiveMinutes, short, short.paid, short.instead),
            (Lifetime::OneHour, long, long.instead, long.paid),
        ];
        let lifetimes = lifetimes.into_iter().filter(|(.., cost_5m, cost_1h)| cost_5m != cost_1h);
        let lifetimes = lifetimes.map(|(used, WhatIf { steps, pauses, .. }, cost_5m, cost_1h)| {
            Finding::Lifetime { used, steps, pauses, cost_5m, cost_1h }
        });
        lifetimes.chain(never_cached).collect()
    }
}
