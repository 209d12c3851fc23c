//! Times whole processes in turn on the same corpus.

mod entrants;
mod floor;
mod process;
mod table;
mod team;
mod together;
mod totals;

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};
use clap::Args;
use stepfeed_bench::corpus::{self, Agent, Totals, Truth};

use entrants::{Entrant, Tool, Track};
pub(crate) use floor::floor;
pub(crate) use team::{TeamArgs, team};
pub(crate) use together::together;
use totals::Check;

/// What both kinds of timing take.
#[derive(Debug, Args)]
pub(crate) struct TimingArgs {
    /// Folders written by `corpus`
    #[arg(required = true)]
    homes: Vec<PathBuf>,
    /// The stepfeed binary [default: the one beside this program]
    #[arg(long, value_name = "FILE")]
    stepfeed: Option<PathBuf>,
    /// The number of timed runs, of which the median is shown
    #[arg(long, default_value = "5")]
    runs: NonZeroUsize,
}

/// What a race takes.
#[derive(Debug, Args)]
pub(crate) struct RaceArgs {
    #[command(flatten)]
    timing: TimingArgs,
    /// The folder in which npm installed ccusage and tokscale [default: race without them]
    #[arg(long, value_name = "DIR")]
    rivals: Option<PathBuf>,
}

/// The state in which an entrant finds its store or cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Run {
    First,
    Repeat,
    OneMoreCall,
}

/// One row of the table: an entrant, and what has been measured of it.
#[derive(Debug)]
struct Heat {
    entrant: Entrant,
    run: Run,
    times: Vec<Duration>,
    peak_bytes: Option<u64>,
    check: Check,
}

/// Races `stepfeed daily` against the floor and the rivals. Fails if stepfeed fails or miscounts.
pub(crate) fn race(args: &RaceArgs) -> Result<ExitCode> {
    if args.rivals.is_some()
        && let Some(status) = process::rerun_without_network()?
    {
        return Ok(status);
    }
    on_each_home(&args.timing, |track| {
        let mut entrants = vec![track.floor()?, track.stepfeed(&["daily", "--format", "json"])];
        if let Some(folder) = &args.rivals {
            entrants.extend(track.rivals(folder)?);
        }
        Ok(Heat::for_runs(&entrants, &[Run::First, Run::Repeat, Run::OneMoreCall]))
    })
}

/// Times stepfeed's other commands beside a repeated `daily`.
pub(crate) fn commands(args: &TimingArgs) -> Result<ExitCode> {
    let commands: [&[&str]; _] = [
        &["daily", "--format", "json"],
        &["report"],
        &["breaks"],
        &["sessions"],
        &["sessions", "--sort", "cost", "--limit", "10"],
        &["hourly"],
        &["daily", "--by", "model,project,version"],
        &["limits"],
        &["status"],
        &["sync"],
        &["steps", "--sort", "cost", "--limit", "10"],
        &["steps", "--format", "ndjson"],
    ];
    on_each_home(args, |track| {
        let first = track.stepfeed(commands[0]);
        first.forget()?;
        first.program.time().context("stepfeed could not fill its store")?;
        let statusline =
            (track.agent == Agent::ClaudeCode).then(|| track.statusline()).transpose()?;
        let entrants = commands.map(|words| track.stepfeed(words)).into_iter().chain(statusline);
        Ok(entrants.map(|entrant| Heat::new(entrant, Run::Repeat)).collect())
    })
}

fn on_each_home(
    args: &TimingArgs,
    enter: impl Fn(&Track) -> Result<Vec<Heat>>,
) -> Result<ExitCode> {
    let stepfeed = find_stepfeed(args.stepfeed.as_deref())?;
    let mut status = ExitCode::SUCCESS;
    for home in &args.homes {
        let truth = Truth::load(home)?;
        let track = Track::new(truth.spec.agent, existing(home)?, stepfeed.clone())?;
        let mut heats = enter(&track)?;
        let (agent, calls, size) = (track.agent, truth.totals.calls, floor(track.agent, home)?);
        writeln!(io::stdout(), "{agent}: {calls} calls, {size}; median of {} runs\n", args.runs)?;
        run_rounds(&track, &mut heats, truth.totals, args.runs.get())?;
        writeln!(io::stdout(), "{}\n", table::render(&heats))?;
        if heats.iter().any(|heat| heat.entrant.tool == Tool::Stepfeed && heat.check.is_bad()) {
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}

/// Runs every heat once a round, so that a busy moment on the machine hits all alike.
///
/// Round 0 warms the page cache and measures memory. It is not timed, so that the wrapper which
/// measures memory is in no timing. Totals are checked in the last round.
fn run_rounds(
    track: &Track,
    heats: &mut [Heat],
    mut totals: Totals,
    timed_rounds: usize,
) -> Result<()> {
    for round in 0..=timed_rounds {
        let mut has_grown = false;
        for heat in heats.iter_mut().filter(|heat| !heat.check.is_bad()) {
            if heat.run == Run::OneMoreCall && !has_grown {
                totals = corpus::append_call(&track.home)?.totals;
                has_grown = true;
            }
            let known = (round == timed_rounds).then_some(totals);
            if let Err(error) = heat.run_once(track, round > 0, known) {
                heat.check = Check::Failed(format!("{error:#}"));
            }
        }
    }
    heats.iter().try_for_each(|heat| heat.entrant.forget())
}

impl Heat {
    fn new(entrant: Entrant, run: Run) -> Self {
        Self { entrant, run, times: Vec::new(), peak_bytes: None, check: Check::NotMade }
    }

    /// An entrant that keeps nothing has only first runs.
    fn for_runs(entrants: &[Entrant], runs: &[Run]) -> Vec<Self> {
        let starters = |&run| {
            let able = entrants.iter().filter(move |it| run == Run::First || it.cache.is_some());
            able.map(move |entrant| Self::new(entrant.clone(), run))
        };
        runs.iter().flat_map(starters).collect()
    }

    fn run_once(&mut self, track: &Track, is_timed: bool, known: Option<Totals>) -> Result<()> {
        let Entrant { program, tool, .. } = &self.entrant;
        if self.run == Run::First {
            self.entrant.forget()?;
        }
        if !is_timed {
            self.peak_bytes = program.peak_bytes()?;
            return Ok(());
        }
        self.times.push(program.time()?);
        if let Some(known) = known {
            self.check = match tool {
                Tool::Floor => Check::NotMade,
                Tool::Stepfeed => totals::check_steps(track.stored_steps()?, known)?,
                Tool::Ccusage => totals::check_ccusage(program.last_output()?, known)?,
                Tool::Tokscale => totals::check_tokscale(program.last_output()?, known)?,
            };
        }
        Ok(())
    }

    fn median(&self) -> Option<Duration> {
        let mut times = self.times.clone();
        times.sort_unstable();
        let upper = *times.get(times.len() / 2)?;
        Some((times[(times.len() - 1) / 2] + upper) / 2)
    }
}

/// The binary that was named, or else the one beside this program.
pub(crate) fn find_stepfeed(named: Option<&Path>) -> Result<PathBuf> {
    let beside = env::current_exe()?.with_file_name(format!("stepfeed{}", env::consts::EXE_SUFFIX));
    existing(named.unwrap_or(&beside)).context("build stepfeed, or name it with --stepfeed")
}

fn existing(path: &Path) -> Result<PathBuf> {
    fs::canonicalize(path).with_context(|| format!("cannot find {}", path.display()))
}
