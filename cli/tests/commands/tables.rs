//! What people see.

use std::sync::Arc;

use crate::home::{Home, REPORTS, tables};

#[test]
fn the_sample_in_every_table() {
    let home = Home::sample();
    let shown: Vec<_> =
        tables().map(|words| format!("$ stepfeed {words}\n{}", home.stdout(words))).collect();
    insta::assert_snapshot!(shown.join("\n"));
}

#[test]
fn the_report_is_the_default() {
    let home = Home::sample();
    assert_eq!(home.stdout(""), home.stdout("report"));
}

#[test]
fn an_unknown_model_is_named_and_never_free() {
    let home =
        Home::sample_with(|call| Arc::make_mut(&mut call.labels).model = Some("house".into()));
    for words in REPORTS {
        assert!(!home.stdout(words).contains('$'), "{words}");
    }
    assert!(home.stdout("report").contains("Unpriced: house, "));
    let totals = &home.json("report")["totals"];
    assert_eq!((totals.get("cost_usd"), totals.get("wasted_usd")), (None, None));
    assert_eq!(totals["unpriced_steps"], totals["steps"]);
}

#[test]
fn a_hit_ratio_of_few_steps_is_marked() {
    let home = Home::sample_with(|call| {
        if !call.step_ref.ends_with(":2") {
            call.tokens.input = Some(call.tokens.prompt());
            (call.tokens.cache_read, call.tokens.cache_write) = (None, None);
        }
    });
    let report = home.stdout("report --session 019b5a71");
    assert!(
        report.contains("No cache breaks, but only 1 of 22 steps report cache reads"),
        "{report}"
    );
    assert!(report.contains("%? hits") && home.stdout("daily").contains("%?"), "{report}");
}

#[test]
fn the_status_line_counts_down_while_the_cache_is_warm() {
    let line = Home::empty().run_bare("status --demo", &[]).stdout;
    assert!(line.starts_with("claude-code ") && line.lines().count() == 1, "{line}");
    assert!(line.contains(" cached, cold in ") && line.contains(", then +$"), "{line}");

    let status = Home::sample().json("status");
    let last_ms = status["last_activity_ms"].as_u64().unwrap();
    assert_eq!(status["session"], "7c41e9a2");
    assert_eq!(status["cold_at_ms"], last_ms + 5 * 60_000);
}

#[test]
fn colour_comes_only_when_wanted() {
    let home = Home::empty();
    let is_coloured = |variables| home.run_bare("--demo", variables).stdout.contains('\x1b');
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}
