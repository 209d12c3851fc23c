//! Sending what is new or changed.
//!
//! The store says which sessions have changed. Their records are made again, since one call can
//! change the break of the next, and a record is sent if it is not the one that was sent before.

use std::io::Write;
use std::sync::mpsc::sync_channel;

use stepfeed_feed::Changes;
use xxhash_rust::xxh3::xxh3_64;

use super::address::Address;
use super::error::{Error, Result};
use super::sent::{Destination, Note};
use super::server::{Extent, Server};
use crate::export::Exporter;
use crate::record::{Record, members};

/// About 10,000 calls. ClickHouse wants few and large inserts, and three batches can be in memory.
const BATCH_BYTES: usize = 8 << 20;

/// How far a push has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pushed {
    /// The calls that were sent.
    pub calls: u64,
    /// The deletions that were sent.
    pub deletions: u64,
    /// The steps of the sessions that are done, whether they were sent or the server had them.
    pub steps_done: u64,
    /// The steps of all the sessions that the push looks at.
    pub steps_total: u64,
}

#[derive(Default)]
struct Batch {
    rows: Vec<u8>,
    /// Of the sessions that end in it.
    notes: Vec<Note>,
    /// Up to its end.
    pushed: Pushed,
}

impl Server {
    /// Creates what the database lacks, and sends the exporter's records.
    ///
    /// # Errors
    /// If the server or the store fails. The next push goes on from what was noted as sent.
    pub fn push(
        &self,
        exporter: &Exporter<'_>,
        extent: Extent,
        mut on_progress: impl FnMut(Pushed),
    ) -> Result<Pushed> {
        let (feed, address) = (exporter.feed, &self.address);
        let (tables, is_new) = self.create_tables()?;
        feed.start_sharing()?;
        let mut destination = Destination::load(feed, address)?;
        if is_new || extent == Extent::All || !destination.knows(tables.stamp) {
            destination.start_over(Some(tables.stamp));
            destination.save(feed, address)?;
        }
        let (changes, settings) = (pending(exporter, &destination)?, settings(exporter));
        if (destination.change, destination.settings) == (Some(changes.latest), settings) {
            return Ok(Pushed::default());
        }

        if destination.settings != settings {
            // If this push fails midway, the server has records of both, whichever come next.
            destination.settings = 0;
            destination.save(feed, address)?;
        }

        let columns = Vec::from_iter(members()).join(",");
        let insert = format!("INSERT INTO stepfeed_records ({columns}) FORMAT JSONEachRow");
        let pushed = std::thread::scope(|scope| {
            let (sender, batches) = sync_channel(0);
            let (changes, destination) = (&changes, &destination);
            let maker = scope.spawn(move || {
                make_batches(exporter, changes, (destination, address), |mut batch| {
                    if !batch.rows.is_empty() {
                        batch.rows = self.pack(batch.rows).map_err(crate::Error::from)?;
                    }
                    // Only a failed insert ends the receiver, and that is the error to report.
                    sender.send(batch).or(Err(Error::Timeout))
                })
            });
            for Batch { rows, notes, pushed } in batches {
                if !rows.is_empty() {
                    self.insert(&insert, &rows)?;
                }
                feed.set_notes(notes.iter().map(|(name, value)| (&name[..], &value[..])))?;
                on_progress(pushed);
            }
            maker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })?;
        (destination.change, destination.settings) = (Some(changes.latest), settings);
        destination.save(feed, address).map(|()| pushed)
    }
}

/// Writes the NDJSON that a push would send, if the server is as the last one left it. This uses
/// no network, and notes nothing.
///
/// # Errors
/// If the store cannot be read, or `out` not written.
pub fn preview(
    exporter: &Exporter<'_>,
    address: &Address,
    extent: Extent,
    mut out: impl Write,
) -> Result<Pushed> {
    let mut destination = Destination::load(exporter.feed, address)?;
    if extent == Extent::All {
        destination.start_over(None);
    }
    make_batches(exporter, &pending(exporter, &destination)?, (&destination, address), |batch| {
        Ok(out.write_all(&batch.rows).and_then(|()| out.flush()).map_err(crate::Error::from)?)
    })
}

fn settings(Exporter { analyst, tags, homes, .. }: &Exporter<'_>) -> u64 {
    let (prices, zone) = (analyst.prices.fingerprint(), analyst.time_zone.iana_name());
    let settings = (env!("CARGO_PKG_VERSION"), &analyst.filter, prices, zone, tags, homes);
    xxh3_64(format!("{settings:?}").as_bytes())
}

/// With other settings than the last push had, any session's records may differ.
fn pending(exporter: &Exporter<'_>, destination: &Destination) -> Result<Changes> {
    let mut changes = exporter.feed.changes_after(destination.change)?;
    if destination.change.is_some() && destination.settings != settings(exporter) {
        changes.sessions = exporter.feed.list_sessions()?;
    }
    Ok(changes)
}

fn make_batches(
    exporter: &Exporter<'_>,
    changes: &Changes,
    (destination, address): (&Destination, &Address),
    mut deliver: impl FnMut(Batch) -> Result<()>,
) -> Result<Pushed> {
    let analyst = exporter.analyst.ready_for(exporter.feed)?;
    let sessions = changes.sessions.iter().filter(|it| analyst.filter.may_select(it));
    let mut batch = Batch::default();
    batch.pushed.steps_total = sessions.clone().map(|session| session.steps).sum();
    let mut deliver_if_full = |batch: &mut Batch| {
        if batch.rows.len() < BATCH_BYTES {
            return Ok(());
        }
        let rows = Vec::with_capacity(BATCH_BYTES + (128 << 10));
        deliver(std::mem::replace(batch, Batch { rows, notes: Vec::new(), pushed: batch.pushed }))
    };

    for deletion in &changes.deletions {
        Record::of_deletion(deletion).write_json(&mut batch.rows);
        batch.pushed.deletions += 1;
        deliver_if_full(&mut batch)?;
    }
    for session in sessions {
        let mut sent = destination.session(exporter.feed, address, session)?;
        exporter.each_record(&analyst, session, |identity, record| {
            let start = batch.rows.len();
            record.write_json(&mut batch.rows);
            if sent.is_news(identity, &batch.rows[start..]) {
                batch.pushed.calls += 1;
            } else {
                batch.rows.truncate(start);
            }
            deliver_if_full(&mut batch)
        })?;
        batch.notes.extend(sent.into_note());
        batch.pushed.steps_done += session.steps;
    }
    let pushed = batch.pushed;
    deliver(batch).map(|()| pushed)
}
