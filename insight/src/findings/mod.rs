//! What is worth knowing besides single breaks: faults that repeat, and what an upgrade changed.

mod finding;
mod session_sums;
mod tally;
mod versions;

pub use finding::{Finding, FindingKind, FindingSession, Upgrade};
pub(crate) use tally::{FindingTally, SessionFindings};
