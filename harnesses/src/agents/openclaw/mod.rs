//! OpenClaw: pi's entries, in files up to July 2026 and in a SQLite database since.

mod cold;
mod database;
mod transcript;

use std::path::{Path, PathBuf};

use self::cold::ColdTranscript;
use self::database::{EVENTS_TABLE, Transcripts};
use self::transcript::Transcript;
use super::{Agent, Claim, Folder, ends_in, pi, subfolders};
use crate::input::Input;
use crate::output::Output;
use crate::{Home, ReadError, file, lines, sqlite};

const HARNESS: &str = pi::Product::OpenClaw.harness();
const DATABASE: &str = "openclaw-agent.sqlite";
const COLD_FOLDER: &str = "cold";

#[derive(Debug)]
pub(super) struct OpenClaw;

impl Agent for OpenClaw {
    fn roots(&self, home: &Home) -> Vec<(&'static str, PathBuf)> {
        agents_folders(home).map(|folder| (HARNESS, folder)).collect()
    }

    fn folder(&self, below_root: &[&str]) -> Folder {
        match below_root {
            [_, "agent"] => Folder::Only(DATABASE),
            below => Folder::enter_if(matches!(
                below,
                [_] | [_, "sessions"] | [_, "sessions", COLD_FOLDER]
            )),
        }
    }

    fn is_source(&self, below_root: &[&str]) -> bool {
        match below_root {
            [_, "agent", DATABASE] => true,
            [_, "sessions", name] => is_transcript(name),
            [_, "sessions", COLD_FOLDER, _] => ends_in(below_root, &[".jsonl.zst"]),
            _ => false,
        }
    }

    fn is_worth_opening(&self, name: &str) -> bool {
        name == DATABASE || is_transcript(name)
    }

    fn claim(&self, path: &Path, head: &[u8]) -> Option<Claim> {
        let is_our_folder = |name: &str| name.starts_with(".openclaw") || name == ".clawdbot";
        let has = |strings: &[&str]| Claim::by_string(HARNESS, head, strings).is_some();
        let is_marked = || {
            path.iter().filter_map(|name| name.to_str()).any(is_our_folder)
                || has(&["__openclaw", "openclaw.cache-ttl", "model-snapshot"])
        };
        let is_ours = sqlite::has_tables(path, head, &[EVENTS_TABLE])
            || (is_cold(path) && has(&["event_json"]))
            || (pi::has_header(head) && is_marked());
        Claim::outright(HARNESS, is_ours)
    }

    fn side_files(&self, source: &Path) -> Vec<PathBuf> {
        Vec::from_iter(is_database(source).then(|| sqlite::wal(source)))
    }

    fn version(&self) -> u32 {
        // Its entries are read by pi's reader. Add to this what only OpenClaw's learns.
        pi::Pi.version()
    }

    fn read(&self, input: &Input, out: &mut Output) -> Result<(), ReadError> {
        let path = input.path;
        let transcript = Transcript::new(file::stem(path), None);
        if is_database(path) {
            sqlite::read(path, Transcripts::default(), out)
        } else if is_cold(path) {
            lines::read(path, ColdTranscript(transcript), out)
        } else {
            lines::read(path, transcript, out)
        }
    }
}

/// The folder of agents of each installation and profile.
fn agents_folders(home: &Home) -> impl Iterator<Item = PathBuf> {
    let base = home.overridden_or("OPENCLAW_HOME", "");
    let usual = || {
        let [new, old] = [".openclaw", ".clawdbot"].map(|name| base.join(name));
        if !new.exists() && old.exists() { old } else { new }
    };
    let state = home.overridden("OPENCLAW_STATE_DIR").unwrap_or_else(usual);
    let profiles = subfolders(&base, ".openclaw-");
    std::iter::once(state).chain(profiles).map(|state| state.join("agents"))
}

/// Where Codex keeps the calls of the turns that it runs for OpenClaw.
pub(super) fn codex_homes(home: &Home) -> impl Iterator<Item = PathBuf> {
    let agents = agents_folders(home).flat_map(|folder| subfolders(&folder, ""));
    agents.map(|agent| agent.join("agent/codex-home")).filter(|folder| folder.is_dir())
}

/// Live, reset or deleted. Traces and checkpoints end the same way, and only repeat calls.
fn is_transcript(name: &str) -> bool {
    name.split_once(".jsonl").is_some_and(|(stem, rest)| {
        let is_archive = [".reset.", ".deleted."].iter().any(|it| rest.starts_with(it));
        (rest.is_empty() || (is_archive && !ends_in(&[rest], &[".tmp", ".lock"])))
            && !stem.ends_with(".trajectory")
            && !stem.contains(".checkpoint.")
    })
}

fn is_database(path: &Path) -> bool {
    !file::name(path).contains(".jsonl")
}

fn is_cold(path: &Path) -> bool {
    file::name(file::ancestor(path, 1)) == COLD_FOLDER
}
