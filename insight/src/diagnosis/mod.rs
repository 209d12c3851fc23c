//! From the facts around a break to its cause.

mod agents;
mod evidence;
mod facts;
mod rules;

pub(crate) use agents::{Agents, CLAUDE_CODE, CODEX, OPENCODE, PI, ROO, SUMMARY_SHARES_PREFIX};
pub(crate) use facts::{Facts, Place, Turn, model_change};
pub(crate) use rules::{Diagnosis, STEADY_THINKING, loses_turn_to_plan_reminder};
