//! Kills, crowds, full disks and locked doors. After each, the next run gives the rows of a clean one.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::Value;
use stepfeed_bench::corpus::{self, Agent, Spec};

use crate::home::{Home, Outcome, STEPFEED};

const IMPORT: &str = "doctor --home agents --db store.db";
const CALLS: usize = 1_500;
const NOBODY: u32 = 65_534;

/// A home whose folder `agents` holds a generated store.
fn with_corpus() -> Home {
    let home = Home::empty();
    let spec = Spec { body_scale: 0.0, ..Spec::new(Agent::ClaudeCode, CALLS) };
    corpus::generate(&spec, &home.path("agents")).unwrap();
    home
}

fn start(home: &Home, words: &str) -> Child {
    home.command(STEPFEED).args(words.split(' ')).stdout(Stdio::null()).spawn().unwrap()
}

/// Runs the command after some lines of shell.
fn run_after(home: &Home, shell: &str, words: &str) -> Outcome {
    let script = format!("{shell}; exec \"$0\" {words}");
    Outcome::of(
        home.command("/bin/sh").env("RAYON_NUM_THREADS", "2").args(["-c", &script, STEPFEED]),
    )
}

fn rows(home: &Home, options: &str) -> Vec<Value> {
    let outcome = home.run_bare(&format!("steps --format json --home agents {options}"), &[]);
    assert_eq!((outcome.code, &*outcome.stderr), (Some(0), ""));
    let mut rows: Vec<Value> = serde_json::from_str(&outcome.stdout).unwrap();
    rows.iter_mut().for_each(|row| row["cursor"] = Value::Null);
    rows
}

#[track_caller]
fn assert_store_is_whole(home: &Home) {
    let clean = rows(home, "");
    assert!(clean.len() >= CALLS && rows(home, "--db store.db") == clean);
    assert_eq!(home.run_bare(IMPORT, &[]).code, Some(0));
}

#[test]
fn a_kill_at_any_point_loses_nothing() {
    let home = with_corpus();
    let mut random = fastrand::Rng::with_seed(5);
    for words in [IMPORT, "serve --listen 127.0.0.1:0 --home agents --db store.db"] {
        for name in ["store.db", "store.db-wal", "store.db-shm"].map(|name| home.path(name)) {
            _ = fs::remove_file(name);
        }
        // From before the store exists until after the import, however fast the machine is.
        for round in 0..18 {
            let mut child = start(&home, words);
            std::thread::sleep(Duration::from_micros(random.u64(..1_000 << (round / 2))));
            corpus::append_call(&home.path("agents")).unwrap();
            child.kill().unwrap();
            assert!(matches!(child.wait().unwrap().code(), None | Some(0)), "{words}");
        }
        assert_store_is_whole(&home);
    }
}

#[test]
fn four_processes_share_a_store_from_its_creation_on() {
    let home = with_corpus();
    for _ in 0..3 {
        let children = [IMPORT; 4].map(|words| start(&home, words));
        corpus::append_call(&home.path("agents")).unwrap();
        assert!(children.into_iter().all(|mut child| child.wait().unwrap().success()));
    }
    assert_store_is_whole(&home);
}

#[test]
fn a_full_disk_is_an_error_and_no_loss() {
    let home = with_corpus();
    // A limit on the size of files, in blocks of 512 bytes, makes writes fail as a full disk does.
    for blocks in [0, 8, 80, 300] {
        let outcome = run_after(&home, &format!("trap '' XFSZ; ulimit -f {blocks}"), IMPORT);
        assert_eq!(outcome.code, Some(1), "{blocks}");
        assert!(outcome.stderr.contains("store.db"), "{}", outcome.stderr);
    }
    assert_store_is_whole(&home);
}

#[test]
fn folders_that_cannot_be_read_or_written_are_named() {
    let home = with_corpus();
    let set_mode = |name, mode| fs::set_permissions(home.path(name), Permissions::from_mode(mode));
    // Nothing is closed to root, so then the command runs as somebody else, from where they can.
    let is_root = home.path("").metadata().unwrap().uid() == 0;
    // A copy made by this process could still be open in a child that another test forks.
    assert_eq!(run_after(&home, "/bin/cp \"$0\" stepfeed", "--version").code, Some(0));
    let run = |words: &str| {
        let mut command = home.command(home.path("stepfeed"));
        if is_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        Outcome::of(command.args(words.split(' ')))
    };

    set_mode("", 0o555).unwrap();
    let read_only = run(IMPORT);
    set_mode("", 0o777).unwrap();
    assert_eq!(read_only.code, Some(1));
    assert!(read_only.stderr.contains("store.db: Permission denied"), "{}", read_only.stderr);

    set_mode("agents/.claude/projects", 0o000).unwrap();
    let unreadable = run(IMPORT);
    set_mode("agents/.claude/projects", 0o755).unwrap();
    assert_eq!(unreadable.code, Some(1));
    assert!(unreadable.stdout.contains("projects: Permission denied"), "{}", unreadable.stdout);
    assert_store_is_whole(&home);
}

#[cfg(target_os = "linux")]
#[test]
fn a_line_of_520_mib_is_read_past_in_128_mib() {
    use std::io::Write;

    let home = Home::empty();
    let call = |id| {
        format!(
            r#"{{"type":"assistant","timestamp":"2027-01-02T00:00:00Z","message":{{"id":"{id}","usage":{{"input_tokens":3}}}}}}"#
        )
    };
    let mut file = fs::File::create(home.path("s.jsonl")).unwrap();
    write!(file, "{}\n{{\"parentUuid\":null,\"content\":\"", call("a")).unwrap();
    let mebibyte = format!(r#"\"usage\":{}"#, "x".repeat((1 << 20) - 10));
    (0..520).for_each(|_| file.write_all(mebibyte.as_bytes()).unwrap());
    writeln!(file, "\"}}\n{}", call("b")).unwrap();
    home.write(".claude/projects/p/s.jsonl", "");
    fs::rename(home.path("s.jsonl"), home.path(".claude/projects/p/s.jsonl")).unwrap();

    let outcome = run_after(&home, "ulimit -d 131072", "steps --home . --format ndjson");
    assert_eq!((outcome.code, outcome.stdout.lines().count()), (Some(0), 2), "{}", outcome.stderr);
}
