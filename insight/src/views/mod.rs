//! What the terminal and the page show, each with the tally that makes it.

mod break_list;
mod findings;
mod ids;
mod latest;
mod overview;
mod periods;
mod sessions;
mod timeline;

use std::collections::BTreeMap;

pub use break_list::{BreakList, BreakTally};
pub use findings::Finding;
pub(crate) use ids::id_matches;
pub use ids::short_ids;
pub use latest::{Latest, LatestTally};
pub use overview::{CauseRow, Overview, OverviewTally};
pub use periods::{GroupBy, Period, PeriodRow, PeriodTally};
pub use sessions::{NoSuchSession, SessionRow, SessionTally, SessionTree};
pub use timeline::{Timeline, TimelineEntry};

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
