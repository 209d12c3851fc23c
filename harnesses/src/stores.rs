//! The set of places to read: the agents' usual ones, or paths that the user named.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::agents::{AGENTS, Agent};
use crate::home::absolute;
use crate::walk::Walk;
use crate::{Home, ReadError, Refused, Source};

/// The places in which to look for calls.
#[derive(Clone, Debug, Default)]
pub struct Stores {
    roots: Vec<Root>,
}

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
}

impl Root {
    /// The agent that keeps its store here, unless the user named the path.
    pub fn harness(&self) -> Option<&'static str> {
        self.owner.map(|(_, harness)| harness)
    }

    /// Whether a search enters this folder, and so whether it is worth watching.
    pub fn enters(&self, folder: &Path) -> bool {
        Walk::new(self).reaches(folder)
    }

    fn find(&self) -> Found {
        let mut found = Walk::new(self).all();
        if self.owner.is_none() && found.sources.is_empty() && found.refused.is_empty() {
            let reason = self.path.metadata().map_or_else(Into::into, |_| ReadError::UnknownFormat);
            found.refused.push(Refused { path: self.path.clone(), reason });
        }
        found
    }
}

impl Stores {
    /// The usual places of every agent, below a home.
    pub fn discover(home: &Home) -> Self {
        let mut roots = Vec::<Root>::new();
        for &agent in AGENTS {
            for (harness, path) in agent.roots(home) {
                if roots.iter().all(|root| root.path != path) {
                    roots.push(Root { path, owner: Some((agent, harness)) });
                }
            }
        }
        Self { roots }
    }

    /// These files and folders. One that is missing, or holds no agent's records, is refused.
    pub fn named(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let root = |path: &Path| {
            // Readers take session ids from the names of the folders above a file.
            let path = path.canonicalize().unwrap_or_else(|_| absolute(path));
            Root { path, owner: None }
        };
        Self { roots: paths.into_iter().map(|path| root(path.as_ref())).collect() }
    }

    /// Every place that is searched.
    pub fn roots(&self) -> &[Root] {
        &self.roots
    }

    /// Finds all the sources.
    pub fn find(&self) -> Found {
        self.roots.par_iter().map(Root::find).reduce(Found::default, Found::join).tidied()
    }

    /// Finds the sources that a change to these files or folders can have touched.
    pub fn find_changed(&self, paths: &[PathBuf]) -> Found {
        let around = |root| paths.iter().map(move |path| Walk::new(root).around(path));
        self.roots.iter().flat_map(around).fold(Found::default(), Found::join).tidied()
    }
}

impl Found {
    pub(crate) fn join(mut self, mut other: Self) -> Self {
        self.sources.append(&mut other.sources);
        self.refused.append(&mut other.refused);
        self
    }

    fn tidied(mut self) -> Self {
        // Comparing the bytes is several times faster than comparing paths by component.
        self.sources.sort_by(|left, right| left.path.as_os_str().cmp(right.path.as_os_str()));
        self.sources.dedup_by(|left, right| left.path.as_os_str() == right.path.as_os_str());
        self.refused.sort_by(|left, right| left.path.cmp(&right.path));
        self.refused.dedup_by(|left, right| left.path == right.path);
        self
    }
}
