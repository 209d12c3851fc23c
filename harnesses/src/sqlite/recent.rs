//! A reader's notes on the sessions that were active last.

use serde::{Deserialize, Serialize};

/// A database has all of an agent's sessions, and its reader's state is saved with every page.
const SESSIONS_KEPT: usize = 128;

/// Notes by session id, least recently used first. A reader rebuilds those that were dropped.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Recent<Notes>(Vec<(String, Notes)>);

impl<Notes> Default for Recent<Notes> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<Notes> Recent<Notes> {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &Notes)> {
        self.0.iter().map(|(session, notes)| (session.as_str(), notes))
    }

    pub(crate) fn take(&mut self, session: &str) -> Option<Notes> {
        self.0.iter().position(|(id, _)| id == session).map(|index| self.0.remove(index).1)
    }

    pub(crate) fn put_back(&mut self, used: impl IntoIterator<Item = (String, Notes)>) {
        self.0.extend(used);
        self.0.drain(..self.0.len().saturating_sub(SESSIONS_KEPT));
    }
}
