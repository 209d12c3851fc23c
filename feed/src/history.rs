//! The history operations, which see every step however old.

use rusqlite::Connection;
use stepfeed_call::Scope;
use stepfeed_contract::{
    FEED_WINDOW_MS, SessionSummary, SessionsReply, SessionsRequest, StepsReply, StepsRequest,
};

use crate::error::Result;
use crate::feed::Feed;
use crate::store::chunks;
use crate::store::meta::Meta;
use crate::store::sessions::{self, Head, Listing, Session};

impl Feed {
    /// `usage.cache.sessions`.
    ///
    /// # Errors
    /// `invalid_request` and `range_too_large`.
    pub fn sessions(&self, request: &SessionsRequest) -> Result<SessionsReply> {
        let limit = request.validate()?;
        let since_ms =
            request.since_ms.unwrap_or_else(|| self.now_ms().saturating_sub(FEED_WINDOW_MS));
        let sessions = self.snapshot(|db| {
            let mut sessions = Listing::of(db, Scope::ActiveSince(since_ms), |info| {
                info.steps > 0 && request.harness.as_ref().is_none_or(|it| *it == info.harness)
            })?
            .sessions;
            sessions.sort_unstable_by(|left, right| left.name().cmp(&right.name()));
            sessions.sort_by_key(|session| std::cmp::Reverse(session.info.last_ms));
            sessions.into_iter().take(limit).map(|session| summary(db, session)).collect()
        })?;
        Ok(SessionsReply { since_ms, sessions })
    }

    /// `usage.cache.steps`. A session that is not known has no steps.
    ///
    /// # Errors
    /// `invalid_request` and `range_too_large`.
    pub fn steps(&self, request: &StepsRequest) -> Result<StepsReply> {
        let limit = request.validate()? as u64;
        let StepsRequest { harness, session, before, .. } = request.clone();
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
                    let chosen = numbered.filter(|(number, _)| wanted.contains(number));
                    steps.extend(chosen.map(|(_, record)| record.to_row(&cursors)));
                }
                first += head.steps;
            }
            Ok(StepsReply { harness, session, steps, earlier_steps: wanted.start })
        })
    }
}

fn summary(db: &Connection, Session { info, heads, .. }: Session) -> Result<SessionSummary> {
    let sum = |part: fn(&Head) -> u64| heads.iter().map(part).fold(0, u64::saturating_add);
    let measured_prompt = sum(|head| head.measured_prompt);
    let latest =
        heads.last().map(|head| chunks::load(db, head.id)).transpose()?.unwrap_or_default();
    Ok(SessionSummary {
        harness: info.harness,
        session: info.session,
        project_root: info.project,
        steps: info.steps,
        hit_ratio: (measured_prompt > 0)
            .then(|| sum(|it| it.cache_read) as f64 / measured_prompt as f64),
        busts: sum(|head| head.busts),
        last_activity_ms: info.last_ms,
        context_limit: latest.iter().rev().find_map(|record| record.call().labels.context_limit),
    })
}
