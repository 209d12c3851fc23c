//! Sums over generated calls.

use serde::{Deserialize, Serialize};

use super::session::Tokens;

/// Sums of token counts. The three classes of the prompt are disjoint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    /// Model calls.
    pub calls: u64,
    /// Prompt tokens neither read from the cache nor written to it.
    pub input: u64,
    /// Prompt tokens read from the cache.
    pub cache_read: u64,
    /// Prompt tokens written to the cache.
    pub cache_write: u64,
    /// Output tokens, reasoning included.
    pub output: u64,
    /// The part of the output that is reported as reasoning.
    pub reasoning: u64,
}

impl From<Tokens> for Totals {
    fn from(Tokens { input, cache_read, cache_write, output, reasoning }: Tokens) -> Self {
        Self { calls: 1, input, cache_read, cache_write, output, reasoning }
    }
}

impl Extend<Self> for Totals {
    fn extend<I: IntoIterator<Item = Self>>(&mut self, others: I) {
        for other in others {
            self.calls = self.calls.saturating_add(other.calls);
            self.input = self.input.saturating_add(other.input);
            self.cache_read = self.cache_read.saturating_add(other.cache_read);
            self.cache_write = self.cache_write.saturating_add(other.cache_write);
            self.output = self.output.saturating_add(other.output);
            self.reasoning = self.reasoning.saturating_add(other.reasoning);
        }
    }
}
