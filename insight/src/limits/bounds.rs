//! Where each limit window starts and ends: as an agent recorded it, or else inferred.

use std::collections::BTreeMap;

use stepfeed_call::{Call, RateWindow};

use crate::merge::merge_maps;
use crate::units::{HOUR_MS, MINUTE_MS};

/// Reports of one window's end drift by up to a minute. Two ends this close are one window's.
const DRIFT_MS: u64 = 2 * MINUTE_MS;
/// The lengths that are inferred for calls that come with no figures.
const INFERRED_MINUTES: [u32; 2] = [RateWindow::FIVE_HOURS, RateWindow::WEEK];

/// A limit's name, a window's length, and its reported end.
type ReportKey = (Option<String>, u32, u64);

/// What the calls say about the windows, by agent.
#[derive(Default)]
pub(super) struct Evidence(BTreeMap<String, AgentEvidence>);

#[derive(Default)]
struct AgentEvidence {
    /// The highest figure of each.
    reports: BTreeMap<ReportKey, Peak>,
    /// Of the calls with no figures: the time of each session's first and last in each hour.
    unreported_ms: Vec<u64>,
}

#[derive(Clone, Copy, Default)]
struct Peak {
    used_percent: f64,
    full_at_ms: Option<u64>,
}

/// The bounds of one window.
pub(super) struct Span {
    pub(super) name: Option<String>,
    pub(super) minutes: u32,
    pub(super) starts_at_ms: u64,
    pub(super) resets_at_ms: u64,
    pub(super) used_percent: Option<f64>,
    pub(super) full_at_ms: Option<u64>,
}

/// Every window, with its agent.
#[derive(Default)]
pub(super) struct Bounds {
    /// Ordered by agent, then by limit and length, with the recorded before the inferred, and by end.
    spans: Vec<(String, Span)>,
}

/// The windows of one agent: a series for each limit, length and basis, with its first index.
pub(super) struct AgentBounds<'a>(Vec<(usize, &'a [(String, Span)])>);

impl Peak {
    fn join(&mut self, other: Self) {
        self.used_percent = self.used_percent.max(other.used_percent);
        self.full_at_ms = self.full_at_ms.into_iter().chain(other.full_at_ms).min();
    }
}

impl Evidence {
    pub(super) fn add(&mut self, session: &[Call]) {
        let Some(first) = session.first() else { return };
        let agent = self.0.entry(first.labels.harness.clone()).or_default();
        let is_alike = |a: &Call, b: &Call| {
            a.rate_limits == b.rate_limits
                && a.occurred_at_ms / HOUR_MS == b.occurred_at_ms / HOUR_MS
        };
        for run in session.chunk_by(is_alike) {
            let [first_ms, last_ms] = [&run[0], &run[run.len() - 1]].map(|it| it.occurred_at_ms);
            let Some(limits) = &run[0].rate_limits else {
                agent.unreported_ms.extend([first_ms, last_ms]);
                continue;
            };
            for window in &limits.windows {
                let full_at_ms = window.is_full().then_some(first_ms);
                let key = (limits.name.clone(), window.minutes, window.resets_at_ms);
                let peak = Peak { used_percent: window.used_percent, full_at_ms };
                agent.reports.entry(key).or_default().join(peak);
            }
        }
    }

    pub(super) fn merge(mut self, other: Self) -> Self {
        merge_maps(&mut self.0, other.0, |agent, other| {
            merge_maps(&mut agent.reports, other.reports, Peak::join);
            agent.unreported_ms.extend(other.unreported_ms);
        });
        self
    }

    pub(super) fn into_bounds(self, may_infer: impl Fn(&str) -> bool) -> Bounds {
        let mut bounds = Bounds::default();
        for (harness, AgentEvidence { reports, mut unreported_ms }) in self.0 {
            if !may_infer(&harness) {
                unreported_ms.clear();
            }
            unreported_ms.sort_unstable();
            let recorded = recorded(reports);
            let inferred =
                INFERRED_MINUTES.map(|minutes| infer(minutes, &unreported_ms, &recorded));
            let spans = recorded.into_iter().chain(inferred.into_iter().flatten());
            bounds.spans.extend(spans.map(|span| (harness.clone(), span)));
        }
        bounds
    }
}

