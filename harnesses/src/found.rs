//! Where a search starts, and what it finds.

use std::path::PathBuf;

use crate::agents::Agent;
use crate::{Refused, Source};

/// A folder or file in which calls may be. It need not exist.
#[derive(Clone, Debug)]
pub struct Root {
    /// Where it is.
    pub path: PathBuf,
    /// `None` for a path that the user named, whose files are recognised by their content.
    pub(crate) owner: Option<(&'static dyn Agent, &'static str)>,
}

/// What a search found.
#[derive(Debug, Default)]
pub struct Found {
    /// The sources, ordered by path.
    pub sources: Vec<Source>,
    /// What could not be looked at.
    pub refused: Vec<Refused>,
    /// Whether every place was searched, and not only those around a change.
    pub is_complete: bool,
}

impl Root {
    /// The agent that keeps its store here, unless the user named the path.
    pub fn harness(&self) -> Option<&'static str> {
        self.owner.map(|(_, harness)| harness)
    }
}

impl Found {
    pub(crate) fn join(mut self, mut other: Self) -> Self {
        self.sources.append(&mut other.sources);
        self.refused.append(&mut other.refused);
        self
    }

    pub(crate) fn tidied(mut self) -> Self {
        // Comparing the bytes is several times faster than comparing paths by component.
        self.sources.sort_by(|left, right| left.path.as_os_str().cmp(right.path.as_os_str()));
        self.sources.dedup_by(|left, right| left.path.as_os_str() == right.path.as_os_str());
        self.refused.sort_by(|left, right| left.path.cmp(&right.path));
        self.refused.dedup_by(|left, right| left.path == right.path);
        self
    }
}
