//! One module for each agent, holding only what is particular to it.

use std::path::{Path, PathBuf};

use stepfeed_call::release;

use crate::error::UnusablePlace;
use crate::input::Input;
use crate::json::Count;
use crate::output::Output;
use crate::{Home, ReadError, Tokens};

#[cfg(feature = "claude-code")]
mod claude_code;
#[cfg(feature = "cline")]
mod cline;
#[cfg(feature = "codex")]
mod codex;
#[cfg(feature = "copilot")]
mod copilot;
#[cfg(feature = "gemini")]
mod gemini;
#[cfg(feature = "goose")]
mod goose;
#[cfg(feature = "kilo")]
mod kilo;
#[cfg(feature = "kimi")]
mod kimi;
#[cfg(feature = "openclaw")]
mod openclaw;
#[cfg(feature = "opencode")]
mod opencode;
#[cfg(feature = "pi")]
mod pi;
#[cfg(feature = "qwen")]
mod qwen;
mod registry;
#[cfg(feature = "tasks")]
mod tasks;
#[cfg(feature = "zoo-code")]
mod zoo_code;

pub(crate) use self::registry::readers;
pub use self::registry::{HARNESSES, KNOWN_AGENTS, KnownAgent};

/// A family of stores, and how to read them.
pub(crate) trait Agent: std::fmt::Debug + Sync {
    /// Where its stores may be, each with the harness that writes there. They need not exist.
    fn roots(&self, home: &Home) -> Vec<(&'static str, PathBuf)>;

    /// The settings files that may name more roots, and cannot be read.
    fn unusable_settings(&self, _home: &Home) -> Vec<UnusablePlace> {
        Vec::new()
    }

    /// What to do with a folder, given its path below a root.
    fn folder(&self, _below_root: &[&str]) -> Folder {
        Folder::Enter
    }

    /// Whether a file is a source, given its path below a root.
    fn is_source(&self, below_root: &[&str]) -> bool;

    /// Whether a file in a folder that the user named may be a source, though its name does not
    /// end in `.json` or `.jsonl`.
    fn is_worth_opening(&self, _name: &str) -> bool {
        false
    }

    /// Claims a file that the user named, from its first bytes, or a folder, for which there are none.
    fn claim(&self, path: &Path, head: &[u8]) -> Option<Claim>;

    /// The other files that the reader looks at. If one comes, goes or changes, the source is read.
    fn side_files(&self, _source: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Raise this, from 1, when the reader learns something new or its saved state changes shape.
    /// Stores then read its files again, once, and correct their calls.
    fn version(&self) -> u32;

    /// Reads what is new in a source.
    fn read(&self, input: &Input, out: &mut Output) -> Result<(), ReadError>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Folder {
    Enter,
    Ignore,
    /// Only the entry of this name matters, which saves listing the folder.
    Only(&'static str),
    /// Its files are read together, as one source.
    Source,
}

impl Folder {
    fn enter_if(may_hold_sources: bool) -> Self {
        if may_hold_sources { Self::Enter } else { Self::Ignore }
    }
}

/// An agent's case that a file is its own.
pub(crate) struct Claim {
    pub harness: &'static str,
    /// Where the evidence lies. The earliest wins, since a record can quote another agent's.
    pub offset: usize,
}

impl Claim {
    /// A claim that no other can beat.
    fn outright(harness: &'static str, is_ours: bool) -> Option<Self> {
        is_ours.then_some(Self { harness, offset: 0 })
    }

    /// A claim that rests on the first of these JSON strings to occur in `head`.
    fn by_string(harness: &'static str, head: &[u8], strings: &[&str]) -> Option<Self> {
        let find = |text: &&str| memchr::memmem::find(head, format!("\"{text}\"").as_bytes());
        strings.iter().filter_map(find).min().map(|offset| Self { harness, offset })
    }
}

/// Whether a path's last component ends in one of these.
fn ends_in(below_root: &[&str], endings: &[&str]) -> bool {
    below_root.last().is_some_and(|name| endings.iter().any(|ending| name.ends_with(ending)))
}

/// The folders in `folder` whose names begin with `prefix`, sorted.
fn subfolders(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let named =
        entries.filter(|it| it.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()));
    let mut folders: Vec<_> =
        named.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
    folders.sort();
    folders
}

/// `name:1:2`, several times faster than `format!` makes it.
fn numbered(name: &str, numbers: &[u64]) -> String {
    let mut text = String::with_capacity(name.len() + 10 * numbers.len());
    text.push_str(name);
    for &number in numbers {
        text.extend([":", itoa::Buffer::new().format(number)]);
    }
    text
}

/// Makes the counts disjoint, where the first is the whole prompt.
fn split_prompt([prompt, read, written]: [Count; 3]) -> Tokens {
    Tokens {
        input: prompt.0.map(|prompt| prompt.saturating_sub(read.or_zero() + written.or_zero())),
        cache_read: read.0,
        cache_write: written.0,
        ..Tokens::default()
    }
}

/// The known path whose hash names a folder.
fn path_with_digest<'a, Digest: AsRef<[u8]>>(
    hex: &str,
    paths: impl IntoIterator<Item = &'a str>,
    digest: impl Fn(&str) -> Digest,
) -> Option<String> {
    let to_hex = |path| digest(path).as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    paths.into_iter().find(|path| String::eq(&to_hex(path), hex)).map(str::to_owned)
}

/// A record that an agent has left open this long will not be closed: its process was killed.
const ABANDONED_AFTER_MS: u64 = 60 * 60 * 1000;
