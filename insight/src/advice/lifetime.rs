//! What steps would have cost with the other cache lifetime, on the same pauses.

use std::ops::AddAssign;

use stepfeed_call::{Call, Tokens};

use crate::totals::add;
use crate::{Assessment, Cause, Lifetime, Usd};

/// Sums over steps, by the lifetime that they used.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Lifetimes {
    /// Five minutes, and an hour.
    pub(crate) by_use: [OtherLifetime; 2],
    /// The time of the latest step, and whether it used an hour.
    pub(super) latest: Option<(u64, bool)>,
}

impl Lifetimes {
    pub(super) fn record(&mut self, call: &Call, found: &Assessment) {
        if let Some((used_an_hour, sums)) = OtherLifetime::of(call, found) {
            self.by_use[usize::from(used_an_hour)] += sums;
            self.latest = Some((call.occurred_at_ms, used_an_hour));
        }
    }

    pub(super) fn join(&mut self, other: Self) {
        self.by_use.iter_mut().zip(other.by_use).for_each(|(sums, more)| *sums += more);
        self.latest = self.latest.max(other.latest);
    }
}

/// Sums over steps that used one lifetime.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct OtherLifetime {
    pub(crate) steps: u64,
    /// The pauses of between five minutes and an hour.
    pub(crate) pauses: u64,
    pub(crate) paid: Usd,
    pub(crate) instead: Usd,
}

impl OtherLifetime {
    /// Whether a step used the 1-hour lifetime, and its sums, if its model prices the two apart.
    fn of(call: &Call, found: &Assessment) -> Option<(bool, Self)> {
        let rates = found.rates.filter(|rates| rates.prices_lifetimes())?;
        let paused =
            found.idle_ms > Lifetime::FiveMinutes.ms() && found.idle_ms <= Lifetime::OneHour.ms();
        let mut read = call.tokens.cache_read.unwrap_or(0);
        let mut written = call.tokens.cache_write.unwrap_or(0);
        let used_an_hour = match found.write_lifetime? {
            Lifetime::FiveMinutes => {
                let spared = found.cache_break.as_ref().filter(|it| {
                    paused && it.cause == Cause::Expired && it.diagnosis.would_have_held()
                });
                let kept = spared.map_or(0, |it| it.lost_tokens.min(written));
                written -= kept;
                add(&mut read, kept);
                false
            }
            Lifetime::OneHour => {
                if paused {
                    add(&mut written, std::mem::take(&mut read));
                }
                true
            }
            _ => return None,
        };
        let instead = rates.cost(&Tokens {
            cache_read: Some(read),
            cache_write: Some(written),
            cache_write_1h: Some(if used_an_hour { 0 } else { written }),
            ..call.tokens
        });
        let paid = rates.cost(&call.tokens);
        Some((used_an_hour, Self { steps: 1, pauses: paused.into(), paid, instead }))
    }
}

impl AddAssign for OtherLifetime {
    fn add_assign(&mut self, other: Self) {
        self.steps += other.steps;
        self.pauses += other.pauses;
        self.paid += other.paid;
        self.instead += other.instead;
    }
}
