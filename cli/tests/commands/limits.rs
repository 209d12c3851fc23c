//! `stepfeed limits`, from agents' own records.

use serde_json::{Value, json};

use crate::home::{Home, NOW_MS};

const HOUR_MS: u64 = 3_600_000;

fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

fn claude_home(refusal_text: &str) -> Home {
    let record = |id: &str, at_ms: u64, model: &str, input: u64| {
        let content = [json!({"type": "text", "text": refusal_text})];
        let message =
            json!({"id": id, "model": model, "usage": {"input_tokens": input}, "content": content});
        json!({"type": "assistant", "sessionId": "s1", "timestamp": at_ms, "message": message})
    };
    let mut refusal = record("b", NOW_MS + HOUR_MS, "<synthetic>", 0);
    (refusal["error"], refusal["isApiErrorMessage"]) = ("rate_limit".into(), true.into());
    let home = Home::empty();
    let call = record("a", NOW_MS + 1000, "claude-sonnet-4-5", 1000);
    home.write(".claude/projects/p/s1.jsonl", lines([call, refusal]));
    home
}

fn hit_window(home: &Home) -> Value {
    home.rows("limits").into_iter().find(|row| row["limit_hits"] == 1).unwrap()
}

#[test]
fn claude_codes_refusal_is_shown_and_counts_as_no_call() {
    let home = claude_home("PRIVATE");
    let window = hit_window(&home);
    assert_eq!(
        (&window["inferred"], &window["hit_at_ms"]),
        (&json!(true), &json!(NOW_MS + HOUR_MS))
    );
    assert_eq!(window["resets_at_ms"], NOW_MS + 5 * HOUR_MS);
    assert_eq!(window["sessions"][0]["session"], "s1");
    assert!(home.stdout("blocks").contains("Limit hit at 2026-12-20 13:00."));

    let day = &home.rows("daily")[0];
    assert_eq!((&day["steps"], &day["unpriced_steps"]), (&json!(1), &json!(0)));
    assert_eq!((home.rows("steps").len(), home.rows("session s1").len()), (1, 1));
}

#[test]
fn the_reset_that_a_refusal_names_is_the_windows_end() {
    // It is 13:00 UTC, and Madrid is an hour ahead.
    for (text, minutes, hours) in [
        ("You've hit your limit · resets 5pm (Europe/Madrid)", 300, 4.0),
        ("5-hour limit reached ∙ resets 3:30pm (UTC)", 300, 3.5),
        ("You've hit your limit · resets 9am (UTC)", 10_080, 21.0),
        ("You've hit your weekly limit · resets 2pm (UTC)", 10_080, 2.0),
        ("You've hit your limit · resets Dec 23, 12am (UTC)", 10_080, 60.0),
    ] {
        let window = hit_window(&claude_home(text));
        assert_eq!(
            (&window["window_minutes"], &window["inferred"]),
            (&json!(minutes), &json!(false))
        );
        assert_eq!(window["resets_at_ms"], NOW_MS + (hours * HOUR_MS as f64) as u64, "{text}");
    }
}

#[test]
fn codexs_own_figures_are_used() {
    let resets_at = (NOW_MS + 2 * HOUR_MS) / 1000;
    let event = |minute: u64, info: Value, used: f64| {
        let limits = json!({
            "limit_id": "codex",
            "primary": {"used_percent": used, "window_minutes": 300, "resets_at": resets_at + minute},
            "secondary": {"used_percent": 7.0, "window_minutes": 10_080, "resets_at": resets_at + 9000},
        });
        let payload = json!({"type": "token_count", "info": info, "rate_limits": limits});
        let at = jiff::Timestamp::from_millisecond((NOW_MS + minute * 60_000) as i64).unwrap();
        json!({"timestamp": at.to_string(), "type": "event_msg", "payload": payload})
    };
    let info = |total: u64| {
        let usage = |input| json!({"input_tokens": input, "cached_input_tokens": 0, "output_tokens": 0, "total_tokens": input});
        json!({"total_token_usage": usage(total), "last_token_usage": usage(1000)})
    };
    let start = json!({"timestamp": "2026-12-20T11:59:00Z", "type": "session_meta", "payload": {"id": "t1"}});
    let home = Home::empty();
    let events =
        [event(1, info(1000), 90.0), event(2, info(2000), 99.0), event(3, info(2000), 100.0)];
    home.write(".codex/sessions/rollout-t1.jsonl", lines([start].into_iter().chain(events)));

    let members = ["window_minutes", "used_percent", "limit_hits", "steps", "inferred"];
    let rows: Vec<_> =
        home.rows("limits").iter().map(|row| members.map(|it| row[it].clone())).collect();
    assert_eq!(json!(rows), json!([[300, 100.0, 1, 2, false], [10_080, 7.0, 0, 2, false]]));
}

#[test]
fn the_open_window_has_a_burn_rate() {
    let shown = Home::empty().run_bare("limits --open --demo --harness claude-code", &[]).stdout;
    assert!(
        shown.contains("Open. Resets in ") && shown.contains(" an hour, it ends at $"),
        "{shown}"
    );
}

#[test]
fn an_agent_with_no_limits_is_not_taken_for_no_calls() {
    let run = |filter| Home::empty().run_bare(&format!("limits --demo {filter}"), &[]);
    let unnamed = run("--model gemini");
    assert!(unnamed.stdout.is_empty() && unnamed.stderr.contains("name it with --harness"));
    assert!(run("--harness gemini").stdout.contains("~ Inferred"));
}
