//! `steps`, `doctor`, `forget` and `rescan`, on agents' files.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::home::{Home, NOW_MS, STEPFEED};

const TASKS: &str = ".vscode-mock/global-storage/tasks";

/// A Zoo Code task of three requests a day apart: a cold start, a hit, and a read of a quarter.
fn task(extra_kind: &str) -> String {
    let request = |day: u64, read: u64, written: u64| {
        let usage = json!({
            "tokensIn": 5 + read + written, "tokensOut": 80, "cacheReads": read, "cacheWrites": written,
        });
        let ts = NOW_MS + day * 86_400_000;
        json!({"ts": ts, "type": "say", "say": "api_req_started", "text": usage.to_string()})
    };
    let extra = json!({"ts": NOW_MS, "type": "say", "say": extra_kind});
    json!([extra, request(0, 0, 9_000), request(1, 9_000, 1_000), request(2, 2_500, 8_000)])
        .to_string()
}

fn with_task(extra_kind: &str) -> Home {
    let home = Home::empty();
    home.write(&format!("{TASKS}/t1/ui_messages.json"), task(extra_kind));
    home
}

#[test]
fn steps_in_every_format() {
    let home = with_task("text");
    let cursor = home.rows("steps")[0]["cursor"].as_str().unwrap().to_owned();
    let (store_id, _) = cursor.split_once('-').unwrap();
    let output =
        |format| home.stdout(&format!("steps --format {format}")).replace(store_id, "STORE");
    insta::assert_snapshot!(["table", "ndjson", "csv"].map(output).join("\n"));
    assert_eq!(home.json("steps"), Value::from(home.rows("steps")));
}

#[test]
fn a_filter_changes_no_verdict() {
    let home = with_task("text");
    assert_eq!(home.rows("steps --since 2026-12-22"), home.rows("steps")[2..]);
    assert_eq!(home.rows("steps --until 20261221"), home.rows("steps")[..2]);
}

#[test]
fn a_refused_file_warns_if_it_was_discovered_and_fails_if_it_was_named() {
    let home = with_task("future_undocumented_kind");
    home.write(&format!("{TASKS}/t2/ui_messages.json"), task("text"));
    let discovered = home.run("steps");
    assert_eq!((discovered.code, discovered.stderr.lines().count()), (Some(0), 1));

    let named = home.run_bare(&format!("steps {TASKS}"), &[]);
    assert_eq!(named.code, Some(1));
    assert!(named.stderr.contains("future_undocumented_kind"), "{}", named.stderr);
    assert!(!home.path(".local").exists(), "trying a file leaves no history");

    assert_eq!(home.run("steps --skip-unknown-kinds --format ndjson").stdout.lines().count(), 6);
}

#[test]
fn doctor_gives_path_position_and_reason() {
    let home = with_task("text");
    home.write(&format!("{TASKS}/t2/ui_messages.json"), task("future_undocumented_kind"));
    home.write(".claude/projects/p/s.jsonl", "{}\n{\"usage\":\n");
    home.write(".vscode-server/data/User/settings.json", "[]");
    let outcome = home.run("doctor");
    assert_eq!(outcome.code, Some(1));

    let (rest, hint) = outcome.stdout.rsplit_once("\n\n").unwrap();
    assert!(hint.contains("doctor --all") && home.run("doctor --all").stdout.contains(".codex"));
    let folder = dunce::canonicalize(home.path("")).unwrap();
    insta::assert_snapshot!(rest.replace(folder.to_str().unwrap(), "HOME").replace('\\', "/"));
}

#[test]
fn forget_asks_first_and_rescan_brings_back_only_what_was_not_forgotten() {
    let home = with_task("text");
    assert_eq!(home.run("forget --yes").code, Some(2));
    assert!(home.stdout("forget --until 2026-12-20").contains("would delete 1 call"));
    assert_eq!(home.rows("steps").len(), 3);
    assert!(home.stdout("forget --until 2026-12-20 --yes").ends_with("Deleted 1 call.\n"));
    assert!(home.stdout("rescan").contains("2 steps"));

    std::fs::remove_dir_all(home.path(TASKS)).unwrap();
    assert!(home.stdout("rescan").contains("2 steps"));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let home = with_task("text");
    for format in ["table", "json", "ndjson", "csv"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = home.command(STEPFEED);
        command.args(["steps", "--demo", "--format", format]).stdout(writer).stderr(Stdio::piped());
        let output = command.output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(0), &[][..]), "{format}");
    }
}

#[test]
fn a_misspelt_command_is_wrong_usage_and_a_missing_path_is_a_failure() {
    let home = Home::empty();
    assert_eq!(home.run_bare("stesp", &[]).code, Some(2));
    assert_eq!(home.run_bare("gone.jsonl", &[]).code, Some(1));
}

#[test]
fn a_skipped_record_is_warned_of_on_every_run_but_not_in_a_prompt() {
    let home = with_task("text");
    home.write(".claude/projects/p/s.jsonl", "{\"usage\":\n");
    for _ in 0..2 {
        assert!(home.run("steps").stderr.starts_with("warning: 1 record could not be read"));
    }
    assert_eq!(home.run("status").stderr, "");
}
