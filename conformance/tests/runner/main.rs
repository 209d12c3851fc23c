//! Tests of the runner itself, on vectors about a vending machine, and of what our vectors catch.
#![cfg(test)]

#[cfg(unix)]
mod adapters;
mod command;
mod faulty;
mod judging;
mod loading;

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

fn pure(id: &str, input: Value, expect: Value) -> Value {
    json!({
        "id": id, "source": "VEND-1", "summary": "What a snack costs.",
        "kind": "pure", "operation": "price", "input": input, "expect": expect,
    })
}

fn folder_of(vectors: &[Value]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let file = json!({"area": "vending", "spec": "vending.md", "specVersion": "2.0.0", "vectors": vectors});
    fs::write(folder.path().join("vending.json"), file.to_string()).unwrap();
    folder
}

/// Runs the command, and returns its exit status and all that it wrote, stdout first.
fn conformance(action: &str, folder: &Path, arguments: &[&str]) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_stepfeed-conformance"));
    let output = command.arg(action).arg(folder).args(arguments).output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}
