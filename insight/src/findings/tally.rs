//! The sums behind the findings.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use stepfeed_call::{Call, Labels};

use super::finding::{Finding, FindingKind};
use super::session_sums::{LARGE_PROMPT, MOST_OF_A_KIND, SumWithSessions};
use super::versions::{SessionVersions, VersionTally};
use crate::advice::OtherLifetime;
use crate::conversation::uses_cache;
use crate::diagnosis::loses_turn_to_plan_reminder;
use crate::merge::merge_maps;
use crate::{Analyst, Assessment, Cause, Lifetime, Losses, Totals};

/// Fewer breaks than this can stop at one size by chance.
const FEWEST_SAME_STOPS: u64 = 5;

#[derive(Clone, Debug, Default)]
pub(crate) struct FindingTally {
    plan_reminder: SumWithSessions<Losses>,
    /// By agent and read.
    stops: BTreeMap<(String, u64), SumWithSessions<Losses>>,
    versions: VersionTally,
    /// The steps that used five minutes, and those that used an hour.
    lifetimes: [SumWithSessions<OtherLifetime>; 2],
    never_cached: SumWithSessions<Totals>,
}

/// One session's part of the findings, in the making.
#[derive(Default)]
pub(crate) struct SessionFindings<'a> {
    plan_reminder: Losses,
    stops: BTreeMap<u64, Losses>,
    versions: SessionVersions<'a>,
}

impl<'a> SessionFindings<'a> {
    pub(crate) fn record(&mut self, analyst: &Analyst, call: &'a Call, assessment: &Assessment) {
        // A rate needs the steps that did not break too.
        if analyst.filter.selects_cause(None) {
            self.versions.record(call, assessment);
        }
        let Some(found) = assessment.cache_break.as_deref() else { return };
        let facts = &found.diagnosis.facts;
        match found.cause {
            Cause::ModeChanged if loses_turn_to_plan_reminder(facts) => {
                self.plan_reminder += found.into();
            }
            // A best-effort cache that misses falls back to the same shared start each time.
            Cause::Unexplained if facts.best_effort && !facts.missed_before => {}
            Cause::Unexplained
            | Cause::ToolsChanged
            | Cause::SystemChanged
            | Cause::MessagesChanged
                if found.read_tokens > 0 =>
            {
                *self.stops.entry(found.read_tokens).or_default() += found.into();
            }
            _ => {}
        }
    }
}

impl FindingTally {
    /// Takes a session's part, with all of its calls and the totals of the selected ones.
    pub(crate) fn add(
        &mut self,
        found: SessionFindings<'_>,
        lifetimes: [OtherLifetime; 2],
        session: &[Call],
        selected: &Totals,
    ) {
        let Some(labels) = session.first().map(|call| -> &Labels { &call.labels }) else { return };
        if found.plan_reminder.breaks > 0 {
            self.plan_reminder.list_session(labels, found.plan_reminder.waste).sum +=
                found.plan_reminder;
        }
        for (read, losses) in found.stops {
            let stop = self.stops.entry((labels.harness.clone(), read)).or_default();
            stop.list_session(labels, losses.waste).sum += losses;
        }
        self.versions.add(found.versions);
        for (total, sums) in self.lifetimes.iter_mut().zip(lifetimes).filter(|it| it.1.steps > 0) {
            let difference =
                sums.paid.max(sums.instead).saturating_sub(sums.paid.min(sums.instead));
            total.list_session(labels, Some(difference).into()).sum += sums;
        }

        let large = session.iter().filter(|call| call.tokens.prompt() >= LARGE_PROMPT);
        // One miss can be chance, and a first step has nothing to read.
        if selected.steps > 0
            && selected.losses.breaks == 0
            && !session.iter().any(|call| uses_cache(&call.tokens))
            && large.count() >= 3
        {
            self.never_cached.list_session(labels, selected.cost).sum += selected;
        }
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.plan_reminder.merge(other.plan_reminder, |sum, more| *sum += more);
        merge_maps(&mut self.stops, other.stops, |stop, more| {
            stop.merge(more, |sum, more| *sum += more);
        });
        self.versions.merge(other.versions);
        for (total, more) in self.lifetimes.iter_mut().zip(other.lifetimes) {
            total.merge(more, |sum, more| *sum += more);
        }
        self.never_cached.merge(other.never_cached, |sum, more| *sum += &more);
    }

    pub(crate) fn finish(self) -> Vec<Finding> {
        let plan_reminder = (self.plan_reminder.sum.breaks > 1).then(|| {
            self.plan_reminder.into_finding(|losses| FindingKind::PlanReminder { losses })
        });

        let stops = self.stops.into_iter().filter(|(_, it)| it.sum.breaks >= FEWEST_SAME_STOPS);
        let mut stops: Vec<_> = stops.collect();
        stops.sort_by_key(|(_, stop)| Reverse(stop.sum));
        let stops = stops.into_iter().take(MOST_OF_A_KIND).map(|((harness, read), stop)| {
            stop.into_finding(|losses| FindingKind::SameStop { harness, read_tokens: read, losses })
        });

        let lifetimes = [Lifetime::FiveMinutes, Lifetime::OneHour].into_iter().zip(self.lifetimes);
        let lifetimes =
            lifetimes.filter(|(_, it)| it.sum.paid != it.sum.instead).map(|(used, it)| {
                it.into_finding(|OtherLifetime { steps, pauses, paid, instead }| {
                    let (cost_5m, cost_1h) =
                        if used == Lifetime::OneHour { (instead, paid) } else { (paid, instead) };
                    FindingKind::Lifetime { used, steps, pauses, cost_5m, cost_1h }
                })
            });
        let never_cached = (self.never_cached.sum.steps > 0).then(|| {
            self.never_cached.into_finding(|totals| FindingKind::NeverCached {
                prompt_tokens: totals.tokens.prompt(),
                cost: totals.cost,
            })
        });

        let repeating = plan_reminder.into_iter().chain(stops).chain(self.versions.finish());
        repeating.chain(lifetimes).chain(never_cached).collect()
    }
}
