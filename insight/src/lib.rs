#![doc = include_str!("../README.md")]

mod advice;
mod analyst;
mod breaks;
mod cause;
mod conversation;
pub mod demo;
mod diagnosis;
mod findings;
mod ids;
mod levers;
mod limits;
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
mod views;
pub mod wording;

pub use advice::{Action, Advice, AdviceTally, SetApart};
pub use analyst::{Analyst, Tally};
pub use breaks::Break;
pub use cause::{Cause, Part};
pub use findings::{Finding, FindingKind, FindingSession, Upgrade};
pub use ids::short_ids;
pub use jiff::tz::TimeZone;
pub use limits::{LimitWindow, Pace};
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
    BreakList, BreakTally, CauseRow, GroupRow, GroupTally, Latest, LatestTally, ListedStep,
    NoSuchSession, Overview, OverviewTally, Period, PeriodRow, PeriodTally, SessionRow,
    SessionTally, SessionTree, StepList, StepTally, Timeline, TimelineEntry, WarmTally,
};
