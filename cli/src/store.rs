//! Opening the store, and what to say when it is busy or damaged.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};
use etcetera::BaseStrategy;
use jiff::tz::TimeZone;
use stepfeed_feed::{Damage, Error, Feed, LostCalls, Waiting};
use stepfeed_insight::wording::{counted, time};

use crate::output::note;

/// Long enough for another process to add a few calls, and too short for a prompt to feel slow.
const BRIEF_WAIT: Duration = Duration::from_millis(50);
/// Claude Code kills its status line when the next event comes, as often as every 300 ms.
const EARLY_COMMIT: Duration = Duration::from_millis(80);

/// How a command behaves while another process writes to the store.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Patience {
    /// It waits its turn, and says so.
    Wait,
    /// It answers from the last commit. It may be killed at any time, so it commits early.
    Hurry,
}

pub(crate) fn default_path() -> Result<PathBuf> {
    let folders = etcetera::choose_base_strategy().context("no data folder; use --db")?;
    Ok(folders.data_dir().join("stepfeed").join("store.db"))
}

pub(crate) fn open(path: &Path, patience: Patience) -> Result<Feed> {
    let name = path.display().to_string();
    let opened = match patience {
        Patience::Wait => {
            let notice = format!("Waiting for another process that is using {name}.");
            Feed::open_with(path, Waiting::default().with_notice(move || note(&notice)))
        }
        Patience::Hurry => Feed::open_with(path, Waiting::at_most(BRIEF_WAIT))
            .map(|feed| feed.with_first_commit_after(EARLY_COMMIT)),
    };
    match opened {
        Err(error @ Error::Damaged) => Err(anyhow!(
            "{name}: {error}; restore it from a backup, or move it aside to start a new one"
        )),
        opened => opened.context(name),
    }
}

/// What is hit, in words.
pub(crate) fn describe_damage(damage: &Damage, zone: &TimeZone) -> String {
    match damage {
        Damage::Pages(table) => format!("pages of the table {table}"),
        Damage::Chunk(calls) => describe_lost(calls, zone),
        Damage::Session(it) => {
            format!("the list of calls of {} session {}", it.harness, it.session)
        }
        Damage::Lookup(buckets) => {
            format!("{} of the index of calls", counted(*buckets as u64, "part"))
        }
        Damage::RecentRows(runs) => {
            format!("{} of the live feed's rows", counted(*runs as u64, "run"))
        }
        Damage::Position(path) => {
            format!("how far {} has been read", path.as_deref().unwrap_or("a file"))
        }
        _ => "a part of the store".to_owned(),
    }
}

pub(crate) fn describe_lost(lost: &LostCalls, zone: &TimeZone) -> String {
    let (Some(count), Some((first_ms, last_ms))) = (lost.count, lost.times_ms) else {
        return "some calls, of which not even the number is known".to_owned();
    };
    let [first, last] = [first_ms, last_ms].map(|at_ms| time(at_ms, zone, "%F %R"));
    format!(
        "{} of {} session {}, from {first} to {last}",
        counted(count, "call"),
        lost.harness,
        lost.session
    )
}
