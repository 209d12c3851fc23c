//! The part of the line that takes every session: worked out once a minute, and kept in the store.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use stepfeed_feed::{Error, Feed};
use stepfeed_insight::wording::start_of_day_ms;
use stepfeed_insight::{Analyst, Today};

use crate::context::Context;

const NOTE: &str = "stepfeed/statusline";
const FRESH_MS: u64 = 60_000;
/// Claude Code kills a status line that is slow. After such an attempt, runs answer without the
/// other files for this long, so that a long import cannot blank the line.
const RETRY_MS: u64 = 3_000;

#[derive(Default, Deserialize, Serialize)]
struct Note {
    written_at_ms: u64,
    lasts_ms: u64,
    today: Option<Today>,
}

/// The day so far, after reading all other files if that is due. `None` until that has once ended.
pub(super) fn today(context: &Context, analyst: &Analyst, harness: &str) -> Result<Option<Today>> {
    let (feed, now_ms) = (&*context.feed, context.feed.now_ms());
    // Another version may have written it, and then it is simply made again.
    let saved = feed.note(NOTE)?.and_then(|bytes| serde_json::from_slice::<Note>(&bytes).ok());
    let Note { written_at_ms, lasts_ms, today } = saved.unwrap_or_default();
    let day_ms = start_of_day_ms(now_ms, &analyst.time_zone);
    let is_other_day = today.as_ref().is_some_and(|today| today.starts_at_ms != day_ms);
    if now_ms.abs_diff(written_at_ms) < lasts_ms && !is_other_day {
        return Ok(today);
    }

    let today = today.filter(|_| !is_other_day);
    let attempt = Note { written_at_ms: now_ms, lasts_ms: RETRY_MS, today };
    if !attempt.save(feed)? {
        return Ok(attempt.today);
    }
    context.scan(context.stores.find())?;
    let today = Some(analyst.today(feed, harness, now_ms)?);
    let done = Note { written_at_ms: now_ms, lasts_ms: FRESH_MS, today };
    done.save(feed)?;
    Ok(done.today)
}

impl Note {
    /// Returns false if another process is writing to the store.
    fn save(&self, feed: &Feed) -> Result<bool> {
        match feed.set_note(NOTE, &serde_json::to_vec(self)?) {
            Err(Error::Busy) => Ok(false),
            outcome => Ok(outcome.map(|()| true)?),
        }
    }
}
