//! Copilot CLI's rules that no case shows.

use rusqlite::Connection;
use serde_json::{Value, json};
use stepfeed_harnesses::{CallKind, Event, Events};

use crate::scratch::Scratch;
use crate::support::{T0, lines};

const DATABASE: &str = ".copilot/session-store.db";
/// As in 1.0.69, less the columns that may be missing.
const SCHEMA: &str = "CREATE TABLE assistant_usage_events (
    id INTEGER PRIMARY KEY AUTOINCREMENT, session_id, created_at, parent_tool_call_id, initiator,
    input_tokens, cache_read_tokens, output_tokens)";

fn call(db: &Connection, session: &str, second: u64, counts: &str) {
    let created = format!("2027-01-02T00:{:02}:{:02}.000Z", second / 60, second % 60);
    let insert =
        format!("INSERT INTO assistant_usage_events VALUES (NULL, ?, ?, NULL, NULL, {counts})");
    db.execute(&insert, (session, created)).unwrap();
}

fn log(scratch: &Scratch, session: &str, events: &[(u64, &str, Value)]) {
    let event = |(second, kind, data): &(u64, &str, Value)| json!({"type": kind, "timestamp": T0 + second * 1_000, "data": data});
    let path = format!(".copilot/session-state/{session}/events.jsonl");
    scratch.append(path, lines(events.iter().map(event)));
}

#[test]
fn a_row_counts_with_whatever_columns_it_has_and_a_bad_one_costs_only_itself() {
    let scratch = Scratch::new();
    let db = scratch.database(DATABASE, SCHEMA);
    for (second, counts) in
        (1..).zip(["900, NULL, 5", "900, 800, 5", "0, 0, 0", "-1, 0, 5", "'x', 0, 5"])
    {
        call(&db, "s", second, counts);
    }
    db.execute_batch(
        "UPDATE assistant_usage_events SET created_at = '2027-01-02 00:00:02', initiator = 'compaction',
            parent_tool_call_id = 't' WHERE id = 2",
    )
    .unwrap();

    let [main, subagent] = &scratch.calls()[..] else { panic!("two calls") };
    assert_eq!((main.tokens.input, main.tokens.cache_read), (Some(900), None));
    assert_eq!(
        (&*subagent.labels.session, subagent.labels.parent_session.as_deref()),
        ("s:t", Some("s"))
    );
    assert_eq!((&*subagent.step_ref, subagent.occurred_at_ms), ("s:2", T0 + 2_000));
    assert_eq!((subagent.kind, subagent.tokens.input), (CallKind::Summary, Some(100)));
    assert_eq!(scratch.skipped().len(), 2);
}

#[test]
fn a_new_database_is_read_from_its_start() {
    let scratch = Scratch::new();
    call(&scratch.database(DATABASE, SCHEMA), "s", 1, "900, 0, 5");
    assert_eq!(scratch.refs(), ["s:1"]);
    std::fs::remove_dir_all(scratch.path(".copilot")).unwrap();
    call(&scratch.database(DATABASE, SCHEMA), "t", 2, "900, 0, 5");
    assert_eq!(scratch.refs(), ["s:1", "t:1"]);
}

#[test]
fn each_call_gets_the_events_before_it_however_the_reads_fall() {
    let system = |text: &str| json!({"role": "system", "content": text.repeat(2_000)});
    let stages = [
        vec![
            (0, "session.start", json!({"copilotVersion": "1.0.89"})),
            (1, "system.message", system("a")),
        ],
        vec![(11, "system.message", system("a")), (12, "session.truncation", json!({}))],
        vec![(21, "session.resume", json!({})), (22, "system.message", system("b"))],
        vec![(31, "session.compaction_complete", json!({"success": false}))],
        vec![
            (41, "session.mode_changed", json!({"newMode": "plan"})),
            (42, "user.message", json!({})),
        ],
        vec![(51, "session.compaction_complete", json!({"success": true}))],
    ];
    let expected = [
        (Event::TurnStarted.into(), false, Some("1.0.89")),
        (Event::HistoryPruned.into(), false, Some("1.0.89")),
        (Event::Resumed | Event::SystemChanged, false, None),
        (Events::NONE, false, None),
        (Event::ModeChanged | Event::Planning | Event::TurnStarted, false, None),
        (Event::Planning.into(), true, None),
    ];
    // With many other sessions in between, the reader drops its notes on this one.
    for (reads_each_stage, other_sessions) in [(false, 0), (true, 0), (true, 130)] {
        let scratch = Scratch::new();
        let db = scratch.database(DATABASE, SCHEMA);
        for (stage, events) in (1..).zip(&stages) {
            log(&scratch, "a", events);
            call(&db, "a", stage * 10, "900, 0, 5");
            (0..other_sessions).for_each(|other| call(&db, &format!("b{other}"), stage, "9, 0, 5"));
            if reads_each_stage {
                scratch.read();
            }
        }
        let calls = scratch.calls();
        let found = calls
            .iter()
            .map(|it| (it.events, it.after_compaction, it.labels.agent_version.as_deref()));
        assert_eq!(Vec::from_iter(found.take(stages.len())), expected);
    }
}

#[test]
fn a_log_that_arrives_after_its_rows_is_read() {
    let scratch = Scratch::new();
    call(&scratch.database(DATABASE, SCHEMA), "s", 5, "900, 0, 5");
    assert_eq!(scratch.calls()[0].labels.agent_version, None);
    log(&scratch, "s", &[(0, "session.start", json!({"copilotVersion": "1.0.92"}))]);
    assert_eq!(scratch.calls()[0].labels.agent_version.as_deref(), Some("1.0.92"));
}

#[test]
fn a_database_from_before_the_table_of_calls_is_no_error() {
    let scratch = Scratch::new();
    scratch.database(DATABASE, "CREATE TABLE sessions (id)");
    assert_eq!(scratch.calls(), []);
    assert!(scratch.read().refused().is_empty());
}
