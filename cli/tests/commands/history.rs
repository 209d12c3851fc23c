//! Keeping the history safe: what `forget` says, damage, and a store that is in use.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;
use stepfeed_feed::rusqlite::Connection;

use crate::home::{Home, NOW_MS, STEPFEED};

const DAY_MS: u64 = 86_400_000;

/// Writes a Claude Code session with one call on each of these days before `NOW_MS`.
fn write_session(home: &Home, project: &str, session: &str, days_ago: &[u64]) {
    let line = |days: &u64| {
        let usage = json!({"input_tokens": 3, "output_tokens": 50});
        let message = json!({"id": format!("{session}-{days}"), "model": "claude-sonnet-4-5", "usage": usage});
        let (cwd, at_ms) = (format!("/src/{project}"), NOW_MS - days * DAY_MS);
        let record = json!({"type": "assistant", "sessionId": session, "cwd": cwd, "timestamp": at_ms, "message": message});
        format!("{record}\n")
    };
    home.write(
        &format!(".claude/projects/{project}/{session}.jsonl"),
        String::from_iter(days_ago.iter().map(line)),
    );
}

/// The session `old` is in chunk 1, and `new` in chunk 2.
fn two_sessions() -> Home {
    let home = Home::empty();
    write_session(&home, "shop", "old", &[9, 8]);
    home.stdout("steps");
    write_session(&home, "blog", "new", &[7, 1]);
    home.stdout("steps");
    home
}

fn open_store(home: &Home) -> Connection {
    Connection::open(home.path("store.db")).unwrap()
}

#[test]
fn forget_first_says_what_it_resolved() {
    let expected = "\
Selected   before 2026-12-14 00:00
Dates      2026-12-11 12:00 to 2026-12-13 12:00
Projects   /src/shop (2 calls)
           /src/blog (1 call)
Sessions   claude-code old (2 calls)
           claude-code new (1 call)
Remaining  1 call

Deleted 3 calls.
";
    assert_eq!(two_sessions().stdout("forget --until 2026-12-13 --yes"), expected);
}

#[test]
fn forget_reports_no_deletion_from_a_store_that_is_not_kept() {
    let home = two_sessions();
    for source in ["--home .", ".claude"] {
        let outcome = home.run_bare(&format!("forget --project shop --yes {source}"), &[]);
        assert_eq!((outcome.code, &*outcome.stdout), (Some(2), ""), "{source}");
    }
    let demo = home.run_bare("forget --harness claude-code --yes --demo --db store.db", &[]);
    assert!(demo.stdout.ends_with("nothing was deleted.\n"), "{}", demo.stdout);
    assert_eq!(home.rows("steps").len(), 4, "the sample neither deletes nor adds");
}

#[test]
fn a_damaged_chunk_costs_only_its_calls_until_a_rescan() {
    let home = two_sessions();
    std::fs::remove_dir_all(home.path(".claude/projects/blog")).unwrap();
    open_store(&home).execute_batch("UPDATE chunks SET calls = x'00' WHERE id = 1").unwrap();

    let steps = home.run("steps --format ndjson");
    assert_eq!((steps.code, steps.stdout.lines().count()), (Some(0), 2));
    let doctor = home.run("doctor");
    assert_eq!(doctor.code, Some(1));
    assert!(
        doctor.stdout.contains("2 calls of claude-code session old, from 2026-12-11"),
        "{}",
        doctor.stdout
    );
    let forget = home.run("forget --session old --yes");
    assert!(forget.code == Some(1) && !forget.stdout.contains("Deleted"), "{}", forget.stdout);

    assert!(home.stdout("rescan").ends_with("The store has 4 steps.\n"));
    assert_eq!(home.run("doctor").code, Some(0));
}

#[test]
fn rescan_names_the_calls_that_it_cannot_bring_back() {
    let home = two_sessions();
    std::fs::remove_dir_all(home.path(".claude/projects/blog")).unwrap();
    open_store(&home).execute_batch("UPDATE chunks SET calls = x'00' WHERE id = 2").unwrap();
    for command in ["rescan", "doctor"] {
        let said = home.run(command).stdout;
        assert!(said.contains("2 calls of claude-code session new"), "{command}: {said}");
    }
}

#[test]
fn behind_a_writer_status_answers_and_a_report_says_that_it_waits() {
    let home = two_sessions();
    write_session(&home, "shop", "newest", &[0]);
    let writer = open_store(&home);
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_eq!(home.json("status")["session"], "new");

    let mut command = home.command(STEPFEED);
    command.args("steps --format ndjson --home . --db store.db".split(' '));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut notice = String::new();
    BufReader::new(child.stderr.take().unwrap()).read_line(&mut notice).unwrap();
    assert!(notice.starts_with("Waiting for another process"), "{notice}");
    drop(writer);
    assert_eq!(child.wait_with_output().unwrap().stdout.lines().count(), 5);
}
