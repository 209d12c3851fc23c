//! `--format html`: the page's views as one file.

use crate::home::{Home, REPORTS};
use crate::safety::sample_named;

#[test]
fn a_file_says_what_the_table_says() {
    let home = Home::sample();
    for words in ["report", "report --since 2026-12-18 --harness codex", "session 7c41"] {
        let (table, file) = (home.stdout(words), home.stdout(&format!("{words} --format html")));
        let summary = table.lines().find(|line| line.starts_with("Spent $")).unwrap();
        assert!(file.starts_with("<!DOCTYPE html>") && file.contains(summary), "{words}");
    }
}

#[test]
fn names_reach_neither_the_markup_nor_the_terminal() {
    let home = sample_named("<x>\x1b]0;title\x07\u{202e}", 1);
    for words in ["report", "session 7c41"] {
        let file = home.stdout(&format!("{words} --format html"));
        assert!(file.contains("&lt;x&gt;") && !file.contains("<x>"), "{words}");
        assert!(!file.contains(['\x1b', '\x07', '\u{202e}']), "{words}");
    }
}

#[test]
fn other_commands_refuse_it() {
    let home = Home::empty();
    let others = REPORTS.into_iter().filter(|&words| !matches!(words, "report" | "session 7c41"));
    for words in others.chain(["steps", "doctor", "forget", "rescan"]) {
        let outcome = home.run(&format!("{words} --format html"));
        assert_eq!((outcome.code, outcome.stdout.as_str()), (Some(2), ""), "{words}");
        assert!(outcome.stderr.contains("possible values: table, json, ndjson, csv]"));
    }
}
