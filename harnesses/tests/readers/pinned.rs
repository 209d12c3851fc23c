//! Stores keep each call's key and each reader's state, so neither may change unnoticed.
//!
//! `tests/pinned.txt` has a line for each case. Run this with `PIN=1` to add a new case, or to renew
//! the line of a reader whose version has risen. Nothing lets a pinned key go.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use stepfeed_harnesses::{ReadOptions, Source};
use xxhash_rust::xxh3::xxh3_64;

use crate::support::{Case, ScratchHome, cases};

const PINNED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/pinned.txt");

#[derive(Default)]
struct Found {
    versions: BTreeSet<u32>,
    states: u64,
    keys: BTreeSet<String>,
    replaced_keys: BTreeSet<String>,
}

fn short(hash: u64) -> String {
    format!("{:08x}", hash as u32)
}

/// The state of a file of lines opens with seven numbers, some of which differ between copies of it.
fn without_bookmark<'a>(source: &Source, state: &'a [u8]) -> &'a [u8] {
    let is_database = fs::read(&source.path).is_ok_and(|it| it.starts_with(b"SQLite format 3"));
    if is_database || state.is_empty() {
        return state;
    }
    postcard::take_from_bytes::<[u64; 7]>(state).unwrap().1
}

fn read(case: &Case) -> Found {
    let (home, mut found) = (ScratchHome::with(&case.files), Found::default());
    for source in home.stores().find().sources {
        found.versions.insert(source.reader_version());
        let outcome = source.read(None, ReadOptions::default(), &mut |reading| {
            found.keys.extend(reading.sightings.iter().map(|it| short(it.key)));
            found
                .replaced_keys
                .extend(reading.sightings.iter().filter_map(|it| it.replaces.map(short)));
            let state = without_bookmark(&source, &reading.position.state);
            found.states = found.states.wrapping_add(xxh3_64(state));
        });
        outcome.unwrap();
    }
    found
}

#[test]
fn keys_never_change_and_a_saved_state_only_with_its_readers_version() {
    let text = fs::read_to_string(PINNED).unwrap();
    let pinned: BTreeMap<_, _> = text.lines().filter_map(|line| line.split_once(' ')).collect();
    let mut renewed = String::new();
    for case in cases() {
        let (name, mut found) = (&case.name, read(&case));
        let version = Vec::from_iter(found.versions.iter().map(u32::to_string)).join("+");
        let state = short(found.states);
        if let Some(line) = pinned.get(&**name) {
            let words: Vec<_> = line.split(' ').collect();
            let keys = BTreeSet::from_iter(words[2..].iter().map(|&key| key.to_owned()));
            let is_known = |key| found.keys.contains(key) || found.replaced_keys.contains(key);
            assert!(
                keys.iter().all(is_known),
                "{name}: a key changed, so give the old one as `replaces`"
            );
            let is_same = words[1] == state && found.keys.is_subset(&keys);
            assert!(is_same || words[0] != version, "{name}: raise the version of its reader");
            found.keys.extend(keys);
        }
        renewed += &format!("{name} {version} {state} {}\n", Vec::from_iter(found.keys).join(" "));
    }
    if std::env::var_os("PIN").is_some() {
        fs::write(PINNED, renewed).unwrap();
    } else {
        assert!(renewed == text, "a case is new or a version has risen: run this test with PIN=1");
    }
}
