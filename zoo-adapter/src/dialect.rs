//! The rules in which Zoo Code's relatives differ from it.

/// The release of Roo 3.29.5, which began to add Anthropic's cache counts to `tokensIn`.
const ROO_INCLUDES_CACHE_SINCE_MS: u64 = 1_762_025_892_000;

/// What to do with a message whose kind no known release writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UnknownKinds {
    /// Refuse the file: the new kind might hold usage, and the totals would be wrong.
    #[default]
    Refuse,
    /// List the message in [`Task::skipped`](crate::Task::skipped), and read on.
    Skip,
}

/// How to read the tasks of one product. Cline and Kilo Code write the same files as Zoo Code.
///
/// ```
/// use stepfeed_zoo_adapter::{Dialect, UnknownKinds};
///
/// let mut fork = Dialect::from(UnknownKinds::Skip);
/// fork.has_kinds_of_its_own = true;
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dialect {
    /// What to do with a message whose kind no release of Zoo Code or Roo Code writes.
    pub unknown_kinds: UnknownKinds,
    /// Whether such messages are expected and hold no usage, so that they are not even listed.
    pub has_kinds_of_its_own: bool,
    /// From when `tokensIn` includes Anthropic's cache counts, in Unix milliseconds.
    pub includes_cache_since_ms: u64,
    /// Whether `api_conversation_history.json` can name the model and the workspace.
    pub has_environment_details: bool,
    /// Whether a change in the messages' `conversationHistoryDeletedRange` marks a compaction.
    pub marks_deleted_ranges: bool,
}

/// The dialect of Zoo Code and Roo Code.
impl From<UnknownKinds> for Dialect {
    fn from(unknown_kinds: UnknownKinds) -> Self {
        Self {
            unknown_kinds,
            has_kinds_of_its_own: false,
            includes_cache_since_ms: ROO_INCLUDES_CACHE_SINCE_MS,
            has_environment_details: true,
            marks_deleted_ranges: false,
        }
    }
}
