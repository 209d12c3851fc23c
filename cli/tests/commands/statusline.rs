//! `stepfeed statusline` and `sync`, as Claude Code runs them.

use std::fs::File;
use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::home::{Home, Outcome, STEPFEED};

/// Appends a step that reads and writes so many thousand tokens: $0.30 and $3.75 a million.
fn step(home: &Home, file: &str, members: Value, read: u64, written: u64) {
    let path = home.path(&format!(".claude/projects/p/{file}.jsonl"));
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    let usage = json!({"cache_read_input_tokens": read * 1000, "cache_creation_input_tokens": written * 1000});
    let mut record = json!({
        "type": "assistant", "sessionId": file.split('/').next(), "cwd": format!("/src/{file}"),
        "timestamp": jiff::Timestamp::now().as_millisecond(),
        "message": {"id": fastrand::u64(..).to_string(), "model": "claude-sonnet-4-5", "usage": usage},
    });
    record.as_object_mut().unwrap().extend(members.as_object().cloned().unwrap_or_default());
    writeln!(File::options().append(true).create(true).open(path).unwrap(), "{record}").unwrap();
}

fn input(home: &Home, session: &str) -> Value {
    let transcript = home.path(&format!(".claude/projects/p/{session}.jsonl"));
    json!({"session_id": session, "transcript_path": transcript})
}

/// Runs in a zone in which it is about noon, so that the day does not end meanwhile.
fn run(home: &Home, stdin: impl ToString, options: &[&str]) -> Outcome {
    home.write("stdin", stdin.to_string());
    let zone = format!("{:+}", 12 - jiff::Timestamp::now().as_second() / 3600 % 24);
    let mut command = home.command(STEPFEED);
    command.args(["statusline", "--timezone", &zone]).args(options);
    Outcome::of(command.stdin(File::open(home.path("stdin")).unwrap()))
}

fn line(home: &Home, session: &str, template: &str) -> String {
    run(home, input(home, session), &["--template", template]).stdout
}

#[test]
fn each_window_shows_its_own_session_with_its_subagents() {
    let home = Home::empty();
    step(&home, "shop", json!({}), 0, 80);
    step(&home, "shop/subagents/agent-a", json!({"isSidechain": true, "agentId": "a"}), 0, 40);
    step(&home, "blog", json!({}), 0, 16);
    let template = "{project} {cached} {cost} {today}";
    assert_eq!(line(&home, "shop", template), "shop 80.0k $0.45 $0.51\n");
    assert_eq!(line(&home, "blog", template), "blog 16.0k $0.06 $0.51\n");
    let usual = run(&home, input(&home, "shop"), &[]).stdout;
    assert!(
        usual.starts_with("80.0k cached, cold in ") && usual.contains("resets in ~"),
        "{usual}"
    );

    let outcome = run(&home, input(&home, "new"), &[]);
    assert_eq!((outcome.code, outcome.stdout + &outcome.stderr), (Some(0), String::new()));
}

#[test]
fn its_own_files_are_read_each_time_and_the_others_once_a_minute() {
    let home = Home::empty();
    step(&home, "shop", json!({}), 0, 80);
    assert_eq!(line(&home, "shop", "{today} | {break}"), "$0.30\n");
    step(&home, "blog", json!({}), 0, 16);
    step(
        &home,
        "shop",
        json!({"message": {"id": "b", "model": "claude-haiku-4-5", "usage": {
            "cache_read_input_tokens": 0, "cache_creation_input_tokens": 80_000,
        }}}),
        0,
        0,
    );
    assert_eq!(
        line(&home, "shop", "{today} | {break}"),
        "$0.40 | break: model changed, $0.09 wasted\n"
    );
}

#[test]
fn the_limit_is_the_fullest_that_claude_code_reports() {
    let home = Home::empty();
    step(&home, "shop", json!({}), 0, 80);
    let (mut input, resets_at) = (input(&home, "shop"), jiff::Timestamp::now().as_second() + 3600);
    input["rate_limits"] = json!({
        "five_hour": {"used_percentage": 12.4, "resets_at": resets_at},
        "seven_day": {"used_percentage": 81, "resets_at": resets_at + 86_400},
    });
    assert!(run(&home, &input, &[]).stdout.contains("week limit 81%, resets in 2"));
    let record: Value = serde_json::from_str(&run(&home, &input, &["--json"]).stdout).unwrap();
    assert_eq!((&record["session"], &record["used_percent"]), (&json!("shop"), &json!(81.0)));
    assert_eq!(record["cold_at_ms"], home.json("status")["cold_at_ms"]);
}

#[test]
fn names_stay_text_and_the_short_form_fits() {
    let home = Home::empty();
    step(&home, "s", json!({"cwd": "/src/'$(id)' {cost} #(id) \x1b[2J 漢字漢字漢字漢字"}), 0, 80);
    assert_eq!(
        line(&home, "s", "{project}"),
        "'$(id)' {cost} ♯(id) \u{fffd}[2J 漢字漢字漢字漢字\n"
    );
    for short in [run(&home, input(&home, "s"), &["--short"]).stdout, home.stdout("status --short")]
    {
        assert!(
            textwrap::core::display_width(short.trim_end()) <= 40 && short.contains("$0.30"),
            "{short}"
        );
    }
    assert_eq!(run(&home, "{}", &["--template", "{colour}"]).code, Some(2));
}

#[test]
fn bad_input_gets_one_line() {
    let home = Home::empty();
    let long = format!("{{\"session_id\": \"{}\"}}", "x".repeat(2 << 20));
    for stdin in ["", "{", "not json", "[]", "{\"session_id\": 7}", &"[".repeat(9999), &long] {
        let Outcome { code, stdout, stderr } = run(&home, stdin, &[]);
        assert_eq!((code, stdout.as_str(), stderr.lines().count()), (Some(1), "", 1), "{stderr}");
        assert!(stderr.contains("stdin"), "{stderr}");
    }
}

#[test]
fn a_pipe_that_stays_open_holds_nothing_up() {
    let home = Home::empty();
    for (written, code) in [("\u{feff}{\"session_id\": \"s\"}", 0), ("{", 1)] {
        let mut command = home.command(STEPFEED);
        command.arg("statusline").stdin(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(written.as_bytes()).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(code));
    }
}

#[test]
fn sync_keeps_what_the_agent_deletes_and_a_new_store_says_so_once() {
    let home = Home::empty();
    step(&home, "shop", json!({}), 0, 80);
    let outcome = home.run("sync");
    assert_eq!((outcome.code, outcome.stdout + &outcome.stderr), (Some(0), String::new()));
    let points_to_recipes = || home.run_bare("report", &[]).stdout.contains("recipes.md");
    assert_eq!([points_to_recipes(), points_to_recipes()], [true, false]);
    std::fs::remove_dir_all(home.path(".claude")).unwrap();
    assert_eq!(home.rows("steps").len(), 1);
}
