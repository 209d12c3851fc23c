//! Damage costs only what it hits, is named, and is repaired as far as it can be.

use std::fs;
use std::path::Path;

use stepfeed_contract::{Request, StepRow};
use stepfeed_feed::{Damage, Error, Feed};

use crate::support::{
    STORE, Scratch, TRANSCRIPT, open, responses, rows, run_sql, scan, without_cursors,
};

const OTHER: &str = ".claude/projects/shop/s2.jsonl";

/// Session `s1` has the chunks 1 to 3, and `s2` has chunk 4. The store is closed.
fn two_sessions() -> (Scratch, Vec<StepRow>) {
    let scratch = Scratch::new();
    let feed = open(&scratch.path(STORE));
    scratch.write(TRANSCRIPT, responses(1..=300));
    scan(&feed, &scratch.stores());
    scratch.write(OTHER, responses(301..=310).replace("s1", "s2"));
    scan(&feed, &scratch.stores());
    (scratch, without_cursors(rows(&feed)))
}

fn spoil(store: &Path, table: &str, column: &str, rows: &str) -> Feed {
    let update =
        format!("UPDATE {table} SET {column} = CAST({column} || 'x' AS BLOB) WHERE {rows}");
    run_sql(store, &update);
    open(store)
}

#[test]
fn reads_go_on_without_a_damaged_chunk_and_say_so() {
    let (scratch, _) = two_sessions();
    let feed = spoil(&scratch.path(STORE), "chunks", "calls", "id = 2");
    let count = feed.fold_sessions(|_| true, || 0, |sum, calls| *sum += calls.len(), |a, b| a + b);
    assert_eq!((count.unwrap(), rows(&feed).len()), (310 - 128, 310 - 128));

    let [lost] = &feed.left_out().unwrap().damaged[..] else { panic!("one chunk") };
    assert_eq!((&*lost.session, lost.count), ("s1", Some(128)));
    assert_eq!(feed.find_damage().unwrap(), [Damage::Chunk(lost.clone())]);
    assert!(matches!(feed.forget(|_| true), Err(Error::Damaged)), "the chunk might hold any call");
}

#[test]
fn damage_in_each_table_is_named_and_repaired() {
    type IsNamed = fn(&Damage) -> bool;
    let faults: [(&str, &str, &str, IsNamed); 6] = [
        ("chunks", "calls", "id = 2", |it| matches!(it, Damage::Chunk(_))),
        ("chunks", "bookkeeping", "id = 2", |it| matches!(it, Damage::Chunk(_))),
        ("sessions", "heads", "name = 's1'", |it| matches!(it, Damage::Session(_))),
        ("lookup", "entries", "true", |it| matches!(it, Damage::Lookup(_))),
        ("recent", "calls", "true", |it| matches!(it, Damage::RecentRows(_))),
        ("sources", "state", "true", |it| matches!(it, Damage::Position(Some(_)))),
    ];
    for (table, column, which, is_named) in faults {
        let (scratch, whole) = two_sessions();
        let feed = spoil(&scratch.path(STORE), table, column, which);
        let damage = feed.find_damage().unwrap();
        assert!(!damage.is_empty() && damage.iter().all(is_named), "{column}: {damage:?}");

        feed.repair().unwrap();
        scan(&feed, &scratch.stores());
        assert_eq!(feed.find_damage().unwrap(), [], "{column}");
        assert!(without_cursors(rows(&feed)) == whole, "{column}");
        assert_eq!(feed.left_out().unwrap(), Default::default(), "{column}");
    }
}

#[test]
fn without_its_file_a_chunk_is_lost_only_if_its_calls_are_hit() {
    for (column, lost) in [("calls", 128), ("bookkeeping", 0)] {
        let (scratch, _) = two_sessions();
        fs::remove_file(scratch.path(TRANSCRIPT)).unwrap();
        let feed = spoil(&scratch.path(STORE), "chunks", column, "id = 2");
        feed.repair().unwrap();
        scan(&feed, &scratch.stores());
        assert_eq!(rows(&feed).len() as u64, 310 - lost);
        let counts =
            |feed: &Feed| feed.left_out().unwrap().lost.iter().flat_map(|it| it.count).sum::<u64>();
        assert_eq!(counts(&feed), lost, "totals stay partial");

        feed.forget(|call| call.labels.session == "s1").unwrap();
        assert_eq!((rows(&feed).len(), counts(&feed)), (10, 0));
    }
}

#[test]
fn a_scan_or_a_request_that_meets_damage_repairs_it() {
    let (scratch, _) = two_sessions();
    let feed = spoil(&scratch.path(STORE), "chunks", "calls", "id = 4");
    scratch.append(OTHER, responses([311]).replace("s1", "s2"));
    scan(&feed, &scratch.stores());
    assert_eq!(rows(&feed).len(), 311);

    let feed = spoil(&scratch.path(STORE), "recent", "calls", "true");
    feed.answer(&Request::decode(br#"{"method":"usage.steps.read","params":{}}"#).unwrap())
        .unwrap();
    feed.check().unwrap();
}

#[test]
fn any_one_page_can_be_lost_while_the_files_exist() {
    const PAGE_BYTES: usize = 8_192;
    let (scratch, whole) = two_sessions();
    let store = scratch.path(STORE);
    let bytes = fs::read(&store).unwrap();
    let mut repaired = 0;
    for page in 1..bytes.len() / PAGE_BYTES {
        let mut spoilt = bytes.clone();
        spoilt[page * PAGE_BYTES..][..PAGE_BYTES].fill(0xa5);
        fs::write(&store, spoilt).unwrap();
        // Without its list of tables or its counters, the file is no store.
        let Ok(feed) = Feed::open(&store) else { continue };
        assert_ne!(feed.find_damage().unwrap(), [], "page {page}");
        feed.repair().unwrap();
        scan(&feed, &scratch.stores());
        assert_eq!(feed.find_damage().unwrap(), [], "page {page}");
        assert!(without_cursors(rows(&feed)) == whole, "page {page}");
        repaired += 1;
    }
    assert!(repaired >= bytes.len() / PAGE_BYTES - 3);
}
