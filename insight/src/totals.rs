//! The sums that every view shares, so that all of them agree.

use std::ops::AddAssign;

use stepfeed_call::Call;
use stepfeed_contract::Tokens;

use crate::omissions::Omissions;
use crate::wording::{LIST_PRICES, counted, percent, thousands, tokens};
use crate::{Amount, Assessment, Break, Usd};

/// Sums over some calls. Token sums stop at `u64::MAX`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// The calls that have token counts.
    pub steps: u64,
    /// Their tokens. A count that no step reports is `None`.
    pub tokens: Tokens,
    /// The steps that do not say how much they read, and so cannot show a break.
    pub unmeasured_steps: u64,
    /// What the calls cost, those without counts included.
    pub cost: Amount,
    /// The prompt and output tokens of the steps that have no price.
    pub unpriced_tokens: u64,
    /// The breaks among the steps.
    pub losses: Losses,
    /// Why the sums may be less than all that was used.
    pub omissions: Omissions,
    measured_prompt: u64,
    unmeasured_cost: Amount,
}

/// Sums over some breaks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Losses {
    /// What the breaks wasted. Expected ones have no part in it.
    pub waste: Amount,
    /// The tokens that they lost.
    pub lost_tokens: u64,
    /// How many there are, expected ones included.
    pub breaks: u64,
    /// How many of them wasted something, or have no price.
    pub wasteful_breaks: u64,
}

impl Totals {
    /// Cache reads over prompt, across the steps that report their reads.
    pub fn hit_ratio(&self) -> Option<f64> {
        ratio(self.tokens.cache_read? as f64, self.measured_prompt as f64)
    }

    /// Waste over cost, where both are known.
    pub fn waste_ratio(&self) -> Option<f64> {
        ratio(self.losses.waste.usd()?.dollars(), self.cost.usd()?.dollars())
    }

    /// The same, and zero where a priced break could have shown and none did.
    pub fn waste_share(&self) -> Option<f64> {
        ratio(self.waste()?.dollars(), self.cost.usd()?.dollars())
    }

    /// Whether every call and every break has its full price.
    pub fn is_fully_priced(&self) -> bool {
        !self.cost.is_partial() && !self.losses.waste.is_partial()
    }

    /// Whether there was no call at all.
    pub fn is_empty(&self) -> bool {
        self.cost == Amount::default()
    }

    /// The waste, as far as it is known. It is zero only if a priced break could have shown.
    pub fn waste(&self) -> Option<Usd> {
        let could_show = self.cost.usd().is_some() && self.unmeasured_steps < self.steps;
        self.losses.known_waste().filter(|_| could_show)
    }

    /// The waste in words: an amount, `unpriced`, or `-` if there is no telling.
    pub fn waste_label(&self) -> String {
        match self.waste() {
            Some(none) if self.losses.waste == Amount::default() => none.to_string(),
            _ => self.losses.waste.to_string(),
        }
    }

    /// The spend and the waste, in two sentences.
    ///
    /// ```
    /// use stepfeed_insight::{Analyst, Timeline, demo};
    ///
    /// let subagent = &demo::sessions(1_800_000_000_000)[1];
    /// let summary = Timeline::new(&Analyst::default(), subagent).totals.summary();
    /// assert!(summary.starts_with("Spent $") && summary.ends_with(". No cache breaks."));
    /// ```
    pub fn summary(&self) -> String {
        let spend = match self.cost.usd() {
            Some(_) => format!("Spent {}.", self.cost),
            None => "The spend is unpriced.".to_owned(),
        };
        let Losses { waste, lost_tokens, breaks, wasteful_breaks } = self.losses;
        let broke = counted(wasteful_breaks, "cache break");
        let outcome = match (waste.usd(), self.waste_ratio()) {
            _ if self.unmeasured_steps == self.steps => {
                "The cache's use is not reported".to_owned()
            }
            _ if breaks == 0 && self.unmeasured_steps > 0 => {
                let measured = thousands(self.steps - self.unmeasured_steps);
                format!(
                    "No cache breaks, but only {measured} of {} report cache reads",
                    counted(self.steps, "step")
                )
            }
            _ if breaks == 0 => "No cache breaks".to_owned(),
            _ if wasteful_breaks == 0 => "No cache break wasted anything".to_owned(),
            (Some(_), Some(ratio)) if self.is_fully_priced() => {
                format!("{broke} wasted {waste}, which is {} of it", percent(ratio))
            }
            (Some(_), _) => format!("{broke} wasted {waste}"),
            (None, _) => format!("{broke} lost {} tokens", tokens(lost_tokens)),
        };
        format!("{spend} {outcome}.")
    }

    /// Whether nine tenths of the prompt tokens are in steps that say how much they read.
    pub fn is_well_measured(&self) -> bool {
        self.unmeasured_prompt() <= self.tokens.prompt() / 10
    }

    /// The hit ratio in words. It ends in `?` if it leaves out over a tenth of the prompt tokens.
    pub fn hits_label(&self) -> String {
        let is_partial = self.hit_ratio().is_some() && !self.is_well_measured();
        format!("{}{}", percent(self.hit_ratio()), if is_partial { "?" } else { "" })
    }

