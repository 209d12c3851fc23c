//! `stepfeed watch`.

use serde_json::Value;
use stepfeed_contract::{StepRow, Verdict};

use crate::process::{Home, Process};

fn watch(home: &Home, args: &str) -> Process {
    let watch = home.stepfeed(args);
    assert!(watch.err.line().starts_with("Watching"));
    watch
}

fn row(watch: &Process) -> StepRow {
    serde_json::from_str(&watch.out.line()).unwrap()
}

#[test]
fn the_table_shows_each_new_step_once_and_prices_its_break() {
    let home = Home::new();
    home.step("shop", "a", 200, 0, 100_000);
    let mut watch = watch(&home, "watch");
    assert!(watch.out.line().starts_with("Time"));

    // The first read changes the verdict of the step before, whose row is sent again.
    home.step("shop", "b", 120, 100_000, 0);
    assert!(watch.out.line().ends_with("stable"));
    home.step("shop", "c", 0, 0, 100_000);
    assert!(watch.out.line().ends_with("full_bust"));
    assert_eq!(watch.signal("INT").ending(), (Some(0), String::new()));

    // 100,000 tokens written at $6 a million, instead of read at $0.30.
    let remark = watch.out.rest().join(" ");
    assert!(remark.contains("expired") && remark.ends_with("100k lost, $0.57"), "{remark}");
}

#[test]
fn ndjson_holds_the_selected_rows_and_nothing_else() {
    let home = Home::new();
    let mut watch = watch(&home, "watch --format ndjson --project shop");
    home.step("blog", "x", 0, 0, 100_000);
    home.step("shop", "a", 2, 0, 100_000);
    assert_eq!(row(&watch).verdict, Verdict::Unknown);
    home.step("shop", "b", 1, 10_000, 90_000);
    assert_eq!([row(&watch).verdict, row(&watch).verdict], [Verdict::ColdStart, Verdict::Stable]);

    let (status, errors) = watch.signal("TERM").ending();
    assert_eq!((status, watch.out.rest()), (Some(0), Vec::new()));
    assert!(
        errors.starts_with("break in claude-code shop") && errors.contains("90.0k"),
        "{errors}"
    );
}

#[test]
fn since_starts_in_the_past() {
    let home = Home::new();
    home.step("shop", "a", 3 * 24 * 60, 0, 100);
    home.step("shop", "b", 36 * 60, 0, 100);
    let watch = watch(&home, "watch --format ndjson --since 2d");
    home.step("shop", "c", 0, 0, 100);
    assert_eq!([row(&watch).step_ref, row(&watch).step_ref], ["b", "c"]);
}

#[test]
fn another_process_commits_are_shown() {
    let home = Home::new();
    std::fs::create_dir(home.path("empty")).unwrap();
    let watch = watch(&home, "watch --format ndjson --home empty --db shared.db");
    home.step("shop", "a", 0, 0, 100);
    assert_eq!(home.stepfeed("steps --db shared.db").ending().0, Some(0));
    assert_eq!(row(&watch).step_ref, "a");
}

#[test]
fn a_costly_cache_gets_one_warning() {
    let home = Home::new();
    home.step("shop", "a", 56, 0, 100_000);
    let mut watch = watch(&home, "watch --format ndjson");
    let warning = watch.err.line();
    assert!(warning.starts_with("going cold: claude-code shop"), "{warning}");
    assert!(warning.ends_with("then +$0.57"), "{warning}");

    home.step("blog", "x", 56, 0, 1_000);
    assert_eq!(row(&watch).step_ref, "x");
    assert_eq!(watch.signal("INT").ending(), (Some(0), String::new()));
}

#[test]
fn what_cannot_be_watched_is_refused() {
    let home = Home::new();
    assert_eq!(home.stepfeed("watch --format json").ending().0, Some(2));
    let (status, errors) = home.stepfeed("watch missing.jsonl").ending();
    assert!(status == Some(1) && errors.contains("missing.jsonl"), "{errors}");
}

#[test]
fn events_are_records_and_the_costly_ones_reach_a_command_as_text() {
    let (home, session) = (Home::new(), "$(touch pwned)'\"`;");
    home.step(session, "a", 56, 0, 100_000);
    let mut command = home.command(env!("CARGO_BIN_EXE_stepfeed"));
    let mut watch = Process::start(command.args(["watch", "--events", "--json", "--exec", "cat"]));
    assert!(watch.err.line().starts_with("Watching"));
    let event = |line: String| {
        let event: Value = serde_json::from_str(&line).unwrap();
        (event["event"].clone(), event["session"].clone(), event["step_ref"].clone())
    };
    let cold = ("going_cold".into(), session.into(), Value::Null);
    assert_eq!([event(watch.out.line()), event(watch.err.line())], [cold.clone(), cold]);

    // 5,000 tokens cost three cents, which raises no alarm.
    home.step("cheap", "x", 90, 0, 5_000);
    home.step("cheap", "y", 0, 0, 5_000);
    assert_eq!(event(watch.out.line()), ("break".into(), "cheap".into(), "y".into()));
    home.step(session, "b", 0, 0, 100_000);
    let broke = ("break".into(), session.into(), "b".into());
    assert_eq!([event(watch.out.line()), event(watch.err.line())], [broke.clone(), broke]);
    assert_eq!(watch.signal("INT").ending(), (Some(0), String::new()));
    assert!(!home.path("pwned").exists());
}
