//! Reading a source again: what is corrected, what is kept, and what goes.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use stepfeed_contract::{RefusalCode, StepRow};

use crate::support::{
    STORE, Scratch, T0, TRANSCRIPT, cases, follow, lines, response, responses, run_sql,
    without_cursors, zoo_task,
};

const TASKS: &str = ".config/Code/User/globalStorage/zoocodeorganization.zoo-code/tasks";
const ROLLOUT: &str = ".codex/sessions/rollout-t1.jsonl";

/// Stands in for a fixed reader. The store reads `mistaken`, and the file then holds `right`, with
/// no sign of a rewrite: it has only grown, and ends as it did.
pub(crate) fn read_by_a_faulty_reader(scratch: &Scratch, mistaken: &str, right: &str) {
    let end = format!("{}\n", json!({"type": "user", "text": "x".repeat(2_000)}));
    let padded = |text: &str| [text, &" ".repeat(4_000 - text.len()), "\n", &end].concat();
    scratch.write(TRANSCRIPT, padded(mistaken));
    scratch.scan();
    scratch.write(TRANSCRIPT, padded(right) + "\n");
}

fn refs(rows: &[StepRow]) -> Vec<&str> {
    rows.iter().map(|row| row.step_ref.as_str()).collect()
}

/// Makes a file so old that no side file is expected for it any more.
fn age(path: &Path) {
    fs::File::options()
        .write(true)
        .open(path)
        .unwrap()
        .set_modified(std::time::UNIX_EPOCH)
        .unwrap();
}

#[test]
fn a_call_whose_counts_change_is_replaced_and_a_phantom_goes() {
    let scratch = Scratch::on_disk();
    let mut recounted = response(1);
    recounted["message"]["usage"]["input_tokens"] = json!(4);
    read_by_a_faulty_reader(&scratch, &responses([1, 2, 3]), &lines([recounted, response(3)]));
    assert_eq!(scratch.refs(), ["m1", "m2", "m3"]);
    let held = scratch.feed.through().unwrap();

    let corrected = scratch.rescan();
    assert_eq!(refs(&corrected), ["m1", "m3"]);
    assert_eq!(corrected[0].input, Some(4));
    assert_eq!(follow(&scratch.feed, Some(&held)), Err(RefusalCode::CursorExpired));
    assert_eq!(scratch.rescan(), corrected);
}

#[test]
fn a_new_version_of_a_reader_corrects_by_itself_once() {
    let scratch = Scratch::on_disk();
    let lower = responses([1]).replace(r#""output_tokens":50"#, r#""output_tokens":20"#);
    read_by_a_faulty_reader(&scratch, &responses([1, 2]), &lower);
    scratch.scan();
    run_sql(&scratch.path(STORE), "UPDATE sources SET reader_version = reader_version + 1");
    assert_eq!([scratch.scan().read, scratch.scan().read], [1, 0]);
    assert_eq!(Vec::from_iter(scratch.rows().iter().map(|it| it.output)), [Some(20)]);
}

#[test]
fn a_phantom_of_one_file_stays_if_another_really_has_it() {
    let scratch = Scratch::new();
    scratch.write(".claude/projects/shop/fork.jsonl", responses([2]).replace("s1", "fork"));
    read_by_a_faulty_reader(&scratch, &responses([1, 2]), &responses([1]));
    assert_eq!(Vec::from_iter(scratch.rescan().into_iter().map(|it| it.session)), ["s1", "fork"]);
}

#[test]
fn no_correction_takes_a_call_that_was_cut_from_its_file() {
    for scans_between in [false, true] {
        let scratch = Scratch::new();
        let task = format!("{TASKS}/t1/ui_messages.json");
        scratch.write(TRANSCRIPT, responses([1, 2, 3]));
        scratch.write(&task, zoo_task(&[(1, 10), (2, 20), (3, 30)]));
        let before = scratch.rows();
        scratch.write(TRANSCRIPT, responses([1, 3]));
        scratch.write(&task, zoo_task(&[(1, 10), (3, 30)]));
        if scans_between {
            scratch.scan();
        }
        for _ in 0..3 {
            assert_eq!(scratch.rescan(), before);
        }
    }
}

#[test]
fn no_correction_takes_a_call_whose_row_left_an_agents_database() {
    let mut databases = 0;
    for case in cases() {
        for path in case.files.keys().filter(|it| it.extension().is_some_and(|it| it == "db")) {
            let scratch = Scratch::with(&case.files);
            let before = scratch.refs();
            let db = rusqlite::Connection::open(scratch.path(path)).unwrap();
            // The last rows stay, so that reading on from them finds nothing amiss.
            let query =
                "SELECT group_concat(format('DELETE FROM %Q WHERE rowid < (SELECT max(rowid)
                FROM %Q)', name, name), ';') FROM pragma_table_list
                WHERE type = 'table' AND NOT wr AND name NOT LIKE 'sqlite%'";
            let deletes: String = db.query_row(query, [], |row| row.get(0)).unwrap();
            db.execute_batch(&format!("PRAGMA foreign_keys = OFF; {deletes}")).unwrap();
            drop(db);
            scratch.scan();
            scratch.rescan();
            assert!(scratch.rescan().len() >= before.len(), "{}", case.name);
            databases += 1;
        }
    }
    assert!(databases > 0);
}

