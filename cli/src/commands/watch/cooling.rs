//! Which costly caches are about to go cold.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use stepfeed_harnesses::Labels;
use stepfeed_insight::Outlook;

const COSTLY_USD: f64 = 0.10;
/// For a model with no price.
const COSTLY_TOKENS: u64 = 50_000;
/// The warning comes when a fifth of the lifetime is left, but no earlier than this.
const MAX_LEAD_MS: u64 = 5 * 60 * 1000;

/// The cache of each session, by harness and id.
#[derive(Default)]
pub(super) struct Cooling(BTreeMap<(String, String), Cache>);

struct Cache {
    labels: Arc<Labels>,
    outlook: Outlook,
    /// `None` once the warning has been given, or if none is called for.
    warn_at_ms: Option<u64>,
}

impl Cooling {
    /// Takes a session's outlook after its latest call.
    pub(super) fn note(&mut self, labels: &Arc<Labels>, outlook: Option<Outlook>) {
        let key = (labels.harness.clone(), labels.session.clone());
        let known = self.0.remove(&key);
        // A subagent that has fallen silent has ended, and nobody could keep its cache warm.
        let Some(outlook) = outlook.filter(|_| labels.parent_session.is_none()) else { return };
        let warn_at_ms = match known {
            Some(known) if known.outlook.last_used_ms == outlook.last_used_ms => known.warn_at_ms,
            _ => warn_at_ms(&outlook),
        };
        self.0.insert(key, Cache { labels: labels.clone(), outlook, warn_at_ms });
    }

    pub(super) fn time_to_next(&self, now_ms: u64) -> Option<Duration> {
        let next_ms = self.0.values().filter_map(|cache| cache.warn_at_ms).min()?;
        Some(Duration::from_millis(next_ms.saturating_sub(now_ms)))
    }

    /// The caches to warn of now. Each comes once, until a step has used it again.
    pub(super) fn take_due(&mut self, now_ms: u64) -> Vec<(Arc<Labels>, Outlook)> {
        self.0.retain(|_, cache| cache.outlook.is_warm(now_ms) == Some(true));
        let take = |cache: &mut Cache| {
            cache.warn_at_ms.take_if(|at_ms| *at_ms <= now_ms)?;
            Some((cache.labels.clone(), cache.outlook))
        };
        self.0.values_mut().filter_map(take).collect()
    }
}

fn warn_at_ms(outlook: &Outlook) -> Option<u64> {
    let is_costly = match outlook.at_stake {
        Some(usd) => usd.dollars() >= COSTLY_USD,
        None => outlook.cached_tokens >= COSTLY_TOKENS,
    };
    let lead_ms = MAX_LEAD_MS.min(outlook.lifetime.ms() / 5);
    outlook.cold_at_ms().filter(|_| is_costly).map(|cold_at_ms| cold_at_ms.saturating_sub(lead_ms))
}

#[cfg(test)]
mod tests {
    use stepfeed_insight::{Lifetime, Usd};

    use super::*;

    const MINUTE: u64 = 60_000;

    fn outlook(lifetime: Lifetime, dollars: f64, last_used_ms: u64) -> Option<Outlook> {
        let at_stake = Some(Usd::from_dollars(dollars));
        Some(Outlook { cached_tokens: 100_000, last_used_ms, lifetime, at_stake })
    }

    /// The minutes in which warnings come, if the outlook is noted anew before each.
    fn warnings(labels: Labels, outlook_at: impl Fn(u64) -> Option<Outlook>) -> Vec<u64> {
        let (mut cooling, labels) = (Cooling::default(), Arc::new(labels));
        let warns = |&minute: &u64| {
            cooling.note(&labels, outlook_at(minute));
            !cooling.take_due(minute * MINUTE).is_empty()
        };
        (0..120).filter(warns).collect()
    }

    #[test]
    fn each_idle_spell_gets_one_warning_in_time() {
        let main = Labels::default;
        assert_eq!(warnings(main(), |_| outlook(Lifetime::OneHour, 1.0, 0)), [55]);
        let hourly = |minute| outlook(Lifetime::FiveMinutes, 1.0, minute / 60 * 60 * MINUTE);
        assert_eq!(warnings(main(), hourly), [4, 64]);
    }

    #[test]
    fn there_is_none_where_nothing_can_or_need_be_done() {
        let main = Labels::default;
        let subagent = Labels { parent_session: Some("parent".into()), ..main() };
        let costly = outlook(Lifetime::FiveMinutes, 1.0, 0);
        assert!(warnings(subagent, |_| costly).is_empty());
        assert!(warnings(main(), |minute| costly.filter(|_| minute > 5)).is_empty());
        assert!(warnings(main(), |minute| costly.filter(|_| minute < 2)).is_empty());
        assert!(warnings(main(), |_| outlook(Lifetime::FiveMinutes, 0.05, 0)).is_empty());
        assert!(warnings(main(), |_| outlook(Lifetime::Unknown, 1.0, 0)).is_empty());
    }
}
