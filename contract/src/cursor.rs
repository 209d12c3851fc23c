//! Positions in a feed.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A position in one provider's feed. It is opaque: store it and hand it back, nothing more.
///
/// ```
/// let cursor = stepfeed_contract::Cursor::new("c42");
/// assert_eq!(serde_json::to_string(&cursor)?, r#""c42""#);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Cursor(String);

impl Cursor {
    /// Wraps the text that a provider issued.
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// The cursor as it is written on the wire.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}
