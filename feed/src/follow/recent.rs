//! Polling the sources that changed last, for writes that raise no notification.
//!
//! macOS reports no append to a file that is held open, Windows reports it late, and a network drive
//! or the Windows side of WSL reports nothing at all.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use stepfeed_harnesses::{Source, Stores};

/// More than anyone has open at once, and few enough for polling to cost nothing.
const MAX_SOURCES: usize = 64;

#[derive(Default)]
pub(super) struct RecentSources {
    sources: Vec<Source>,
    /// The folders from each root down to these sources, where the next session is likely to appear,
    /// with their modification times.
    folders: BTreeMap<PathBuf, Option<SystemTime>>,
}

impl RecentSources {
    /// Takes in sources that were just found, and keeps the latest.
    pub(super) fn update(&mut self, stores: &Stores, found: &[Source]) {
        let paths: HashSet<_> = found.iter().map(|source| source.path.as_os_str()).collect();
        let others = self.sources.iter().filter(|it| !paths.contains(it.path.as_os_str()));
        let mut latest: Vec<_> = found.iter().chain(others).collect();
        latest.sort_unstable_by_key(|source| Reverse(source.modified_ms));
        self.sources = latest.into_iter().take(MAX_SOURCES).cloned().collect();

        let mut folders = BTreeMap::new();
        let is_in_a_root = |folder: &Path| {
            self.folders.contains_key(folder)
                || stores.roots().iter().any(|root| folder.starts_with(&root.path))
        };
        for source in &self.sources {
            for folder in source.path.ancestors().skip(1) {
                if folders.contains_key(folder) || !is_in_a_root(folder) {
                    break;
                }
                let known = self.folders.get(folder).copied();
                folders.insert(folder.to_owned(), known.unwrap_or_else(|| modified(folder)));
            }
        }
        self.folders = folders;
    }

    /// The sources and folders that have changed since they were last looked at.
    pub(super) fn poll(&mut self) -> Vec<PathBuf> {
        // Those that are still there come back through `update`.
        let sources = self.sources.extract_if(.., |source| source.has_changed());
        let mut changed: Vec<_> = sources.map(|source| source.path).collect();
        for (folder, known) in &mut self.folders {
            let now = modified(folder);
            if std::mem::replace(known, now) != now {
                changed.push(folder.clone());
            }
        }
        changed
    }
}

fn modified(folder: &Path) -> Option<SystemTime> {
    folder.metadata().and_then(|metadata| metadata.modified()).ok()
}
