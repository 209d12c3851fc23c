//! Generated home folders whose totals and cache breaks are known.
//!
//! One agent-neutral model decides what happens in each session, and one writer per agent puts
//! that into the agent's own records. The same [`Spec`] always gives the same records.

mod agent;
mod cause;
mod error;
mod json;
mod models;
mod pen;
mod schedule;
mod session;
mod spec;
mod text;
mod totals;
mod truth;
mod writers;

use std::fs;
use std::path::Path;

pub use agent::Agent;
pub use cause::Cause;
pub use error::Error;
pub use spec::Spec;
pub use totals::Totals;
pub use truth::{Break, Truth};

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
