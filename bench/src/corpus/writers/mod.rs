//! One writer per agent, each putting sessions into that agent's records.

mod claude_code;
mod codex;
mod files;
mod gemini;
mod kimi;
mod opencode;
mod pi;
mod zoo;

use std::io;
use std::path::Path;

use rayon::prelude::*;

use super::agent::Agent;
use super::error::Error;
use super::pen::{uuid, uuid_at};
use super::session::Session;

/// Writes the calls that are not on disk yet. A subagent must come right after its parent.
pub(super) fn write(agent: Agent, home: &Path, sessions: &[Session]) -> Result<(), Error> {
    let store = &home.join(agent.store());
    let subagent_of = |at: usize| sessions.get(at + 1).filter(|next| next.parent.is_some());
    let in_parallel = |write: &(dyn Fn(&Session, Option<&Session>) -> io::Result<()> + Sync)| {
        let each = sessions.par_iter().enumerate();
        each.try_for_each(|(at, session)| write(session, subagent_of(at))).map_err(Error::Io)
    };
    match agent {
        Agent::ClaudeCode => in_parallel(&|one, subagent| claude_code::write(store, one, subagent)),
        Agent::Codex => in_parallel(&|one, _| codex::write(store, one)),
        Agent::Opencode => opencode::write(store, sessions),
        Agent::Gemini => in_parallel(&|one, _| gemini::write(store, one)),
        Agent::Kimi => in_parallel(&|one, subagent| kimi::write(store, one, subagent)),
        Agent::Pi | Agent::Omp => in_parallel(&|one, _| pi::write(agent, store, one)),
        Agent::RooCode | Agent::ZooCode => {
            in_parallel(&|one, subagent| zoo::write(agent, store, one, subagent))
        }
    }
}

/// The `session` of the steps that a reader finds.
pub(super) fn session_name(agent: Agent, session: &Session) -> String {
    match agent {
        Agent::ClaudeCode => claude_code::session_name(session),
        Agent::Opencode => opencode::session_id(session.id),
        Agent::Gemini => uuid(session.id),
        Agent::Kimi => kimi::session_name(session),
        Agent::Codex | Agent::Pi | Agent::Omp | Agent::RooCode | Agent::ZooCode => {
            uuid_at(session.started_ms, session.id)
        }
    }
}
