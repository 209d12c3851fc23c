//! What must hold for every store in `harnesses/tests/cases`.

use stepfeed_feed::Feed;
use stepfeed_harnesses::{ReadOptions, Sessions};

use crate::support::{Scratch, cases, check, files_below, rows, scan};

#[test]
fn the_rows_are_the_expected_ones_and_a_second_scan_changes_nothing() {
    for case in cases() {
        let scratch = Scratch::with(&case.files);
        assert!(scratch.scan().refused.is_empty(), "{}", case.name);
        let first = rows(&scratch.feed);
        check(&case, &first);
        assert_eq!(scratch.rows(), first, "{}", case.name);

        scratch.feed.reset_positions().unwrap();
        assert_eq!(scratch.rows(), first, "{}", case.name);
    }
}

#[test]
fn the_store_holds_the_sessions_that_are_read_without_one() {
    for case in cases() {
        let scratch = Scratch::with(&case.files);
        scratch.scan();
        let sessions = scratch.feed.list_sessions().unwrap();
        let stored =
            sessions.iter().map(|it| scratch.feed.calls(&it.harness, &it.session).unwrap());
        let read = Sessions::read(&scratch.stores(), ReadOptions::default());
        assert_eq!(Vec::from_iter(stored), Vec::from_iter(read.iter()), "{}", case.name);
    }
}

#[test]
fn a_scan_changes_no_file_and_keeps_no_body_text() {
    const BODIES: [&str; 6] =
        ["lorem", "ipsum", "filler", "Reply number", "Go on here", "the orchard"];
    let has_body =
        |bytes: &[u8]| BODIES.iter().any(|body| String::from_utf8_lossy(bytes).contains(body));
    let mut cases_with_bodies = 0;
    for case in cases() {
        let (scratch, data) = (Scratch::with(&case.files), Scratch::new());
        let feed = Feed::open(data.path("store.db")).unwrap();
        scan(&feed, &scratch.stores());
        assert!(files_below(&scratch.path("")) == case.files, "{} was changed", case.name);

        let shown = format!("{:?} {:?}", rows(&feed), feed.health().unwrap());
        let mut kept = files_below(&data.path("")).into_values().chain([shown.into_bytes()]);
        assert!(!kept.any(|bytes| has_body(&bytes)), "{} leaks", case.name);
        cases_with_bodies += usize::from(case.files.values().any(|bytes| has_body(bytes)));
    }
    assert!(cases_with_bodies > 30, "the test must know the fixtures' filler");
}