/// Joins the reports whose ends differ only by drift. The latest end counts.
fn recorded(reports: BTreeMap<ReportKey, Peak>) -> Vec<Span> {
    let reports = Vec::from_iter(reports);
    let windows =
        reports.chunk_by(|(a, _), (b, _)| (&a.0, a.1) == (&b.0, b.1) && b.2 - a.2 <= DRIFT_MS);
    let span = |reports: &[(ReportKey, Peak)]| {
        let ((name, minutes, resets_at_ms), mut peak) = reports[reports.len() - 1].clone();
        reports.iter().for_each(|(_, other)| peak.join(*other));
        let starts_at_ms = resets_at_ms.saturating_sub(u64::from(minutes) * MINUTE_MS);
        let (used_percent, full_at_ms) = (Some(peak.used_percent), peak.full_at_ms);
        Span { name, minutes, starts_at_ms, resets_at_ms, used_percent, full_at_ms }
    };
    windows.map(span).collect()
}

/// Windows for the times that lie in no recorded one. They give way to recorded ones at both ends.
fn infer(minutes: u32, times_ms: &[u64], recorded: &[Span]) -> Vec<Span> {
    let recorded = recorded.iter().filter(|span| span.name.is_none() && span.minutes == minutes);
    let (mut recorded, mut covered_until_ms) = (recorded.peekable(), 0);
    let mut spans = Vec::new();
    for &at_ms in times_ms {
        while let Some(begun) = recorded.next_if(|span| span.starts_at_ms <= at_ms) {
            covered_until_ms = begun.resets_at_ms.max(covered_until_ms);
        }
        if at_ms < covered_until_ms {
            continue;
        }
        let starts_at_ms = (at_ms - at_ms % HOUR_MS).max(covered_until_ms);
        let next_ms = recorded.peek().map_or(u64::MAX, |next| next.starts_at_ms);
        let resets_at_ms = starts_at_ms.saturating_add(u64::from(minutes) * MINUTE_MS).min(next_ms);
        let (name, used_percent, full_at_ms) = (None, None, None);
        spans.push(Span { name, minutes, starts_at_ms, resets_at_ms, used_percent, full_at_ms });
        covered_until_ms = resets_at_ms;
    }
    spans
}

impl Bounds {
    pub(super) fn get(&self, index: usize) -> (&str, &Span) {
        let (harness, span) = &self.spans[index];
        (harness, span)
    }

    pub(super) fn of_agent(&self, harness: &str) -> AgentBounds<'_> {
        let mut at = self.spans.partition_point(|(agent, _)| agent.as_str() < harness);
        let mut series = Vec::new();
        while let Some((_, first)) = self.spans.get(at).filter(|(agent, _)| agent == harness) {
            let rest = &self.spans[at..];
            let length = rest
                .partition_point(|(agent, it)| agent == harness && it.series() == first.series());
            series.push((at, &rest[..length]));
            at += length;
        }
        AgentBounds(series)
    }
}

impl Span {
    fn series(&self) -> (Option<&str>, u32, bool) {
        (self.name.as_deref(), self.minutes, self.used_percent.is_some())
    }
}

impl AgentBounds<'_> {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The windows that a call counts in: those that it names, or else those that hold its time.
    pub(super) fn holding(&self, call: &Call) -> impl Iterator<Item = usize> {
        self.spans_of(call).map(|(index, _)| index)
    }

    /// When the first of a call's windows ends.
    pub(super) fn first_reset_ms(&self, call: &Call) -> u64 {
        self.spans_of(call).map(|(_, span)| span.resets_at_ms).min().unwrap_or(0)
    }

    /// The window that refused a request: the longest that is full, or else the shortest.
    pub(super) fn that_refused(&self, call: &Call) -> Option<usize> {
        let full = call.rate_limits.iter().flat_map(|it| &it.windows).filter(|it| it.is_full());
        let minutes = full.map(|window| window.minutes).max();
        let spans = self.spans_of(call).filter(|(_, it)| minutes.is_none_or(|m| it.minutes == m));
        spans.min_by_key(|(_, span)| span.minutes).map(|(index, _)| index)
    }

    fn spans_of(&self, call: &Call) -> impl Iterator<Item = (usize, &Span)> {
        self.0.iter().filter_map(|&(first, spans)| {
            let ending_from = |from_ms| {
                let at = spans.partition_point(|(_, span)| span.resets_at_ms < from_ms);
                spans.get(at).map(|(_, span)| (first + at, span))
            };
            let (name, minutes, is_recorded) = spans[0].1.series();
            match &call.rate_limits {
                Some(limits) if is_recorded && limits.name.as_deref() == name => ending_from(
                    limits.windows.iter().find(|it| it.minutes == minutes)?.resets_at_ms,
                ),
                None if name.is_none() => ending_from(call.occurred_at_ms.saturating_add(1))
                    .filter(|(_, span)| span.starts_at_ms <= call.occurred_at_ms),
                _ => None,
            }
        })
    }
}
