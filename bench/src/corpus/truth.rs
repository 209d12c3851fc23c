//! What is really in a corpus.

use std::path::Path;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::session::{Session, Tokens};
use super::{Agent, Error, Spec, writers};

const FILE_NAME: &str = "truth.json";

/// The right answers for a corpus, kept as `truth.json` in its home folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Truth {
    /// What was asked for.
    pub spec: Spec,
    /// The calls added since by [`append_call`](super::append_call).
    pub appended: u16,
    /// The number of model contexts, subagents included.
    pub sessions: usize,
    /// The sums over all calls.
    pub totals: Totals,
    /// Every cache break, oldest first.
    pub breaks: Vec<Break>,
}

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

/// A planted cache break. Its members are named as in `stepfeed breaks --format ndjson`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Break {
    /// The agent.
    pub harness: Agent,
    /// The model context.
    pub session: String,
    /// The time of the step that missed, in Unix milliseconds.
    pub occurred_at_ms: u64,
    /// Why it missed.
    pub cause: Cause,
    /// The tokens that it could have read from the cache, and did not.
    pub lost_tokens: u64,
}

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
    /// A best-effort cache missed once.
    ProviderMiss,
    /// The prompt changed, and nothing says why.
    PrefixChanged,
}

impl Truth {
    /// Reads the truth of the corpus in `home`.
    pub fn load(home: &Path) -> Result<Self, Error> {
        fs::read(home.join(FILE_NAME))
            .and_then(|bytes| Ok(serde_json::from_slice(&bytes)?))
            .map_err(|error| Error::NotACorpus(home.to_owned(), error))
    }

    pub(super) fn save(&self, home: &Path) -> io::Result<()> {
        fs::write(home.join(FILE_NAME), serde_json::to_vec_pretty(self)?)
    }

    pub(super) fn of(spec: &Spec, sessions: &[Session]) -> Self {
        let mut totals = Totals::default();
        let mut breaks = Vec::new();
        for session in sessions {
            totals.extend(session.calls.iter().map(|call| Totals::from(call.tokens)));
            breaks.extend(session.calls.iter().filter_map(|call| {
                call.broke.map(|(cause, lost_tokens)| Break {
                    harness: spec.agent,
                    session: writers::session_name(spec.agent, session),
                    occurred_at_ms: call.at_ms,
                    cause,
                    lost_tokens,
                })
            }));
        }
        breaks.sort_by_key(|planted| planted.occurred_at_ms);
        Self { spec: spec.clone(), appended: 0, sessions: sessions.len(), totals, breaks }
    }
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
