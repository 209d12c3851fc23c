//! Rules of single agents that no case shows, and the facts that are not on the wire.

use std::fs::File;
use std::time::{Duration, SystemTime};

use rusqlite::Connection;
use serde_json::{Value, json};
use stepfeed_harnesses::{Call, CallKind};

use crate::scratch::Scratch;
use crate::support::{T0, case, lines};

fn calls_of(name: &str) -> Vec<Call> {
    Scratch::with(&case(name).files).calls()
}

#[test]
fn a_subagent_knows_its_parent_and_every_call_its_project() {
    for name in [
        "claude-code-v1-0",
        "claude-code-partial-stream-records",
        "codex-subagents",
        "gemini-flat-subagent",
        "gemini-subagent",
        "kimi-code-early",
        "kimi-py-subagent",
        "kimi-py-task-legacy",
        "omp-subagent-fork",
        "pi-subagent",
        "zoo-cli-anthropic-subtask",
    ] {
        let calls = calls_of(name);
        let parents: Vec<_> =
            calls.iter().filter_map(|it| it.labels.parent_session.as_ref()).collect();
        assert!(!parents.is_empty(), "{name}");
        for parent in parents {
            assert!(calls.iter().any(|call| call.labels.session == *parent), "{name}: {parent}");
        }
        assert!(calls.iter().all(|call| call.labels.project.is_some()), "{name}");
    }
}

#[test]
fn a_compaction_is_marked_on_one_step() {
    for name in [
        "claude-code-compaction",
        "codex-compaction-usage-record",
        "gemini-snapshots",
        "kimi-code-undo-compact",
        "kimi-py-fork-compact",
        "pi-compaction",
        "zoo-cli-condense",
    ] {
        assert_eq!(calls_of(name).iter().filter(|call| call.after_compaction).count(), 1, "{name}");
    }
}

#[test]
fn calls_that_are_no_turn_say_what_they_are() {
    for (name, kind, count) in [
        ("claude-code-compaction", CallKind::Summary, 1),
        ("kimi-code-undo-compact", CallKind::Summary, 1),
        ("opencode-v2-compaction", CallKind::Summary, 1),
        ("pi-compaction", CallKind::Summary, 1),
        ("pi-cache-warm", CallKind::CacheWarm, 2),
        ("zoo-cli-condense", CallKind::CostOnly, 1),
    ] {
        assert_eq!(calls_of(name).iter().filter(|call| call.kind == kind).count(), count, "{name}");
    }
}

#[test]
fn codex_gives_up_waiting_for_a_count_after_an_hour() {
    let scratch = Scratch::new();
    let rollout = ".codex/sessions/rollout.jsonl";
    let usage = json!({"input_tokens": 900, "cached_input_tokens": 800, "output_tokens": 5});
    let line = |kind: &str, payload| json!({"timestamp": T0, "type": kind, "payload": payload});
    let record = json!({"thread_id": "t", "turn_id": "u", "response_id": "r", "usage": usage});
    scratch.write(
        rollout,
        lines([line("session_meta", json!({"id": "t"})), line("token_usage_record", record)]),
    );
    assert_eq!(scratch.refs(), [""; 0]);
    assert!(scratch.read().positions().all(|(_, position)| position.revisit_at_ms > Some(0)));

    let long_ago = SystemTime::now() - Duration::from_secs(3_601);
    File::options()
        .append(true)
        .open(scratch.path(rollout))
        .unwrap()
        .set_modified(long_ago)
        .unwrap();
    assert_eq!(scratch.refs(), ["t:request:response:r"]);

    let info = json!({"last_token_usage": usage, "total_token_usage": usage});
    scratch
        .append(rollout, lines([line("event_msg", json!({"type": "token_count", "info": info}))]));
    assert_eq!(scratch.refs(), ["u:1"]);
}

/// An opencode database that stays open, as it does while the agent runs.
struct Opencode {
    scratch: Scratch,
    db: Connection,
}

impl Opencode {
    fn new() -> Self {
        // These signs mean something in SQLite's URIs. Windows allows no `?` in a name.
        let signs = if cfg!(windows) { "%#" } else { "%?" };
        let (scratch, path) =
            (Scratch::new(), &format!(".local/share/opencode/opencode-a b{signs}.db"));
        scratch.write(path, "");
        let db = Connection::open(scratch.path(path)).unwrap();
        db.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
            CREATE TABLE session (id TEXT PRIMARY KEY, version, time_created, directory, parent_id);
            CREATE TABLE message (id TEXT PRIMARY KEY, session_id, time_updated, data);",
        )
        .unwrap();
        Self { scratch, db }
    }

    fn session(&self, id: &str, version: &str, created: u64) {
        let values = (id, version, (T0 + created) as i64);
        self.db.execute("INSERT INTO session VALUES (?, ?, ?, '/src', NULL)", values).unwrap();
    }

    fn put(&self, id: &str, session: &str, message: &Value) {
        let upsert = "INSERT INTO message VALUES (?1, ?2, 4000000000000, ?3)
            ON CONFLICT DO UPDATE SET data = ?3";
        self.db.execute(upsert, (id, session, message.to_string())).unwrap();
    }
}

fn message(created: u64) -> Value {
    json!({
        "role": "assistant", "providerID": "anthropic", "modelID": "claude", "finish": "stop",
        "time": {"created": T0 + created},
        "tokens": {"input": 1_000, "output": 5, "reasoning": 0, "cache": {"read": 700, "write": 200}},
    })
}

#[test]
fn opencode_rows_are_read_when_they_settle_and_after_a_rowid_is_reused() {
    let agent = Opencode::new();
    agent.session("s", "1.19.5", 0);
    let mut open = message(1);
    open["finish"] = Value::Null;
    agent.put("a", "s", &open);
    agent.put("b", "s", &message(2));
    assert_eq!(agent.scratch.refs(), ["b"]);

    agent.put("a", "s", &message(1));
    assert_eq!(agent.scratch.refs(), ["a", "b"]);

    agent.db.execute("DELETE FROM message WHERE id = 'b'", []).unwrap();
    agent.put("c", "s", &message(3));
    assert_eq!(agent.scratch.refs(), ["a", "b", "c"]);
}

#[test]
fn opencode_tells_parallel_calls_from_copies() {
    let agent = Opencode::new();
    for (session, created) in [("left", 0), ("right", 0), ("fork", 10), ("later fork", 20)] {
        agent.session(session, "1.19.5", created);
    }
    agent.put("a", "left", &message(1));
    agent.put("b", "right", &message(1));
    agent.put("copy of a", "fork", &message(1));
    agent.put("later orphan", "later fork", &message(2));
    agent.put("orphan", "fork", &message(2));
    assert_eq!(agent.scratch.refs(), ["a", "b", "orphan"]);
}

#[test]
fn opencode_1_3_4_left_the_cache_inside_input() {
    let agent = Opencode::new();
    for (created, version) in [(1, "1.3.3"), (2, "1.3.4")] {
        agent.session(version, version, 0);
        agent.put(version, version, &message(created));
    }
    let inputs: Vec<_> = agent.scratch.rows().iter().map(|row| row.input).collect();
    assert_eq!(inputs, [Some(1_000), Some(100)]);
}
