//! Everything at a glance: spend, waste by cause, sessions, findings.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use stepfeed_call::Call;

use super::break_list::weight;
use super::merge_maps;
use super::sessions::SessionSum;
use crate::advice::SessionAdvice;
use crate::breaks::waste_label;
use crate::findings::{FindingTally, SessionFindings};
use crate::wording::{counted, tokens};
use crate::{
    Advice, AdviceTally, Analyst, Break, Cause, Field, Finding, Losses, Period, PeriodRow,
    PeriodTally, SessionTally, SessionTree, Tally, Totals,
};

const COSTLIEST_BREAKS: usize = 5;

/// The view of `stepfeed report`, and of the page's front.
///
/// ```
/// use stepfeed_insight::{Analyst, OverviewTally, demo};
///
/// let overview = Analyst::default().view(OverviewTally::default(), demo::sessions(1_800_000_000_000));
/// let breaks: u64 = overview.causes.iter().map(|row| row.losses.breaks).sum();
/// assert_eq!(breaks, overview.totals.losses.breaks);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Overview {
    /// The sums of all selected calls.
    pub totals: Totals,
    /// Each day that has calls, oldest first.
    pub days: Vec<PeriodRow>,
    /// Each cause that occurred, costliest first.
    pub causes: Vec<CauseRow>,
    /// Each model, costliest first. Calls that name none are under `None`.
    pub models: Vec<(Option<String>, Totals)>,
    /// Each project, likewise.
    pub projects: Vec<(Option<String>, Totals)>,
    /// The five costliest breaks that wasted something, as a [`BreakList`](crate::BreakList) starts.
    pub costliest_breaks: Vec<Break>,
    /// Every session.
    pub sessions: SessionTree,
    /// What to do.
    pub advice: Advice,
    /// What else the calls show.
    pub findings: Vec<Finding>,
}

/// The breaks of one cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CauseRow {
    /// The cause.
    pub cause: Cause,
    /// Their sums.
    pub losses: Losses,
}

impl CauseRow {
    /// The waste in words: an amount, `unpriced` or `expected`.
    pub fn waste_label(&self) -> String {
        waste_label(&self.cause, self.losses.waste)
    }
}

impl Overview {
    /// What was counted, in one sentence: steps, sessions, agents and dates.
    pub fn scope(&self) -> String {
        let agents = BTreeSet::from_iter(self.sessions.rows.iter().map(|row| &row.labels.harness));
        let agents = match Vec::from_iter(agents)[..] {
            [only] => only.clone(),
            ref several => counted(several.len() as u64, "agent"),
        };
        let dates = match &self.days[..] {
            [first, .., last] => format!("{} to {}", first.start, last.start),
            days => days.iter().map(|day| day.start.to_string()).collect(),
        };
        let sessions = counted(self.sessions.rows.len() as u64, "session");
        format!("{} in {sessions} of {agents}, {dates}.", counted(self.totals.steps, "step"))
    }

    /// The totals per day, or else per week or month, so that the first to the last make no more
    /// than `most` periods if they can. Periods without calls are left out.
    pub fn trend(&self, most: usize) -> (Period, Vec<PeriodRow>) {
        let ends = self.days.first().zip(self.days.last());
        let fits = |period: &Period| {
            ends.is_none_or(|(first, last)| period.between(first.start, last.start) < most)
        };
        let period = [Period::Day, Period::Week].into_iter().find(fits).unwrap_or(Period::Month);
        let mut sums = BTreeMap::<_, Totals>::new();
        for day in &self.days {
            *sums.entry(period.start(day.start)).or_default() += &day.totals;
        }
        (period, sums.into_iter().map(PeriodRow::whole).collect())
    }

    /// What the figures leave out, a sentence each.
    pub fn caveats(&self) -> Vec<String> {
        let unpriced = self.models.iter().filter(|(_, totals)| totals.cost.unpriced() > 0);
        let mut caveats = self.totals.omissions.sentences();
        caveats.extend(unpriced.map(|(model, totals)| {
            let model = model.as_deref().unwrap_or("no model named");
            let steps = counted(totals.cost.unpriced(), "step");
            format!("Unpriced: {model}, {} tokens in {steps}.", tokens(totals.unpriced_tokens))
        }));
        let losses = self.totals.losses;
        if losses.waste.unpriced() > 0 {
            let breaks = counted(losses.waste.unpriced(), "break");
            caveats.push(format!(
                "The waste leaves out {breaks} with no model, or no price for its reads."
            ));
        }
        caveats.extend(self.totals.underpriced_caveat());
        caveats.extend(self.totals.unmeasured_caveat());
        if self.totals.cost.is_partial() {
            caveats.push("A price file can give a model its price.".to_owned());
        }
        caveats
    }
}

