//! The shape of the command line, and its help.

use crate::home::Home;

#[test]
fn options_and_paths_may_come_before_the_command() {
    let home = Home::sample();
    let store = "--home . --db store.db --timezone UTC";
    for (before, after) in [
        ("--format=csv --since 2026-12-19 daily --by model", "daily --by model --since 2026-12-19"),
        ("--format csv --project daily sessions", "sessions --project daily"),
        ("--format csv session 7c41", "session 7c41"),
    ] {
        let outcome = home.run_bare(&format!("{store} {before}"), &[]);
        assert_eq!(outcome.code, Some(0), "{before}: {}", outcome.stderr);
        assert_eq!(outcome.stdout, home.run(&format!("{after} --format csv")).stdout);
    }
    home.write("empty/notes.txt", "");
    let outcome = home.run_bare("./empty --db store.db session 7c41", &[]);
    assert!(outcome.stdout.contains("session 7c41e9a2"), "{}", outcome.stderr);
}

#[test]
fn json_is_a_format() {
    let home = Home::sample();
    assert_eq!(home.stdout("daily --json"), home.stdout("daily --format json"));
    assert_eq!(home.run("daily --json --format csv").code, Some(2));
}

#[test]
fn a_command_shows_only_the_options_that_apply_to_it() {
    let help = |command| Home::empty().run_bare(&format!("{command} --help"), &[]).stdout;
    assert!(help("daily").contains("--since") && !help("daily").contains("html"));
    assert!(help("report").contains("csv, html"));
    assert!(help("doctor").contains("--db") && !help("doctor").contains("--since"));
    assert!(!help("rescan").contains("--format") && !help("completions").contains("--db"));
    assert!(help("").contains("Count usage:\n  sessions "));
}
