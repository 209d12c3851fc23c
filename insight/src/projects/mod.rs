//! Which project a session belongs to. A project is a repository.
//!
//! A reader asks `.git` while a folder exists. What is left is settled here, from the whole history:
//! deleted worktrees, subfolders of another machine, and clones of one origin.

mod names;
mod paths;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use stepfeed_call::{Call, Labels, SessionInfo};

pub use self::names::ProjectNames;
use self::paths::Worktree;

/// The repositories of a history. Each is known by the top folder of its first checkout, or by its
/// origin if another repository has had the same folder.
///
/// ```
/// use stepfeed_insight::{Projects, SessionInfo};
///
/// let mut session = SessionInfo::default();
/// session.project = Some("/home/dev/shop".into());
/// let projects = Projects::of([&session]);
/// assert_eq!(projects.containing("/home/dev/.codex/worktrees/4f2a/shop"), "/home/dev/shop");
/// ```
#[derive(Clone, Debug, Default)]
pub struct Projects {
    /// The folders that were worked in, except worktrees, and what is known of each.
    folders: HashMap<String, Evidence>,
    /// The top folders among them, by their last name.
    by_name: HashMap<String, BTreeSet<String>>,
    by_origin: HashMap<String, String>,
    /// The origins that were seen in or below each top folder.
    origins: HashMap<String, BTreeSet<String>>,
    /// The imported folders, which start with `~`, that are a part of a project on this machine:
    /// for each with its origin, its path here.
    at_home: HashMap<(String, Option<String>), String>,
}

/// What the records say about a folder.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Evidence {
    /// As `.git` showed it: whether this is a repository's top folder, or in no repository.
    is_repository: Option<bool>,
    /// It has had a branch, an origin or a worktree.
    uses_git: bool,
    origin: Option<String>,
}

impl Evidence {
    fn new(is_repository: Option<bool>, branch: &Option<String>, origin: &Option<String>) -> Self {
        let uses_git = is_repository == Some(true) || branch.is_some() || origin.is_some();
        Self { is_repository, uses_git, origin: origin.clone() }
    }

    fn of(session: &SessionInfo) -> Self {
        Self::new(session.is_repository, &session.branch, &session.origin)
    }

    fn add(&mut self, other: Self) {
        self.is_repository = self.is_repository.max(other.is_repository);
        self.uses_git |= other.uses_git;
        self.origin = self.origin.take().max(other.origin);
    }

    fn has_other_origin_than(&self, other: &Self) -> bool {
        self.origin.is_some() && other.origin.is_some() && self.origin != other.origin
    }
}

/// When each folder was first worked in, with what was known of it.
#[derive(Default)]
pub(crate) struct UsedFolders(BTreeMap<(String, Evidence), u64>);

impl UsedFolders {
    pub(crate) fn note(&mut self, session: &SessionInfo) {
        let Some(folder) = session.project.as_deref().map(paths::tidy) else { return };
        let first_ms = self.0.entry((folder.into(), Evidence::of(session))).or_insert(u64::MAX);
        *first_ms = session.first_ms.min(*first_ms);
    }
}

