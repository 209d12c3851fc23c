//! The events of one subscription.

use std::fmt;
use std::io::{BufRead, BufReader, Read};

use stepfeed_contract::{Notice, Refusal};
use ureq::{Body, BodyReader};

use crate::error::{ClientError, Result};

/// Far above the longest line of a notice or a refusal.
const MAX_LINE_BYTES: u64 = 1 << 20;

/// An open subscription. Dropping it frees its slot.
pub struct Notices(BufReader<BodyReader<'static>>);

impl Notices {
    pub(crate) fn new(body: Body) -> Self {
        Self(BufReader::new(body.into_reader()))
    }

    /// Waits for the next notice.
    ///
    /// # Errors
    /// When the subscription is over: `Stopped`, `Refused` with `lagged`, or `Connection`.
    pub fn wait(&mut self) -> Result<Notice> {
        let mut is_error = false;
        loop {
            let mut line = String::new();
            self.0.by_ref().take(MAX_LINE_BYTES).read_line(&mut line)?;
            match line.strip_suffix('\n').ok_or(ClientError::Stopped)?.split_once(':') {
                Some(("event", name)) => is_error = name.trim() == "error",
                Some(("data", json)) if is_error => {
                    return Err(serde_json::from_str::<Refusal>(json)?.into());
                }
                Some(("data", json)) => return Ok(serde_json::from_str(json)?),
                _ => {}
            }
        }
    }
}

impl fmt::Debug for Notices {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Notices").finish_non_exhaustive()
    }
}
