//! pi, and its fork omp, which keeps the same session format.

mod events;
mod record;
mod session;

use std::path::{Path, PathBuf};

use serde::Deserialize;

pub(super) use self::record::Entry;
pub(super) use self::session::{Product, Session};
use super::{Agent, Claim, ends_in, subfolders};
use crate::error::UnusablePlace;
use crate::input::Input;
use crate::json::{self, Document, Text};
use crate::output::Output;
use crate::{Home, ReadError, file, lines};

const PI: &str = Product::Pi.harness();
const OMP: &str = Product::Omp.harness();
const SETTINGS_FILE: &str = "settings.json";

#[derive(Debug)]
pub(super) struct Pi;

impl Agent for Pi {
    fn roots(&self, home: &Home) -> Vec<(&'static str, PathBuf)> {
        // omp obeys these two variables too, but a tree is read once, so it counts as pi's.
        let agent = agent_folder(home);
        let moved = home.overridden("PI_CODING_AGENT_SESSION_DIR");
        let pi = [moved, configured_sessions(home, &agent), Some(agent.join("sessions"))];

        let omp = home.folder().join(home.variable("PI_CONFIG_DIR").unwrap_or(".omp".as_ref()));
        let data = home.overridden_or("XDG_DATA_HOME", ".local/share").join(OMP);
        let profiles = |folder: &Path| subfolders(&folder.join("profiles"), "").into_iter();
        let omp = [omp.join("agent"), data.clone()]
            .into_iter()
            .chain(profiles(&omp).map(|profile| profile.join("agent")))
            .chain(profiles(&data))
            .flat_map(|folder| [folder.join("sessions"), folder.join("archive/sessions")]);
        pi.into_iter().flatten().map(|root| (PI, root)).chain(omp.map(|root| (OMP, root))).collect()
    }

    fn unusable_settings(&self, home: &Home) -> Vec<UnusablePlace> {
        let path = agent_folder(home).join(SETTINGS_FILE);
        let mut settings = Document::read_or_empty(&path);
        let may_hide_calls = json::finder!("sessionDir").find(settings.bytes()).is_some();
        let reason = may_hide_calls.then(|| settings.parse::<Settings<'_>>().err()).flatten();
        Vec::from_iter(reason.map(|reason| UnusablePlace { path, reason, may_hide_calls }))
    }

    fn is_source(&self, below_root: &[&str]) -> bool {
        ends_in(below_root, &[".jsonl", ".jsonl.gz"])
    }

    fn is_worth_opening(&self, name: &str) -> bool {
        name.ends_with(".jsonl.gz")
    }

    fn claim(&self, path: &Path, head: &[u8]) -> Option<Claim> {
        let (index, _) = first_entries(head).find(|(_, entry)| entry.r#type.is("session"))?;
        // In omp's files a title comes before the header.
        let is_omp = index > 0 || path.iter().any(|name| name == ".omp");
        Some(Claim { harness: if is_omp { OMP } else { PI }, offset: 0 })
    }

    fn version(&self) -> u32 {
        4
    }

    fn read(&self, input: &Input, out: &mut Output) -> Result<(), ReadError> {
        let (stem, is_omp) = (file::stem(input.path), input.harness == OMP);
        let parent = is_omp.then(|| parent_session(input.path)).flatten();
        let product = if is_omp { Product::Omp } else { Product::Pi };
        lines::read(
            input.path,
            Session::new(product, id_in_name(stem).unwrap_or(stem), parent),
            out,
        )
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings<'a> {
    #[serde(borrow)]
    session_dir: Text<'a>,
}

fn agent_folder(home: &Home) -> PathBuf {
    home.overridden_or("PI_CODING_AGENT_DIR", ".pi/agent")
}

fn configured_sessions(home: &Home, agent: &Path) -> Option<PathBuf> {
    let mut settings = Document::read_or_empty(&agent.join(SETTINGS_FILE));
    let Settings { session_dir } = settings.parse().ok()?;
    session_dir.get().map(|folder| home.expand(Path::new(folder)))
}

pub(super) fn has_header(head: &[u8]) -> bool {
    first_entries(head).any(|(_, entry)| entry.r#type.is("session"))
}

/// The entries on the first two lines, one of which is the header.
fn first_entries(head: &[u8]) -> impl Iterator<Item = (usize, Entry<'_>)> {
    let parse = |(index, line)| {
        Some((index, json::parse_as_is::<Entry>(json::trim(line)).ok()?.into_inner()?))
    };
    head.split(|&byte| byte == b'\n').take(2).enumerate().filter_map(parse)
}

/// The id in a name of the form `<time>_<id>`.
fn id_in_name(stem: &str) -> Option<&str> {
    stem.split_once("Z_").map(|(_, id)| id)
}

/// A subagent's file lies in a folder that is named after its parent's file.
fn parent_session(path: &Path) -> Option<String> {
    let folder = file::ancestor(path, 1);
    let name = file::name(folder);
    id_in_name(name).map(str::to_owned).or_else(|| {
        let head = file::head(&folder.with_file_name(format!("{name}.jsonl")), 8_192).ok()?;
        first_entries(&head).find(|(_, entry)| entry.r#type.is("session"))?.1.id.owned()
    })
}
