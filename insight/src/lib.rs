#![doc = include_str!("../README.md")]

mod analyst;
mod breaks;
mod cause;
pub mod demo;
mod ids;
mod money;
mod outlook;
mod policy;
mod prices;
mod selection;
mod totals;
mod tracker;
mod views;
pub mod wording;

pub use analyst::{Analyst, Tally};
pub use breaks::Break;
pub use cause::Cause;
pub use ids::short_ids;
pub use jiff::tz::TimeZone;
pub use money::{Amount, Usd};
pub use outlook::Outlook;
pub use policy::Lifetime;
pub use prices::{InvalidPrices, Prices};
pub use selection::{
    Field, Filter, InvalidSelection, Order, Problem, Ranked, ResolveError, Selection, Sort,
    has_bare_m,
};
pub use stepfeed_call::{Call, CallKind, History, Labels, Scope, SessionInfo};
pub use totals::{Losses, Totals};
pub use tracker::{Assessment, Tracker};
pub use views::{
    BreakList, BreakTally, CauseRow, Finding, GroupRow, GroupTally, Latest, LatestTally,
    ListedStep, NoSuchSession, Overview, OverviewTally, Period, PeriodRow, PeriodTally, SessionRow,
    SessionTally, SessionTree, StepList, StepTally, Timeline, TimelineEntry, WarmTally,
};
