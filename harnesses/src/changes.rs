//! What readers share to notice events: that a value changed, and that a step was long.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// The digest of the latest value of something that an agent records again and again.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Latest(Option<u64>);

impl Latest {
    pub(crate) fn of(value: impl AsRef<[u8]>) -> Self {
        Self(Some(xxh3_64(value.as_ref())))
    }

    pub(crate) fn is_unknown(self) -> bool {
        self.0.is_none()
    }

    /// Takes the next value, and says whether it differs from a known one. `None` is no news.
    pub(crate) fn changes_to(&mut self, value: Option<impl AsRef<[u8]>>) -> bool {
        let Some(Self(now)) = value.map(Self::of) else { return false };
        std::mem::replace(&mut self.0, now).is_some_and(|before| Some(before) != now)
    }
}

/// Anthropic searches back over this many places, where a run of tool calls or results is one.
const LOOKBACK_PLACES: u32 = 20;
/// In published sessions, this many blocks were too many even in runs, and fewer never were.
const LOOKBACK_BLOCKS: u32 = 29;

/// Counts the content blocks that a reply and its tool results add to the prompt.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Blocks {
    /// Text and thinking.
    others: u32,
    tool_calls: u32,
    runs_of_calls: u32,
    is_in_run: bool,
}

impl Blocks {
    pub(crate) fn add(&mut self, is_tool_call: bool) {
        let count = if is_tool_call { &mut self.tool_calls } else { &mut self.others };
        *count = count.saturating_add(1);
        let starts_run = is_tool_call && !self.is_in_run;
        self.runs_of_calls = self.runs_of_calls.saturating_add(starts_run.into());
        self.is_in_run = is_tool_call;
    }

    /// Each call has a result, and the results are one more run.
    pub(crate) fn are_many(self) -> bool {
        self.others.saturating_add(self.runs_of_calls) >= LOOKBACK_PLACES - 1
            || self.others.saturating_add(self.tool_calls.saturating_mul(2)) >= LOOKBACK_BLOCKS
    }
}

impl FromIterator<bool> for Blocks {
    fn from_iter<I: IntoIterator<Item = bool>>(are_tool_calls: I) -> Self {
        let mut blocks = Self::default();
        are_tool_calls.into_iter().for_each(|is_tool_call| blocks.add(is_tool_call));
        blocks
    }
}

/// Whether a tool, or a group of tools, comes from an MCP server.
pub(crate) fn is_mcp(tool: &str) -> bool {
    tool.starts_with("mcp_")
}
