//! Which agents and versions a rule or a piece of advice is for.

use stepfeed_call::{Labels, Release};

// A fork builds its requests as its origin does. Kilo Code has had two origins.
pub(crate) const CLAUDE_CODE: &[&str] = &["claude-code"];
pub(crate) const CODEX: &[&str] = &["codex"];
pub(crate) const OPENCODE: &[&str] = &["opencode", "kilo"];
pub(crate) const PI: &[&str] = &["pi", "omp", "openclaw"];
pub(crate) const ROO: &[&str] = &["roo-code", "zoo-code", "cline", "kilo"];

/// These ask for a summary at the end of the conversation. Others give it a prompt of its own.
pub(crate) const SUMMARY_SHARES_PREFIX: Agents =
    Agents::Only(&["claude-code", "codex", "copilot", "kimi", "qwen"]);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Agents {
    All,
    Only(&'static [&'static str]),
    Except(&'static [&'static str]),
    /// These, in a version that is known to be before this one.
    Before(&'static [&'static str], Release),
}

impl Agents {
    pub(crate) fn include(self, labels: &Labels) -> bool {
        let is_among = |names: &[&str]| names.contains(&labels.harness.as_str());
        match self {
            Self::All => true,
            Self::Only(names) => is_among(names),
            Self::Except(names) => !is_among(names),
            Self::Before(names, end) => {
                is_among(names) && labels.release().is_some_and(|release| release < end)
            }
        }
    }
}
