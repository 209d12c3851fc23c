//! What is really in a corpus.

use std::path::Path;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::agent::Shows;
use super::cause::Cause;
use super::error::Error;
use super::session::Session;
use super::spec::Spec;
use super::totals::Totals;
use super::writers;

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

/// A planted cache break. Its members are named as in `stepfeed breaks --format ndjson`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Break {
    /// The agent.
    pub harness: String,
    /// The model context.
    pub session: String,
    /// The time of the step that missed, in Unix milliseconds.
    pub occurred_at_ms: u64,
    /// Why it missed.
    pub cause: Cause,
    /// The tokens that it could have read from the cache, and did not.
    pub lost_tokens: u64,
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
        let clock_ms = if spec.agent.shows(Shows::Seconds) { 1_000 } else { 1 };
        for session in sessions {
            totals.extend(session.calls.iter().map(|call| Totals::from(call.tokens)));
            breaks.extend(session.calls.iter().filter_map(|call| {
                call.broke.map(|(cause, lost_tokens)| Break {
                    harness: spec.agent.harness().to_owned(),
                    session: writers::session_name(spec.agent, session),
                    occurred_at_ms: call.at_ms - call.at_ms % clock_ms,
                    cause: if writers::loses_compaction(spec.agent, session, call) {
                        Cause::Unexplained
                    } else {
                        cause
                    },
                    lost_tokens,
                })
            }));
        }
        breaks.sort_by_key(|planted| planted.occurred_at_ms);
        Self { spec: spec.clone(), appended: 0, sessions: sessions.len(), totals, breaks }
    }
}
