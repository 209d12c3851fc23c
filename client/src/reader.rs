//! Following the feed without losing a row: the contract's "correct reader".

use std::thread::sleep;
use std::time::{Duration, Instant};

use stepfeed_contract::{
    Cursor, ReadRequest, Refusal, RefusalCode, SessionFilter, StepRow, SubscribeRequest,
};

use crate::client::Client;
use crate::error::{ClientError, Result};
use crate::notices::Notices;

const FIRST_BACKOFF: Duration = Duration::from_millis(20);
const MAX_BACKOFF: Duration = Duration::from_secs(2);
/// A provider that has just come back may commit before it notifies. For this long after a
/// reconnect, the reader polls instead of waiting for a notice.
const POLL_AFTER_RECONNECT: Duration = Duration::from_secs(3);
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// What a [`Reader`] yields.
#[derive(Debug)]
pub enum Update {
    /// New and changed rows. The last of each step wins.
    Rows(Vec<StepRow>),
    /// Every row up to this cursor has been yielded. Keep it to go on from here in another run.
    CaughtUp(Cursor),
    /// Drop every row that you hold: the whole history follows as rows. The cursor has expired or is
    /// another store's, or a step was forgotten or has another identity now.
    Reloading,
    /// The subscription was lost or refused for now. The reader tries again, and loses nothing.
    Interrupted(ClientError),
}

/// Follows the feed, blocking until there are new rows. It ends only after an error that trying again
/// cannot mend, such as `not_permitted`.
#[derive(Debug)]
pub struct Reader {
    client: Client,
    filter: Option<SessionFilter>,
    after: Option<Cursor>,
    notices: Option<Notices>,
    stage: Stage,
    /// The sessions whose history is still to come.
    to_reload: Vec<SessionFilter>,
    /// The cursor of the last `CaughtUp`, unless anything has been yielded since.
    reported: Option<Cursor>,
    /// Zero unless the last attempt failed.
    backoff: Duration,
    poll_until: Option<Instant>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    Reading,
    Reporting,
    Listening,
    Failed,
}

impl Client {
    /// Follows the whole feed or one session, from a cursor or else from the feed's oldest row.
    ///
    /// ```no_run
    /// use stepfeed_contract::LatestRows;
    /// use stepfeed_client::{Client, Update};
    ///
    /// let mut steps = LatestRows::default();
    /// for update in Client::new("http://127.0.0.1:7837/?token=5ec2e7")?.follow(None, None) {
    ///     match update? {
    ///         Update::Rows(rows) => steps.extend(rows),
    ///         Update::CaughtUp(cursor) => println!("{} steps through {cursor}", steps.len()),
    ///         Update::Reloading => steps.clear(),
    ///         Update::Interrupted(_) => {}
    ///     }
    /// }
    /// # Ok::<(), stepfeed_client::ClientError>(())
    /// ```
    pub fn follow(&self, filter: Option<SessionFilter>, after: Option<Cursor>) -> Reader {
        Reader {
            client: self.clone(),
            filter,
            after,
            notices: None,
            stage: Stage::Reading,
            to_reload: Vec::new(),
            reported: None,
            backoff: Duration::ZERO,
            poll_until: None,
        }
    }
}

impl Iterator for Reader {
    type Item = Result<Update>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.stage != Stage::Failed {
            let update = match self.advance() {
                Ok(None) => continue,
                Ok(Some(update)) => update,
                Err(error) if is_transient(&error) => {
                    (self.notices, self.stage) = (None, Stage::Reading);
                    self.backoff = (2 * self.backoff).clamp(FIRST_BACKOFF, MAX_BACKOFF);
                    Update::Interrupted(error)
                }
                Err(error) => {
                    (self.notices, self.stage) = (None, Stage::Failed);
                    return Some(Err(error));
                }
            };
            self.reported = self.reported.take().filter(|_| matches!(update, Update::CaughtUp(_)));
            return Some(Ok(update));
        }
        None
    }
}

impl Reader {
    fn advance(&mut self) -> Result<Option<Update>> {
        let Some(notices) = &mut self.notices else { return self.subscribe().map(|()| None) };
        if let Some(session) = self.to_reload.last() {
            let rows = self.client.all_steps(session)?;
            self.to_reload.pop();
            return Ok(Some(Update::Rows(rows)));
        }
        match self.stage {
            Stage::Reading => self.read(),
            Stage::Reporting => {
                self.stage = Stage::Listening;
                let before = std::mem::replace(&mut self.reported, self.after.clone());
                Ok(self.after.clone().filter(|_| before != self.after).map(Update::CaughtUp))
            }
            Stage::Listening | Stage::Failed => {
                match self.poll_until.is_some_and(|until| Instant::now() < until) {
                    true => sleep(POLL_INTERVAL),
                    false => while Some(notices.wait()?.through) == self.after {},
                }
                self.stage = Stage::Reading;
                Ok(None)
            }
        }
    }

    fn subscribe(&mut self) -> Result<()> {
        sleep(self.backoff);
        let (harness, session) = self.filter_members();
        self.notices = Some(self.client.subscribe(&SubscribeRequest { harness, session })?);
        self.poll_until = (!self.backoff.is_zero()).then(|| Instant::now() + POLL_AFTER_RECONNECT);
        Ok(())
    }

    fn read(&mut self) -> Result<Option<Update>> {
        let (harness, session) = self.filter_members();
        let (after, limit) = (self.after.clone(), Some(ReadRequest::MAX_LIMIT));
        let page = match self.client.read(&ReadRequest { after, limit, harness, session }) {
            Err(ClientError::Refused(refusal))
                if self.after.is_some() && is_cursor_lost(&refusal) =>
            {
                return self.reload(refusal.through().cloned()).map(Some);
            }
            page => page?,
        };
        self.backoff = Duration::ZERO;
        if page.next.is_none() {
            self.stage = Stage::Reporting;
        }
        self.after = page.next.or(Some(page.through));
        Ok((!page.rows.is_empty()).then_some(Update::Rows(page.rows)))
    }

    fn reload(&mut self, through: Option<Cursor>) -> Result<Update> {
        // The cursor is taken before the history, so that whatever changes meanwhile comes after it.
        let through = match through {
            Some(through) => through,
            None => {
                self.client.read(&ReadRequest { limit: Some(1), ..Default::default() })?.through
            }
        };
        self.to_reload = match &self.filter {
            Some(session) => vec![session.clone()],
            None => self.client.all_sessions()?,
        };
        self.after = Some(through);
        Ok(Update::Reloading)
    }

    fn filter_members(&self) -> (Option<String>, Option<String>) {
        self.filter.clone().map(|filter| (filter.harness, filter.session)).unzip()
    }
}

/// The cursor is the only part of a reader's request that can be invalid.
fn is_cursor_lost(refusal: &Refusal) -> bool {
    matches!(refusal.code, RefusalCode::CursorExpired | RefusalCode::InvalidRequest)
}

fn is_transient(error: &ClientError) -> bool {
    use RefusalCode::{Cancelled, Draining, Lagged, SubscriptionCapacity};
    match error {
        ClientError::Connection(_) | ClientError::Stopped => true,
        ClientError::Refused(Refusal { code, .. }) => {
            matches!(code, Cancelled | Draining | Lagged | SubscriptionCapacity)
                || code.as_str() == "internal"
        }
        ClientError::InvalidUrl | ClientError::Json(_) => false,
    }
}
