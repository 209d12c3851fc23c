//! The settings file.

use serde_json::json;

use crate::home::{Home, Outcome};

const FILE: &str =
    if cfg!(windows) { "stepfeed/config.toml" } else { ".config/stepfeed/config.toml" };

fn response(session: &str) -> String {
    let usage = json!({"input_tokens": 10, "cache_read_input_tokens": 0, "output_tokens": 1});
    let message = json!({"id": session, "model": "claude-opus-5-5", "usage": usage});
    let at = "2026-12-01T10:00:00Z";
    format!(
        "{}\n",
        json!({"type": "assistant", "sessionId": session, "timestamp": at, "message": message})
    )
}

fn sessions(home: &Home) -> (Vec<String>, String) {
    let Outcome { code, stdout, stderr } = home.run_bare("sessions --format csv", &[]);
    assert_eq!(code, Some(0), "{stderr}");
    let ids = stdout.lines().skip(1).map(|line| line.split(',').nth(1).unwrap().to_owned());
    let mut ids: Vec<_> = ids.collect();
    ids.sort();
    (ids, stderr)
}

#[test]
fn more_homes_and_folders_are_read_once_and_kept() {
    let home = Home::empty();
    home.write(".claude/projects/p/own.jsonl", response("own"));
    home.write("laptop/.claude/projects/p/own.jsonl", response("own"));
    home.write("laptop/.claude/projects/p/laptop.jsonl", response("laptop"));
    home.write(".claude-work/projects/p/work.jsonl", response("work"));
    home.write(".claude-work/plugins/fixture.jsonl", response("a-plugins-fixture"));
    home.write("exports/a/saved.jsonl", response("saved"));
    home.write("empty/notes.txt", "");
    let settings = "homes = ['~/laptop']\r\nfolders = ['~/.claude-work/', '~/exports', '~/empty']";
    let utf16 = format!("\u{feff}{settings}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for contents in [settings.as_bytes().to_vec(), utf16] {
        home.write(FILE, contents);
        assert_eq!(
            sessions(&home),
            (["laptop", "own", "saved", "work"].map(Into::into).into(), "".into())
        );
    }

    std::fs::remove_dir_all(home.path("laptop")).unwrap();
    let (ids, warning) = sessions(&home);
    assert_eq!(ids.len(), 4);
    assert!(warning.contains("1 file"), "{warning}");
}

#[test]
fn a_relative_folder_starts_at_the_file() {
    let home = Home::empty();
    home.write("sync/exports/saved.jsonl", response("saved"));
    home.write("sync/mine.toml", "folders = ['exports']");
    assert_eq!(home.rows("steps --config sync/mine.toml").len(), 1);
}

#[test]
fn unknown_kinds_can_be_skipped_on_every_run() {
    let home = Home::empty();
    let task = json!([
        {"ts": 1_790_000_000_000_u64, "type": "say", "say": "api_req_started", "text": r#"{"tokensIn":5,"tokensOut":1}"#},
        {"ts": 1_790_000_000_001_u64, "type": "ask", "ask": "mode_switch"},
        {"ts": 1_790_000_000_002_u64, "type": "say", "say": "next_year"},
    ]);
    home.write(".vscode-mock/global-storage/tasks/t1/ui_messages.json", task.to_string());
    assert!(sessions(&home).0.is_empty());
    home.write(FILE, "skip_unknown_kinds = true");
    assert_eq!(sessions(&home).0, ["t1"]);
}

#[test]
fn a_faulty_file_stops_the_command_with_the_cause() {
    for (settings, cause) in [
        ("\nfolder = []", "line 2: unknown field `folder`"),
        ("homes = '/mnt/c'", "expected a sequence"),
        (r#"homes = ["C:\Users\dev"]"#, "single quotes"),
        (r#"homes = ["D:\temp"]"#, "single quotes"),
        ("folders = ['']", "empty"),
    ] {
        let home = Home::empty();
        home.write(FILE, settings);
        let Outcome { code, stderr, .. } = home.run_bare("daily", &[]);
        assert!(
            code == Some(1) && stderr.contains("config.toml") && stderr.contains(cause),
            "{stderr}"
        );
    }
}
