//! Going through sessions, wherever they are kept.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;

use crate::Call;

/// What is known of a session without loading its calls.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SessionInfo {
    /// The agent.
    pub harness: String,
    /// The session's id.
    pub session: String,
    /// For a subagent, the session that started it.
    pub parent_session: Option<String>,
    /// The project of its latest call. Earlier calls may name another.
    pub project: Option<String>,
    /// Whether that is a repository, as [`Labels`](crate::Labels) has it.
    pub is_repository: Option<bool>,
    /// The branch of its latest call.
    pub branch: Option<String>,
    /// The origin of its latest call.
    pub origin: Option<String>,
    /// The time of its first call, in Unix milliseconds.
    pub first_ms: u64,
    /// The time of its latest call.
    pub last_ms: u64,
    /// How many steps it has.
    pub steps: u64,
}

impl SessionInfo {
    /// Describes a session from its calls, which are in time order. `None` if there are none.
    pub fn of(calls: &[Call]) -> Option<Self> {
        let (first, last) = (calls.first()?, calls.last()?);
        Some(Self {
            harness: last.labels.harness.clone(),
            session: last.labels.session.clone(),
            parent_session: last.labels.parent_session.clone(),
            project: last.labels.project.clone(),
            is_repository: last.labels.is_repository,
            branch: last.labels.branch.clone(),
            origin: last.labels.origin.clone(),
            first_ms: first.occurred_at_ms,
            last_ms: last.occurred_at_ms,
            steps: calls.iter().filter(|call| call.is_step()).count() as u64,
        })
    }
}

/// A set of sessions that a store can find by an index, without looking at the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope<'a> {
    /// Every session.
    All,
    /// Those with a call at or after this time, in Unix milliseconds.
    ActiveSince(u64),
    /// One session, and its subagents at every depth.
    WithSubagents {
        /// The agent.
        harness: &'a str,
        /// The session's whole id.
        session: &'a str,
    },
}

/// What a history lacks, because it could not be read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Unread {
    /// The files and folders that were refused whole.
    pub refused_files: u64,
    /// The records that were skipped in other files.
    pub skipped_records: u64,
    /// The calls that were lost to damage in the store. It is a lower bound.
    pub damaged_calls: u64,
}

/// Sessions of calls: a store, or a list in memory.
pub trait History {
    /// Why the history could not be read.
    type Error;

    /// The sessions of a scope, ordered by harness and id.
    ///
    /// # Errors
    /// If the history cannot be read.
    fn sessions_in(&self, scope: Scope<'_>) -> Result<Vec<SessionInfo>, Self::Error>;

    /// What it lacks. This is cheap. A fold can find damage, so ask after one.
    ///
    /// # Errors
    /// If the history cannot be read.
    fn unread(&self) -> Result<Unread, Self::Error> {
        Ok(Unread::default())
    }

    /// Folds the sessions of a scope that `select` accepts, in any order and on any number of
    /// threads. `add` gets the calls of one whole session, in time order. `select` is asked about
    /// every session before the first is added, so it can take notes for `add`.
    ///
    /// ```
    /// use stepfeed_call::{Call, History, Scope};
    ///
    /// let history = vec![vec![Call::default(); 3]];
    /// let count = |sum: &mut usize, calls: &[Call]| *sum += calls.len();
    /// assert_eq!(history.fold_in(Scope::All, |_| true, || 0, count, |a, b| a + b), Ok(3));
    /// ```
    ///
    /// # Errors
    /// If the history cannot be read.
    fn fold_in<Sum: Send>(
        &self,
        scope: Scope<'_>,
        select: impl Fn(&SessionInfo) -> bool,
        empty: impl Fn() -> Sum + Send + Sync,
        add: impl Fn(&mut Sum, &[Call]) + Send + Sync,
        merge: impl Fn(Sum, Sum) -> Sum,
    ) -> Result<Sum, Self::Error>;
}

/// Each element is one session's calls, in time order.
impl History for Vec<Vec<Call>> {
    type Error = Infallible;

    fn sessions_in(&self, scope: Scope<'_>) -> Result<Vec<SessionInfo>, Infallible> {
        let mut sessions: Vec<_> = in_scope(self, scope).into_iter().map(|(it, _)| it).collect();
        sessions.sort_by(|a, b| (&a.harness, &a.session).cmp(&(&b.harness, &b.session)));
        Ok(sessions)
    }

    fn fold_in<Sum: Send>(
        &self,
        scope: Scope<'_>,
        select: impl Fn(&SessionInfo) -> bool,
        empty: impl Fn() -> Sum + Send + Sync,
        add: impl Fn(&mut Sum, &[Call]) + Send + Sync,
        _merge: impl Fn(Sum, Sum) -> Sum,
    ) -> Result<Sum, Infallible> {
        let mut sum = empty();
        let mut selected = in_scope(self, scope);
        selected.retain(|(info, _)| select(info));
        selected.into_iter().for_each(|(_, calls)| add(&mut sum, calls));
        Ok(sum)
    }
}

fn in_scope<'a>(all: &'a [Vec<Call>], scope: Scope<'_>) -> Vec<(SessionInfo, &'a [Call])> {
    let mut sessions: Vec<_> =
        all.iter().filter_map(|calls| Some((SessionInfo::of(calls)?, &calls[..]))).collect();
    match scope {
        Scope::All => {}
        Scope::ActiveSince(since_ms) => sessions.retain(|(info, _)| info.last_ms >= since_ms),
        Scope::WithSubagents { harness, session } => {
            sessions.retain(|(info, _)| info.harness == harness);
            let family = with_descendants(sessions.iter().map(|(info, _)| info), session);
            sessions.retain(|(info, _)| family.contains(&info.session));
        }
    }
    sessions
}

fn with_descendants<'a>(
    sessions: impl Iterator<Item = &'a SessionInfo>,
    root: &str,
) -> HashSet<String> {
    let mut children = HashMap::<_, Vec<_>>::new();
    for info in sessions {
        children.entry(info.parent_session.as_deref()).or_default().push(info.session.as_str());
    }
    let (mut family, mut unvisited) = (HashSet::new(), vec![root]);
    while let Some(session) = unvisited.pop() {
        // Removing the entry ends a circle of parents.
        unvisited.extend(children.remove(&Some(session)).into_iter().flatten());
        family.insert(session.to_owned());
    }
    family
}
