//! The causes of the planted breaks.

use serde::{Deserialize, Serialize};

/// Why a cache broke. It serialises as the name that reports use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The provider states that the tools changed.
    ToolsChanged,
    /// The provider states that the system prompt changed.
    SystemChanged,
    /// The provider states that earlier messages changed.
    MessagesChanged,
    /// The context was replaced by a summary.
    Compacted,
    /// The user chose another model.
    ModelChanged,
    /// The session was idle for longer than the cache lives.
    Expired,
    /// The user chose another effort, speed or service tier.
    SettingsChanged,
    /// The agent's version changed.
    AgentUpgraded,
    /// A new turn began, and the model left out the last one's reasoning.
    ReasoningDropped,
    /// A best-effort cache missed once.
    ProviderMiss,
    /// The prompt changed, and nothing says why.
    Unexplained,
}
