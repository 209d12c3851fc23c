//! The command, on stepfeed's own crates.

use std::fs;

use serde_json::{Value, json};
use stepfeed_conformance::write_sums;
use tempfile::TempDir;

use crate::{conformance, folder_of, pure};

/// One entry that passes, one that fails, and a vector of another area.
fn mixed() -> TempDir {
    let folder = folder_of(&[pure("vending.price", json!("toffee"), json!({"cents": 80}))]);
    let index = json!({
        "round_trip": [{"file": "kept.json", "type": "Verdict"}],
        "reject": [{"file": "sound.json", "type": "Verdict"}],
    });
    fs::write(folder.path().join("cases.json"), index.to_string()).unwrap();
    for name in ["kept.json", "sound.json"] {
        fs::write(folder.path().join(name), r#""bust""#).unwrap();
    }
    write_sums(folder.path()).unwrap();
    folder
}

#[test]
fn validate_runs_nothing() {
    assert_eq!(
        conformance("validate", mixed().path(), &[]),
        (Some(0), "3 vectors are valid\n".into())
    );
}

#[test]
fn the_json_report_has_every_vector() {
    let (status, output) = conformance("run", mixed().path(), &["--format", "json"]);
    let report: Value = serde_json::from_str(&output).unwrap();
    assert_eq!((status, &report["success"]), (Some(1), &json!(false)));
    assert_eq!(report["counts"], json!({"passed": 1, "uncertain": 0, "failed": 1, "skipped": 1}));
    assert_eq!(
        report["vectors"][1],
        json!({
            "id": "codec.reject.sound", "area": "codec", "spec": "cases.json", "source": "reject",
            "summary": "This Verdict is refused.", "uncertain": false, "outcome": "failed",
            "member": "error", "detail": "expected true, observed false",
        })
    );
}

#[test]
fn a_filtered_run_must_pass_something() {
    let folder = mixed();
    for (filter, status, last_line) in [
        ("kept", 0, "total        1 passed, 0 passed but uncertain, 0 failed, 0 skipped"),
        ("vending", 1, "FAIL nothing passed"),
        ("typo", 1, "error: no vector's id contains \"typo\""),
    ] {
        let (code, output) = conformance("run", folder.path(), &["--filter", filter]);
        assert_eq!((code, output.lines().last()), (Some(status), Some(last_line)));
    }
}

#[test]
fn a_changed_file_stops_the_run() {
    let folder = mixed();
    fs::write(folder.path().join("kept.json"), r#""stable""#).unwrap();
    let (status, output) = conformance("run", folder.path(), &["--filter", "kept"]);
    assert!(status == Some(1) && output.ends_with("kept.json has changed\n"), "{output}");
}
