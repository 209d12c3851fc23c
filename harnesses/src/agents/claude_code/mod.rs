//! Claude Code: a transcript of JSON lines for each session and subagent.

mod record;
mod transcript;

use std::path::{Path, PathBuf};

use self::transcript::Transcript;
use super::{Agent, Claim, ends_in};
use crate::output::Output;
use crate::{Home, ReadError, ReadOptions, Source, file, lines};

const HARNESS: &str = "claude-code";

#[derive(Debug)]
pub(super) struct ClaudeCode;

impl Agent for ClaudeCode {
    fn roots(&self, home: &Home) -> Vec<(&'static str, PathBuf)> {
        let folders = [
            home.overridden_or("CLAUDE_CONFIG_DIR", ".claude"),
            home.overridden_or("XDG_CONFIG_HOME", ".config").join("claude"),
        ];
        folders.map(|folder| (HARNESS, folder.join("projects"))).into()
    }

    fn is_source(&self, below_root: &[&str]) -> bool {
        ends_in(below_root, &[".jsonl", ".jsonl.record"])
    }

    fn claim(&self, _: &Path, head: &[u8]) -> Option<Claim> {
        let strings = [
            "parentUuid",
            "isSidechain",
            "leafUuid",
            "queue-operation",
            "file-history-snapshot",
            "cache_read_input_tokens",
        ];
        Claim::by_string(HARNESS, head, &strings)
    }

    fn version(&self) -> u32 {
        1
    }

    fn read(&self, source: &Source, _: ReadOptions, out: &mut Output) -> Result<(), ReadError> {
        let stem = file::stem(&source.path);
        lines::read(&source.path, Transcript::new(stem), out)
    }
}
