//! opencode: JSON files in old versions, and a SQLite database in new ones.

pub(super) mod database;
mod events;
mod export;
mod files;
mod message;
mod own_cost;
mod record;

use std::path::{Path, PathBuf};

pub(super) use self::record::Product;
use super::{Agent, Claim, Folder};
use crate::input::Input;
use crate::output::Output;
use crate::{Home, ReadError, file, sqlite};

const HARNESS: &str = Product::Opencode.harness();

#[derive(Debug)]
pub(super) struct Opencode;

impl Agent for Opencode {
    fn roots(&self, home: &Home) -> Vec<(&'static str, PathBuf)> {
        roots(home, HARNESS, "OPENCODE_DB")
    }

    fn folder(&self, below_root: &[&str]) -> Folder {
        const OLDEST: [&str; 3] = ["storage", "session", "message"];
        match below_root {
            ["storage", "message", _] | ["project", _, _, _, _, _] => Folder::Source,
            ["storage"] | ["storage", "message"] | ["project"] => Folder::Enter,
            ["project", _, below @ ..] => Folder::enter_if(OLDEST.starts_with(below)),
            _ => Folder::Ignore,
        }
    }

    fn is_source(&self, below_root: &[&str]) -> bool {
        matches!(below_root, [name] if name.starts_with(HARNESS) && name.ends_with(".db"))
    }

    fn is_worth_opening(&self, name: &str) -> bool {
        self.is_source(&[name])
    }

    fn claim(&self, path: &Path, head: &[u8]) -> Option<Claim> {
        let is_in_messages = |levels| file::name(file::ancestor(path, levels)) == "message";
        let is_ours = if head.starts_with(file::SQLITE_MAGIC) {
            database::has_messages(path, head)
        } else if head.is_empty() {
            file::name(path).starts_with("ses") && is_in_messages(1) && path.is_dir()
        } else {
            let has = |name| Claim::by_string(HARNESS, head, &[name]).is_some();
            export::is_export(head)
                || file::name(path).starts_with("msg") && has("sessionID") && has("role")
        };
        Claim::outright(HARNESS, is_ours)
    }

    fn side_files(&self, source: &Path) -> Vec<PathBuf> {
        vec![sqlite::wal(source)]
    }

    fn version(&self) -> u32 {
        5
    }

    fn read(&self, input: &Input, out: &mut Output) -> Result<(), ReadError> {
        let path = input.path;
        let extension = path.extension().unwrap_or_default();
        if extension != "db" && path.is_file() && export::is_export_file(path)? {
            export::read(path, out)
        } else if path.is_dir() || extension == "json" {
            files::read(path, out)
        } else {
            database::read(path, Product::Opencode, out)
        }
    }
}

/// The data folder, and the database that `variable` names.
pub(super) fn roots(
    home: &Home,
    harness: &'static str,
    variable: &str,
) -> Vec<(&'static str, PathBuf)> {
    let data = home.overridden_or("XDG_DATA_HOME", ".local/share").join(harness);
    let database = home.variable(variable).filter(|&name| name != ":memory:");
    let database = database.map(|name| data.join(name));
    [Some(data), database].into_iter().flatten().map(|root| (harness, root)).collect()
}
