#![doc = include_str!("../README.md")]

mod advice;
mod analyst;
mod breaks;
mod budget;
mod cause;
mod conversation;
pub mod demo;
mod diagnosis;
mod findings;
mod ids;
mod levers;
mod limits;
mod live_session;
mod merge;
mod money;
mod omissions;
mod outlook;
mod policy;
mod prices;
mod projects;
mod records;
mod selection;
mod totals;
mod tracker;
mod units;
mod views;
pub mod wording;

pub use advice::{Action, Advice, AdviceTally, SetApart};
pub use analyst::{Analyst, Tally};
pub use breaks::Break;
pub use budget::{Allowance, Breach, Budget, InvalidAllowance};
pub use cause::{Cause, Part};
pub use findings::{Finding, FindingKind, FindingSession, Upgrade};
pub use ids::short_ids;
pub use jiff::tz::TimeZone;
pub use limits::{LimitWindow, Pace};
pub use live_session::LiveSession;
pub use money::{Amount, Usd};
pub use omissions::Omissions;
pub use outlook::Outlook;
pub use policy::Lifetime;
pub use prices::{InvalidPrices, Prices};
pub use projects::{ProjectNames, Projects};
pub use records::{BreakRecord, DiagnosisRecord};
pub use selection::{
    Field, Filter, InvalidSelection, Order, Problem, Ranked, ResolveError, Selection, Sort,
    has_bare_m,
};
pub use stepfeed_call::{
    Call, CallKind, Event, Events, History, Labels, RateWindow, Scope, SessionInfo, Unread,
};
pub use totals::{Losses, Totals};
pub use tracker::{Assessment, Tracker};
pub use views::{
    BreakList, BreakTally, CauseRow, Comparison, GroupRow, GroupTally, Latest, LatestTally,
    ListedStep, NoSuchSession, OpenWindow, Overview, OverviewTally, Period, PeriodRow, PeriodTally,
    PeriodTotals, SessionRow, SessionTally, SessionTree, Status, StepList, StepTally, Timeline,
    TimelineEntry, Today, WarmTally,
};
