//! `stepfeed-bench`: generates corpora, and times stepfeed and other tools on them.

mod live;
mod race;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args, Parser};
use jiff::Timestamp;
use stepfeed_bench::corpus::{self, Agent, Spec, Truth};

/// Generates coding agents' stores with known totals, and times stepfeed and other tools on them.
#[derive(Debug, Parser)]
#[command(version)]
enum Command {
    /// Write one agent's home folder, with its totals and cache breaks in truth.json
    Corpus(CorpusArgs),
    /// Add one call to the latest session of a corpus
    Append {
        /// A folder written by `corpus`
        home: PathBuf,
    },
    /// Time `stepfeed daily`, the other tools and the floor, and check their totals
    Race(race::RaceArgs),
    /// The same race, on one home that holds the stores of all these corpora
    Together(race::RaceArgs),
    /// Time stepfeed's other commands on a store that is up to date
    Commands(race::TimingArgs),
    /// Measure `stepfeed serve`: from a write to its row, a page, and idling
    Live(live::LiveArgs),
    /// Time export, import, push and pull on a team's year
    Team(race::TeamArgs),
    /// Only read the files that hold token counts, on all cores
    Floor {
        /// The agent whose store to read
        agent: Agent,
        /// A folder written by `corpus`
        home: PathBuf,
    },
}

#[derive(Debug, Args)]
struct CorpusArgs {
    /// The agent whose store to write
    agent: Agent,
    /// The folder to write, which must be empty or absent
    home: PathBuf,
    /// The number of model calls
    #[arg(long, default_value_t = 50_000)]
    calls: usize,
    /// The mean length of a session
    #[arg(long, default_value_t = defaults().calls_per_session)]
    calls_per_session: usize,
    /// The size of prompts, replies and tool output: 1 is as in real stores, 0 is empty
    #[arg(long, default_value_t = defaults().body_scale)]
    body_scale: f64,
    /// The share of the user's turns that open with a cache break
    #[arg(long, default_value_t = defaults().break_share)]
    break_share: f64,
    /// The time of the last call, such as 2027-01-01T00:00:00Z [default: now]
    #[arg(long)]
    end: Option<Timestamp>,
    /// The number of days over which sessions are spread
    #[arg(long, default_value_t = defaults().days)]
    days: u32,
    /// The source of all randomness
    #[arg(long, default_value_t = defaults().seed)]
    seed: u64,
}

fn defaults() -> Spec {
    Spec::new(Agent::ClaudeCode, 1)
}

fn main() -> Result<ExitCode> {
    match Command::parse() {
        Command::Corpus(args) => summarise(&generate(args)?)?,
        Command::Append { home } => summarise(&corpus::append_call(&home)?)?,
        Command::Race(args) => return race::race(&args),
        Command::Together(args) => return race::together(&args),
        Command::Commands(args) => return race::commands(&args),
        Command::Live(args) => live::live(&args)?,
        Command::Team(args) => race::team(&args)?,
        Command::Floor { agent, home } => writeln!(io::stdout(), "{}", race::floor(agent, &home)?)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn generate(args: CorpusArgs) -> Result<Truth> {
    let CorpusArgs { agent, home, calls, calls_per_session, body_scale, break_share, .. } = args;
    let CorpusArgs { end, days, seed, .. } = args;
    let end_ms = end.unwrap_or_else(Timestamp::now).as_millisecond().try_into().unwrap_or(0);
    let spec =
        Spec { agent, seed, calls, calls_per_session, body_scale, break_share, end_ms, days };
    corpus::generate(&spec, &home).with_context(|| format!("cannot generate {}", home.display()))
}

fn summarise(Truth { spec, sessions, totals, breaks, .. }: &Truth) -> io::Result<()> {
    let (agent, calls, breaks) = (spec.agent, totals.calls, breaks.len());
    writeln!(io::stdout(), "{agent}: {calls} calls, {sessions} sessions, {breaks} breaks")
}
