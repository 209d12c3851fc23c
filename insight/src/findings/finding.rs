//! The kinds of finding, and their words.

use std::fmt;

use crate::wording::{counted, thousands, tokens};
use crate::{Amount, Lifetime, Losses, Usd};

/// Something that the calls show. Its `Display` is a sentence or two for the user.
///
/// ```
/// use stepfeed_insight::{Analyst, OverviewTally, demo};
///
/// let overview = Analyst::default().view(OverviewTally::default(), demo::sessions(1_800_000_000_000));
/// for finding in &overview.findings {
///     println!("{}: {finding}", finding.kind.as_str());
///     assert!(!finding.sessions.is_empty());
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// What was found.
    pub kind: FindingKind,
    /// The sessions that show it, the one with the largest amount first.
    pub sessions: Vec<FindingSession>,
}

/// A session's part in a finding.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct FindingSession {
    /// Its share of the finding's waste or cost.
    pub amount: Amount,
    /// The agent.
    pub harness: String,
    /// The session's id.
    pub session: String,
}

/// The kinds of finding, each with its figures.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FindingKind {
    /// After its plan agent was used, opencode lost the turn before at every new turn.
    PlanReminder {
        /// The sums of those breaks.
        losses: Losses,
    },
    /// Many breaks with no known trigger read exactly the same number of tokens.
    SameStop {
        /// The agent.
        harness: String,
        /// Where the reads stopped.
        read_tokens: u64,
        /// The sums of those breaks.
        losses: Losses,
    },
    /// One version of an agent shows no cache reads for a model, and the one before it did.
    CountsVanished {
        /// The two versions.
        upgrade: Upgrade,
        /// The steps with no read.
        steps: u64,
        /// What they cost.
        cost: Amount,
    },
    /// One version of an agent breaks clearly more often than the one before it, on one model.
    VersionBreaksMore {
        /// The two versions.
        upgrade: Upgrade,
        /// The later version's steps.
        steps: u64,
        /// The sums of its breaks that no pause or choice of the user's explains.
        losses: Losses,
        /// The earlier version's steps.
        steps_before: u64,
        /// Its breaks of that kind.
        breaks_before: u64,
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
    /// Sessions that sent large prompts again and again, and show no use of a cache.
    NeverCached {
        /// Their prompt tokens.
        prompt_tokens: u64,
        /// What they cost.
        cost: Amount,
    },
}

/// Two versions of an agent that the user ran one after the other, with one model.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Upgrade {
    /// The agent.
    pub harness: String,
    /// The model.
    pub model: String,
    /// The earlier version.
    pub from: String,
    /// The later version.
    pub to: String,
}

impl FindingKind {
    /// The name for programs.
    pub fn as_str(&self) -> &'static str {
        match self {
            Self::PlanReminder { .. } => "plan_reminder",
            Self::SameStop { .. } => "same_stop",
            Self::CountsVanished { .. } => "counts_vanished",
            Self::VersionBreaksMore { .. } => "version_breaks_more",
            Self::Lifetime { .. } => "lifetime",
            Self::NeverCached { .. } => "never_cached",
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sessions = counted(self.sessions.len() as u64, "session");
        match &self.kind {
            FindingKind::PlanReminder { losses } => write!(
                formatter,
                "Once the plan agent has been used, every new turn loses the turn before it: {} in \
                 {sessions}, {}.",
                counted(losses.breaks, "break"),
                losses.waste,
            ),
            FindingKind::SameStop { harness, read_tokens, losses } => write!(
                formatter,
                "{} of {harness} read exactly {} tokens ({sessions}, {}). They are likely one \
                 fault, in what follows that point of the prompt.",
                counted(losses.breaks, "break"),
                thousands(*read_tokens),
                losses.waste,
            ),
            FindingKind::CountsVanished { upgrade, steps, cost } => write!(
                formatter,
                "{} {} shows no cache reads on {}, and {} did ({}, {cost}): no longer cached, or \
                 no longer reported.",
                upgrade.harness,
                upgrade.to,
                upgrade.model,
                upgrade.from,
                counted(*steps, "step"),
            ),
            FindingKind::VersionBreaksMore {
                upgrade,
                steps,
                losses,
                steps_before,
                breaks_before,
            } => {
                let Upgrade { harness, model, from, to } = upgrade;
                write!(
                    formatter,
                    "{harness} {to} breaks the cache more often than {from} did on {model}: {} in \
                     {} ({}), against {breaks_before} in {}.",
                    counted(losses.breaks, "time"),
                    counted(*steps, "step"),
                    losses.waste,
                    thousands(*steps_before),
                )
            }
            &FindingKind::Lifetime { used, steps, pauses, cost_5m, cost_1h } => {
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
            FindingKind::NeverCached { prompt_tokens, cost } => write!(
                formatter,
                "{sessions} sent large prompts and never read a cache ({} tokens, {cost}): not \
                 cached, or not reported.",
                tokens(*prompt_tokens),
            ),
        }
    }
}
