//! Reading a database while its agent starts, writes and stops.
#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use rusqlite::Connection;
use serde_json::json;

use crate::scratch::{Scratch, read};
use crate::support::{T0, files_below};

const DATABASE: &str = ".local/share/opencode/opencode.db";
const WRITTEN_DATABASE: &str = "STEPFEED_TEST_DATABASE";
const SCHEMA: &str = "
    CREATE TABLE session (id TEXT PRIMARY KEY, version, time_created, directory, parent_id);
    CREATE TABLE message (id TEXT PRIMARY KEY, session_id, time_updated, data);";
const ROWS: u64 = 60;

/// Rewrites every row, with `output` as its output and at a length that moves it to other pages.
fn write_all(db: &Connection, output: u64) {
    let transaction = db.unchecked_transaction().unwrap();
    db.execute("DELETE FROM message", []).unwrap();
    for number in 0..ROWS {
        let message = json!({
            "role": "assistant", "finish": "stop", "time": {"created": T0 + number},
            "tokens": {"input": number + 1, "output": output},
            "padding": " ".repeat(((number + output) * 977 % 6_000) as usize),
        });
        let values = (format!("m{number}"), message.to_string());
        db.execute("INSERT INTO message VALUES (?, 's', 0, ?)", values).unwrap();
    }
    transaction.commit().unwrap();
}

fn with_database(journal_mode: &str) -> (Scratch, Connection) {
    let scratch = Scratch::new();
    scratch.write(DATABASE, "");
    let db = Connection::open(scratch.path(DATABASE)).unwrap();
    db.execute_batch(&format!("PRAGMA journal_mode = {journal_mode}; {SCHEMA}")).unwrap();
    write_all(&db, 1);
    (scratch, db)
}

/// Locks are per process, so the agent has to be another one. It ends when its input does.
#[test]
#[ignore = "the agent of another test"]
fn reopening_writer() {
    let Some(path) = std::env::var_os(WRITTEN_DATABASE) else { return };
    let input = std::thread::spawn(|| std::io::stdin().lines().count());
    for output in (2..).take_while(|_| !input.is_finished()) {
        let db = Connection::open(&path).unwrap();
        db.pragma_update(None, "synchronous", "off").unwrap();
        write_all(&db, output);
        drop(db);
        std::io::Write::write_all(&mut std::io::stdout(), b"\nwritten\n").unwrap();
        std::thread::sleep(Duration::from_millis(output % 5 * 10));
    }
}

#[test]
fn every_read_sees_one_committed_state_while_the_agent_starts_and_stops() {
    for (journal_mode, reads) in [("wal", 1_000), ("delete", 100)] {
        let (scratch, _) = with_database(journal_mode);
        let mut agent = Command::new(std::env::current_exe().unwrap())
            .args(["--ignored", "--exact", "live_database::reopening_writer"])
            .env(WRITTEN_DATABASE, scratch.path(DATABASE))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut said = BufReader::new(agent.stdout.take().unwrap()).lines().map(Result::unwrap);
        assert!(said.any(|line| line == "written"));

        let stores = scratch.stores();
        for _ in 0..reads {
            let sessions = read(&stores);
            assert!(sessions.refused().is_empty(), "{:?}", sessions.refused());
            assert!(sessions.positions().all(|(_, position)| position.skipped == 0));
            let tokens: Vec<_> = sessions.iter().flatten().map(|call| call.tokens).collect();
            assert!(tokens.iter().map(|it| it.input.unwrap()).eq(1..=ROWS));
            // A page has at least this many rows, and all of a page are from one commit.
            assert!(tokens[..32].iter().all(|it| it.output == tokens[0].output));
        }
        drop(agent.stdin.take());
        said.for_each(drop);
        assert!(agent.wait().unwrap().success(), "the agent was disturbed");
    }
}

#[test]
fn no_file_is_changed_or_created_whichever_side_files_there_are() {
    let (running, _db) = with_database("wal");
    let all = files_below(&running.path(""));
    for (left_out, calls) in [(&[][..], ROWS), (&["-shm"], ROWS), (&["-shm", "-wal"], 0)] {
        let mut files = all.clone();
        files.retain(|path, _| !left_out.iter().any(|it| path.to_str().unwrap().ends_with(it)));
        let copy = Scratch::with(&files);
        assert_eq!(copy.calls().len() as u64, calls, "{left_out:?}");
        assert!(copy.read().refused().is_empty());
        assert!(files_below(&copy.path("")) == files, "{left_out:?}");
    }

    let mut files = all;
    files.insert(DATABASE.into(), Vec::new());
    let emptied = Scratch::with(&files);
    assert_eq!(emptied.calls(), []);
    assert!(files_below(&emptied.path("")) == files);
}
