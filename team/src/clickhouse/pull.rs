//! Merging a database's records into a store.

use std::io::Read;

use stepfeed_call::Tags;
use stepfeed_feed::{Entry, Feed, Imported};
use stepfeed_insight::Filter;

use super::error::{Error, Result, of_reading};
use super::sent::{load, note};
use super::server::{Extent, SHORT_REPLY_BYTES, Server};
use crate::error::BadRecord;
use crate::lines::Lines;
use crate::merge::{Sink, merge};
use crate::record::{Reader, Refusal, json_entry};

/// A row is stamped when its insert begins, and seen when that ends and has reached the replica. So
/// each pull goes back this many seconds before the last one.
const OVERLAP_SECONDS: u64 = 15 * 60;
const ROWS_PER_REPORT: u64 = 4_096;

/// What a pull has to tell while it runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pull {
    /// This many rows have arrived.
    Received(u64),
    /// The row with this number was left out.
    BadRow(u64, BadRecord),
}

impl Server {
    /// Merges the records whose time and labels the filter selects. The store deduplicates them, so
    /// the server only has to list its table.
    ///
    /// # Errors
    /// If the server or the store fails, or at a record of a newer version. What came before is
    /// merged, and the next pull asks for all of it again.
    pub fn pull(
        &self,
        feed: &Feed,
        filter: &Filter,
        extent: Extent,
        mut report: impl FnMut(Pull),
    ) -> Result<Imported> {
        let tables = self.tables()?;
        // A pull of all before is also one of any later period, as `--since 7d` is each day.
        let mut undated = filter.clone();
        let since_ms = undated.since_ms.take().unwrap_or(0);
        let name = format!("pull {} {} {undated:?}", self.address, tables.stamp);
        let last: Option<(u64, u64)> = load(feed, &name)?;
        let last = last.filter(|&(_, from_ms)| extent == Extent::New && from_ms <= since_ms);
        let received = last.map_or(0, |(at, _)| at.saturating_sub(OVERLAP_SECONDS));

        // Only numbers are put into the text.
        let until_ms = filter.until_ms.unwrap_or(u64::MAX);
        let period = format!("occurred_at_ms >= {since_ms} AND occurred_at_ms < {until_ms}");
        let query = |condition: &str| {
            format!(
                "SELECT * FROM stepfeed_records \
                WHERE toUnixTimestamp(received_at) >= {received} AND {condition} FORMAT JSONEachRow"
            )
        };
        let (imported, outcome) = merge(feed, &Tags::default(), |sink| {
            let mut rows = Rows { filter, sink, reader: Reader::default(), count: 0 };
            // Deletions first, so that no call is weighed against one that is gone.
            let conditions = ["kind = 'deleted'", &format!("kind != 'deleted' AND {period}")];
            conditions
                .iter()
                .try_for_each(|it| rows.read(self, self.stream(&query(it))?, &mut report))
        })?;
        outcome?;
        let (name, value) = note(name, &(tables.now, since_ms));
        Ok(feed.set_note(&name, &value).map(|()| imported)?)
    }
}

struct Rows<'a, 'b> {
    filter: &'a Filter,
    sink: &'a mut Sink<'b>,
    reader: Reader,
    count: u64,
}

impl Rows<'_, '_> {
    fn read(
        &mut self,
        server: &Server,
        reply: impl Read,
        report: &mut impl FnMut(Pull),
    ) -> Result<()> {
        let mut lines = Lines::new(reply);
        while let Some(line) = lines.next().map_err(of_reading)?.filter(|_| !self.sink.is_closed) {
            self.count += 1;
            let entry =
                line.clone().map_err(Refusal::Bad).and_then(|it| json_entry(&mut self.reader, it));
            match (entry, line) {
                (Ok(Entry::Call(call, _)), _)
                    if !self.filter.selects(&call.labels, call.occurred_at_ms) => {}
                (Ok(entry), _) => self.sink.push(entry),
                (Err(Refusal::Newer(version)), _) => {
                    return Err(crate::Error::Newer(version).into());
                }
                (Err(Refusal::Bad(_)), Ok(line)) if !is_row(line) => {
                    let start = line.to_owned();
                    return Err(error_after_rows(server, start, lines));
                }
                (Err(Refusal::Bad(reason)), _) => report(Pull::BadRow(self.count, reason)),
            }
            if self.count.is_multiple_of(ROWS_PER_REPORT) {
                report(Pull::Received(self.count));
            }
        }
        Ok(())
    }
}

/// A server that fails after its status writes the error in the place of a row, or in the middle
/// of one: as text, or as an object with the one member `exception`.
fn is_row(line: &str) -> bool {
    serde_json::from_str(line).is_ok_and(|row: serde_json::Value| row.get("key").is_some())
}

fn error_after_rows(server: &Server, mut text: String, mut rest: Lines<impl Read>) -> Error {
    while let Ok(Some(Ok(line))) = rest.next()
        && (text.len() as u64) < SHORT_REPLY_BYTES
    {
        text.extend(["\n", line]);
    }
    match server.error_in(&text) {
        Error::NotClickHouse(_) => Error::Broken("the result ends in the middle of a row".into()),
        error => error,
    }
}
