//! What to do, ranked by what it would have saved on the user's own history.

mod lifetime;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use stepfeed_call::{Call, Labels, Release, Tokens};

use self::lifetime::Lifetimes;
pub(crate) use self::lifetime::OtherLifetime;
use crate::diagnosis::SUMMARY_SHARES_PREFIX;
use crate::levers::{self, Remedy};
use crate::merge::merge_maps;
use crate::prices::Rates;
use crate::totals::add;
use crate::wording::{counted, tokens};
use crate::{Amount, Analyst, Assessment, Break, Cause, Losses, Tally, Usd};

/// A generous size for a compaction's summary.
const SUMMARY_TOKENS: u64 = 5_000;
const COMPACTING_COSTS_MORE: &str =
    "Compacting first would have cost more. Where the history is not needed, start afresh.";
const PRUNING_PAID: &str = "Pruning saved more on later steps than it cost.";
const OUTGROWN: &str = "Only older versions than the one that you now run did this.";

/// What to change, and what there is no changing.
///
/// ```
/// use stepfeed_insight::{Analyst, OverviewTally, demo};
///
/// let overview = Analyst::default().view(OverviewTally::default(), demo::sessions(1_800_000_000_000));
/// let [first, second, ..] = &overview.advice.actions[..] else { panic!("the sample has advice") };
/// assert!(first.saving >= second.saving);
/// println!("{}: {}", first.saving, first.text);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Advice {
    /// The largest saving first. Each is priced on its own, so the savings can overlap. One that
    /// would have lost money is left out.
    pub actions: Vec<Action>,
    /// The waste that was not the user's doing, or had no cheaper way, the costliest first.
    pub set_apart: Vec<SetApart>,
}

/// One thing to change.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Action {
    /// The agent.
    pub harness: String,
    /// What to do, with the agent's own setting or command.
    pub text: &'static str,
    /// What it would have saved, net of its own cost.
    pub saving: Amount,
    /// The causes that it is for.
    pub causes: Vec<Cause>,
    /// What the saving rests on, such as `12 breaks: resumed`.
    pub grounds: String,
}

/// Breaks of one cause that the user could not have prevented, or only at a higher cost.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SetApart {
    /// The cause.
    pub cause: Cause,
    /// Why there is nothing to do.
    pub text: &'static str,
    /// Their sums.
    pub losses: Losses,
}

impl SetApart {
    /// The breaks in words, such as `12 breaks, provider miss`.
    pub fn label(&self) -> String {
        format!("{}, {}", counted(self.losses.breaks, "break"), self.cause.label())
    }
}

/// Breaks that share a lever.
#[derive(Clone, Copy, Debug, Default)]
struct LeverSums {
    losses: Losses,
    cost: Usd,
    /// The smallest prompt at which compacting first paid, as its negative, so that the larger wins.
    smallest_prompt: Option<Reverse<u64>>,
}

