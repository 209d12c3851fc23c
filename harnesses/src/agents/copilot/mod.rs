//! GitHub Copilot CLI: a table in SQLite has every call, and a log for each session says what
//! happened between them.

mod database;
mod log;

use std::path::{Path, PathBuf};

use self::database::{USAGE_TABLE, UsageTable};
use super::{Agent, Claim, Folder};
use crate::input::Input;
use crate::output::Output;
use crate::{Home, ReadError, sqlite};

const HARNESS: &str = "copilot";
const DATABASE: &str = "session-store.db";
const LOGS: &str = "session-state";

#[derive(Debug)]
pub(super) struct Copilot;

impl Agent for Copilot {
    fn roots(&self, home: &Home) -> Vec<(&'static str, PathBuf)> {
        vec![(HARNESS, home.overridden_or("COPILOT_HOME", ".copilot"))]
    }

    fn folder(&self, _: &[&str]) -> Folder {
        Folder::Ignore
    }

    fn is_source(&self, below_root: &[&str]) -> bool {
        below_root == [DATABASE]
    }

    fn is_worth_opening(&self, name: &str) -> bool {
        name == DATABASE
    }

    fn claim(&self, path: &Path, head: &[u8]) -> Option<Claim> {
        Claim::outright(HARNESS, sqlite::has_tables(path, head, &[USAGE_TABLE]))
    }

    fn side_files(&self, source: &Path) -> Vec<PathBuf> {
        vec![sqlite::wal(source), source.with_file_name(LOGS)]
    }

    fn version(&self) -> u32 {
        2
    }

    fn read(&self, input: &Input, out: &mut Output) -> Result<(), ReadError> {
        sqlite::read(input.path, UsageTable::default(), out)
    }
}
