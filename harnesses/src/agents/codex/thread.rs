//! Whose a rollout is, and which turn it is in.

use serde::{Deserialize, Serialize};

use super::record::Payload;
use crate::agents::numbered;
use crate::repository::origin;

const TURNS_KEPT: usize = 8;

/// What the file's first header says.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Thread {
    pub id: String,
    pub parent: Option<String>,
    pub version: Option<String>,
    pub provider: Option<String>,
    pub branch: Option<String>,
    pub origin: Option<String>,
    pub is_fork: bool,
}

impl Thread {
    pub(super) fn of(header: &Payload<'_>) -> Option<Self> {
        let id = header.id.owned()?;
        let spawner =
            header.source.get().and_then(|it| it.subagent.thread_spawn.parent_thread_id.get());
        // In a subagent's header, `session_id` is the session at the top.
        let root = header.source.get().and(header.session_id.get()).filter(|&root| root != id);
        Some(Self {
            parent: spawner.or(header.parent_thread_id.get()).or(root).map(str::to_owned),
            version: header.cli_version.owned(),
            provider: header.model_provider.owned(),
            branch: header.git.get().and_then(|git| git.branch.owned()),
            // This is saved with the position, so the URL's credentials go now.
            origin: header.git.get().and_then(|git| origin::identity(git.repository_url.get()?)),
            is_fork: header.forked_from_id.get().is_some(),
            id,
        })
    }
}

/// Recent turns, the current one last, each with its number of accepted counts.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Turns(Vec<(Option<String>, u64)>);

impl Turns {
    /// Makes a turn the current one, and says whether it is new.
    pub(super) fn enter(&mut self, id: &str) -> bool {
        // A migration invents these, and they repeat from file to file.
        let id = Some(id).filter(|id| !id.starts_with("rollout-"));
        let index = self.0.iter().rposition(|(known, _)| known.as_deref() == id);
        let turn = index.map_or_else(|| (id.map(str::to_owned), 0), |index| self.0.remove(index));
        if self.0.len() == TURNS_KEPT {
            self.0.remove(0);
        }
        self.0.push(turn);
        index.is_none()
    }

    /// Counts a call of the current turn, and names it after that, if it has an id.
    pub(super) fn next_step_ref(&mut self) -> Option<String> {
        let (Some(turn), accepted) = self.0.last_mut()? else { return None };
        *accepted += 1;
        Some(numbered(turn, &[*accepted]))
    }

    /// Whether the current turn began before the thread, if their ids say.
    pub(super) fn is_older_than(&self, thread: &Thread) -> Option<bool> {
        Some(uuid_v7_ms(self.0.last()?.0.as_deref()?)? < uuid_v7_ms(&thread.id)?)
    }
}

/// The time in the first 48 bits of a version 7 UUID.
fn uuid_v7_ms(id: &str) -> Option<u64> {
    let is_v7 = id.len() == 36 && id.get(13..15) == Some("-7");
    let part = |range| u64::from_str_radix(id.get(range).filter(|_| is_v7)?, 16).ok();
    Some(part(0..8)? << 16 | part(9..13)?)
}