impl LeverSums {
    fn join(&mut self, other: Self) {
        self.losses += other.losses;
        self.cost += other.cost;
        self.smallest_prompt = self.smallest_prompt.max(other.smallest_prompt);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct LeverKey {
    harness: String,
    text: &'static str,
    cause: Cause,
    is_yours: bool,
    fixed_in: Option<Release>,
}

/// Makes an [`Advice`].
#[derive(Clone, Debug, Default)]
pub struct AdviceTally {
    levers: BTreeMap<LeverKey, LeverSums>,
    /// By agent.
    lifetimes: BTreeMap<String, Lifetimes>,
    /// Each agent's newest version.
    releases: BTreeMap<String, Option<Release>>,
}

/// One session's part of the advice, in the making.
#[derive(Default)]
pub(crate) struct SessionAdvice {
    levers: BTreeMap<LeverKey, LeverSums>,
    pub(crate) lifetimes: Lifetimes,
    /// What was pruned since the last compaction, and the lever that would have kept it.
    pruned: Option<(LeverKey, u64)>,
}

impl SessionAdvice {
    pub(crate) fn record(&mut self, analyst: &Analyst, call: &Call, assessment: &Assessment) {
        // Among breaks alone, the price of a longer lifetime on all the other steps would not show.
        if analyst.filter.selects_cause(None) {
            self.lifetimes.record(call, assessment);
        }
        self.pruned.take_if(|_| call.after_compaction);
        if let Some(found) = assessment.cache_break.as_deref().filter(|it| it.is_wasteful()) {
            self.record_break(found, call, assessment.rates);
        }
        if let Some(((key, pruned), rates)) = self.pruned.as_ref().zip(assessment.rates)
            && let Some(lever_sums) = self.levers.get_mut(key)
        {
            lever_sums.cost +=
                rates.cost(&Tokens { cache_read: Some(*pruned), ..Tokens::default() });
        }
    }

    fn record_break(&mut self, found: &Break, call: &Call, rates: Option<Rates>) {
        let facts = &found.diagnosis.facts;
        let lever = levers::find(&found.cause, Some(facts));
        let mut key = LeverKey {
            harness: found.labels.harness.clone(),
            text: lever.text,
            cause: found.cause.clone(),
            is_yours: lever.remedy != Remedy::NotYours,
            fixed_in: None,
        };
        let mut lever_sums = LeverSums { losses: found.into(), ..LeverSums::default() };
        match lever.remedy {
            Remedy::Free | Remedy::NotYours => {}
            Remedy::Upgrade(release) => key.fixed_in = Some(release),
            Remedy::KeepHistory => {
                add(&mut self.pruned.get_or_insert((key.clone(), 0)).1, facts.shrinkage());
            }
            Remedy::CompactFirst => {
                // Whether it pays goes by the prompt's size, which the user can see beforehand.
                match rates.and_then(|rates| compaction_cost(found, call, rates)) {
                    Some(cost) if Some(cost) < found.waste => {
                        lever_sums.cost = cost;
                        lever_sums.smallest_prompt = Some(Reverse(facts.prompt_before));
                    }
                    Some(_) => (key.text, key.is_yours) = (COMPACTING_COSTS_MORE, false),
                    None => {}
                }
            }
        }
        self.levers.entry(key).or_default().join(lever_sums);
    }
}

/// The summary call while the cache is warm, and the same break on the small prompt that it leaves.
fn compaction_cost(found: &Break, call: &Call, rates: Rates) -> Option<Usd> {
    let facts = &found.diagnosis.facts;
    let read = if SUMMARY_SHARES_PREFIX.include(&facts.now) { facts.reusable } else { 0 };
    let summary = Tokens {
        input: Some(facts.prompt_before.saturating_sub(read)),
        cache_read: Some(read),
        output: Some(SUMMARY_TOKENS),
        ..Tokens::default()
    };
    let still_lost = facts.shared_start.saturating_sub(facts.read).saturating_add(SUMMARY_TOKENS);
    Some(rates.cost(&summary) + rates.waste(&call.tokens, still_lost)?)
}

impl AdviceTally {
    /// Takes a session's part, and the labels of its last call.
    pub(crate) fn add_part(&mut self, session: SessionAdvice, last: &Labels) {
        merge_maps(&mut self.levers, session.levers, LeverSums::join);
        if session.lifetimes.latest.is_some() && levers::sets_lifetime_of(last) {
            self.lifetimes.entry(last.harness.clone()).or_default().join(session.lifetimes);
        }
        if let release @ Some(_) = last.release()
            && self.releases.get(&last.harness) < Some(&release)
        {
            self.releases.insert(last.harness.clone(), release);
        }
    }
}

impl Tally for AdviceTally {
    type View = Advice;

    fn add(&mut self, analyst: &Analyst, session: &[Call]) {
        let mut part = SessionAdvice::default();
        let tracker = analyst.assess(session, |_, call, found| part.record(analyst, call, &found));
        if let Some(last) = tracker.and(session.last()) {
            self.add_part(part, &last.labels);
        }
    }

    fn merge(mut self, other: Self) -> Self {
        merge_maps(&mut self.levers, other.levers, LeverSums::join);
        merge_maps(&mut self.lifetimes, other.lifetimes, Lifetimes::join);
        merge_maps(&mut self.releases, other.releases, |newest, other| {
            *newest = other.max(*newest)
        });
        self
    }

    fn finish(self) -> Advice {
        let mut actions = BTreeMap::<_, (LeverSums, BTreeSet<Cause>)>::new();
        let mut set_apart = BTreeMap::<_, Losses>::new();
        for (LeverKey { harness, text, cause, is_yours, fixed_in }, lever_sums) in self.levers {
            let newest = self.releases.get(&harness).copied().flatten();
            let is_outgrown = fixed_in.is_some() && newest >= fixed_in;
            let would_lose = lever_sums.cost > Usd::ZERO
                && lever_sums.losses.waste.usd() <= Some(lever_sums.cost);
            if is_yours && !is_outgrown && !would_lose {
                let (sum, causes) = actions.entry((harness, text)).or_default();
                sum.join(lever_sums);
                causes.insert(cause);
            } else {
                let text = match (is_outgrown, would_lose) {
                    (true, _) => OUTGROWN,
                    (_, true) => PRUNING_PAID,
                    _ => text,
                };
                *set_apart.entry((cause, text)).or_default() += lever_sums.losses;
            }
        }

        let for_breaks =
            actions.into_iter().filter_map(|((harness, text), (lever_sums, causes))| {
                let names: Vec<_> = causes.iter().map(Cause::label).collect();
                let from = lever_sums
                    .smallest_prompt
                    .map(|Reverse(it)| format!(", from {} tokens", tokens(it)));
                let breaks = counted(lever_sums.losses.breaks, "break");
                let grounds = format!("{breaks}: {}{}", names.join(", "), from.unwrap_or_default());
                let saving = lever_sums.losses.waste.less(lever_sums.cost)?;
                Some(Action { harness, text, saving, causes: Vec::from_iter(causes), grounds })
            });
        let for_lifetimes = self.lifetimes.into_iter().filter_map(|(harness, lifetimes)| {
            // Only a change from the lifetime that is now in use can be made.
            let now = usize::from(lifetimes.latest?.1);
            let (text, sums) = (levers::lifetime_settings(&harness)?[now], lifetimes.by_use[now]);
            let saving = Amount::from(Some(sums.paid)).less(sums.instead)?;
            let (pauses, steps) = (counted(sums.pauses, "pause"), counted(sums.steps, "step"));
            let grounds = format!("{pauses} of 5 to 60 min in {steps}");
            Some(Action { harness, text, saving, causes: vec![Cause::Expired], grounds })
        });
        let mut actions: Vec<_> = for_breaks.chain(for_lifetimes).collect();
        actions.sort_by_key(|action| Reverse(action.saving));

        let apart = |((cause, text), losses)| SetApart { cause, text, losses };
        let mut set_apart: Vec<_> = set_apart.into_iter().map(apart).collect();
        set_apart.sort_by_key(|it| Reverse(it.losses));
        Advice { actions, set_apart }
    }
}
