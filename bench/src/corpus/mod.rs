//! Generated home folders whose totals and cache breaks are known.
//!
//! One agent-neutral model decides what happens in each session, and one writer per agent puts
//! that into the agent's own records. The same [`Spec`] always gives the same records.

mod agent;
mod json;
mod models;
mod pen;
mod schedule;
mod session;
mod text;
mod truth;
mod writers;

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

pub use agent::Agent;
pub use truth::{Break, Cause, Totals, Truth};

/// What to generate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    /// Whose store to write.
    pub agent: Agent,
    /// The source of all randomness.
    pub seed: u64,
    /// The number of model calls.
    pub calls: usize,
    /// The mean length of a session. It decides how many there are, subagents included.
    pub calls_per_session: usize,
    /// The size of prompts, replies and tool output: 1 is as in real stores, 0 leaves them empty.
    /// It changes no count and no time.
    pub body_scale: f64,
    /// The share of the user's turns that open with a planted cache break. A full context is
    /// compacted even at 0.
    pub break_share: f64,
    /// The time of the last call, in Unix milliseconds.
    pub end_ms: u64,
    /// The number of days over which the sessions' ends are spread.
    pub days: u32,
}

impl Spec {
    /// Real-sized sessions in the four weeks up to the start of 2027.
    pub fn new(agent: Agent, calls: usize) -> Self {
        Self {
            agent,
            seed: 1,
            calls,
            calls_per_session: 65,
            body_scale: 1.0,
            break_share: 0.15,
            end_ms: 1_798_761_600_000,
            days: 28,
        }
    }

    fn check(&self) -> Result<(), Error> {
        let years_2020_to_2100 = 1_577_836_800_000..4_102_444_800_000;
        let limits = [
            ((1..=10_000_000).contains(&self.calls), "calls must be from 1 to 10,000,000"),
            (self.calls_per_session > 0, "calls per session must be at least 1"),
            ((0.0..=100.0).contains(&self.body_scale), "the body scale must be from 0 to 100"),
            ((0.0..=1.0).contains(&self.break_share), "the break share must be from 0 to 1"),
            (years_2020_to_2100.contains(&self.end_ms), "the end must be from 2020 to 2099"),
            ((1..=3650).contains(&self.days), "days must be from 1 to 3,650"),
        ];
        limits
            .into_iter()
            .find(|(holds, _)| !holds)
            .map_or(Ok(()), |(_, why)| Err(Error::Spec(why)))
    }
}

/// Why a corpus could not be written or read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The [`Spec`] is out of range.
    #[error("{0}")]
    Spec(&'static str),
    /// The folder already holds something, and might be somebody's real home.
    #[error("{} is not empty", .0.display())]
    NotEmpty(PathBuf),
    /// The folder has no readable `truth.json`.
    #[error("{} is not a generated corpus: cannot read its truth.json", .0.display())]
    NotACorpus(PathBuf, #[source] io::Error),
    /// A file could not be written.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// opencode's database could not be written.
    #[error(transparent)]
    Database(#[from] rusqlite::Error),
}

/// Writes one agent's store and its `truth.json` into `home`, which must be empty or absent.
pub fn generate(spec: &Spec, home: &Path) -> Result<Truth, Error> {
    spec.check()?;
    fs::create_dir_all(home)?;
    if fs::read_dir(home)?.next().is_some() {
        return Err(Error::NotEmpty(home.to_owned()));
    }
    let sessions = schedule::sessions(spec)?;
    writers::write(spec.agent, home, &sessions)?;
    let truth = Truth::of(spec, &sessions);
    truth.save(home)?;
    Ok(truth)
}

/// Adds one healthy call to the latest session, as its agent would, and updates the truth.
pub fn append_call(home: &Path) -> Result<Truth, Error> {
    let mut truth = Truth::load(home)?;
    truth.spec.check()?;
    truth.appended = truth.appended.saturating_add(1);
    let session = schedule::latest_session(&truth.spec, truth.appended)?;
    truth.totals.extend(session.calls.last().map(|call| Totals::from(call.tokens)));
    writers::write(truth.spec.agent, home, &[session])?;
    truth.save(home)?;
    Ok(truth)
}
