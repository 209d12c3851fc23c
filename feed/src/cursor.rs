//! Cursors: a store's random id, and a number that rises with each row.
//!
//! The feed has no way to say that a row is gone, so followers must reload when one is. The cursors
//! that they hold are then refused as expired. A new reader still pages through the rows from before
//! that, so from then on those cursors are written with the retraction's number at their end.

use stepfeed_contract::Cursor;

#[derive(Clone)]
pub(crate) struct Issuer {
    prefix: String,
    retracted_at: u64,
}

impl Issuer {
    pub(crate) fn new(store_id: u64, retracted_at: u64) -> Self {
        Self { prefix: format!("{:012x}-", store_id >> 16), retracted_at }
    }

    pub(crate) fn format(&self, number: u64) -> Cursor {
        let Self { prefix, retracted_at } = self;
        Cursor::new(match number < *retracted_at {
            true => format!("{prefix}{number:010}-{retracted_at}"),
            false => format!("{prefix}{number:010}"),
        })
    }

    /// The cursor's number, if this store could have issued it at any time, and whether it was issued
    /// after the latest retraction.
    pub(crate) fn parse(&self, cursor: &Cursor) -> Option<(u64, bool)> {
        let rest = cursor.as_str().strip_prefix(&self.prefix)?;
        let (digits, retraction) = rest.split_once('-').unwrap_or((rest, "0"));
        let number = digits.parse().ok().filter(|it: &u64| format!("{it:010}") == digits)?;
        Some((number, number.max(retraction.parse().ok()?) >= self.retracted_at))
    }
}
