//! Zoo Code and Roo Code. `stepfeed-zoo-adapter` knows their files.

use std::path::{Path, PathBuf};

use stepfeed_zoo_adapter::{MESSAGES_FILE, Os, Product, UnknownKinds, UnreadableSettings};

use super::{Agent, Claim, Folder, tasks};
use crate::error::UnusablePlace;
use crate::input::Input;
use crate::json::trim;
use crate::output::Output;
use crate::{Home, ReadError, file};

#[derive(Debug)]
pub(super) struct ZooCode;

impl Agent for ZooCode {
    fn roots(&self, home: &Home) -> Vec<(&'static str, PathBuf)> {
        let variable = |name: &str| home.variable(name).map(ToOwned::to_owned);
        let stores = stepfeed_zoo_adapter::stores(home.folder(), Os::CURRENT, variable);
        stores
            .into_iter()
            .map(|store| (store.product.harness(), store.path.join("tasks")))
            .collect()
    }

    fn unusable_settings(&self, home: &Home) -> Vec<UnusablePlace> {
        let variable = |name: &str| home.variable(name).map(ToOwned::to_owned);
        let files = stepfeed_zoo_adapter::unreadable_settings(home.folder(), Os::CURRENT, variable);
        let place = |it: UnreadableSettings| UnusablePlace {
            path: it.path,
            reason: it.reason,
            may_hide_calls: it.may_name_store,
        };
        files.into_iter().map(place).collect()
    }

    fn folder(&self, below_root: &[&str]) -> Folder {
        tasks::folder(below_root)
    }

    fn is_source(&self, below_root: &[&str]) -> bool {
        tasks::is_source(below_root)
    }

    fn claim(&self, path: &Path, head: &[u8]) -> Option<Claim> {
        let harness = Product::of_path(path).harness();
        if file::name(path) == MESSAGES_FILE {
            return Some(Claim { harness, offset: 0 });
        }
        // The conversation beside it is an array too, but of turns that have a `role`.
        let starts_with_a_message = Claim::by_string(harness, head, &["say", "ask"])
            .filter(|claim| Claim::by_string(harness, &head[..claim.offset], &["role"]).is_none());
        starts_with_a_message.filter(|_| trim(head).starts_with(b"["))
    }

    fn side_files(&self, source: &Path) -> Vec<PathBuf> {
        tasks::side_files(source)
    }

    fn version(&self) -> u32 {
        tasks::VERSION
    }

    fn read(&self, input: &Input, out: &mut Output) -> Result<(), ReadError> {
        let kinds = if input.options.skip_unknown_kinds {
            UnknownKinds::Skip
        } else {
            UnknownKinds::Refuse
        };
        let task = tasks::read(input, kinds.into(), out)?;
        tasks::put(input, &task, "zoo", out, |_, _| {});
        Ok(())
    }
}
