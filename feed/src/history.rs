//! The history operations, which see every step however old.

use std::cmp::Reverse;

use rusqlite::Connection;
use stepfeed_call::{Scope, SessionInfo};
use stepfeed_contract::{
    FEED_WINDOW_MS, HistoryStep, Refusal, RefusalCode, SessionFilter, SessionSummary,
    SessionsReply, SessionsRequest, StepsReply, StepsRequest,
};
use stepfeed_harnesses::HARNESSES;

use crate::error::Result;
use crate::feed::Feed;
use crate::store::chunks;
use crate::store::meta::Meta;
use crate::store::sessions::{self, Head, Listing, Session};

impl Feed {
    /// `usage.cache.sessions`.
    ///
    /// # Errors
    /// `invalid_request`, `range_too_large` and `unknown_harness`.
    pub fn sessions(&self, request: &SessionsRequest) -> Result<SessionsReply> {
        let limit = request.validate()?;
        request.harness.as_deref().map_or(Ok(()), |harness| self.check_harness(harness))?;
        let since_ms =
            request.since_ms.unwrap_or_else(|| self.now_ms().saturating_sub(FEED_WINDOW_MS));
        let is_wanted = |info: &SessionInfo| {
            let is_before = |name: &SessionFilter| {
                (&name.harness, &name.session) < (&info.harness, &info.session)
            };
            request.harness.as_ref().is_none_or(|harness| *harness == info.harness)
                && request.after_name.as_ref().is_none_or(is_before)
        };
        let sessions = self.snapshot(|db| {
            let mut sessions = Listing::of(db, Scope::ActiveSince(since_ms), is_wanted)?.sessions;
            sessions.sort_unstable_by(|left, right| left.name().cmp(&right.name()));
            if request.after_name.is_none() {
                sessions.sort_by_key(|session| Reverse(session.info.last_ms));
            }
            let summaries = sessions.into_iter().map(|session| summary(db, session, since_ms));
            summaries.filter_map(Result::transpose).take(limit).collect()
        })?;
        Ok(SessionsReply { since_ms, sessions })
    }

    /// `usage.cache.steps`. A session that is not known has no steps.
    ///
    /// # Errors
    /// `invalid_request`, `range_too_large` and `unknown_harness`.
    pub fn steps(&self, request: &StepsRequest) -> Result<StepsReply> {
        let limit = request.validate()? as u64;
        let StepsRequest { harness, session, before, after_cursor, .. } = request.clone();
        self.check_harness(&harness)?;
        self.snapshot(|db| {
            let stored = Session::load(db, sessions::id(&harness, &session))?;
            let (count, heads) = stored.map(|it| (it.info.steps, it.heads)).unwrap_or_default();
            let end = before.map_or(count, |before| before.min(count));
            let wanted = end.saturating_sub(limit)..end;

            let cursors = Meta::load(db)?.cursors();
            let (mut steps, mut first) = (Vec::new(), 0);
            for head in heads {
                if first < wanted.end && first + head.steps > wanted.start {
                    let records = chunks::load(db, head.id)?;
                    let numbered = (first..).zip(records.iter().filter(|it| it.call().is_step()));
                    let chosen = numbered.filter(|(number, record)| {
                        wanted.contains(number) && record.cursor > after_cursor
                    });
                    steps.extend(chosen.map(|(_, record)| {
                        HistoryStep::new(record.cursor.unwrap_or(0), record.to_row(&cursors))
                    }));
                }
                first += head.steps;
            }
            Ok(StepsReply {
                harness,
                session,
                steps,
                earlier_steps: wanted.start > 0,
                // Readers skip a record without a time.
                undated_steps: 0,
                earlier_count: Some(wanted.start),
            })
        })
    }

    /// Refuses a name that is neither an agent with a reader nor that of a stored session, so that a
    /// misspelt one is not answered with an empty history.
    ///
    /// # Errors
    /// `unknown_harness`.
    pub fn check_harness(&self, harness: &str) -> Result<()> {
        let query = "SELECT 1 FROM sessions WHERE harness = ?";
        if HARNESSES.contains(&harness)
            || self.snapshot(|db| Ok(db.prepare_cached(query)?.exists([harness])?))?
        {
            return Ok(());
        }
        let message = "this harness has no reader, and has announced no step";
        Err(Refusal::new(RefusalCode::UnknownHarness, message).into())
    }
}

/// `None` if the session has no step from `since_ms` on.
fn summary(db: &Connection, session: Session, since_ms: u64) -> Result<Option<SessionSummary>> {
    let Session { info, mut heads, .. } = session;
    heads.retain(|head| head.last.0 >= since_ms);
    // Only a chunk that reaches back past the bound must be loaded to be summed.
    if let Some(head) = heads.first_mut().filter(|head| head.first.0 < since_ms) {
        let records = chunks::load(db, head.id)?;
        *head = Head::of(head.id, &records[records.partition_point(|it| it.at_ms() < since_ms)..]);
    }
    let Some(last) = heads.iter().rfind(|head| head.steps > 0) else { return Ok(None) };
    let latest = chunks::load(db, last.id)?;

    let sum = |part: fn(&Head) -> u64| heads.iter().map(part).fold(0, u64::saturating_add);
    let measured_prompt = sum(|head| head.measured_prompt);
    Ok(Some(SessionSummary {
        harness: info.harness,
        session: info.session,
        project_root: info.project,
        steps: sum(|head| head.steps),
        hit_ratio: (measured_prompt > 0)
            .then(|| sum(|it| it.cache_read) as f64 / measured_prompt as f64),
        busts: sum(|head| head.busts),
        last_activity_ms: info.last_ms,
        context_limit: latest.iter().rev().find_map(|record| record.call().labels.context_limit),
    }))
}