/// Makes an [`Overview`].
#[derive(Clone, Debug)]
pub struct OverviewTally {
    days: PeriodTally,
    causes: BTreeMap<Cause, Losses>,
    costliest_breaks: Vec<Break>,
    sessions: SessionTally,
    advice: AdviceTally,
    findings: FindingTally,
}

impl Default for OverviewTally {
    fn default() -> Self {
        Self {
            days: PeriodTally::new(Period::Day, &[Field::Model, Field::Project]),
            causes: BTreeMap::new(),
            costliest_breaks: Vec::new(),
            sessions: SessionTally::default(),
            advice: AdviceTally::default(),
            findings: FindingTally::default(),
        }
    }
}

impl Tally for OverviewTally {
    type View = Overview;

    fn add(&mut self, analyst: &Analyst, session: &[Call]) {
        let mut sum = SessionSum::default();
        let (mut advice, mut findings) = (SessionAdvice::default(), SessionFindings::default());
        analyst.assess(session, |_, call, assessment| {
            sum.record(call, &assessment);
            self.days.record(&analyst.time_zone, call, &assessment);
            advice.record(analyst, call, &assessment);
            findings.record(analyst, call, &assessment);
            if let Some(found) = assessment.cache_break {
                *self.causes.entry(found.cause.clone()).or_default() += Losses::from(&*found);
                keep_if_costliest(&mut self.costliest_breaks, *found);
            }
        });
        if let Some(last) = session.last().filter(|_| !sum.totals.is_empty()) {
            self.findings.add(findings, advice.lifetimes.by_use, session, &sum.totals);
            self.advice.add_part(advice, &last.labels);
        }
        self.sessions.0.extend(sum.into_row());
    }

    fn merge(mut self, other: Self) -> Self {
        merge_maps(&mut self.causes, other.causes, |sum, losses| *sum += losses);
        self.findings.merge(other.findings);
        for found in other.costliest_breaks {
            keep_if_costliest(&mut self.costliest_breaks, found);
        }
        Self {
            advice: self.advice.merge(other.advice),
            days: self.days.merge(other.days),
            sessions: self.sessions.merge(other.sessions),
            ..self
        }
    }

    fn finish(self) -> Overview {
        let (rows, mut days) = (self.days.finish(), BTreeMap::<_, Totals>::new());
        for row in &rows {
            *days.entry(row.start).or_default() += &row.totals;
        }
        let mut causes: Vec<_> =
            self.causes.into_iter().map(|(cause, losses)| CauseRow { cause, losses }).collect();
        causes.sort_by_key(|row| Reverse(row.losses));
        Overview {
            totals: days.values().sum(),
            days: days.into_iter().map(PeriodRow::whole).collect(),
            causes,
            models: sum_by_group(&rows, 0),
            projects: sum_by_group(&rows, 1),
            costliest_breaks: self.costliest_breaks,
            sessions: self.sessions.finish(),
            advice: self.advice.finish(),
            findings: self.findings.finish(),
        }
    }
}

fn keep_if_costliest(costliest: &mut Vec<Break>, found: Break) {
    let place = costliest.partition_point(|kept| weight(kept).lt(&weight(&found)));
    if place < COSTLIEST_BREAKS && found.is_wasteful() {
        costliest.insert(place, found);
        costliest.truncate(COSTLIEST_BREAKS);
    }
}

/// The totals of each value of one of the fields that days are split by, costliest first.
fn sum_by_group(days: &[PeriodRow], field: usize) -> Vec<(Option<String>, Totals)> {
    let mut sums = BTreeMap::<_, Totals>::new();
    for day in days {
        *sums.entry(&day.group[field]).or_default() += &day.totals;
    }
    let mut sums = Vec::from_iter(sums.into_iter().map(|(value, totals)| (value.clone(), totals)));
    sums.sort_by_key(|(_, totals)| Reverse((totals.cost.usd(), totals.unpriced_tokens)));
    sums
}
