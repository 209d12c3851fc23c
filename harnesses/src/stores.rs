//! The set of places to read: the agents' usual ones, or paths that the user named.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::agents::readers;
use crate::error::UnusablePlace;
use crate::home::absolute;
use crate::own_folder;
use crate::walk::Walk;
use crate::{Found, Home, ReadError, Refused, Root};

/// The places in which to look for calls.
#[derive(Clone, Debug, Default)]
pub struct Stores {
    roots: Vec<Root>,
    unusable: Vec<UnusablePlace>,
    /// Whether the user named the roots for this run, so that an empty one is a mistake.
    are_named: bool,
}

impl Root {
    /// Whether a search enters this folder, and so whether it is worth watching.
    pub fn enters(&self, folder: &Path) -> bool {
        Walk::new(self).reaches(folder)
    }

    fn find(&self, must_hold_calls: bool) -> Found {
        let mut found = Walk::new(self).all();
        if must_hold_calls && found.sources.is_empty() && found.refused.is_empty() {
            let reason = self.path.metadata().map_or_else(Into::into, |_| ReadError::UnknownFormat);
            found.refused.push(Refused { path: self.path.clone(), reason });
        }
        found
    }
}

impl Stores {
    /// The usual places of every agent, below a home.
    pub fn discover(home: &Home) -> Self {
        let mut stores = Self::default();
        stores.add_usual_places(home);
        stores
    }

    /// Adds the usual places below another home, such as a synced laptop's. It may be of any system.
    ///
    /// ```
    /// use stepfeed_harnesses::{Home, Stores};
    ///
    /// let mut stores = Stores::discover(&Home::at("/nowhere/dev"));
    /// stores.add_home(&Home::at("/nowhere/unmounted"));
    /// assert_eq!(stores.find().refused.len(), 1);
    /// ```
    pub fn add_home(&mut self, home: &Home) {
        if self.is_usable(home.folder()) {
            self.add_usual_places(home);
        }
    }

    /// Adds an agent's own folder, such as a second `~/.claude`, or any folder that holds records.
    /// It may be empty.
    pub fn add_folder(&mut self, folder: impl AsRef<Path>) {
        let folder = absolute(folder.as_ref());
        if !self.is_usable(&folder) {
            return;
        }
        let own = own_folder::roots(&folder);
        if own.is_empty() {
            self.add([Root { path: folder, owner: None }]);
        }
        let root = |(path, agent, harness)| Root { path, owner: Some((agent, harness)) };
        self.add(own.into_iter().map(root));
    }

    fn add_usual_places(&mut self, home: &Home) {
        self.add(readers().flat_map(|agent| {
            let roots = agent.roots(home).into_iter();
            roots.map(move |(harness, path)| Root { path, owner: Some((agent, harness)) })
        }));
        self.unusable.extend(readers().flat_map(|agent| agent.unusable_settings(home)));
    }

    fn add(&mut self, roots: impl IntoIterator<Item = Root>) {
        self.roots.extend(roots.into_iter().map(|mut root| {
            if cfg!(windows) {
                // The usual places are written with `/`, and a file must have one spelling.
                root.path = root.path.components().collect();
            }
            root
        }));
        let mut seen = HashSet::new();
        self.roots.retain(|root| seen.insert(root.path.clone()));
    }

    fn is_usable(&mut self, path: &Path) -> bool {
        let Err(error) = path.metadata() else { return true };
        let (path, reason) = (path.to_owned(), error.to_string());
        self.unusable.push(UnusablePlace { path, reason, may_hide_calls: true });
        false
    }

    /// These files and folders. One that is missing, or holds no agent's records, is refused.
    pub fn named(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let root = |path: &Path| {
            // Readers take session ids from the names of the folders above a file.
            let path = dunce::canonicalize(path).unwrap_or_else(|_| absolute(path));
            Root { path, owner: None }
        };
        let roots = paths.into_iter().map(|path| root(path.as_ref())).collect();
        Self { roots, unusable: Vec::new(), are_named: true }
    }

    /// Every place that is searched.
    pub fn roots(&self) -> &[Root] {
        &self.roots
    }

    /// The settings files and added folders that could not be used.
    pub fn unusable(&self) -> &[UnusablePlace] {
        &self.unusable
    }

    /// Finds all the sources.
    pub fn find(&self) -> Found {
        let each = self.roots.par_iter().map(|root| root.find(self.are_named));
        let mut found = each.reduce(Found::default, Found::join);
        let hiding = self.unusable.iter().filter(|place| place.may_hide_calls).cloned();
        found.refused.extend(
            hiding
                .map(|place| Refused { path: place.path, reason: ReadError::Place(place.reason) }),
        );
        Found { is_complete: true, ..found.tidied() }
    }

    /// Finds the sources that a change to these files or folders can have touched.
    pub fn find_changed(&self, paths: &[PathBuf]) -> Found {
        let around = |root| paths.iter().map(move |path| Walk::new(root).around(path));
        self.roots.iter().flat_map(around).fold(Found::default(), Found::join).tidied()
    }
}
