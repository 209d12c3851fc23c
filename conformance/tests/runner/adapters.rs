//! The line protocol, with shell scripts as adapters. Every vector here expects a refusal.

use serde_json::json;

use crate::{conformance, folder_of, pure};

/// Defines `greet`, `next` (reads a request, and sets `$seq`) and `refuse`.
const PRELUDE: &str = r#"
    greet() { echo '{}'; }
    next() { read -r line && seq=${line##*\"seq\":} && seq=${seq%%[!0-9]*}; }
    refuse() { echo "{\"seq\":$seq,\"observed\":{\"error\":true}}"; }
"#;

fn run(vectors: usize, timeout: &str, script: &str) -> (Option<i32>, String) {
    let vector = |at| pure(&format!("vending.{at}"), json!("mint"), json!({"error": true}));
    let folder = folder_of(&(0..vectors).map(vector).collect::<Vec<_>>());
    let script = format!("{PRELUDE}{script}");
    conformance("run", folder.path(), &["--timeout", timeout, "--", "sh", "-c", &script])
}

#[test]
fn a_sound_adapter_passes_and_is_told_no_expectation() {
    let (status, output) = run(2, "60", r#"greet; while next; do echo "$line" >&2; refuse; done"#);
    let second = r#"{"area":"vending","input":"mint","kind":"pure","operation":"price","seq":2}"#;
    assert!(
        status == Some(0) && output.contains("2 passed,") && output.contains(second),
        "{output}"
    );
}

#[test]
fn nothing_but_an_answer_passes() {
    for (script, complaint) in [
        ("exit 1", "ended early, with exit status: 1"),
        ("echo Hello", r#"wrote "Hello""#),
        ("greet; next; exit 0", "ended early, with exit status: 0"),
        ("greet; next; kill -9 $$", "ended early, with signal: 9"),
        ("greet; cat", "not in the protocol"),
        (r#"greet; next; echo '{"error":true}'"#, "not in the protocol"),
        (r#"greet; next; echo '[1,{"error":true}]'"#, "not in the protocol"),
        (r"greet; next; printf '\033\377\n'", r#"wrote "\u{1b}"#),
        ("greet; next; exec cat /dev/zero", "not in the protocol"),
        ("greet; next; seq=7; refuse", "answered request 7, not 1"),
        ("greet; next; refuse; exit 3", "FAIL the adapter ended with exit status: 3"),
        ("greet; next; refuse; refuse", "answers no request"),
        (r#"echo '{"areas":["parking"]}'"#, "1 skipped\nFAIL nothing passed"),
    ] {
        let (status, output) = run(1, "60", script);
        assert!(status == Some(1) && output.contains(complaint), "{script}: {output}");
    }
}

#[test]
fn a_crash_fails_one_vector_only() {
    let (status, output) =
        run(3, "60", "greet; while next; do [ $seq = 2 ] && exit 1; refuse; done");
    assert_eq!(status, Some(1));
    assert!(output.starts_with("FAIL vending.1 ") && output.contains("2 passed,"), "{output}");
}

#[test]
fn a_hang_fails_and_the_run_ends() {
    // Were each vector waited for, this would take most of an hour.
    let (status, output) = run(10_000, "0.3", "greet; while next; do :; done");
    assert!(status == Some(1) && output.contains("wrote no line within 300ms"));
}
