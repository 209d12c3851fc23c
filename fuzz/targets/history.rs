//! What must hold of a store, whatever was read into it.

use std::collections::HashSet;

use stepfeed_contract::check_row;
use stepfeed_feed::{Error, Feed, Tags};
use stepfeed_team::{Analyst, Exporter, Format, Importer};

/// Every row meets the contract, and every call can be assessed, exported and imported again.
pub fn check(feed: &Feed) {
    let mut identities = HashSet::new();
    let check = |row| {
        check_row(&row).unwrap();
        assert!(identities.insert((row.harness, row.step_ref)));
        Ok::<_, Error>(())
    };
    feed.for_each_row(|_| true, |_| true, check).unwrap();

    let mut export = Vec::new();
    for format in [Format::Ndjson, Format::Csv] {
        if Exporter::new(feed, Analyst::default()).write(format, &mut export).unwrap() == 0 {
            return;
        }
    }
    let (_, read) = Importer::run(feed, &Tags::default(), |importer| {
        importer.read(&export[..], |line, reason| panic!("line {line} of our export: {reason}"))
    })
    .unwrap();
    read.unwrap();
}
