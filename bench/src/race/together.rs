//! The race on one home that holds several agents' stores.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use stepfeed_bench::corpus::{Agent, Totals, Truth};
use tempfile::TempDir;
use walkdir::WalkDir;

use super::entrants::{Tool, Track};
use super::{Heat, RaceArgs, Run, existing, find_stepfeed, process, run_rounds, table};

/// Fails if stepfeed fails or miscounts.
pub(crate) fn together(RaceArgs { timing, rivals }: &RaceArgs) -> Result<ExitCode> {
    if rivals.is_some()
        && let Some(status) = process::rerun_without_network()?
    {
        return Ok(status);
    }
    // Beside the corpora, since a hard link cannot leave its disk.
    let beside = existing(&timing.homes.first().context("name a corpus")?.join(".."))?;
    let (home, mut totals) = (TempDir::with_prefix_in(".together-", beside)?, Totals::default());
    for corpus in &timing.homes {
        let truth = Truth::load(corpus)?;
        totals.extend([truth.totals]);
        link_store(truth.spec.agent, corpus, home.path())?;
    }

    let stepfeed = find_stepfeed(timing.stepfeed.as_deref())?;
    let track = Track::new(Agent::ClaudeCode, home.path().to_owned(), stepfeed)?;
    let mut entrants = vec![track.stepfeed(&["daily", "--format", "json"])];
    if let Some(folder) = rivals {
        entrants.extend(track.rivals_with(folder, Some(Vec::new()), Some(Vec::new()))?);
    }
    let mut heats = Heat::for_runs(&entrants, &[Run::First, Run::Repeat]);
    run_rounds(&track, &mut heats, totals, timing.runs.get())?;
    let (agents, calls, table) = (timing.homes.len(), totals.calls, table::render(&heats));
    writeln!(io::stdout(), "{agents} stores: {calls} calls\n\n{table}\n")?;
    let has_failed = heats.iter().any(|it| it.entrant.tool == Tool::Stepfeed && it.check.is_bad());
    Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn link_store(agent: Agent, corpus: &Path, home: &Path) -> Result<()> {
    for entry in WalkDir::new(corpus.join(agent.store())) {
        let entry = entry?;
        let link = home.join(entry.path().strip_prefix(corpus)?);
        match entry.file_type().is_dir() {
            true => fs::create_dir_all(&link),
            false => fs::hard_link(entry.path(), &link),
        }
        .with_context(|| format!("cannot make {}", link.display()))?;
    }
    Ok(())
}
