//! What must hold for every store in `tests/cases`.

use serde_json::Value;
use stepfeed_harnesses::Stores;

use crate::scratch::{Scratch, read, rows};
use crate::support::{cases, check};

#[test]
fn the_steps_are_the_expected_ones() {
    for case in cases() {
        let scratch = Scratch::with(&case.files);
        assert!(scratch.read().refused().is_empty(), "{}", case.name);
        check(&case, &scratch.rows());
    }
}

#[test]
fn a_named_folder_is_recognised_by_its_content() {
    for case in cases() {
        let sessions = read(&Stores::named([Scratch::with(&case.files).path("")]));
        assert!(sessions.refused().is_empty(), "{}", case.name);
        check(&case, &rows(&sessions));
    }
}

/// A digest is of the bytes as they are spelled.
fn with_any_digests(mut rows: Vec<stepfeed_contract::StepRow>) -> Vec<stepfeed_contract::StepRow> {
    for row in &mut rows {
        row.tools_digest.iter_mut().chain(&mut row.system_digest).for_each(String::clear);
    }
    rows
}

#[test]
fn other_spellings_of_the_same_json_read_the_same() {
    for mut case in cases() {
        let clean = with_any_digests(Scratch::with(&case.files).rows());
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
        assert_eq!(with_any_digests(Scratch::with(&case.files).rows()), clean, "{}", case.name);
    }
}

#[test]
fn a_source_that_grows_line_by_line_gives_the_same_events_and_labels() {
    for case in cases() {
        let scratch = Scratch::with(&case.files);
        let expected = Vec::from_iter(read(&scratch.stores()).iter().flatten().cloned());
        let mut sources = scratch.stores().find().sources;
        sources.retain(|source| source.path.extension() == Some("jsonl".as_ref()));
        let contents: Vec<_> = sources.iter().map(|it| std::fs::read(&it.path).unwrap()).collect();
        sources.iter().for_each(|source| scratch.write(&source.path, ""));
        for (source, content) in sources.iter().zip(contents) {
            for line in content.split_inclusive(|&byte| byte == b'\n') {
                scratch.append(&source.path, line);
                scratch.read();
            }
        }
        assert_eq!(scratch.calls(), expected, "{}", case.name);
    }
}
