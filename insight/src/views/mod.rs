//! What the terminal and the page show, each with the tally that makes it.

mod break_list;
mod findings;
mod groups;
mod latest;
mod overview;
mod periods;
mod sessions;
mod steps;
mod timeline;
mod warm;

use std::collections::BTreeMap;

pub use break_list::{BreakList, BreakTally};
pub use findings::Finding;
pub use groups::{GroupRow, GroupTally};
pub use latest::{Latest, LatestTally};
pub use overview::{CauseRow, Overview, OverviewTally};
pub use periods::{Period, PeriodRow, PeriodTally};
pub use sessions::{NoSuchSession, SessionRow, SessionTally, SessionTree};
pub use steps::{ListedStep, StepList, StepTally};
pub use timeline::{Timeline, TimelineEntry};
pub use warm::WarmTally;

/// Moves the entries of one map into another, joining those of equal key.
fn merge_maps<K: Ord, V: Default>(
    into: &mut BTreeMap<K, V>,
    mut from: BTreeMap<K, V>,
    join: impl Fn(&mut V, V),
) {
    if from.len() > into.len() {
        std::mem::swap(into, &mut from);
    }
    for (key, value) in from {
        join(into.entry(key).or_default(), value);
    }
}
