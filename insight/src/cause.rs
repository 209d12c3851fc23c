//! Why a cache breaks, and what to do about each cause.

/// Why a cache broke.
///
/// ```
/// use stepfeed_insight::Cause;
///
/// assert_eq!(Cause::ModelChanged.as_str(), "model_changed");
/// assert_eq!(Cause::ModelChanged.label(), "model changed");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cause {
    /// The history was compacted or cut. This is expected, and is not waste.
    Compacted,
    /// The model or the provider differs from the previous step's.
    ModelChanged,
    /// The session was idle for longer than the cache lives.
    Expired,
    /// The effort, speed or service tier differs.
    SettingsChanged,
    /// The agent's version differs.
    AgentUpgraded,
    /// A best-effort cache read nothing once, and hit again on the next step.
    ProviderMiss,
    /// Something early in the prompt changed, and the record does not say what.
    PrefixChanged,
    /// The provider says that the tool definitions changed.
    ToolsChanged,
    /// The provider says that the system prompt changed.
    SystemChanged,
    /// The provider says that earlier messages changed.
    MessagesChanged,
    /// A reason of the provider's that this version does not know, as it came.
    Other(String),
}

impl Cause {
    /// Every cause but [`Cause::Other`].
    pub const NAMED: [Self; 10] = [
        Self::ToolsChanged,
        Self::SystemChanged,
        Self::MessagesChanged,
        Self::ModelChanged,
        Self::Expired,
        Self::Compacted,
        Self::SettingsChanged,
        Self::AgentUpgraded,
        Self::ProviderMiss,
        Self::PrefixChanged,
    ];

    /// The cause in a provider's miss reason. Some reasons only say that it could not tell.
    pub(crate) fn stated(reason: &str) -> Option<Self> {
        if matches!(reason, "" | "unavailable" | "previous_message_not_found" | "unknown") {
            return None;
        }
        let cause = Self::NAMED.into_iter().find(|cause| cause.as_str() == reason);
        Some(cause.unwrap_or_else(|| Self::Other(reason.to_owned())))
    }

    /// The name for programs.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Compacted => "compacted",
            Self::ModelChanged => "model_changed",
            Self::Expired => "expired",
            Self::SettingsChanged => "settings_changed",
            Self::AgentUpgraded => "agent_upgraded",
            Self::ProviderMiss => "provider_miss",
            Self::PrefixChanged => "prefix_changed",
            Self::ToolsChanged => "tools_changed",
            Self::SystemChanged => "system_changed",
            Self::MessagesChanged => "messages_changed",
            Self::Other(reason) => reason,
        }
    }

    /// The name for people.
    pub fn label(&self) -> String {
        self.as_str().replace('_', " ")
    }

    /// Whether such a break is part of normal work, and so not waste.
    pub fn is_expected(&self) -> bool {
        *self == Self::Compacted
    }

    /// What to do about it, in one line.
    pub fn advice(&self) -> &'static str {
        match self {
            Self::Compacted => "Nothing to fix: one rewrite makes later steps cheaper.",
            Self::ModelChanged => "Switch models in a new session, or just after compacting.",
            Self::Expired => "Compact before a long pause, or start afresh after it.",
            Self::SettingsChanged => "Choose effort and speed when the session starts.",
            Self::AgentUpgraded => "Finish long sessions before you upgrade the agent.",
            Self::ProviderMiss => "Not your doing: this provider's cache is best effort.",
            Self::PrefixChanged => "Look for a changing tool list, system prompt or history.",
            Self::ToolsChanged => "Connect MCP servers and plugins before you start.",
            Self::SystemChanged => "Edit instruction and memory files between sessions.",
            Self::MessagesChanged => "Look for a hook or plugin that rewrites the history.",
            Self::Other(_) => "Look this reason up in the provider's caching guide.",
        }
    }
}
