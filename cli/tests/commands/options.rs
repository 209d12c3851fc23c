//! The price file, completions, and what is said when there is nothing to show.

use std::fs;

use crate::home::{Home, REPORTS};

const FREE_GPT: &str = "\u{feff}{\r\n\"GPT-5.5\": {\"input_mtok\": 0, \"output_mtok\": 1}\r\n}\r\n";

#[test]
fn a_price_file_overrides_the_list_price() {
    let home = Home::sample();
    fs::write(home.path("own.json"), FREE_GPT).unwrap();
    let totals = &home.json("report --harness codex --prices own.json")["totals"];
    assert_eq!(totals["cost_usd"], totals["output"].as_f64().unwrap() / 1e6);
}

#[cfg(unix)]
#[test]
fn the_price_file_in_the_configuration_folder_is_not_for_trial_homes() {
    let home = Home::sample();
    let listed = home.stdout("monthly");
    fs::create_dir_all(home.path(".config/stepfeed")).unwrap();
    fs::write(home.path(".config/stepfeed/prices.json"), FREE_GPT).unwrap();
    assert_eq!(home.stdout("monthly"), listed);
    let own = home.run_bare("monthly --db store.db --timezone UTC", &[]);
    assert!(own.code == Some(0) && own.stdout != listed);
}

#[test]
fn a_missing_or_faulty_price_file_fails_with_its_name() {
    let home = Home::sample();
    fs::write(home.path("faulty.json"), "{\n\"m\": {\"input\": 1}}").unwrap();
    for (name, cause) in [("missing.json", "os error"), ("faulty.json", "line 2")] {
        let outcome = home.run(&format!("daily --prices {name}"));
        assert_eq!((outcome.code, outcome.stdout.as_str()), (Some(1), ""));
        assert!(
            outcome.stderr.contains(name) && outcome.stderr.contains(cause),
            "{}",
            outcome.stderr
        );
    }
}

#[test]
fn without_agents_it_says_where_it_looked() {
    let home = Home::empty();
    for words in ["report", "breaks", "sessions", "daily", "steps"] {
        let outcome = home.run(words);
        assert_eq!((outcome.code, outcome.stdout.as_str()), (Some(0), ""));
        assert!(outcome.stderr.contains(".claude") && outcome.stderr.contains("--demo"), "{words}");
    }
    assert_eq!(home.run("daily --format json").stdout, "[]\n");
    assert_eq!(home.stdout("status").lines().count(), 1);
    assert!(home.json("status").is_null());
}

#[test]
fn a_filter_that_matches_nothing_is_told_apart() {
    let outcome = Home::sample().run("report --project nowhere");
    assert!(outcome.stderr.starts_with("No step matches the filters."));
    assert!(outcome.stderr.contains("claude-code, codex"));
}

#[cfg(unix)]
#[test]
fn a_dot_is_the_project_in_the_working_folder() {
    use std::sync::Arc;

    let home = Home::empty();
    let here = home.path("").canonicalize().unwrap().display().to_string();
    let mut calls = stepfeed_insight::demo::sessions(crate::home::NOW_MS).concat();
    let labels = Arc::make_mut(&mut calls[0].labels);
    (labels.session, labels.project) = ("here".into(), Some(here));
    stepfeed_feed::Feed::open(home.path("store.db")).unwrap().insert(calls).unwrap();
    assert_eq!(home.json("report --project .")["totals"]["steps"], 1);
}

#[test]
fn an_unknown_or_ambiguous_session_fails() {
    let home = Home::sample();
    for (id, message) in [("zzz", "no session"), ("019b", "019b6f2e (codex), 019b5a71 (codex)")] {
        let outcome = home.run(&format!("session {id}"));
        assert_eq!(outcome.code, Some(1));
        assert!(outcome.stderr.contains(message), "{}", outcome.stderr);
    }
}

#[test]
fn the_demo_and_completions_leave_no_file_behind() {
    let home = Home::empty();
    for words in REPORTS {
        assert_eq!(home.run_bare(&format!("{words} --demo --since 7d"), &[]).code, Some(0));
    }
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(home.run_bare(&format!("completions {shell}"), &[]).stdout.contains("weekly"));
    }
    assert_eq!(fs::read_dir(home.path("")).unwrap().count(), 0);
}