impl Projects {
    /// The projects of these sessions. Give it all that there are, so that no filter changes it.
    pub fn of<'a>(sessions: impl IntoIterator<Item = &'a SessionInfo>) -> Self {
        let mut used = UsedFolders::default();
        sessions.into_iter().for_each(|session| used.note(session));
        Self::of_folders(&used)
    }

    pub(crate) fn of_folders(UsedFolders(first_used): &UsedFolders) -> Self {
        let is_imported = |folder: &str| folder.starts_with('~');
        if !first_used.keys().any(|(folder, _)| is_imported(folder)) {
            return Self::of_paths(first_used);
        }
        let (imported, mut used): (BTreeMap<_, _>, BTreeMap<_, _>) =
            first_used.clone().into_iter().partition(|((folder, _), _)| is_imported(folder));
        let own = Self::of_paths(&used);
        let tops = BTreeSet::from_iter(used.keys().map(|(folder, known)| own.top(folder, known)));
        let homes = BTreeSet::from_iter(tops.iter().filter_map(|top| paths::home(top)));

        let mut at_home = HashMap::new();
        for ((folder, evidence), first_ms) in imported {
            let is_own = |path: &String| {
                let top = own.top(path, &evidence);
                let origins = own.only_origin(&top).zip(evidence.origin.as_deref());
                tops.contains(&top) && origins.is_none_or(|(ours, theirs)| ours == theirs)
            };
            let mut candidates = homes.iter().map(|home| paths::below(home, &folder[1..]));
            let path = candidates.find(is_own);
            at_home.extend(path.clone().map(|it| ((folder.clone(), evidence.origin.clone()), it)));
            let known_ms = used.entry((path.unwrap_or(folder), evidence)).or_insert(first_ms);
            *known_ms = first_ms.min(*known_ms);
        }
        Self { at_home, ..Self::of_paths(&used) }
    }

    fn of_paths(first_used: &BTreeMap<(String, Evidence), u64>) -> Self {
        let mut projects = Self::default();
        for (folder, evidence) in first_used.keys() {
            let (folder, evidence) = match worktree(folder, evidence) {
                None => (&**folder, evidence.clone()),
                Some(Worktree::Of(owner)) => {
                    (owner, Evidence { is_repository: None, uses_git: true, ..evidence.clone() })
                }
                Some(Worktree::Apart { .. }) => continue,
            };
            projects.folders.entry(folder.to_owned()).or_default().add(evidence);
        }
        for (folder, evidence) in &projects.folders {
            if projects.outermost(folder, evidence) == folder {
                let name = paths::split(folder).1.to_owned();
                projects.by_name.entry(name).or_default().insert(folder.clone());
            }
        }

        let mut checkouts = BTreeMap::<_, BTreeSet<_>>::new();
        for ((folder, evidence), first_ms) in first_used {
            let Some(origin) = &evidence.origin else { continue };
            let top = projects.top(folder, evidence);
            let is_only_a_worktree = !projects.folders.contains_key(&top);
            // Where repositories share a name, one worktree's origin says nothing of the others'.
            if !is_only_a_worktree || !projects.by_name.contains_key(paths::split(&top).1) {
                projects.origins.entry(top.clone()).or_default().insert(origin.clone());
            }
            checkouts.entry(origin).or_default().insert((is_only_a_worktree, first_ms, top));
        }
        for (origin, tops) in checkouts {
            let is_own = |top: &String| projects.only_origin(top).is_some();
            let project = tops.into_iter().map(|(.., top)| top).find(is_own);
            projects.by_origin.insert(origin.clone(), project.unwrap_or_else(|| origin.clone()));
        }
        projects
    }

    /// The project of a folder.
    pub fn containing(&self, folder: &str) -> String {
        self.project(folder, &Evidence::default())
    }

    /// Where a project was cloned from, as `host/owner/name`, if that is known.
    pub fn origin_of<'a>(&'a self, project: &'a str) -> Option<&'a str> {
        self.by_origin
            .contains_key(project)
            .then_some(project)
            .or_else(|| self.only_origin(project))
    }

    /// The project of a session.
    pub fn of_session(&self, session: &SessionInfo) -> Option<String> {
        Some(self.project(session.project.as_deref()?, &Evidence::of(session)))
    }

    /// A session's calls, each with the session's project: that of its latest call, which is
    /// also the one in its [`SessionInfo`].
    pub fn assign<'a>(&self, session: &'a [Call]) -> Cow<'a, [Call]> {
        let project = session.iter().rev().find_map(|call| {
            let Labels { project, is_repository, branch, origin, .. } = &*call.labels;
            Some(self.project(project.as_deref()?, &Evidence::new(*is_repository, branch, origin)))
        });
        let mut runs = session.chunk_by(|a, b| Arc::ptr_eq(&a.labels, &b.labels));
        if runs.all(|run| run[0].labels.project == project) {
            return session.into();
        }
        let (mut calls, mut assigned) = (session.to_vec(), HashMap::new());
        for call in &mut calls {
            let assign = || Arc::new(Labels { project: project.clone(), ..(*call.labels).clone() });
            call.labels = assigned.entry(Arc::as_ptr(&call.labels)).or_insert_with(assign).clone();
        }
        calls.into()
    }

    fn project(&self, folder: &str, evidence: &Evidence) -> String {
        let folder = paths::tidy(folder);
        let here = (!self.at_home.is_empty())
            .then(|| self.at_home.get(&(folder.to_string(), evidence.origin.clone())));
        let top = self.top(here.flatten().map_or(&folder, |path| path), evidence);
        let origin = evidence.origin.as_deref().or_else(|| self.only_origin(&top));
        origin.and_then(|origin| self.by_origin.get(origin)).cloned().unwrap_or(top)
    }

    fn only_origin(&self, top: &str) -> Option<&str> {
        self.origins.get(top).filter(|origins| origins.len() == 1)?.first().map(String::as_str)
    }

    /// The top folder of the checkout that a folder belongs to, as far as paths can tell.
    fn top(&self, folder: &str, evidence: &Evidence) -> String {
        match worktree(folder, evidence) {
            None => self.outermost(folder, evidence).to_owned(),
            Some(Worktree::Of(owner)) => self.outermost(owner, evidence).to_owned(),
            Some(Worktree::Apart { shelf, name }) => {
                let owner = Some(self.outermost(shelf, evidence)).filter(|&owner| owner != shelf);
                let known = self.namesake(folder, name, evidence).or(owner);
                known.map_or_else(|| paths::join(shelf, name), str::to_owned)
            }
        }
    }

    /// The one repository of this name in the worktree's home.
    fn namesake(&self, worktree: &str, name: &str, evidence: &Evidence) -> Option<&str> {
        let mut namesakes = self.by_name.get(name)?.iter().filter(|folder| {
            paths::home(folder).is_none_or(|home| Some(home) == paths::home(worktree))
                && self.folders.get(*folder).is_some_and(|it| !it.has_other_origin_than(evidence))
        });
        namesakes.next().filter(|_| namesakes.next().is_none()).map(String::as_str)
    }

    /// Climbs from a folder through the known folders above it, while it is a part of them.
    fn outermost<'a>(&self, mut folder: &'a str, evidence: &Evidence) -> &'a str {
        let mut inner = evidence.clone();
        self.folders.get(folder).into_iter().for_each(|known| inner.add(known.clone()));
        for above in paths::ancestors(folder).take_while(|above| !paths::is_home(above)) {
            let Some(outer) = self.folders.get(above) else { continue };
            let is_part = match (inner.is_repository, outer.is_repository) {
                (Some(_), _) | (_, Some(false)) => false,
                // A session that begins there has the branch of the repository that it moves to.
                (_, None) if paths::is_collection_in_a_home(above) => false,
                _ if outer.uses_git => !outer.has_other_origin_than(&inner),
                _ => !inner.uses_git && !paths::is_collection(above),
            };
            if is_part {
                folder = above;
                inner.add(outer.clone());
            }
        }
        folder
    }
}

/// What `.git` said is believed over what a path looks like.
fn worktree<'a>(folder: &'a str, evidence: &Evidence) -> Option<Worktree<'a>> {
    paths::worktree(folder).filter(|_| evidence.is_repository != Some(true))
}
