//! Compares each version of an agent with the one before it, on the same model.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use stepfeed_call::{Call, CallKind, Labels, Release};

use super::finding::{Finding, FindingKind, Upgrade};
use super::session_sums::{LARGE_PROMPT, MOST_OF_A_KIND, SumWithSessions};
use crate::merge::merge_maps;
use crate::{Amount, Assessment, Cause, Losses};

/// Each version needs this many large steps before its lack of reads, or its reads, mean anything.
const FEWEST_LARGE_STEPS: u64 = 20;
/// Each version needs this many steps before their rates of breaks are compared.
const FEWEST_STEPS: u64 = 200;
const FEWEST_BREAKS: u64 = 10;
/// Breaks come in runs, so those of one or two sessions say little about a version.
const FEWEST_SESSIONS: usize = 3;
/// The later rate must be this multiple of the earlier one,
const LEAST_RATIO: f64 = 2.0;
/// and this many standard errors above it, which chance gives about once in 2,000 comparisons.
const LEAST_Z_SCORE: f64 = 3.3;

#[derive(Clone, Copy, Debug, Default)]
struct Record {
    steps: u64,
    large_steps: u64,
    large_steps_that_read: u64,
    cost: Amount,
    /// The breaks that no pause or choice of the user's explains.
    losses: Losses,
}

impl Record {
    fn join(&mut self, other: Self) {
        self.steps += other.steps;
        self.large_steps += other.large_steps;
        self.large_steps_that_read += other.large_steps_that_read;
        self.cost += other.cost;
        self.losses += other.losses;
    }

    fn reads_as_a_rule(&self) -> bool {
        self.large_steps >= FEWEST_LARGE_STEPS && 2 * self.large_steps_that_read > self.large_steps
    }

    /// A test of two proportions.
    fn breaks_clearly_more_than(&self, earlier: &Self) -> bool {
        let [(breaks, steps), (breaks_before, steps_before)] =
            [self, earlier].map(|it| (it.losses.breaks as f64, it.steps as f64));
        let (rate, rate_before) = (breaks / steps, breaks_before / steps_before);
        let pooled = (breaks + breaks_before) / (steps + steps_before);
        let error = (pooled * (1.0 - pooled) * (1.0 / steps + 1.0 / steps_before)).sqrt();
        self.losses.breaks >= FEWEST_BREAKS
            && rate >= LEAST_RATIO * rate_before
            && rate - rate_before >= LEAST_Z_SCORE * error
    }
}

/// One session's steps, by version and model.
#[derive(Default)]
pub(super) struct SessionVersions<'a>(Vec<(&'a Labels, Record)>);

impl<'a> SessionVersions<'a> {
    pub(super) fn record(&mut self, call: &'a Call, assessment: &Assessment) {
        let labels = &*call.labels;
        if call.kind != CallKind::Turn || labels.agent_version.is_none() {
            return;
        }
        let is_same = |(last, _): &(&Labels, _)| {
            std::ptr::eq(*last, labels)
                || (&last.agent_version, &last.model, &last.provider)
                    == (&labels.agent_version, &labels.model, &labels.provider)
        };
        // A first step has nothing to read.
        let is_large = !self.0.is_empty() && call.tokens.prompt() >= LARGE_PROMPT;
        if !self.0.last().is_some_and(is_same) {
            self.0.push((labels, Record::default()));
        }
        let found = assessment.cache_break.as_deref().filter(|it| is_agents_doing(&it.cause));
        if let Some((_, record)) = self.0.last_mut() {
            record.join(Record {
                steps: 1,
                large_steps: is_large.into(),
                large_steps_that_read: (is_large && call.tokens.cache_read > Some(0)).into(),
                cost: assessment.amount(),
                losses: found.map(Losses::from).unwrap_or_default(),
            });
        }
    }
}

fn is_agents_doing(cause: &Cause) -> bool {
    let is_users =
        [Cause::Expired, Cause::ModelChanged, Cause::SettingsChanged, Cause::AgentUpgraded];
    let is_nobodys = [Cause::Compacted, Cause::ReasoningDropped, Cause::ProviderMiss];
    !is_users.contains(cause) && !is_nobodys.contains(cause)
}

/// The agent, the provider and the model.
type Setup = (String, Option<String>, String);
type Versions = BTreeMap<Release, SumWithSessions<Record>>;

#[derive(Clone, Debug, Default)]
pub(super) struct VersionTally(BTreeMap<Setup, Versions>);

impl VersionTally {
    pub(super) fn add(&mut self, session: SessionVersions<'_>) {
        for (labels, record) in session.0 {
            let Some((release, model)) = labels.release().zip(labels.model.clone()) else {
                continue;
            };
            let setup = (labels.harness.clone(), labels.provider.clone(), model);
            let version = self.0.entry(setup).or_default().entry(release).or_default();
            version.sum.join(record);
            let amount = match record.large_steps_that_read {
                _ if record.losses.breaks > 0 => record.losses.waste,
                0 if record.large_steps > 0 => record.cost,
                _ => continue,
            };
            match version.sessions.last_mut().filter(|last| last.session == labels.session) {
                Some(listed) => listed.amount += amount,
                None => _ = version.list_session(labels, amount),
            }
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        merge_maps(&mut self.0, other.0, |versions, more| {
            merge_maps(versions, more, |version, more| version.merge(more, Record::join));
        });
    }

    pub(super) fn finish(self) -> impl Iterator<Item = Finding> {
        let mut findings: Vec<_> =
            self.0.into_iter().flat_map(|(setup, versions)| compare(&setup, versions)).collect();
        findings.sort_by_key(|(amount, _)| Reverse(*amount));
        findings.into_iter().map(|(_, finding)| finding).take(2 * MOST_OF_A_KIND)
    }
}

/// The findings for one setup, each with its money. A version that was hardly used is passed over.
fn compare((harness, _, model): &Setup, versions: Versions) -> Vec<(Amount, Finding)> {
    let (mut findings, mut last_reading, mut last_tried) = (Vec::new(), None, None);
    for (release, version) in versions {
        let now = version.sum;
        let upgrade = |from: Release| {
            let [from, to] =
                [from, release].map(|[major, minor, patch]| format!("{major}.{minor}.{patch}"));
            Upgrade { harness: harness.clone(), model: model.clone(), from, to }
        };
        if now.large_steps >= FEWEST_LARGE_STEPS
            && let Some(from) =
                std::mem::replace(&mut last_reading, now.reads_as_a_rule().then_some(release))
            && now.large_steps_that_read == 0
        {
            let kind = FindingKind::CountsVanished {
                upgrade: upgrade(from),
                steps: now.steps,
                cost: now.cost,
            };
            findings.push((now.cost, version.into_finding(|_| kind)));
        } else if now.steps >= FEWEST_STEPS
            && let Some((from, before)) = last_tried.replace((release, now))
            && version.sessions.len() >= FEWEST_SESSIONS
            && before.reads_as_a_rule()
            && now.breaks_clearly_more_than(&before)
        {
            let kind = FindingKind::VersionBreaksMore {
                upgrade: upgrade(from),
                steps: now.steps,
                losses: now.losses,
                steps_before: before.steps,
                breaks_before: before.losses.breaks,
            };
            findings.push((now.losses.waste, version.into_finding(|_| kind)));
        }
    }
    findings
}
