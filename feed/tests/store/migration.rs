//! Migrating a store of format 1, when something is in the way.

use std::fs;
use std::path::PathBuf;

use stepfeed_feed::{Damage, Error, Feed};

use crate::support::{Scratch, case, open, rows, run_sql, scan};

fn copy_of(fixture: &str, scratch: &Scratch, name: &str) -> PathBuf {
    let from = format!("{}/tests/{fixture}/format-1.db", env!("CARGO_MANIFEST_DIR"));
    scratch.write(name, fs::read(from).unwrap());
    scratch.path(name)
}

#[test]
fn a_migration_that_is_cut_off_goes_on_and_loses_nothing() {
    let scratch = Scratch::new();
    let whole = rows(&open(&copy_of("stores", &scratch, "whole.db")));
    for table in ["lookup", "chunks", "recent"] {
        let store = copy_of("stores", &scratch, &format!("{table}.db"));
        run_sql(
            &store,
            &format!(
                "CREATE TRIGGER cut BEFORE UPDATE ON {table} BEGIN SELECT raise(ABORT, 'cut'); END"
            ),
        );
        assert!(matches!(Feed::open(&store), Err(Error::Database(_))), "{table}");
        run_sql(&store, "DROP TRIGGER cut");
        let feed = open(&store);
        feed.check().unwrap();
        assert!(!whole.is_empty() && rows(&feed) == whole, "{table}");
    }
}

#[test]
fn a_chunk_that_was_damaged_costs_only_its_own_calls() {
    let scratch = Scratch::new();
    let whole = rows(&open(&copy_of("stores", &scratch, "whole.db"))).len();
    let store = copy_of("stores", &scratch, "store.db");
    run_sql(
        &store,
        "UPDATE chunks SET calls = x'00' WHERE id = 1; UPDATE chunks SET ledger = x'00' WHERE id = 2",
    );
    let feed = open(&store);
    let [Damage::Chunk(_), Damage::Chunk(_)] = feed.find_damage().unwrap()[..] else {
        panic!("two chunks")
    };
    feed.repair().unwrap();
    let [lost] = &feed.left_out().unwrap().lost[..] else { panic!("one loss") };
    assert_eq!(rows(&feed).len() + lost.count.unwrap() as usize, whole);
}

/// The store has forgotten all calls of this case, under the keys that Codex's reader then gave them.
#[test]
fn calls_that_were_forgotten_under_other_keys_stay_forgotten() {
    let scratch = Scratch::with(&case("codex-v0-94-fork").files);
    let feed = open(&copy_of("forgotten", &scratch, "store.db"));
    for _ in 0..2 {
        assert!(scan(&feed, &scratch.stores()).read > 0);
        assert_eq!(rows(&feed), []);
        feed.reset_positions().unwrap();
    }
}

#[test]
fn a_call_with_a_member_from_a_later_version_is_refused_and_not_repaired() {
    let scratch = Scratch::new();
    let store = copy_of("stores", &scratch, "store.db");
    drop(open(&store));
    // Version 2, one call, and new labels with two empty names and the tag 62.
    let mut blob = [&[2, 1, 0, 0, 0][..], &[0x80; 8], &[0x40]].concat();
    blob.extend(xxhash_rust::xxh3::xxh3_64(&blob).to_le_bytes());
    let db = rusqlite::Connection::open(&store).unwrap();
    db.execute("UPDATE chunks SET calls = ? WHERE id = 1", [blob]).unwrap();
    assert!(matches!(open(&store).repair(), Err(Error::NewerCalls)));
}