    /// A sentence on the steps that cannot show a break, if there are any.
    pub(crate) fn unmeasured_caveat(&self) -> Option<String> {
        (self.unmeasured_steps > 0).then(|| {
            format!(
                "Hits and breaks leave out {} ({} tokens, {}) with no report of cache reads. \
                 Each may have been a miss.",
                counted(self.unmeasured_steps, "step"),
                tokens(self.unmeasured_prompt()),
                self.unmeasured_cost,
            )
        })
    }

    /// What to say below a table of these totals, a sentence each.
    pub fn footnotes(&self) -> Vec<String> {
        let unpriced = [(self.cost.unpriced(), "step"), (self.losses.waste.unpriced(), "break")];
        let unpriced: Vec<_> = unpriced
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| counted(count, noun))
            .collect();
        let warning = (!unpriced.is_empty()).then(|| {
            format!(
                "Unpriced, and left out of a sum marked +: {}. The report names the models.",
                unpriced.join(" and ")
            )
        });
        let caveats = [self.unmeasured_caveat(), warning, self.underpriced_caveat()];
        let caveats = caveats.into_iter().flatten().chain([LIST_PRICES.into()]);
        self.omissions.sentences().into_iter().chain(caveats).collect()
    }

    /// A sentence on the steps whose price is known to be too low, if there are any.
    pub(crate) fn underpriced_caveat(&self) -> Option<String> {
        (self.cost.underpriced() > 0).then(|| {
            format!(
                "A sum marked + is at least that much: the price list lacks the tier or the cache \
                 lifetime of {}.",
                counted(self.cost.underpriced(), "step")
            )
        })
    }

    fn unmeasured_prompt(&self) -> u64 {
        self.tokens.prompt().saturating_sub(self.measured_prompt)
    }

    pub(crate) fn record(&mut self, call: &Call, assessment: &Assessment) {
        self.cost += assessment.amount();
        self.omissions |= assessment.omissions;
        if !call.is_step() {
            return;
        }
        let prompt = call.tokens.prompt();
        self.steps += 1;
        add_tokens(&mut self.tokens, &call.tokens);
        match call.tokens.cache_read {
            Some(_) => add(&mut self.measured_prompt, prompt),
            None => {
                self.unmeasured_steps += 1;
                self.unmeasured_cost += assessment.amount();
            }
        }
        if assessment.cost.is_none() {
            add(&mut self.unpriced_tokens, prompt.saturating_add(call.tokens.output.unwrap_or(0)));
        }
        if let Some(found) = &assessment.cache_break {
            self.losses += Losses::from(&**found);
        }
    }
}

impl AddAssign<&Self> for Totals {
    fn add_assign(&mut self, other: &Self) {
        self.steps += other.steps;
        add_tokens(&mut self.tokens, &other.tokens);
        self.unmeasured_steps += other.unmeasured_steps;
        self.unmeasured_cost += other.unmeasured_cost;
        self.cost += other.cost;
        add(&mut self.unpriced_tokens, other.unpriced_tokens);
        self.losses += other.losses;
        self.omissions |= other.omissions;
        add(&mut self.measured_prompt, other.measured_prompt);
    }
}

impl<'a> std::iter::Sum<&'a Self> for Totals {
    fn sum<I: Iterator<Item = &'a Self>>(parts: I) -> Self {
        let mut sum = Self::default();
        parts.for_each(|part| sum += part);
        sum
    }
}

impl Losses {
    /// The waste of the priced breaks; zero if all are expected; `None` if the rest are unpriced.
    pub fn known_waste(&self) -> Option<Usd> {
        self.waste.usd().or((self.waste.unpriced() == 0).then_some(Usd::ZERO))
    }
}

impl From<&Break> for Losses {
    fn from(found: &Break) -> Self {
        let waste = if found.cause.is_expected() { Amount::default() } else { found.wasted() };
        Self {
            waste,
            lost_tokens: found.lost_tokens,
            breaks: 1,
            wasteful_breaks: found.is_wasteful().into(),
        }
    }
}

impl AddAssign for Losses {
    fn add_assign(&mut self, other: Self) {
        self.waste += other.waste;
        add(&mut self.lost_tokens, other.lost_tokens);
        self.breaks += other.breaks;
        self.wasteful_breaks += other.wasteful_breaks;
    }
}

fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

pub(crate) fn add(sum: &mut u64, count: u64) {
    *sum = sum.saturating_add(count);
}

fn add_tokens(sum: &mut Tokens, tokens: &Tokens) {
    let add_known = |sum: &mut Option<u64>, count: Option<u64>| {
        if let Some(count) = count {
            add(sum.get_or_insert(0), count);
        }
    };
    add_known(&mut sum.input, tokens.input);
    add_known(&mut sum.cache_read, tokens.cache_read);
    add_known(&mut sum.cache_write, tokens.cache_write);
    add_known(&mut sum.cache_write_5m, tokens.cache_write_5m);
    add_known(&mut sum.cache_write_1h, tokens.cache_write_1h);
    add_known(&mut sum.output, tokens.output);
    add_known(&mut sum.reasoning, tokens.reasoning);
}
