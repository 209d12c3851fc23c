//! One writer per agent, each putting sessions into that agent's records.

mod claude_code;
mod cline;
mod codex;
mod copilot;
mod database;
mod files;
mod gemini;
mod goose;
mod kimi;
mod openclaw;
mod opencode;
mod pi;
mod qwen;
mod zoo;

use std::io;
use std::path::Path;

use rayon::prelude::*;

use super::agent::Agent;
use super::error::Error;
use super::pen::{uuid, uuid_at};
use super::session::{Call, Session};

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
        Agent::Codex | Agent::CodexOld => in_parallel(&|one, _| codex::write(agent, store, one)),
        Agent::Cline => in_parallel(&|one, _| cline::write(store, one)),
        Agent::Copilot => copilot::write(store, sessions),
        Agent::Goose => goose::write(store, sessions),
        Agent::Kilo => opencode::write(store, ["kilo", "7.7.9"], sessions),
        Agent::Openclaw => openclaw::write_database(store, sessions),
        Agent::OpenclawFiles => in_parallel(&|one, _| openclaw::write_file(store, one)),
        Agent::Opencode => opencode::write(store, ["opencode", "1.19.5"], sessions),
        Agent::Qwen => in_parallel(&|one, subagent| qwen::write(store, one, subagent)),
        Agent::Gemini => in_parallel(&|one, _| gemini::write(store, one)),
        Agent::Kimi => in_parallel(&|one, subagent| kimi::write(store, one, subagent)),
        Agent::Pi | Agent::Omp => in_parallel(&|one, _| pi::write(agent, store, one)),
        Agent::ClineClassic | Agent::KiloClassic | Agent::RooCode | Agent::ZooCode => {
            in_parallel(&|one, subagent| zoo::write(agent, store, one, subagent))
        }
    }
}

/// The `session` of the steps that a reader finds.
pub(super) fn session_name(agent: Agent, session: &Session) -> String {
    match agent {
        Agent::ClaudeCode => claude_code::session_name(session),
        Agent::Cline => cline::session_name(session),
        Agent::Copilot => copilot::session_name(session),
        Agent::Goose => goose::session_id(session.as_parent()),
        Agent::Kilo | Agent::Opencode => opencode::session_id(session.id),
        Agent::Qwen => qwen::session_name(session),
        Agent::Gemini => uuid(session.id),
        Agent::Kimi => kimi::session_name(session),
        _ => uuid_at(session.started_ms, session.id),
    }
}

/// Whether a compaction came before the call, of which the agent has no record left.
pub(super) fn loses_compaction(agent: Agent, session: &Session, call: &Call) -> bool {
    call.follows_compaction()
        && match agent {
            Agent::Cline => {
                session.parent.is_some()
                    || session.calls[call.index + 1..].iter().any(Call::follows_compaction)
            }
            Agent::Qwen => session.parent.is_some(),
            _ => false,
        }
}
