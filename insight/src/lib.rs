#![doc = include_str!("../README.md")]

mod analyst;
mod breaks;
mod cause;
pub mod demo;
mod filter;
mod money;
mod outlook;
mod policy;
mod prices;
mod totals;
mod tracker;
mod views;
pub mod wording;

pub use analyst::{Analyst, Tally};
pub use breaks::Break;
pub use cause::Cause;
pub use filter::Filter;
pub use money::{Amount, Usd};
pub use outlook::Outlook;
pub use policy::Lifetime;
pub use prices::{InvalidPrices, Prices};
pub use totals::{Losses, Totals};
pub use tracker::{Assessment, Tracker};
pub use views::{
    BreakList, BreakTally, CauseRow, Finding, GroupBy, Latest, LatestTally, NoSuchSession,
    Overview, OverviewTally, Period, PeriodRow, PeriodTally, SessionRow, SessionTally, SessionTree,
    Timeline, TimelineEntry, short_ids,
};
