//! Which folders are watched.
//!
//! On Linux a watch covers one folder and they are scarce, so only folders that a search enters get
//! one. Elsewhere one watch covers a root's whole tree at no cost. A root that is not there yet is
//! awaited in the nearest folder above it, and that one is never watched recursively.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs::Metadata;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use notify::{Config, ErrorKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use stepfeed_harnesses::{Root, Stores};
use walkdir::WalkDir;

use super::inbox::Inbox;

const WATCHES_TREES: bool = cfg!(any(target_os = "macos", windows));

/// A folder, and what tells it from another that later takes its name.
#[derive(Clone, PartialEq)]
pub(super) struct Folder {
    path: PathBuf,
    identity: u64,
}

/// A root, and the nearest folder at or above it that exists.
#[derive(PartialEq)]
pub(super) struct Anchor {
    root: PathBuf,
    folder: Folder,
}

pub(super) fn anchors(stores: &Stores) -> Vec<Anchor> {
    let anchor = |root: &Root| {
        let folder = root.path.ancestors().find_map(|path| Some(Folder::at(path)?.0))?;
        Some(Anchor { root: root.path.clone(), folder })
    };
    stores.roots().iter().filter_map(anchor).collect()
}

pub(super) struct Watches {
    watcher: Option<RecommendedWatcher>,
    /// The identity of each watched folder.
    watched: BTreeMap<PathBuf, u64>,
    limit: usize,
    /// Why some folders have no watch.
    pub shortfall: Option<String>,
}

impl Watches {
    pub(super) fn new(inbox: Arc<Inbox>, limit: usize) -> Self {
        // Reading a file raises access and metadata events, and must not cause another scan.
        let kinds = EventKindMask::CORE.difference(EventKindMask::MODIFY_META);
        let config = Config::default().with_event_kinds(kinds);
        let watcher = RecommendedWatcher::new(move |event| inbox.receive(event), config);
        let shortfall = watcher.as_ref().err().map(ToString::to_string);
        Self { watcher: watcher.ok(), watched: BTreeMap::new(), limit, shortfall }
    }

    /// Watches the anchors and as many folders as may be, newest first, and nothing else.
    pub(super) fn plan(&mut self, stores: &Stores, anchors: &[Anchor]) {
        if self.watcher.is_none() {
            return;
        }
        let wanted = |limit| {
            let roots = stores.roots().iter();
            let mut folders: Vec<_> = roots.flat_map(|root| below(root, &root.path)).collect();
            folders.sort_by_key(|&(_, modified)| Reverse(modified));
            let mut wanted: Vec<_> = anchors.iter().map(|anchor| anchor.folder.clone()).collect();
            wanted.dedup();
            let is_short = folders.len() > limit;
            wanted.extend(folders.into_iter().take(limit).map(|(folder, _)| folder));
            (wanted, is_short)
        };
        repeat_until_stable(|| {
            let (wanted, is_short) = wanted(self.limit);
            let message = || format!("there are watches for {} of them", self.limit);
            self.shortfall = is_short.then(message);
            let kept: BTreeMap<_, _> = wanted.iter().map(|it| (&it.path, it.identity)).collect();
            let stale = self.watched.iter().filter(|&(path, id)| kept.get(path) != Some(id));
            self.remove(stale.map(|(path, _)| path.clone()).collect());
            self.add(stores, wanted)
        });
    }

    /// Follows a path that has come, gone or been replaced.
    pub(super) fn renew(&mut self, stores: &Stores, path: &Path) {
        let from_here = self.watched.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
        let gone = from_here.map(|(it, _)| it).take_while(|it| it.starts_with(path));
        self.remove(gone.cloned().collect());
        if path.is_dir() {
            let folders = || stores.roots().iter().flat_map(|root| below(root, path));
            repeat_until_stable(|| self.add(stores, folders().map(|(folder, _)| folder).collect()));
        }
    }

    /// Returns whether any was new.
    fn add(&mut self, stores: &Stores, folders: Vec<Folder>) -> bool {
        let Some(watcher) = &mut self.watcher else { return false };
        let before = self.watched.len();
        for Folder { path, identity } in folders {
            if self.watched.contains_key(&path) {
                continue;
            }
            let is_tree = WATCHES_TREES && stores.roots().iter().any(|root| root.path == path);
            let mode = if is_tree { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
            match watcher.watch(&path, mode) {
                Ok(()) => _ = self.watched.insert(path, identity),
                Err(error) if matches!(error.kind, ErrorKind::MaxFilesWatch) => {
                    // The next plan leaves some for new folders, and for the user's editor.
                    self.limit = self.watched.len() / 2;
                    self.shortfall = Some("the system has no watches left".to_owned());
                    break;
                }
                // It has gone, or cannot be read, and then the scan says so.
                Err(_) => {}
            }
        }
        self.watched.len() > before
    }

    fn remove(&mut self, paths: Vec<PathBuf>) {
        for path in paths {
            self.watched.remove(&path);
            // The watch of a deleted folder has gone with it.
            let _ = self.watcher.as_mut().map(|watcher| watcher.unwatch(&path));
        }
    }
}

/// A folder made between listing its parent and watching it is only found by listing once more.
fn repeat_until_stable(mut watch_more: impl FnMut() -> bool) {
    const MAX_ROUNDS: usize = 4;
    let _ = (0..MAX_ROUNDS).all(|_| watch_more());
}

/// The folders of a root that need a watch, from `top` down, with the time of their last change.
fn below(root: &Root, top: &Path) -> Vec<(Folder, Option<SystemTime>)> {
    if WATCHES_TREES || !root.enters(top) {
        return Vec::new();
    }
    let walk = WalkDir::new(top).follow_links(true).into_iter();
    let entered = walk.filter_entry(|it| it.file_type().is_dir() && root.enters(it.path()));
    entered.filter_map(|entry| Folder::at(entry.ok()?.path())).collect()
}

impl Folder {
    fn at(path: &Path) -> Option<(Self, Option<SystemTime>)> {
        let metadata = path.metadata().ok().filter(Metadata::is_dir)?;
        Some((
            Self { path: path.to_owned(), identity: identity(&metadata) },
            metadata.modified().ok(),
        ))
    }
}

#[cfg(unix)]
fn identity(metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(metadata)
}

#[cfg(windows)]
fn identity(metadata: &Metadata) -> u64 {
    std::os::windows::fs::MetadataExt::creation_time(metadata)
}
