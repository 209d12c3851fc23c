//! The names of the causes of a break, and of the parts of a request.

/// Declares [`Cause`] with each one's name for programs.
macro_rules! causes {
    ($($(#[$doc:meta])* $cause:ident = $name:literal,)*) => {
        /// Why a cache broke: the most specific name that the records support.
        ///
        /// ```
        /// use stepfeed_insight::Cause;
        ///
        /// assert_eq!(Cause::ModelChanged.as_str(), "model_changed");
        /// assert_eq!(Cause::ModelChanged.label(), "model changed");
        /// assert_eq!(Cause::from("resumed"), Cause::Resumed);
        /// ```
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Cause {
            $($(#[$doc])* $cause,)*
            /// A reason of the provider's that this version does not know, as it came.
            Other(String),
        }

        impl Cause {
            /// Every cause but [`Cause::Other`].
            pub const NAMED: [Self; [$($name),*].len()] = [$(Self::$cause),*];

            /// The name for programs.
            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$cause => $name,)*
                    Self::Other(reason) => reason,
                }
            }
        }
    };
}

causes! {
    /// The history was replaced by a summary, or cleared. This is expected, and is not waste.
    Compacted = "compacted",
    /// The session was idle for longer than the cache lives.
    Expired = "expired",
    /// The model, the provider or the account differs from the previous step's.
    ModelChanged = "model_changed",
    /// The effort, thinking, speed or service tier differs.
    SettingsChanged = "settings_changed",
    /// The agent's version differs.
    AgentUpgraded = "agent_upgraded",
    /// The agent was started again, and built its prompt anew.
    Resumed = "resumed",
    /// A search loaded deferred tools.
    ToolsLoaded = "tools_loaded",
    /// An MCP server came or went.
    McpChanged = "mcp_changed",
    /// A skill was installed, or one was used that alters the request.
    SkillLoaded = "skill_loaded",
    /// An instruction file changed.
    InstructionsChanged = "instructions_changed",
    /// The mode, agent or sandbox changed.
    ModeChanged = "mode_changed",
    /// A new turn began, and the model leaves out the reasoning of earlier turns.
    ReasoningDropped = "reasoning_dropped",
    /// Old messages or tool output were cut, with no summary.
    HistoryPruned = "history_pruned",
    /// The system prompt holds the date, and midnight passed.
    DateChanged = "date_changed",
    /// The system prompt names the folder, and the session moved.
    FolderChanged = "folder_changed",
    /// One step added more blocks than the provider searches back over.
    LookbackExceeded = "lookback_exceeded",
    /// The tool definitions changed, and no record says why.
    ToolsChanged = "tools_changed",
    /// The system prompt changed, and no record says why.
    SystemChanged = "system_changed",
    /// Earlier messages changed, and no record says why.
    MessagesChanged = "messages_changed",
    /// Nothing changed, and the provider missed.
    ProviderMiss = "provider_miss",
    /// Nothing in the records accounts for it.
    Unexplained = "unexplained",
}

/// The cause of this name. An unknown name is kept as [`Cause::Other`].
impl From<&str> for Cause {
    fn from(name: &str) -> Self {
        let known = Self::NAMED.into_iter().find(|cause| cause.as_str() == name);
        known.unwrap_or_else(|| Self::Other(name.to_owned()))
    }
}

impl Cause {
    /// The cause in a provider's miss reason. Some reasons only say that it could not tell.
    pub(crate) fn stated(reason: &str) -> Option<Self> {
        let names_none = ["", "unavailable", "previous_message_not_found", "unknown"];
        (!names_none.contains(&reason)).then(|| reason.into())
    }

    /// The name for people.
    pub fn label(&self) -> String {
        self.as_str().replace('_', " ")
    }

    /// Whether such a break is part of normal work, and so not waste.
    pub fn is_expected(&self) -> bool {
        *self == Self::Compacted
    }
}

/// A part of a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    /// The tool definitions.
    Tools,
    /// The system prompt.
    System,
    /// Earlier messages.
    Messages,
    /// The model, effort, thinking, speed or service tier.
    Settings,
}

impl Part {
    /// The name for programs.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Tools => "tools",
            Self::System => "system",
            Self::Messages => "messages",
            Self::Settings => "settings",
        }
    }
}
