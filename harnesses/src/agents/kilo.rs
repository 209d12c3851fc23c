//! Kilo Code: a fork of opencode since version 7, and of Roo Code before.

use std::path::{Path, PathBuf};

use stepfeed_zoo_adapter::{Dialect, MESSAGES_FILE, UnknownKinds};

use super::opencode::{self, Product};
use super::{Agent, Claim, Folder, subfolders, tasks};
use crate::changes::Latest;
use crate::input::Input;
use crate::output::Output;
use crate::{Event, Home, ReadError, file, json, sqlite};

const HARNESS: &str = Product::Kilo.harness();
const EXTENSION: (&str, &str) = ("kilocode", "kilo-code");
/// The release of 4.119.0, which took over Roo's change to `tokensIn` eleven days late.
const INCLUDES_CACHE_SINCE_MS: u64 = 1_762_970_631_000;

#[derive(Debug)]
pub(super) struct KiloDatabase;

impl Agent for KiloDatabase {
    fn roots(&self, home: &Home) -> Vec<(&'static str, PathBuf)> {
        opencode::roots(home, HARNESS, "KILO_DB")
    }

    fn folder(&self, _: &[&str]) -> Folder {
        Folder::Ignore
    }

    // Some release channels keep the file that they had before the fork was renamed.
    fn is_source(&self, below_root: &[&str]) -> bool {
        let is_ours = |name: &str| name.starts_with(HARNESS) || name.starts_with("opencode");
        matches!(below_root, [name] if is_ours(name) && name.ends_with(".db"))
    }

    fn is_worth_opening(&self, name: &str) -> bool {
        self.is_source(&[name])
    }

    fn claim(&self, path: &Path, head: &[u8]) -> Option<Claim> {
        let is_named =
            file::name(path).starts_with(HARNESS) || file::ancestor(path, 1).ends_with(HARNESS);
        Claim::outright(HARNESS, is_named && opencode::database::has_messages(path, head))
    }

    fn side_files(&self, source: &Path) -> Vec<PathBuf> {
        vec![sqlite::wal(source)]
    }

    fn version(&self) -> u32 {
        opencode::Opencode.version()
    }

    fn read(&self, input: &Input, out: &mut Output) -> Result<(), ReadError> {
        opencode::database::read(input.path, Product::Kilo, out)
    }
}

#[derive(Debug)]
pub(super) struct KiloTasks;

impl Agent for KiloTasks {
    fn roots(&self, home: &Home) -> Vec<(&'static str, PathBuf)> {
        let own = home.folder().join(".kilocode");
        let jetbrains = subfolders(&own.join("globalStorage"), "");
        tasks::roots(
            HARNESS,
            home,
            EXTENSION,
            jetbrains.into_iter().chain([own.join("cli/global")]),
        )
    }

    fn folder(&self, below_root: &[&str]) -> Folder {
        tasks::folder(below_root)
    }

    fn is_source(&self, below_root: &[&str]) -> bool {
        tasks::is_source(below_root)
    }

    fn claim(&self, path: &Path, head: &[u8]) -> Option<Claim> {
        let is_in_our_folder =
            path.iter().any(|it| it == ".kilocode" || it == "kilocode.kilo-code");
        let has_our_members = || json::finder!(r#",\"usageMissing\":"#).find(head).is_some();
        let is_task = file::name(path) == MESSAGES_FILE;
        Claim::outright(HARNESS, is_task && (is_in_our_folder || has_our_members()))
    }

    fn side_files(&self, source: &Path) -> Vec<PathBuf> {
        tasks::side_files(source)
    }

    fn version(&self) -> u32 {
        tasks::VERSION
    }

    fn read(&self, input: &Input, out: &mut Output) -> Result<(), ReadError> {
        let mut dialect = Dialect::from(UnknownKinds::Skip);
        dialect.has_kinds_of_its_own = true;
        dialect.includes_cache_since_ms = INCLUDES_CACHE_SINCE_MS;
        let task = tasks::read(input, dialect, out)?;
        let mut host = Latest::default();
        tasks::put(input, &task, HARNESS, out, |step, draft| {
            draft.events.insert_if(Event::RouteChanged, host.changes_to(step.host.as_ref()));
        });
        Ok(())
    }
}
