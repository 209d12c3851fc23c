//! Codex: one rollout of JSON lines for each thread.

mod events;
mod held;
mod limits;
mod record;
mod rollout;
mod thread;

use std::path::{Path, PathBuf};

use self::rollout::Rollout;
use super::{Agent, Claim, ends_in};
use crate::input::Input;
use crate::output::Output;
use crate::{Home, ReadError, file, lines};

const HARNESS: &str = "codex";

#[derive(Debug)]
pub(super) struct Codex;

impl Agent for Codex {
    fn roots(&self, home: &Home) -> Vec<(&'static str, PathBuf)> {
        let folders = std::iter::once(home.overridden_or("CODEX_HOME", ".codex"));
        #[cfg(feature = "openclaw")]
        let folders = folders.chain(super::openclaw::codex_homes(home));
        let roots = |folder: PathBuf| {
            ["sessions", "archived_sessions"].map(|it| (HARNESS, folder.join(it)))
        };
        folders.flat_map(roots).collect()
    }

    fn is_source(&self, below_root: &[&str]) -> bool {
        ends_in(below_root, &[".jsonl", ".jsonl.zst"])
    }

    fn is_worth_opening(&self, name: &str) -> bool {
        name.ends_with(".jsonl.zst")
    }

    fn claim(&self, _: &Path, head: &[u8]) -> Option<Claim> {
        Claim::by_string(HARNESS, head, &["session_meta", "record_type", "token_count"])
    }

    fn version(&self) -> u32 {
        4
    }

    fn read(&self, input: &Input, out: &mut Output) -> Result<(), ReadError> {
        // The name ends in the thread's id, which stands in if the header is damaged.
        let stem = file::stem(input.path);
        let id = stem.get(stem.len().saturating_sub(36)..).unwrap_or(stem);
        lines::read(input.path, Rollout::new(id), out)
    }
}
