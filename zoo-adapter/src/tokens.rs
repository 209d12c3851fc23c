//! From a record's numbers to disjoint token counts.

use stepfeed_contract::Tokens;
use stepfeed_contract::limits::{MAX_TIME_MS, MAX_TOKENS, is_believable_cost, is_believable_time};

use crate::record::Record;
use crate::{Counts, Dialect, SkipReason};

fn whole(number: f64, most: u64) -> Option<u64> {
    let whole = number as u64;
    (whole as f64 == number && whole <= most).then_some(whole)
}

pub(crate) fn time(ts: f64) -> Option<u64> {
    whole(ts, MAX_TIME_MS).filter(|&at_ms| is_believable_time(at_ms))
}

/// A cost of 0 is the default for a model without a price.
pub(crate) fn cost(recorded: Option<f64>) -> Option<f64> {
    recorded.filter(|&cost| is_believable_cost(cost))
}

impl Counts {
    /// The counts, or `None` if none is positive.
    pub(crate) fn of(record: &Record) -> Result<Option<Self>, SkipReason> {
        let count = |name, member: Option<Option<f64>>| {
            whole(member.flatten().unwrap_or(0.0), MAX_TOKENS).ok_or(SkipReason::BadCount(name))
        };
        let counts = Self {
            tokens_in: count("tokensIn", record.tokens_in)?,
            tokens_out: count("tokensOut", record.tokens_out)?,
            writes: count("cacheWrites", record.cache_writes)?,
            reads: count("cacheReads", record.cache_reads)?,
        };
        Ok(Some(counts).filter(|counts| *counts != Self::default()))
    }
}

/// Decides for each step of a file, in order, whether its `tokensIn` contains the cache.
#[derive(Debug)]
pub(crate) struct TokenMath {
    includes_cache_since_ms: u64,
    /// The decision for the latest step that had a cache count.
    last_excluded: bool,
}

impl TokenMath {
    pub(crate) fn new(Dialect { includes_cache_since_ms, .. }: Dialect) -> Self {
        Self { includes_cache_since_ms, last_excluded: false }
    }

    pub(crate) fn tokens(&mut self, counts: Counts, record: &Record, ts: u64) -> Tokens {
        let Counts { tokens_in, tokens_out, writes, reads } = counts;
        let cached = writes + reads;
        let is_excluded = tokens_in < cached
            || match record.api_protocol.as_ref().and_then(Option::as_deref) {
                Some("anthropic") => {
                    record.request().is_some() || ts < self.includes_cache_since_ms
                }
                Some(_) => false,
                None => writes > 0 && self.last_excluded,
            };
        if cached > 0 {
            self.last_excluded = is_excluded;
        }

        let reported = |count| Some(count).filter(|&count| count > 0);
        Tokens {
            input: reported(tokens_in).map(|all| if is_excluded { all } else { all - cached }),
            // A provider that reports writes reports reads too, so then a zero is real.
            cache_read: (cached > 0).then_some(reads),
            cache_write: reported(writes),
            output: reported(tokens_out),
            ..Tokens::default()
        }
    }
}
