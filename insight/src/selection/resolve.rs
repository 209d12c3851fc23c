//! The conditions that depend on what a history holds: agents' names, subagents and projects.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use stepfeed_call::{History, Scope, SessionInfo};

use super::error::{InvalidSelection, Problem, ResolveError};
use super::field::Field;
use super::filter::{Condition, Filter, Pattern, Subject};
use super::matching::{has_same_words, is_same_agent};
use crate::projects::Projects;

const PROJECT: Subject = Subject::Label(Field::Project);

impl Filter {
    /// Gives each agent its real name. An agent is known if it is in `agents` or in the history.
    ///
    /// ```
    /// use stepfeed_insight::{Selection, TimeZone, demo};
    ///
    /// let history = demo::sessions(1_800_000_000_000);
    /// let resolve = |agent| {
    ///     let selection = Selection::parse([("harness", agent)], 0, &TimeZone::UTC).unwrap();
    ///     selection.filter.resolve(&history, &[])
    /// };
    /// assert_eq!(resolve("Claude").unwrap().conditions(&TimeZone::UTC), ["agent claude-code"]);
    /// assert!(resolve("cloud").unwrap_err().to_string().contains("claude-code, codex"));
    /// ```
    ///
    /// # Errors
    /// If an agent is not known, or the history cannot be read.
    pub fn resolve<H: History>(
        mut self,
        history: &H,
        agents: &[&str],
    ) -> Result<Self, ResolveError<H::Error>> {
        let is_unsure =
            |it: &Pattern| matches!(it, Pattern::Like(name) if !agents.contains(&&**name));
        if !self.agents().any(|pattern| is_unsure(pattern)) {
            return Ok(self);
        }
        let sessions = history.sessions_in(Scope::All).map_err(ResolveError::History)?;
        let stored = sessions.iter().map(|info| info.harness.as_str());
        let known = BTreeSet::from_iter(stored.chain(agents.iter().copied()));
        for pattern in self.agents() {
            if let Pattern::Like(typed) = pattern {
                let name = agent_meant(typed, &known).map_err(ResolveError::Invalid)?;
                *pattern = Pattern::Exactly(Some(name.to_owned()));
            }
        }
        Ok(self)
    }

    /// Adds those of `sessions` that descend from a selected one, and settles which belong to a
    /// selected project. Views do this themselves. Without it, a filter knows only the subagents that
    /// a selected session itself started, and takes each call's folder for its project.
    #[must_use]
    pub fn with_subagents(mut self, sessions: &[SessionInfo]) -> Self {
        for condition in self.conditions.iter_mut().filter(|it| it.subject == Subject::Session) {
            condition.subagents = Some(Arc::new(descendants(condition, sessions)));
        }
        for condition in self.conditions.iter_mut().filter(|it| it.subject == PROJECT) {
            condition.members = Some(Arc::new(members(condition, sessions)));
        }
        self
    }

    /// The same, with all the sessions of a history. They are listed only if that is needed.
    ///
    /// # Errors
    /// If the history cannot be read.
    pub fn with_subagents_in<H: History>(self, history: &H) -> Result<Self, H::Error> {
        if !self.needs_sessions() {
            return Ok(self);
        }
        Ok(self.with_subagents(&history.sessions_in(Scope::All)?))
    }

    fn needs_sessions(&self) -> bool {
        self.conditions.iter().any(|it| {
            it.subject == Subject::Session && it.subagents.is_none()
                || it.subject == PROJECT && it.members.is_none()
        })
    }

    fn agents(&mut self) -> impl Iterator<Item = &mut Pattern> {
        let conditions = self.conditions.iter_mut();
        conditions
            .filter(|it| it.subject == Subject::Label(Field::Harness))
            .flat_map(|it| &mut it.any_of)
    }
}

/// The closest fit wins, so that a runner named `claude` is not taken for Claude Code.
fn agent_meant<'a>(typed: &str, known: &BTreeSet<&'a str>) -> Result<&'a str, InvalidSelection> {
    let tests: [fn(&str, &str) -> bool; 3] = [str::eq, has_same_words, is_same_agent];
    let fitting = tests.map(|fits| Vec::from_iter(known.iter().filter(|name| fits(name, typed))));
    match fitting.iter().find(|names| !names.is_empty()).map(Vec::as_slice) {
        Some([only]) => Ok(only),
        _ => Err(InvalidSelection::new("harness", Problem::not_one_of(typed, known))),
    }
}

fn descendants(of: &Condition, sessions: &[SessionInfo]) -> HashMap<String, HashSet<String>> {
    let (mut children, mut unvisited) = (HashMap::<_, Vec<_>>::new(), Vec::new());
    for info in sessions {
        let Some(parent) = info.parent_session.as_deref() else { continue };
        match of.allows_session(&info.harness, &info.session, Some(parent)) {
            true => unvisited.push(info),
            false => children.entry((&info.harness, parent)).or_default().push(info),
        }
    }
    let mut found = of.subagents.as_deref().cloned().unwrap_or_default();
    while let Some(SessionInfo { harness, session, .. }) = unvisited.pop() {
        unvisited.extend(children.remove(&(harness, session)).into_iter().flatten());
        found.entry(harness.clone()).or_default().insert(session.clone());
    }
    found
}

/// A path also means the project that it lies in, or is a clone or a worktree of.
fn members(of: &Condition, sessions: &[SessionInfo]) -> HashMap<String, HashMap<String, bool>> {
    let projects = Projects::of(sessions);
    let typed = of.any_of.iter().filter_map(|pattern| match pattern {
        Pattern::Like(path) | Pattern::Exactly(Some(path)) => Some(projects.containing(path)),
        Pattern::Exactly(None) => None,
    });
    let meant: Vec<_> = typed.map(Some).collect();
    let mut members = HashMap::<_, HashMap<_, _>>::new();
    for info in sessions {
        let project = projects.of_session(info);
        let is_member = meant.contains(&project) || of.allows(project.as_deref());
        members.entry(info.harness.clone()).or_default().insert(info.session.clone(), is_member);
    }
    members
}
