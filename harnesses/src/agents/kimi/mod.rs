//! Kimi: two programs with unrelated stores, under one harness name.

mod cli;
mod code;
mod events;

use serde::{Deserialize, Serialize};
use stepfeed_contract::Tokens;

pub(super) use self::cli::KimiCli;
pub(super) use self::code::KimiCode;
use super::numbered;
use crate::Rank;
use crate::json::{Count, Text};

const HARNESS: &str = "kimi";
const WIRE_FILE: &str = "wire.jsonl";
const STATE_FILE: &str = "state.json";

/// A fork copies calls, and only the session's state says so.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
enum Lineage {
    Original,
    #[default]
    Unknown,
    Copy {
        made_ms: u64,
    },
}

impl Lineage {
    fn rank(self) -> Rank {
        let (copy, session_started_ms) = match self {
            Self::Original => (0, 0),
            Self::Unknown => (1, 0),
            Self::Copy { made_ms } => (2, made_ms),
        };
        Rank { copy, session_started_ms, ..Rank::default() }
    }
}

/// Both programs have these four disjoint counts, under names of their own.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage<'a> {
    #[serde(alias = "inputOther")]
    input_other: Count,
    #[serde(alias = "inputCacheRead")]
    input_cache_read: Count,
    #[serde(alias = "inputCacheCreation")]
    input_cache_creation: Count,
    output: Count,
    #[serde(borrow)]
    source: Text<'a>,
}

impl Usage<'_> {
    fn counts(&self) -> Counts {
        [self.input_other, self.input_cache_read, self.input_cache_creation, self.output]
            .map(|it| it.0)
    }
}

type Counts = [Option<u64>; 4];

fn tokens([input, cache_read, cache_write, output]: Counts) -> Tokens {
    Tokens { input, cache_read, cache_write, output, ..Tokens::default() }
}

/// A step's name where its record has none. Forks and rewrites keep all of its parts.
fn made_up_ref(agent: &str, at_ms: u64, counts: Counts) -> String {
    let [input, read, written, output] = counts.map(Option::unwrap_or_default);
    numbered(agent, &[at_ms, input, read, written, output])
}
