//! Telling that a folder which the user lists is an agent's own, such as a second `~/.claude`.
//!
//! Its sessions are then found by their place, as in the usual folder. That spares opening every
//! file on every run, and leaves the agent's plugins, backups and logs alone.

use std::path::{Path, PathBuf};

use crate::agents::{Agent, Folder, readers};
use crate::home::Home;
use crate::{file, recognise};

/// An agent leaves some files empty, so this many are tried.
const SAMPLES: usize = 8;
/// No agent keeps its first file deeper. It also ends a loop of links.
const MAX_DEPTH: usize = 8;

/// The folders of sessions in `folder`, each with its agent and harness. They have the name of
/// one of that agent's usual places, and hold its files.
pub(crate) fn roots(folder: &Path) -> Vec<(PathBuf, &'static dyn Agent, &'static str)> {
    let mut roots = Vec::new();
    for agent in readers() {
        let usual = agent.roots(&Home::at(folder));
        let mut names: Vec<_> = usual.iter().map(|(_, path)| file::name(path)).collect();
        names.sort_unstable();
        names.dedup();
        let paths = match names.contains(&file::name(folder)) {
            true => vec![folder.to_owned()],
            false => names.iter().map(|name| folder.join(name)).collect(),
        };
        let mut samples = Vec::new();
        paths.iter().for_each(|path| sample(agent, path, &[], &mut samples));
        let mut writers = samples.iter().filter_map(|path| Some(recognise::file(path).ok()??.1));
        if let Some(harness) = writers.find(|writer| usual.iter().any(|(it, _)| it == writer)) {
            roots.extend(paths.into_iter().map(|path| (path, agent, harness)));
        }
    }
    roots
}

/// Collects the first few files that the agent would read.
fn sample(agent: &dyn Agent, folder: &Path, above: &[&str], samples: &mut Vec<PathBuf>) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if samples.len() == SAMPLES {
            return;
        }
        let path = entry.path();
        let names = [above, &[file::name(&path)]].concat();
        if !path.is_dir() {
            samples.extend(agent.is_source(&names).then(|| path.clone()));
        } else if names.len() < MAX_DEPTH && agent.folder(&names) != Folder::Ignore {
            sample(agent, &path, &names, samples);
        }
    }
}