#[test]
fn no_label_is_lost_with_a_side_file_and_a_late_one_is_read() {
    let scratch = Scratch::new();
    let [messages, item] =
        ["ui_messages", "history_item"].map(|it| format!("{TASKS}/t1/{it}.json"));
    let project = || {
        scratch.scan();
        scratch.feed.list_sessions().unwrap()[0].project.clone()
    };
    scratch.write(&messages, zoo_task(&[(1, 10)]));
    age(&scratch.path(&messages));
    assert_eq!(project(), None);

    for workspace in ["/src/shop", "/src/renamed"] {
        scratch.write(&item, json!({"workspace": workspace}).to_string());
        assert_eq!(project().as_deref(), Some(workspace));
    }
    fs::remove_file(scratch.path(&item)).unwrap();
    assert_eq!(project().as_deref(), Some("/src/renamed"));
    scratch.rescan();
    assert_eq!(project().as_deref(), Some("/src/renamed"));
}

#[test]
fn every_side_file_of_every_case_may_come_after_its_source() {
    for case in cases() {
        let whole = Scratch::with(&case.files);
        whole.scan();
        let sources = whole.stores().find().sources;
        let is_source = |path: &Path| {
            // Parts and logs hold calls, and are no mere description of them.
            let holds_calls =
                path.iter().any(|it| it == "part") || path.to_string_lossy().ends_with("-wal");
            holds_calls || sources.iter().any(|it| whole.path(path).starts_with(&it.path))
        };
        let (first, later): (Vec<_>, Vec<_>) = case.files.iter().partition(|(it, _)| is_source(it));
        let scratch = Scratch::new();
        for files in [first, later] {
            for (path, content) in files {
                scratch.write(path, content);
                age(&scratch.path(path));
            }
            scratch.scan();
        }
        let sessions = |it: &Scratch| it.feed.list_sessions().unwrap();
        assert_eq!(sessions(&scratch), sessions(&whole), "{}", case.name);
        assert_eq!(without_cursors(scratch.rows()), without_cursors(whole.rows()), "{}", case.name);
    }
}

#[test]
fn a_moved_file_is_the_same_source() {
    let scratch = Scratch::new();
    let moved = ".codex/archived_sessions/rollout-t1.jsonl";
    let rollout = |model| {
        let turn = rollout_line(1, "turn_context", json!({"turn_id": "a", "model": model}));
        [header(), turn, count(1), "{ a skipped record\n".into()].concat()
    };
    scratch.write(ROLLOUT, rollout("a-model"));
    scratch.scan();
    fs::remove_file(scratch.path(ROLLOUT)).unwrap();
    scratch.write(moved, rollout("its-true-name"));

    assert_eq!(
        Vec::from_iter(scratch.rows().into_iter().flat_map(|it| it.model)),
        ["its-true-name"]
    );
    assert_eq!(scratch.skipped().len(), 1);
}

#[test]
fn a_sync_tools_copy_of_a_task_folder_counts_once() {
    let uuid = "0198c0de-1234-7abc-8def-0123456789ab";
    let marks = [
        " (1)",
        " (conflicted copy 2027-01-02)",
        " - Copy",
        " copy 2",
        ".sync-conflict-20270102-ABC",
    ];
    let mut copies = Vec::from_iter(marks.map(|mark| ("t1", format!("t1{mark}"))));
    copies.extend([" 2", "-LAPTOP", "(1)"].map(|mark| (uuid, format!("{uuid}{mark}"))));
    copies.extend([("1798848000000", "1798848000000 2".into()), ("t1", "Copy of t1".into())]);
    for (id, copy) in copies {
        let scratch = Scratch::new();
        scratch.write(format!("{TASKS}/{copy}/ui_messages.json"), zoo_task(&[(1, 10), (3, 30)]));
        scratch.write(format!("{TASKS}/{id}/ui_messages.json"), zoo_task(&[(1, 10), (2, 20)]));
        assert_eq!(scratch.refs(), [1, 2, 3].map(|ts| format!("{id}:{}", T0 + ts)), "{copy}");
    }
}

fn rollout_line(second: u64, kind: &str, payload: Value) -> String {
    let time = format!("2027-01-02T00:00:{second:02}.000Z");
    format!("{{\"timestamp\":\"{time}\",\"type\":\"{kind}\",\"payload\":{payload}}}\n")
}

fn header() -> String {
    rollout_line(0, "session_meta", json!({"id": "t1", "cwd": "/src/shop"}))
}

fn usage(input: u64) -> Value {
    json!({"input_tokens": input, "cached_input_tokens": 0, "output_tokens": 10})
}

fn count(call: u64) -> String {
    let info = json!({"total_token_usage": usage(500 * call * (call + 1)), "last_token_usage": usage(1_000 * call)});
    rollout_line(10 * call + 1, "event_msg", json!({"type": "token_count", "info": info}))
}

#[test]
fn a_rollout_that_loses_its_start_at_any_line_keeps_its_rows() {
    for has_usage_records in [false, true] {
        let mut body =
            vec![rollout_line(1, "turn_context", json!({"turn_id": "a", "model": "gpt-5"}))];
        for call in 1..=4 {
            let record = json!({"thread_id": "t1", "response_id": format!("r{call}"), "usage": usage(1_000 * call)});
            body.extend(
                has_usage_records.then(|| rollout_line(10 * call, "token_usage_record", record)),
            );
            body.push(count(call));
        }
        for start in 1..body.len() {
            let scratch = Scratch::new();
            scratch.write(ROLLOUT, header() + &body.concat());
            let before = scratch.rows();
            assert_eq!(refs(&before), ["a:1", "a:2", "a:3", "a:4"]);
            scratch.write(ROLLOUT, header() + &body[start..].concat());
            assert_eq!(scratch.rows(), before, "from line {start}");
            let prompts = Vec::from_iter(scratch.rescan().iter().map(|it| it.prompt));
            assert_eq!(prompts, [1_000, 2_000, 3_000, 4_000], "from line {start}");
        }
    }
}
