#![doc = include_str!("../README.md")]

#[cfg(feature = "clickhouse")]
pub mod clickhouse;
mod error;
mod export;
mod home;
mod import;
mod lines;
mod merge;
mod record;
pub mod sql;

pub use error::{BadRecord, Error};
pub use export::{Exporter, Format};
pub use import::Importer;
pub use record::{VERSION, members};
pub use stepfeed_call::Tags;
pub use stepfeed_feed::{Feed, Imported};
pub use stepfeed_insight::Analyst;
pub use {stepfeed_feed as feed, stepfeed_insight as insight};
