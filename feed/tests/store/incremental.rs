//! However files grow, move and shrink, each call is counted once and stays.

use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::TestRunner;

use crate::support::{Scratch, T0, TRANSCRIPT, cases, lines, response, responses, without_cursors};

/// Databases and archives are put in place whole. So is what describes a session, before its calls.
fn is_written_in_pieces(path: &Path) -> bool {
    let text = path.to_str().unwrap();
    let describes = ["/part/", "/session/info/", "storage/session/", "history"]
        .iter()
        .any(|it| text.contains(it));
    [".jsonl", ".record", ".json"].iter().any(|it| text.ends_with(it))
        && (!describes || text.contains("/message/"))
}

#[test]
fn stores_cut_anywhere_and_fed_in_any_order_give_the_rows_of_one_read() {
    let config = ProptestConfig {
        cases: 4,
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    };
    let mut runner = TestRunner::new(config);
    for case in cases() {
        let fresh = without_cursors(Scratch::with(&case.files).rows());
        let mut whole = case.files;
        let cut: Vec<_> = whole.extract_if(.., |path, _| is_written_in_pieces(path)).collect();
        let appends =
            prop::collection::vec(any::<(Index, Index)>(), if cut.is_empty() { 0 } else { 12 });
        let finishing_order = Just(Vec::from_iter(0..cut.len())).prop_shuffle();

        let outcome = runner.run(&(appends, finishing_order), |(appends, finishing_order)| {
            let scratch = Scratch::with(&whole);
            let mut written = vec![0; cut.len()];
            let mut append = |file: usize, length: &dyn Fn(usize) -> usize| {
                let (path, content) = &cut[file];
                let rest = &content[written[file]..];
                let piece = &rest[..length(rest.len())];
                scratch.append(path, piece);
                written[file] += piece.len();
                scratch.scan();
            };
            for (file, length) in appends {
                append(file.index(cut.len()), &|rest| length.index(rest + 1));
            }
            finishing_order.into_iter().for_each(|file| append(file, &|rest| rest));
            prop_assert_eq!(&without_cursors(scratch.rows()), &fresh);
            Ok(())
        });
        assert!(outcome.is_ok(), "{}: {}", case.name, outcome.unwrap_err());
    }
}

#[test]
fn only_what_changed_is_read() {
    let scratch = Scratch::new();
    scratch.write(TRANSCRIPT, responses(1..=20));
    scratch.write(".claude/projects/shop/s2.jsonl", responses([30]));
    assert_eq!([scratch.scan().read, scratch.scan().read], [2, 0]);

    // Were the file read from its start, this would be a new call.
    let edited = responses(1..=21).replacen(r#""m1""#, r#""x1""#, 1);
    scratch.write(TRANSCRIPT, edited);
    assert_eq!(scratch.scan().read, 1);
    assert_eq!(scratch.refs().len(), 22);
}

#[test]
fn an_unfinished_line_waits_and_a_whole_one_needs_no_newline() {
    let scratch = Scratch::new();
    let line = response(1).to_string();
    scratch.write(TRANSCRIPT, &line[..100]);
    assert_eq!(scratch.refs(), [""; 0]);
    scratch.append(TRANSCRIPT, &line[100..]);
    assert_eq!(scratch.refs(), ["m1"]);
    scratch.append(TRANSCRIPT, format!("\n{}", responses([2])));
    assert_eq!(scratch.refs(), ["m1", "m2"]);
    assert_eq!(scratch.skipped(), [""; 0]);
}

#[test]
fn steps_outlive_rewrites_moves_and_deletion() {
    let scratch = Scratch::new();
    let moved = ".claude/projects/other/s1.jsonl";
    scratch.write(TRANSCRIPT, responses([1, 2, 3]));
    scratch.scan();

    scratch.write(TRANSCRIPT, responses([4]));
    assert_eq!(scratch.refs(), ["m1", "m2", "m3", "m4"], "truncated");
    scratch.write(TRANSCRIPT, responses([5, 1, 2, 3, 4]));
    assert_eq!(scratch.refs(), ["m1", "m2", "m3", "m4", "m5"], "rewritten and longer");
    scratch.write(TRANSCRIPT, responses([6, 1, 2, 3, 4]));
    let rows = scratch.rows();
    assert_eq!(rows.len(), 6, "rewritten with the same size and end");

    scratch.write(moved, "");
    fs::rename(scratch.path(TRANSCRIPT), scratch.path(moved)).unwrap();
    assert_eq!(scratch.rows(), rows, "moved");
    fs::remove_dir_all(scratch.path(".claude")).unwrap();
    assert_eq!(scratch.rows(), rows, "deleted");
}

#[test]
fn a_file_of_many_readings_resumes_at_its_end() {
    let scratch = Scratch::new();
    scratch.write(TRANSCRIPT, responses(1..=5_000));
    assert_eq!(scratch.rows().len(), 5_000);
    scratch.append(TRANSCRIPT, responses([5_001]));
    assert_eq!(scratch.rows().len(), 5_001);
}

#[test]
fn calls_of_one_millisecond_keep_the_order_of_their_file() {
    let at_once = |number| {
        let mut record = response(number);
        record["timestamp"] = T0.into();
        record
    };
    let scratch = Scratch::new();
    scratch.write(TRANSCRIPT, lines((0..600).rev().map(at_once)));
    assert_eq!(scratch.refs(), Vec::from_iter((0..600).rev().map(|number| format!("m{number}"))));
}
