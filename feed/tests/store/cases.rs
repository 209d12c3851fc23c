//! What must hold for every store in `tests/cases`.

use std::collections::BTreeSet;

use serde_json::Value;
use stepfeed_contract::{StepRow, check_row};
use stepfeed_feed::Feed;
use stepfeed_harnesses::Stores;

use crate::support::{Case, Scratch, cases, files_below, rows, scan, without_cursors};

fn fits(expected: &Value, row: &Value) -> bool {
    expected.as_object().unwrap().iter().all(|(name, value)| {
        let is_harmless_zero = *value == 0 && row[name].is_null() && name != "cache_read";
        name == "lane" || row[name] == *value || is_harmless_zero
    })
}

pub(crate) fn check(Case { name, steps, .. }: &Case, rows: &[StepRow]) {
    let mut left: Vec<_> = rows.iter().map(|row| serde_json::to_value(row).unwrap()).collect();
    let mut pairs = BTreeSet::new();
    for expected in steps {
        let index = left.iter().position(|row| fits(expected, row));
        let row = left.remove(index.unwrap_or_else(|| panic!("{name}: no row for {expected}")));
        pairs.extend(expected["lane"].as_str().map(|lane| (lane, row["session"].to_string())));
    }
    assert_eq!(left, [] as [Value; 0], "{name}: rows too many");

    let (lanes, sessions): (BTreeSet<_>, BTreeSet<_>) = pairs.iter().cloned().unzip();
    assert_eq!([lanes.len(), sessions.len()], [pairs.len(); 2], "{name}: {pairs:?}");
    rows.iter().for_each(|row| check_row(row).unwrap());
}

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
fn a_named_folder_is_recognised_by_its_content() {
    for case in cases() {
        let scratch = Scratch::with(&case.files);
        assert!(scan(&scratch.feed, &Stores::named([scratch.path("")])).refused.is_empty());
        check(&case, &rows(&scratch.feed));
    }
}

#[test]
fn other_spellings_of_the_same_json_read_the_same() {
    for mut case in cases() {
        let clean = without_cursors(Scratch::with(&case.files).rows());
        for (_, content) in
            case.files.iter_mut().filter(|it| it.0.extension() == Some("jsonl".as_ref()))
        {
            // Sorted members, spaces between them, Windows line ends, a byte order mark.
            let respell = |line: &[u8]| match serde_json::from_slice::<Value>(line) {
                Ok(record) => format!("{record:#}")
                    .lines()
                    .map(str::trim)
                    .collect::<Vec<_>>()
                    .join(" ")
                    .into(),
                Err(_) => line.to_vec(),
            };
            let lines: Vec<Vec<u8>> = content.split(|&byte| byte == b'\n').map(respell).collect();
            *content = ["\u{feff}".into(), lines.join(&b"\r\n"[..])].concat();
        }
        assert_eq!(without_cursors(Scratch::with(&case.files).rows()), clean, "{}", case.name);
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
