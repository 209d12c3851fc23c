//! Cursors: a store's random id, and a number that counts its rows.

use stepfeed_contract::Cursor;

#[derive(Clone)]
pub(crate) struct Issuer {
    prefix: String,
}

impl Issuer {
    pub(crate) fn new(store_id: u64) -> Self {
        Self { prefix: format!("{:012x}-", store_id >> 16) }
    }

    pub(crate) fn format(&self, number: u64) -> Cursor {
        Cursor::new(format!("{}{number:010}", self.prefix))
    }

    /// The cursor's number, if this store could have issued it.
    pub(crate) fn parse(&self, cursor: &Cursor) -> Option<u64> {
        let number = cursor.as_str().strip_prefix(&self.prefix)?.parse().ok()?;
        (self.format(number) == *cursor).then_some(number)
    }
}
