//! Why a whole file is refused.

/// A message with twenty screenshots is about a tenth of this.
pub(crate) const MAX_ELEMENT_BYTES: usize = 256 << 20;

/// Why a file gives no [`Task`](crate::Task). A position counts messages from 0.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file is something other than a JSON array of messages.
    #[error("not a JSON array of Zoo Code or Roo Code messages")]
    UnknownFormat,
    /// The array is cut short or damaged, as it is while an old version writes it.
    #[error("the JSON is cut short or damaged at message {position}")]
    Torn {
        /// The first message that is not whole.
        position: usize,
    },
    /// A message has a kind that no known release writes, which might hold usage.
    #[error("message {position} has the undocumented kind {kind:?}")]
    UnknownKind {
        /// The value of its `say` or `ask`, cut to 64 characters.
        kind: String,
        /// The message.
        position: usize,
    },
    /// One message is larger than any that an agent writes.
    #[error("message {position} is larger than {} MiB", MAX_ELEMENT_BYTES >> 20)]
    TooLarge {
        /// The message.
        position: usize,
    },
    /// The file cannot be read.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Error {
    /// Whether a save in progress explains the error, so that a later read may succeed.
    pub fn is_retryable(&self) -> bool {
        match self {
            Self::Torn { .. } => true,
            Self::Io(error) => error.kind() == std::io::ErrorKind::NotFound,
            _ => false,
        }
    }
}
