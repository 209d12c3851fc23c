//! What the terminal and the page show, each with the tally that makes it.

mod break_list;
mod comparison;
mod groups;
mod latest;
mod overview;
mod periods;
mod sessions;
mod status;
mod steps;
mod timeline;
mod today;
mod warm;

pub use break_list::{BreakList, BreakTally};
pub use comparison::{Comparison, PeriodTotals};
pub use groups::{GroupRow, GroupTally};
pub use latest::{Latest, LatestTally};
pub use overview::{CauseRow, Overview, OverviewTally};
pub use periods::{Period, PeriodRow, PeriodTally};
pub(crate) use sessions::SessionSum;
pub use sessions::{NoSuchSession, SessionRow, SessionTally, SessionTree};
pub use status::Status;
pub use steps::{ListedStep, StepList, StepTally};
pub use timeline::{Timeline, TimelineEntry};
pub use today::{OpenWindow, Today};
pub use warm::WarmTally;

use crate::merge::merge_maps;
