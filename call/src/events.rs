//! What happened in a session between one call and the next, in words that all agents share.

use std::fmt;
use std::ops::{BitOr, BitOrAssign};

/// Declares [`Event`]. Stores keep each event's bit, so a bit is never changed or used again.
macro_rules! events {
    ($($(#[$doc:meta])* $event:ident = $bit:literal, $name:literal;)*) => {
        /// Something that an agent recorded since the session's previous call.
        ///
        /// An event says what happened, and never that it broke the cache: most only add to the prompt.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Event {
            $($(#[$doc])* $event = $bit,)*
        }

        impl Event {
            /// Every event.
            pub const ALL: &[Self] = &[$(Self::$event),*];

            /// The name for programs, such as `turn_started`.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$event => $name,)*
                }
            }
        }
    };
}

events! {
    /// A message from the user opened a turn. A session's first call follows one too.
    TurnStarted = 0, "turn_started";
    /// The record of the request shows that it only added messages to the previous one.
    OnlyAppended = 1, "only_appended";
    /// The call is made in a mode for planning. Every call in that mode has this.
    Planning = 2, "planning";
    /// The agent was started again, and went on with the session.
    Resumed = 3, "resumed";
    /// The user went back to an earlier message, or over to another branch.
    Rewound = 4, "rewound";
    /// The user emptied the context.
    Cleared = 5, "cleared";
    /// Old messages or tool output were cut, masked or cleared, with no summary.
    HistoryPruned = 6, "history_pruned";
    /// The record of the request shows that earlier messages differ.
    MessagesChanged = 7, "messages_changed";
    /// The last reply and its tool results are more blocks than a cache breakpoint looks back over.
    ManyBlocks = 8, "many_blocks";
    /// The list of tools changed.
    ToolsChanged = 9, "tools_changed";
    /// A search loaded deferred tools. Where only the first such load alters the request, only that.
    ToolsLoaded = 10, "tools_loaded";
    /// `tools_digest` differs only by deferred tools, which lie outside the cached prefix.
    OnlyDeferredToolsChanged = 11, "only_deferred_tools_changed";
    /// An MCP server came or went, or its tools changed.
    McpChanged = 12, "mcp_changed";
    /// The system prompt changed.
    SystemChanged = 13, "system_changed";
    /// A hash over several parts of the request changed, and no record says in which.
    RequestChanged = 14, "request_changed";
    /// An instruction file, such as `AGENTS.md`, changed.
    InstructionsChanged = 15, "instructions_changed";
    /// The list of installed skills changed.
    SkillsChanged = 16, "skills_changed";
    /// A skill, or a command that is a prompt, was used.
    SkillUsed = 17, "skill_used";
    /// The mode, agent or profile changed.
    ModeChanged = 18, "mode_changed";
    /// The sandbox changed.
    SandboxChanged = 19, "sandbox_changed";
    /// An approved plan was handed over to be carried out.
    PlanHandedOver = 20, "plan_handed_over";
    /// A setting of the request changed that the labels do not show, such as thinking.
    SettingsChanged = 21, "settings_changed";
    /// The session moved to another folder. A shell's `cd` is not that.
    FolderChanged = 22, "folder_changed";
    /// Another account or credential served the call.
    AccountChanged = 23, "account_changed";
    /// A router chose another model or provider behind the same name.
    RouteChanged = 24, "route_changed";
}

/// A set of events.
///
/// ```
/// use stepfeed_call::{Event, Events};
///
/// let mut events = Event::TurnStarted | Event::Resumed;
/// events.insert_if(Event::Rewound, false);
/// assert!(events.contains(Event::Resumed) && !events.contains(Event::Rewound));
/// assert_eq!(Events::from_bits(events.bits()), events);
/// assert_eq!(Vec::from_iter(events.iter().map(Event::as_str)), ["turn_started", "resumed"]);
/// ```
#[derive(
    Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct Events(u32);

impl Event {
    /// The event of this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|event| event.as_str() == name)
    }
}

impl Events {
    /// No event.
    pub const NONE: Self = Self(0);

    /// The set that [`Events::bits`] gave. Bits of later versions are kept.
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    /// The set as a number, which means the same in every version.
    pub const fn bits(self) -> u32 {
        self.0
    }

    /// Whether nothing is in the set.
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether an event is in the set.
    pub const fn contains(self, event: Event) -> bool {
        self.0 & 1 << event as u32 != 0
    }

    /// Whether the two sets have an event in common.
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Adds an event if it happened.
    pub const fn insert_if(&mut self, event: Event, happened: bool) {
        self.0 |= (happened as u32) << event as u32;
    }

    /// The events in the set that this version knows.
    pub fn iter(self) -> impl Iterator<Item = Event> {
        Event::ALL.iter().copied().filter(move |&event| self.contains(event))
    }
}

impl From<Event> for Events {
    fn from(event: Event) -> Self {
        Self(1 << event as u32)
    }
}

impl FromIterator<Event> for Events {
    fn from_iter<I: IntoIterator<Item = Event>>(events: I) -> Self {
        events.into_iter().fold(Self::NONE, BitOr::bitor)
    }
}

impl<More: Into<Self>> BitOr<More> for Events {
    type Output = Self;

    fn bitor(self, more: More) -> Self {
        Self(self.0 | more.into().0)
    }
}

impl<More: Into<Events>> BitOr<More> for Event {
    type Output = Events;

    fn bitor(self, more: More) -> Events {
        Events::from(self) | more
    }
}

impl<More: Into<Self>> BitOrAssign<More> for Events {
    fn bitor_assign(&mut self, more: More) {
        *self = *self | more;
    }
}

impl fmt::Debug for Events {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.iter()).finish()
    }
}
