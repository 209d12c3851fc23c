//! Claude Code: a transcript of JSON lines for each session and subagent.

mod estimate;
mod events;
mod places;
mod record;
mod refusal;
mod requests;
mod transcript;

use std::path::{Path, PathBuf};

use self::transcript::Transcript;
use super::{Agent, Claim, Folder, ends_in};
use crate::input::Input;
use crate::output::Output;
use crate::{Home, ReadError, file, lines};

const HARNESS: &str = "claude-code";

#[derive(Debug)]
pub(super) enum ClaudeCode {
    /// The command, and the editors that run it.
    Command,
    /// Claude Desktop's agent, whose transcripts lie among other files.
    Desktop,
}

impl Agent for ClaudeCode {
    fn roots(&self, home: &Home) -> Vec<(&'static str, PathBuf)> {
        let folders = match self {
            Self::Command => places::transcripts(home),
            Self::Desktop => places::desktop_sessions(home),
        };
        folders.into_iter().map(|folder| (HARNESS, folder)).collect()
    }

    fn folder(&self, below_root: &[&str]) -> Folder {
        match self {
            Self::Command => Folder::Enter,
            Self::Desktop => places::desktop_folder(below_root),
        }
    }

    fn is_source(&self, below_root: &[&str]) -> bool {
        ends_in(below_root, &[".jsonl", ".jsonl.record"])
            && (matches!(self, Self::Command) || places::is_in_desktop_transcripts(below_root))
    }

    fn is_worth_opening(&self, name: &str) -> bool {
        name.ends_with(".jsonl.record")
    }

    fn claim(&self, path: &Path, head: &[u8]) -> Option<Claim> {
        if matches!(self, Self::Desktop) || places::is_desktop_audit_log(path) {
            return None;
        }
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
        5
    }

    fn read(&self, input: &Input, out: &mut Output) -> Result<(), ReadError> {
        let stem = file::stem(input.path);
        lines::read(input.path, Transcript::new(stem, places::slug(input.path)), out)
    }
}
