//! OpenClaw's rules that no case shows.

use rusqlite::Connection;
use serde_json::{Value, json};
use stepfeed_harnesses::Event;

use crate::scratch::Scratch;
use crate::support::{T0, case, lines};

const DATABASE: &str = ".openclaw/agents/main/agent/openclaw-agent.sqlite";
/// As in 2026.8.1, which compresses nothing.
const SCHEMA: &str = "
    CREATE TABLE transcript_events (session_id, seq, event_json, PRIMARY KEY (session_id, seq));
    CREATE TABLE transcript_rewrite_watermarks (session_id PRIMARY KEY, generation)";

fn header(session: &str) -> Value {
    json!({"type": "session", "id": session, "timestamp": T0, "cwd": "/src/shop"})
}

fn reply(id: &str) -> Value {
    let message = json!({"role": "assistant", "content": "x".repeat(2_000), "usage": {"input": 9}});
    json!({"type": "message", "id": id, "timestamp": T0 + 1, "message": message})
}

fn pruned(count: usize) -> Value {
    let data = json!({"prunedToolResults": vec![json!({"key": "tool:1"}); count]});
    json!({"type": "custom", "customType": "openclaw.cache-ttl", "data": data})
}

fn put(db: &Connection, session: &str, seq: i64, entry: &Value) {
    let upsert = "INSERT INTO transcript_events VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET event_json = ?3";
    db.execute(upsert, (session, seq, entry.to_string())).unwrap();
}

fn ids(scratch: &Scratch) -> Vec<String> {
    scratch.calls().into_iter().filter_map(|call| call.message_id).collect()
}

#[test]
fn a_session_goes_on_where_it_was_however_many_others_came_between() {
    let entries =
        [header("a"), pruned(1), reply("1"), pruned(1), reply("2"), pruned(2), reply("3")];
    let entries = [&entries[..], &[json!({"type": "reset"}), reply("4")]].concat();
    for other_sessions in [0, 130] {
        let scratch = Scratch::new();
        let db = scratch.database(DATABASE, SCHEMA);
        for (seq, entry) in (0..).zip(&entries) {
            put(&db, "a", seq, entry);
            (0..other_sessions).for_each(|other| put(&db, &format!("b{other}"), seq, &pruned(0)));
            scratch.read();
        }
        let calls = scratch.calls();
        let with = |event| Vec::from_iter(calls.iter().map(|call| call.events.contains(event)));
        assert_eq!(with(Event::HistoryPruned), [true, false, true, false]);
        assert_eq!(with(Event::Cleared), [false, false, false, true]);
        assert!(calls.iter().all(|call| call.labels.project.as_deref() == Some("/src/shop")));
    }
}

#[test]
fn old_rows_are_read_again_only_when_their_transcript_was_rewritten() {
    let scratch = Scratch::new();
    let db = scratch.database(DATABASE, SCHEMA);
    db.execute("INSERT INTO transcript_rewrite_watermarks VALUES ('a', 'first')", []).unwrap();
    (0..).zip([header("a"), reply("1"), pruned(0)]).for_each(|(seq, it)| put(&db, "a", seq, &it));
    assert_eq!(ids(&scratch), ["1"]);

    put(&db, "a", 1, &reply("2"));
    put(&db, "a", 3, &reply("3"));
    assert_eq!(ids(&scratch), ["1", "3"]);
    db.execute("UPDATE transcript_rewrite_watermarks SET generation = 'second'", []).unwrap();
    assert_eq!(ids(&scratch), ["1", "2", "3"]);
}

#[test]
fn a_row_that_cannot_be_unpacked_costs_only_itself() {
    let scratch = Scratch::new();
    let db = scratch.database(DATABASE, SCHEMA);
    (0..).zip([header("a"), reply("1"), reply("2")]).for_each(|(seq, it)| put(&db, "a", seq, &it));
    db.execute_batch(
        "ALTER TABLE transcript_events ADD event_zstd;
        UPDATE transcript_events SET event_json = NULL, event_zstd = x'28b52ffd00' WHERE seq = 1",
    )
    .unwrap();
    assert_eq!(ids(&scratch), ["2"]);
    assert!(scratch.skipped()[0].starts_with("entry 1 of session a: it cannot be unpacked"));
}

#[test]
fn profiles_the_old_folder_and_cold_storage_are_read() {
    let transcript = [header("a"), reply("1")];
    let row = |entry: &Value| json!({"kind": "event", "row": {"event_json": entry.to_string()}});
    let cold = zstd::bulk::compress(lines(transcript.iter().map(row)).as_bytes(), 1).unwrap();
    for (path, content) in [
        (".openclaw-work/agents/a/sessions/a.jsonl", lines(transcript.clone()).into_bytes()),
        (".clawdbot/agents/a/sessions/a.jsonl", lines(transcript.clone()).into_bytes()),
        (".openclaw/agents/a/sessions/cold/0f.jsonl.zst", cold),
    ] {
        let scratch = Scratch::new();
        scratch.write(path, content);
        let [row] = &scratch.rows()[..] else { panic!("one row in {path}") };
        assert_eq!((&*row.session, &row.step_ref), ("a", &format!("1:{}", T0 + 1)));
    }
}

#[test]
fn the_turns_that_codex_runs_count_as_codexs() {
    let case = case("codex-v0-46");
    let scratch = Scratch::new();
    for (path, content) in &case.files {
        let home = std::path::Path::new(".openclaw/agents/main/agent/codex-home");
        scratch.write(home.join(path.strip_prefix(".codex").unwrap()), content);
    }
    crate::support::check(&case, &scratch.rows());
}
