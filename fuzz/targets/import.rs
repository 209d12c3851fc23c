//! An export, as NDJSON or CSV, and the store behind the import.
#![no_main]

mod history;

use stepfeed_team::{Error, Feed, Importer, Tags};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let feed = Feed::in_memory().unwrap();
    let (_, read) =
        Importer::run(&feed, &Tags::default(), |importer| importer.read(bytes, |_, _| {})).unwrap();
    assert!(matches!(read, Ok(()) | Err(Error::Newer(_))), "{read:?}");
    history::check(&feed);
});
