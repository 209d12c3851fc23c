//! Reloading the history, for a reader whose cursor no longer holds.

use stepfeed_contract::{
    RefusalCode, SessionFilter, SessionsRequest, StepRow, StepsReply, StepsRequest,
};

use crate::Client;
use crate::error::{ClientError, Result};

impl Client {
    /// Every session. They are listed by name: by time, one that got a step between two pages would
    /// move to a page that was already read.
    pub(crate) fn all_sessions(&self) -> Result<Vec<SessionFilter>> {
        let mut all: Vec<SessionFilter> = Vec::new();
        loop {
            let page = self.sessions(&SessionsRequest {
                since_ms: Some(0),
                harness: None,
                limit: Some(SessionsRequest::MAX_LIMIT),
                after_name: Some(all.last().cloned().unwrap_or_default()),
            })?;
            let is_last = page.sessions.len() < SessionsRequest::MAX_LIMIT as usize;
            let sessions = page.sessions.into_iter();
            all.extend(
                sessions.map(|it| SessionFilter { harness: it.harness, session: it.session }),
            );
            if is_last {
                return Ok(all);
            }
        }
    }

    /// Every step of a session. Some may come twice.
    pub(crate) fn all_steps(&self, of: &SessionFilter) -> Result<Vec<StepRow>> {
        let SessionFilter { harness, session } = of.clone();
        let limit = StepsRequest::MAX_LIMIT;
        let mut request =
            StepsRequest { harness, session, limit: Some(limit), ..StepsRequest::default() };
        let rows = |page: StepsReply| {
            page.steps.into_iter().map(|step| step.into_row(&of.harness, &of.session))
        };
        let newest = match self.steps(&request) {
            // A runner that has announced nothing yet, or whose steps were all forgotten.
            Err(ClientError::Refused(it)) if it.code == RefusalCode::UnknownHarness => {
                return Ok(Vec::new());
            }
            reply => reply?,
        };
        if !newest.earlier_steps {
            return Ok(rows(newest).collect());
        }
        // A late step can arrive between two pages, and shift those after it. Going forwards, that
        // repeats a step where going back would skip one. The overlap is for steps that move away.
        let (mut steps, mut end) = (Vec::new(), u64::from(limit));
        loop {
            request.before = Some(end);
            let page = self.steps(&request)?;
            let reached = page.earlier_count.unwrap_or(0).saturating_add(page.steps.len() as u64);
            steps.extend(rows(page));
            if reached < end {
                return Ok(steps);
            }
            end += u64::from(limit / 10 * 9);
        }
    }
}
