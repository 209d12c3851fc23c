//! What a corpus is generated from.

use serde::{Deserialize, Serialize};

use super::agent::Agent;
use super::error::Error;

/// What to generate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    /// Whose store to write.
    pub agent: Agent,
    /// The source of all randomness.
    pub seed: u64,
    /// The number of model calls.
    pub calls: usize,
    /// The mean length of a session. It decides how many there are, subagents included.
    pub calls_per_session: usize,
    /// The size of prompts, replies and tool output: 1 is as in real stores, 0 leaves them empty.
    /// It changes no count and no time.
    pub body_scale: f64,
    /// The share of the user's turns that open with a planted cache break. A full context is
    /// compacted even at 0.
    pub break_share: f64,
    /// The time of the last call, in Unix milliseconds.
    pub end_ms: u64,
    /// The number of days over which the sessions' ends are spread.
    pub days: u32,
}

impl Spec {
    /// Real-sized sessions in the four weeks up to the start of 2027.
    pub fn new(agent: Agent, calls: usize) -> Self {
        Self {
            agent,
            seed: 1,
            calls,
            calls_per_session: 65,
            body_scale: 1.0,
            break_share: 0.15,
            end_ms: 1_798_761_600_000,
            days: 28,
        }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let years_2020_to_2100 = 1_577_836_800_000..4_102_444_800_000;
        let limits = [
            ((1..=10_000_000).contains(&self.calls), "calls must be from 1 to 10,000,000"),
            (self.calls_per_session > 0, "calls per session must be at least 1"),
            ((0.0..=100.0).contains(&self.body_scale), "the body scale must be from 0 to 100"),
            ((0.0..=1.0).contains(&self.break_share), "the break share must be from 0 to 1"),
            (years_2020_to_2100.contains(&self.end_ms), "the end must be from 2020 to 2099"),
            ((1..=3650).contains(&self.days), "days must be from 1 to 3,650"),
        ];
        limits
            .into_iter()
            .find(|(holds, _)| !holds)
            .map_or(Ok(()), |(_, why)| Err(Error::Spec(why)))
    }
}
