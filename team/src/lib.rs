#![doc = include_str!("../README.md")]

#[cfg(feature = "clickhouse")]
pub mod clickhouse;
mod csv;
mod error;
mod export;
mod home;
mod import;
mod lines;
mod merge;
mod record;
pub mod sql;
mod version;

pub use error::{BadRecord, Error};
pub use export::{Exporter, Format};
pub use import::Importer;
pub use record::members;
pub use stepfeed_call::Tags;
pub use stepfeed_feed::{Feed, Imported};
pub use stepfeed_insight::Analyst;
pub use version::VERSION;
pub use {stepfeed_feed as feed, stepfeed_insight as insight};
