//! Walking a root for sources, on all cores.

use std::collections::HashSet;
use std::fs::{DirEntry, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use crate::agents::Folder;
use crate::{Found, ReadError, Refused, Root, Source, recognise};

/// No agent nests its files this deep. The bound keeps the walk's recursion shallow.
const MAX_DEPTH: usize = 64;

pub(crate) struct Walk<'a> {
    root: &'a Root,
    /// The targets of the links followed so far, so that a loop is walked once.
    linked_folders: Mutex<HashSet<PathBuf>>,
}

impl<'a> Walk<'a> {
    pub(crate) fn new(root: &'a Root) -> Self {
        Self { root, linked_folders: Mutex::default() }
    }

    /// Every source of the root.
    pub(crate) fn all(&self) -> Found {
        self.path(&self.root.path, &[])
    }

    /// The sources at, below or beside a path. Those beside it may have it as their companion.
    pub(crate) fn around(&self, path: &Path) -> Found {
        let root = &self.root.path;
        if root.starts_with(path) || (root.parent() == path.parent() && root.is_file()) {
            return self.all();
        }
        let Some(names) = self.names_below_root(path) else { return Found::default() };
        let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
        let mut folder = root.clone();
        for (depth, name) in names.iter().enumerate().take(names.len().saturating_sub(1)) {
            folder.push(name);
            match self.treatment(&folder, &names[..=depth]) {
                Folder::Enter | Folder::Only(_) => {}
                Folder::Ignore | Folder::Source => return self.path(&folder, &names[..=depth]),
            }
        }
        let found = self.path(path, &names);
        match names.split_last() {
            Some((_, above)) if found.sources.is_empty() && path.is_file() => {
                self.entries(&folder, above, false)
            }
            _ => found,
        }
    }

    /// Whether the walk looks at the files of this folder.
    pub(crate) fn reaches(&self, folder: &Path) -> bool {
        let Some(names) = self.names_below_root(folder) else { return false };
        let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
        let mut upwards = folder.ancestors().zip((1..=names.len()).rev());
        upwards.all(|(path, depth)| self.treatment(path, &names[..depth]) != Folder::Ignore)
    }

    fn names_below_root<'p>(&self, path: &'p Path) -> Option<Vec<std::borrow::Cow<'p, str>>> {
        let below = path.strip_prefix(&self.root.path).ok()?;
        Some(below.iter().map(|name| name.to_string_lossy()).collect())
    }

    fn path(&self, path: &Path, names: &[&str]) -> Found {
        match path.metadata() {
            Ok(metadata) if metadata.is_dir() => self.folder(path, names),
            metadata => self.file(path, names, || metadata),
        }
    }

    fn treatment(&self, path: &Path, names: &[&str]) -> Folder {
        match self.root.owner {
            _ if names.len() > MAX_DEPTH => Folder::Ignore,
            Some(_) if names.is_empty() => Folder::Enter,
            Some((agent, _)) => agent.folder(names),
            None if recognise::folder(path).is_some() => Folder::Source,
            None => Folder::Enter,
        }
    }

    fn folder(&self, path: &Path, names: &[&str]) -> Found {
        match self.treatment(path, names) {
            Folder::Enter => self.entries(path, names, true),
            Folder::Ignore => Found::default(),
            Folder::Only(name) => self.path(&path.join(name), &[names, &[name]].concat()),
            Folder::Source => self.source(path, path.metadata()),
        }
    }

    fn entries(&self, folder: &Path, names: &[&str], recurse: bool) -> Found {
        let entries = match folder.read_dir().and_then(Iterator::collect::<io::Result<Vec<_>>>) {
            Ok(entries) => entries,
            Err(error) => return outcome(folder, Err(error.into())),
        };
        let visit = |entry: DirEntry| {
            let name = entry.file_name();
            let name = name.to_string_lossy();
            self.entry(&entry, &[names, &[&*name]].concat(), recurse)
        };
        entries.into_par_iter().with_min_len(8).map(visit).reduce(Found::default, Found::join)
    }

    fn entry(&self, entry: &DirEntry, names: &[&str], recurse: bool) -> Found {
        let path = entry.path();
        match entry.file_type() {
            Ok(kind) if kind.is_dir() && recurse => self.folder(&path, names),
            Ok(kind) if kind.is_dir() => Found::default(),
            Ok(kind) if !kind.is_symlink() => self.file(&path, names, || entry.metadata()),
            _ if path.is_dir() && !(recurse && self.is_new_target(&path)) => Found::default(),
            _ => self.path(&path, names),
        }
    }

    fn is_new_target(&self, link: &Path) -> bool {
        let (Ok(target), Ok(root)) = (link.canonicalize(), self.root.path.canonicalize()) else {
            return false;
        };
        let is_above_the_link = |folder: &Path| folder.starts_with(&target);
        let parent = link.parent().and_then(|parent| parent.canonicalize().ok());
        !is_above_the_link(&root)
            && !parent.as_deref().is_some_and(is_above_the_link)
            && self.linked_folders.lock().unwrap_or_else(PoisonError::into_inner).insert(target)
    }

    fn file(
        &self,
        path: &Path,
        names: &[&str],
        metadata: impl FnOnce() -> io::Result<Metadata>,
    ) -> Found {
        let is_candidate = names.is_empty()
            || match self.root.owner {
                Some((agent, _)) => agent.is_source(names),
                None => recognise::may_hold_calls(path),
            };
        if is_candidate { self.source(path, metadata()) } else { Found::default() }
    }

    fn source(&self, path: &Path, metadata: io::Result<Metadata>) -> Found {
        let source = metadata.map_err(ReadError::from).and_then(|metadata| {
            let owner = match self.root.owner {
                None if metadata.is_dir() => recognise::folder(path),
                None => recognise::file(path)?,
                known => known,
            };
            let source = |(agent, harness)| Source::new(agent, harness, path.to_owned(), &metadata);
            owner.map(source).transpose()
        });
        outcome(path, source)
    }
}

fn outcome(path: &Path, source: Result<Option<Source>, ReadError>) -> Found {
    let is_absent = |reason: &ReadError| {
        reason.is_gone()
            || matches!(reason, ReadError::Io(error) if error.kind() == io::ErrorKind::NotADirectory)
    };
    match source {
        Ok(source) => Found { sources: Vec::from_iter(source), ..Found::default() },
        Err(reason) if is_absent(&reason) => Found::default(),
        Err(reason) => {
            Found { refused: vec![Refused { path: path.to_owned(), reason }], ..Found::default() }
        }
    }
}
