//! Each system's usual places, in a fake home. The agents' are read on every system, so a synced
//! home works. stepfeed's own are those of the system that runs the tests.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use crate::home::{Home, Outcome, STEPFEED};

#[path = "../../../harnesses/tests/support/mod.rs"]
mod support;

/// The home folder, whose name is not a plain word for many people.
const USER: &str = "Users/Zoë O'Neil";

/// Writes a case below the user's home, with its folder `from` moved to `to`. Returns its steps.
fn write_case(home: &Home, name: &str, from: &str, to: &str) -> usize {
    let case = support::case(name);
    for (path, content) in &case.files {
        let moved = Path::new(USER).join(to).join(path.strip_prefix(from).unwrap());
        home.write(moved.to_str().unwrap(), content);
    }
    case.steps.len()
}

fn below_user(home: &Home, path: &str) -> PathBuf {
    home.path(USER).join(path)
}

/// The rows of a command that is given only the variables which a login sets.
fn rows(home: &Home, words: &str) -> Vec<Value> {
    let mut command = home.command(STEPFEED);
    command.env_remove("HOME").env_remove("USERPROFILE").env_remove("APPDATA");
    if cfg!(windows) {
        command.env("USERPROFILE", home.path(USER));
        command.env("APPDATA", below_user(home, "AppData/Roaming"));
        command.env("LOCALAPPDATA", below_user(home, "AppData/Local"));
    } else {
        command.env("HOME", home.path(USER));
    }
    let Outcome { code, stdout, stderr } =
        Outcome::of(command.args(words.split(' ')).args(["--format", "ndjson"]));
    assert_eq!((code, stderr.as_str()), (Some(0), ""), "{words}");
    stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn agents_are_found_in_each_systems_layout() {
    let (roo, goose) = ("roo-cache-outside-input", "goose-ledger");
    let claude = "claude-code-compaction";
    for (case, from, to) in [
        (roo, ".config", ".config"),
        (roo, ".config", "Library/Application Support"),
        (roo, ".config", "AppData/Roaming"),
        (goose, ".local/share/goose", ".local/share/goose"),
        (goose, ".local/share/goose", "Library/Application Support/Block/goose"),
        (goose, ".local/share/goose", "AppData/Roaming/Block/goose/data"),
        (claude, ".claude", ".claude"),
        (claude, ".claude", "Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig"),
        (claude, "", "AppData/Roaming/Claude/local-agent-mode-sessions/org/account/local_1"),
        ("opencode-live-wal", "", ""),
    ] {
        let home = Home::empty();
        let steps = write_case(&home, case, from, to);
        assert_eq!(rows(&home, "steps").len(), steps, "{case} in {to}");
    }
}

#[test]
fn the_store_settings_and_prices_are_where_the_manual_says() {
    let [data, config] =
        if cfg!(windows) { ["AppData/Roaming"; 2] } else { [".local/share", ".config"] };
    let home = Home::empty();
    let steps = write_case(&home, "claude-code-resume-fork", "", "laptop");
    home.write(&format!("{USER}/{config}/stepfeed/config.toml"), "homes = ['~/laptop']");
    assert_eq!(rows(&home, "steps").len(), steps);
    assert!(below_user(&home, data).join("stepfeed/store.db").is_file());

    let cost = || rows(&home, "sessions --model claude-opus-5-5")[0]["cost_usd"].as_f64().unwrap();
    assert!(cost() > 0.0);
    let free = r#"{"claude-opus-5-5": {"input_mtok": 0, "cache_read_mtok": 0, "output_mtok": 0}}"#;
    home.write(&format!("{USER}/{config}/stepfeed/prices.json"), free);
    assert_eq!(cost(), 0.0);
}

#[test]
fn a_folder_of_either_system_can_be_selected_and_tagged() {
    for (above, project) in [("/work", "/work/api"), (r"D:\work", r"d:\work\api")] {
        let home = Home::sample_with(|call| {
            let folder = if call.labels.harness == "codex" { project } else { "/own/blog" };
            Arc::make_mut(&mut call.labels).project = Some(folder.into());
        });
        home.write("c.toml", format!("[folder_tags.'{above}']\nuse = 'work'"));
        let steps = home.rows("steps --harness codex").len();
        assert!(steps > 0);
        assert_eq!(home.rows(&format!("steps --project {project}")).len(), steps, "{project}");
        assert_eq!(home.rows("steps --config c.toml --tag use=work").len(), steps, "{above}");
    }
}
