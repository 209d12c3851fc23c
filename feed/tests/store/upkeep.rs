//! The store's file: sharing it, failing in it, and refusing it.

use std::fs;
use std::path::Path;

use stepfeed_feed::{Error, Feed};
use stepfeed_harnesses::ReadOptions;

use crate::support::{
    STORE, Scratch, T0, TRANSCRIPT, cases, files_below, responses, rows, run_sql, scan, with_store,
    without_cursors,
};

#[test]
fn parallel_scans_agree() {
    let scratch = Scratch::with(&cases().into_iter().flat_map(|case| case.files).collect());
    let path = scratch.path("store.db");
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| scan(&Feed::open(&path).unwrap(), &scratch.stores()));
        }
    });
    assert!(without_cursors(rows(&Feed::open(&path).unwrap())) == without_cursors(scratch.rows()));
}

#[test]
fn a_failure_midway_rolls_back_calls_and_position_together() {
    let (scratch, path) = with_store();
    let feed = Feed::open(&path).unwrap();
    let before = rows(&feed);
    scratch.append(TRANSCRIPT, responses([4]));

    run_sql(
        &path,
        "CREATE TRIGGER fail BEFORE INSERT ON lookup BEGIN SELECT raise(ABORT, 'full'); END",
    );
    assert!(feed.scan(scratch.stores().find(), ReadOptions::default(), |_| {}).is_err());
    assert_eq!(rows(&feed), before);

    run_sql(&path, "DROP TRIGGER fail");
    scan(&feed, &scratch.stores());
    assert_eq!(without_cursors(rows(&feed)), without_cursors(scratch.rows()));
}

#[test]
fn a_store_that_cannot_be_used_is_named_and_left_untouched() {
    type Spoil = fn(&Path);
    type Expected = fn(&Error) -> bool;
    let faults: [(Spoil, Expected); 4] = [
        (|path| run_sql(path, "PRAGMA user_version = 99"), |it| matches!(it, Error::Newer(99))),
        (|path| run_sql(path, "PRAGMA application_id = 7"), |it| matches!(it, Error::NotAStore)),
        (|path| fs::write(path, [7; 4_096]).unwrap(), |it| matches!(it, Error::NotAStore)),
        (
            |path| fs::File::options().write(true).open(path).unwrap().set_len(9_000).unwrap(),
            |it| matches!(it, Error::Damaged),
        ),
    ];
    for (spoil, is_expected) in faults {
        let (scratch, path) = with_store();
        spoil(&path);
        let before = files_below(&scratch.path("data"));
        let error = Feed::open(&path).and_then(|feed| feed.calls("claude-code", "s1")).unwrap_err();
        assert!(is_expected(&error), "{error:?}");
        assert!(files_below(&scratch.path("data")) == before, "{error:?}");
    }
}

#[cfg(unix)]
#[test]
fn only_its_owner_can_read_the_store() {
    use std::os::unix::fs::PermissionsExt;
    let (scratch, path) = with_store();
    let _open = Feed::open(&path).unwrap();
    scratch.write("data/touched.db", "");
    Feed::open(scratch.path("data/touched.db")).unwrap();
    for name in ["", "store.db", "store.db-wal", "store.db-shm", "touched.db"] {
        let mode = scratch.path("data").join(name).metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o077, 0, "{name}");
    }
}

#[test]
fn announcements_of_one_millisecond_and_number_do_not_pile_up_in_one_chunk() {
    let scratch = Scratch::on_disk();
    for attempt in 1..=400 {
        let event = serde_json::json!({
            "runner": "r", "session_ref": "r", "log_incarnation": "i", "seq": 1, "run_id": "run",
            "step_id": "a", "attempt": attempt, "terminal_status": "completed", "harness": "h",
            "session": "s", "provider": "p", "model": "m", "started_at_ms": T0,
            "finished_at_ms": T0, "input_tokens": 7,
        });
        scratch.feed.announce(serde_json::from_value(event).unwrap()).unwrap();
    }
    let db = rusqlite::Connection::open(scratch.path(STORE)).unwrap();
    let chunks: u32 = db.query_row("SELECT count(*) FROM chunks", [], |row| row.get(0)).unwrap();
    assert_eq!((rows(&scratch.feed).len(), chunks), (400, 400_u32.div_ceil(128)));
}
