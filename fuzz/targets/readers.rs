//! Every reader, on the same bytes, and the store behind them.
#![no_main]

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use stepfeed_contract::check_row;
use stepfeed_feed::{Error, Feed};
use stepfeed_harnesses::{Home, ReadOptions, Stores};
use tempfile::TempDir;
use walkdir::WalkDir;

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../harnesses/tests/cases");

/// One file of each kind in the tests' stores, so that a new agent's case brings its reader here.
fn places() -> Vec<PathBuf> {
    let mut places = BTreeMap::new();
    for entry in WalkDir::new(CASES).min_depth(3).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        let below_home: PathBuf = path.strip_prefix(CASES).unwrap().iter().skip(2).collect();
        // Ids and dates have digits, and a kind is what is left without them.
        let text = below_home.to_str().unwrap();
        let words = text.split_inclusive(['/', '.']).filter(|it| !it.contains(char::is_numeric));
        if path.is_file() && !text.ends_with("-wal") {
            places.entry(String::from_iter(words)).or_insert(below_home.clone());
        }
    }
    places.into_values().collect()
}

static HOME: LazyLock<(TempDir, Vec<PathBuf>, Stores)> = LazyLock::new(|| {
    let home = TempDir::new().unwrap();
    let paths: Vec<_> = places().iter().map(|place| home.path().join(place)).collect();
    paths.iter().for_each(|path| fs::create_dir_all(path.parent().unwrap()).unwrap());
    let stores = Stores::discover(&Home::at(home.path()));
    (home, paths, stores)
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (_, paths, stores) = &*HOME;
    let feed = Feed::in_memory().unwrap();
    // Half first, so that resuming is tried too.
    for written in [&bytes[..bytes.len() / 2], bytes] {
        paths.iter().for_each(|path| fs::write(path, written).unwrap());
        let options = ReadOptions { skip_unknown_kinds: true };
        feed.scan(stores.find(), options, |_| {}).unwrap();
    }
    Stores::named(&paths[..1]).find();

    let mut identities = HashSet::new();
    let check = |row| {
        check_row(&row).unwrap();
        assert!(identities.insert((row.harness, row.step_ref)));
        Ok::<_, Error>(())
    };
    feed.for_each_row(|_| true, |_| true, check).unwrap();
});
