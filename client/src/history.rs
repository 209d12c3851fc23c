//! Reloading the history, for a reader whose cursor no longer holds.

use std::collections::BTreeSet;

use stepfeed_contract::{SessionFilter, SessionsRequest, StepRow, StepsRequest};

use crate::client::Client;
use crate::error::Result;

impl Client {
    /// The sessions that can be listed, and whether they are all. The contract's list has no
    /// second page, but each harness has a list of its own.
    pub(crate) fn all_sessions(&self) -> Result<(Vec<SessionFilter>, bool)> {
        let list = |harness| -> Result<Vec<_>> {
            let limit = Some(SessionsRequest::MAX_LIMIT);
            let reply = self.sessions(&SessionsRequest { since_ms: Some(0), harness, limit })?;
            let sessions = reply.sessions.into_iter();
            Ok(sessions
                .map(|it| SessionFilter { harness: it.harness, session: it.session })
                .collect())
        };
        let latest = list(None)?;
        if latest.len() < SessionsRequest::MAX_LIMIT as usize {
            return Ok((latest, true));
        }
        let harnesses = BTreeSet::from_iter(latest.into_iter().map(|it| Some(it.harness)));
        Ok((harnesses.into_iter().map(list).collect::<Result<Vec<_>>>()?.concat(), false))
    }

    /// Every step of a session. Some may come twice.
    pub(crate) fn all_steps(&self, of: &SessionFilter) -> Result<Vec<StepRow>> {
        let SessionFilter { harness, session } = of.clone();
        let limit = StepsRequest::MAX_LIMIT;
        let mut request = StepsRequest { harness, session, limit: Some(limit), before: None };
        let newest = self.steps(&request)?;
        if newest.earlier_steps == 0 {
            return Ok(newest.steps);
        }
        // Steps can come and go between two pages, and shift the rest. Going forwards in pages
        // that overlap, that repeats a step where it would otherwise skip one.
        let (mut steps, mut end) = (Vec::new(), u64::from(limit));
        loop {
            request.before = Some(end);
            let page = self.steps(&request)?;
            let is_last = page.earlier_steps.saturating_add(page.steps.len() as u64) < end;
            steps.extend(page.steps);
            if is_last {
                return Ok(steps);
            }
            end += u64::from(limit / 10 * 9);
        }
    }
}
