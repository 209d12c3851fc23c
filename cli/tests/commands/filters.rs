//! Filters as people type them.

use std::sync::Arc;

use crate::home::{Home, NOW_MS, Outcome, STEPFEED};

fn run(home: &Home, words: &[&str]) -> Outcome {
    Outcome::of(home.command(STEPFEED).args(words).args(["--home", ".", "--db", "store.db"]))
}

#[test]
fn an_empty_filter_is_wrong_usage_in_every_command() {
    let home = Home::sample();
    let steps = home.rows("steps");
    let filters = ["--since", "--until", "--harness", "--project", "--session", "--model"];
    let empty = filters.map(|filter| [filter, ""]);
    let others = [["--project", "/"], ["--project", " "], ["--harness", "pi,"], ["--session", "/"]];
    for filter in empty.iter().chain(&others) {
        let outcome = run(&home, &[&["forget", "--yes"], &filter[..]].concat());
        assert_eq!(outcome.code, Some(2), "{filter:?}");
        assert!(outcome.stderr.contains(filter[0]), "{}", outcome.stderr);
    }
    for command in ["report", "daily", "steps", "status", "watch", "serve", "doctor", "rescan"] {
        assert_eq!(run(&home, &[command, "--project", ""]).code, Some(2), "{command}");
    }
    assert_eq!(home.rows("steps"), steps);
}

#[test]
fn forget_refuses_what_it_could_take_wrongly() {
    let home = Home::sample();
    let steps = home.rows("steps");
    for (filter, message) in
        [("--until 6m", "6mo"), ("--since 6m", "6min"), ("--cause expired", "")]
    {
        let outcome = home.run(&format!("forget --yes {filter}"));
        assert!(outcome.code == Some(2) && outcome.stderr.contains(message), "{}", outcome.stderr);
    }
    assert_eq!(home.rows("steps"), steps);
}

#[test]
fn an_agent_is_known_from_a_reader_or_from_the_store() {
    let home = Home::sample_with(|call| {
        if call.labels.harness == "gemini" {
            Arc::make_mut(&mut call.labels).harness = "night-runner".into();
        }
    });
    let sessions = |agent: &str| home.rows(&format!("sessions --harness {agent}"));
    for (typed, meant) in [
        ("Claude-Code", "claude-code"),
        ("claude", "claude-code"),
        ("Night_Runner", "night-runner"),
    ] {
        assert_eq!(sessions(typed), sessions(meant));
        assert_eq!(sessions(typed)[0]["harness"], meant);
    }
    assert_eq!(home.run("sessions --harness gemini-cli").code, Some(0));

    let outcome = home.run("sessions --harness cloud");
    assert_eq!(outcome.code, Some(2));
    assert!(["gemini", "night-runner"].iter().all(|it| outcome.stderr.contains(it)));
}

#[cfg(unix)]
#[test]
fn a_project_is_found_through_a_tilde_or_a_link() {
    let folder = Home::empty();
    folder.write("src/Ünï/notes.txt", "");
    let real = folder.path("src/Ünï").canonicalize().unwrap();
    let home = Home::sample_with(|call| {
        if call.labels.harness == "codex" {
            Arc::make_mut(&mut call.labels).project = Some(real.display().to_string());
        }
    });
    std::os::unix::fs::symlink(&real, home.path("link")).unwrap();
    for typed in ["~/link", "./link/", "ünï"] {
        let found = home.rows(&format!("steps --project={typed}"));
        assert_eq!(found, home.rows("steps --harness codex"), "{typed}");
    }
}

#[test]
fn a_session_has_its_subagents_at_every_depth() {
    let mut depth = 0;
    let home = Home::sample_with(|call| {
        let labels = Arc::make_mut(&mut call.labels);
        (labels.harness, labels.session) = ("pi".into(), format!("s{depth}."));
        labels.parent_session = (depth > 0).then(|| format!("s{}.", depth - 1));
        depth += 1;
    });
    let below = depth - 2;
    assert_eq!(home.rows("sessions --session s2.").len(), below);
    assert_eq!(home.rows("steps --session s2.").len(), home.rows("steps").len() - 2);
    assert!(home.stdout("forget --session s2.").contains(&format!("{below} calls")));
}

#[test]
fn a_step_in_the_future_does_not_take_over_the_status() {
    let expected = Home::sample().json("status")["session"].clone();
    let home = Home::sample_with(|call| {
        if call.labels.harness == "codex" {
            call.occurred_at_ms += NOW_MS;
        }
    });
    assert_eq!(home.json("status")["session"], expected);
}

#[test]
fn two_sessions_in_one_file_keep_their_own_projects() {
    let record = |name: &str| {
        let message = serde_json::json!({"id": name, "usage": {"input_tokens": 3}});
        serde_json::json!({
            "type": "assistant", "sessionId": name, "cwd": format!("/src/{name}"),
            "timestamp": NOW_MS, "message": message,
        })
    };
    let home = Home::empty();
    home.write(
        ".claude/projects/p/shop.jsonl",
        format!("{}\n{}\n", record("shop"), record("blog")),
    );
    let steps = home.rows("steps --project shop");
    assert_eq!((steps.len(), &steps[0]["session"]), (1, &"shop".into()));
}
