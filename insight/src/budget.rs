//! Limits on cost and waste, for a gate that must not pass on what it does not know.

use std::fmt;
use std::str::FromStr;

use crate::wording::counted;
use crate::{Amount, Totals, Usd};

/// The most that may be spent and wasted.
///
/// ```
/// use stepfeed_insight::{Breach, Budget, Totals};
///
/// let budget = Budget { max_waste: Some("5%".parse()?), max_cost: None };
/// assert_eq!(budget.breaches(&Totals::default()), [Breach::NoCalls]);
/// # Ok::<(), stepfeed_insight::InvalidAllowance>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Budget {
    /// The limit on the waste.
    pub max_waste: Option<Allowance>,
    /// The limit on the cost.
    pub max_cost: Option<Usd>,
}

/// An amount, or a share of the cost. It is parsed from `2.50`, `$2.50` or `5%`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Allowance {
    /// An amount.
    Dollars(Usd),
    /// From 0 to 100.
    Percent(f64),
}

/// The text is neither dollars nor a share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("write dollars as 2.50, or a share from 0% to 100%")]
#[non_exhaustive]
pub struct InvalidAllowance;

/// Why totals are not known to be within a budget. It is displayed as a sentence.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Breach {
    /// There was nothing to check.
    NoCalls,
    /// The cost is above this limit.
    Cost(Usd),
    /// The waste is above this limit.
    Waste(Allowance),
    /// This many calls have no price, or one that is too low.
    UnpricedCalls(u64),
    /// This many breaks have no price, or one that is too low.
    UnpricedBreaks(u64),
    /// No step says how much it read from the cache, so no break could show.
    Unmeasured,
}

impl Budget {
    /// Empty only if the totals are known to be within the limits. One that is just met is kept.
    pub fn breaches(&self, totals: &Totals) -> Vec<Breach> {
        if totals.is_empty() {
            return vec![Breach::NoCalls];
        }
        let [cost, waste] = [totals.cost, totals.losses.waste];
        let [spent, wasted] = [cost, waste].map(|it| it.usd().unwrap_or_default());
        let unknown =
            |it: Amount| Some(it.unpriced() + it.underpriced()).filter(|&count| count > 0);

        let mut breaches = Vec::new();
        if let Some(limit) = self.max_cost {
            breaches.extend((spent > limit).then_some(Breach::Cost(limit)));
            breaches.extend(unknown(cost).map(Breach::UnpricedCalls));
        }
        if let Some(limit) = self.max_waste {
            // A cost that is partly unknown can only make the share look higher.
            let allowed = match limit {
                Allowance::Dollars(usd) => usd,
                Allowance::Percent(share) => Usd::from_dollars(spent.dollars() * share / 100.0),
            };
            breaches.extend((wasted > allowed).then_some(Breach::Waste(limit)));
            breaches.extend(unknown(waste).map(Breach::UnpricedBreaks));
            breaches
                .extend((totals.unmeasured_steps == totals.steps).then_some(Breach::Unmeasured));
        }
        breaches
    }
}

impl Breach {
    /// The name for programs, such as `waste_above_limit`.
    pub fn as_str(&self) -> &'static str {
        match self {
            Self::NoCalls => "no_calls",
            Self::Cost(_) => "cost_above_limit",
            Self::Waste(_) => "waste_above_limit",
            Self::UnpricedCalls(_) => "unpriced_calls",
            Self::UnpricedBreaks(_) => "unpriced_breaks",
            Self::Unmeasured => "unmeasured",
        }
    }
}

impl fmt::Display for Breach {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unpriced = |sum, count, noun| {
            format!(
                "The {sum} is not known, since {} cannot be fully priced.",
                counted(count, noun)
            )
        };
        formatter.write_str(&match *self {
            Self::NoCalls => "No call was found, so nothing was checked.".to_owned(),
            Self::Cost(limit) => format!("The cost is above the limit of {limit}."),
            Self::Waste(limit) => format!("The waste is above the limit of {limit}."),
            Self::UnpricedCalls(count) => unpriced("cost", count, "call"),
            Self::UnpricedBreaks(count) => unpriced("waste", count, "break"),
            Self::Unmeasured => "The waste is not known, since no step reports cache reads.".into(),
        })
    }
}

impl FromStr for Allowance {
    type Err = InvalidAllowance;

    fn from_str(text: &str) -> Result<Self, InvalidAllowance> {
        let number = |text: &str| {
            // A shell makes `.50` of `$2.50`.
            let text =
                Some(text.trim()).filter(|it| it.starts_with(|it: char| it.is_ascii_digit()));
            text?.parse().ok().filter(|number: &f64| number.is_finite())
        };
        let allowance = match text.trim().strip_suffix('%') {
            Some(share) => number(share).filter(|&it| it <= 100.0).map(Self::Percent),
            None => number(text.trim().trim_matches('$')).map(Usd::from_dollars).map(Self::Dollars),
        };
        allowance.ok_or(InvalidAllowance)
    }
}

impl fmt::Display for Allowance {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dollars(usd) => usd.fmt(formatter),
            Self::Percent(share) => write!(formatter, "{share}%"),
        }
    }
}
