//! Exact sums of money, and sums of which a part may be unknown.

use std::fmt;
use std::ops::{Add, AddAssign};

use serde::{Deserialize, Serialize};

use crate::wording::thousands;

const PICOS_PER_DOLLAR: f64 = 1e12;
const PICOS_PER_CENT: u128 = 10_000_000_000;

/// US dollars, held as a whole number of 10⁻¹² dollars so that a sum is the same in any order.
///
/// ```
/// use stepfeed_insight::Usd;
///
/// assert_eq!(Usd::from_dollars(0.1) + Usd::from_dollars(0.2), Usd::from_dollars(0.3));
/// assert_eq!(Usd::from_dollars(1234.567).to_string(), "$1,234.57");
/// assert_eq!(Usd::from_dollars(0.002).to_string(), "<$0.01");
/// ```
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Usd(u128);

impl Usd {
    /// No money.
    pub const ZERO: Self = Self(0);

    /// The nearest amount. Anything negative or not a number is zero.
    pub fn from_dollars(dollars: f64) -> Self {
        Self((dollars * PICOS_PER_DOLLAR).round() as u128)
    }

    /// The amount in dollars.
    pub fn dollars(self) -> f64 {
        self.0 as f64 / PICOS_PER_DOLLAR
    }

    /// How much more this is than `other`; zero if it is less.
    #[must_use]
    pub fn saturating_sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }

    pub(crate) fn of_tokens(tokens: u64, picos_each: u64) -> Self {
        Self(u128::from(tokens) * u128::from(picos_each))
    }
}

impl Add for Usd {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Usd {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl fmt::Display for Usd {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cents = self.0.saturating_add(PICOS_PER_CENT / 2) / PICOS_PER_CENT;
        if cents == 0 && self.0 > 0 {
            return formatter.pad("<$0.01");
        }
        let dollars = u64::try_from(cents / 100).unwrap_or(u64::MAX);
        formatter.pad(&format!("${}.{:02}", thousands(dollars), cents % 100))
    }
}

/// A sum of prices, some of which may be unknown. Amounts order by their known part.
///
/// ```
/// use stepfeed_insight::{Amount, Usd};
///
/// let mut amount = Amount::from(None);
/// assert_eq!((amount.usd(), amount.to_string()), (None, "unpriced".to_owned()));
/// amount += Amount::from(Some(Usd::from_dollars(2.0)));
/// assert_eq!(amount.to_string(), "$2.00+");
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Amount {
    known: Option<Usd>,
    unpriced: u64,
    underpriced: u64,
}

impl Amount {
    /// The sum of the known prices, if there is one.
    pub fn usd(self) -> Option<Usd> {
        self.known
    }

    /// How many of the items have no price.
    pub fn unpriced(self) -> u64 {
        self.unpriced
    }

    /// How many of the items have a price that is known to be too low.
    pub fn underpriced(self) -> u64 {
        self.underpriced
    }

    /// Whether the true sum is, or may be, higher.
    pub fn is_partial(self) -> bool {
        self.unpriced > 0 || self.underpriced > 0
    }

    /// What is left after a cost, if that is a cent or more. An unpriced sum stays as it is.
    pub(crate) fn less(self, cost: Usd) -> Option<Self> {
        let known = self.known.map(|usd| usd.saturating_sub(cost));
        known.is_none_or(|usd| usd.0 >= PICOS_PER_CENT).then_some(Self { known, ..self })
    }

    pub(crate) fn new(known: Option<Usd>, is_underpriced: bool) -> Self {
        Self { underpriced: u64::from(is_underpriced && known.is_some()), ..known.into() }
    }
}

impl From<Option<Usd>> for Amount {
    fn from(known: Option<Usd>) -> Self {
        Self { known, unpriced: u64::from(known.is_none()), underpriced: 0 }
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        if let Some(usd) = other.known {
            *self.known.get_or_insert_default() += usd;
        }
        self.unpriced += other.unpriced;
        self.underpriced += other.underpriced;
    }
}

/// `$2.00`; `$2.00+` if it is at least that; `unpriced` if all is; `-` for a sum of nothing.
impl fmt::Display for Amount {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.known, self.is_partial()) {
            (None, false) => formatter.pad("-"),
            (None, true) => formatter.pad("unpriced"),
            (Some(usd), false) => usd.fmt(formatter),
            (Some(usd), true) => formatter.pad(&format!("{usd}+")),
        }
    }
}
