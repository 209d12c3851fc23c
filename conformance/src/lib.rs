#![doc = include_str!("../README.md")]

mod area;
mod case;
mod error;
mod files;
mod index;
mod judge;
mod process;
mod report;
#[cfg(feature = "stepfeed")]
mod stepfeed;
mod suite;
mod sums;

pub use case::{Breakdown, Case, Implementation, Observed, Question};
pub use error::LoadError;
pub use judge::Failure;
/// The version whose `Trial`s [`Suite::trials`] gives.
pub use libtest_mimic;
pub use process::Process;
pub use report::{Counts, Outcome, Report};
/// The version whose values questions and answers are made of.
pub use serde_json;
#[cfg(feature = "stepfeed")]
pub use stepfeed::Stepfeed;
pub use suite::Suite;
pub use sums::{verify_sums, write_sums};
