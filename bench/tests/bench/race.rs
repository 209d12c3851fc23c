//! The race trusts no entrant.

use std::process::Command;

use stepfeed_bench::corpus::{self, Agent, Spec};

const BENCH: &str = env!("CARGO_BIN_EXE_stepfeed-bench");

fn race_against(stepfeed: &std::path::Path) -> String {
    let home = tempfile::tempdir().unwrap();
    corpus::generate(&Spec::new(Agent::Pi, 5), home.path()).unwrap();
    let mut race = Command::new(BENCH);
    race.args(["race", "--runs", "1", "--stepfeed"]).arg(stepfeed).arg(home.path());
    let output = race.output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn an_entrant_that_fails_is_shown_as_failed() {
    // This program has no `daily` command.
    let table = race_against(BENCH.as_ref());
    assert_eq!(table.matches("FAILED").count(), 3, "{table}");
}

#[cfg(unix)]
#[test]
fn an_entrant_that_counts_nothing_is_shown_as_wrong() {
    let table = race_against("/usr/bin/true".as_ref());
    // The untimed round has appended one call, and the timed round appends another.
    assert_eq!(table.matches("WRONG: calls -6,").count(), 2, "{table}");
    assert_eq!(table.matches("WRONG: calls -7,").count(), 1, "{table}");
}
