//! The one `step_ref` that is made of a call's values, and that readers and runners must spell alike.

use std::fmt;

use crate::Tokens;

/// A pi message that has no `responseId`. It displays as its `step_ref`.
///
/// ```
/// use stepfeed_contract::{PiMessage, Tokens};
///
/// let (input, output, reasoning, cache_read) = (Some(7), Some(42), Some(12), Some(0));
/// let tokens = Tokens { input, output, reasoning, cache_read, ..Tokens::default() };
/// let message = PiMessage { entry_id: "5d1e", at_ms: 9, provider: "acme", model: "m", tokens };
/// assert_eq!(message.to_string(), "pi:message:5d1e:9:acme:m:Some(7):Some(30):Some(0):None");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PiMessage<'a> {
    /// The id of the session entry that holds the message.
    pub entry_id: &'a str,
    /// The entry's own time, in Unix milliseconds.
    pub at_ms: u64,
    /// The message's provider.
    pub provider: &'a str,
    /// The message's model.
    pub model: &'a str,
    /// Its counts, as a row has them.
    pub tokens: Tokens,
}

impl fmt::Display for PiMessage<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { entry_id, at_ms, provider, model, tokens } = self;
        write!(formatter, "pi:message:{entry_id}:{at_ms}:{provider}:{model}")?;
        let answer = tokens.output.map(|all| all.saturating_sub(tokens.reasoning.unwrap_or(0)));
        let counts = [tokens.input, answer, tokens.cache_read, tokens.cache_write];
        counts.iter().try_for_each(|count| write!(formatter, ":{count:?}"))
    }
}
