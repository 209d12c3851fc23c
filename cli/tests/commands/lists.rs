//! Grouping, sorting and cutting.

use serde_json::Value;

use crate::home::Home;

fn column(rows: &[Value], member: &str) -> Vec<f64> {
    rows.iter().map(|row| row[member].as_f64().unwrap_or(0.0)).collect()
}

#[test]
fn a_sorted_list_is_the_same_rows_and_a_limit_keeps_its_top() {
    let home = Home::sample();
    for (list, sort, member) in [
        ("daily", "cost", "cost_usd"),
        ("hourly --by model", "waste", "wasted_usd"),
        ("weekly --by harness,model", "steps", "steps"),
        ("breaks", "time", "occurred_at_ms"),
        ("steps", "time", "occurred_at_ms"),
        ("sessions --harness codex,gemini", "cost", "cost_usd"),
    ] {
        let mut expected = column(&home.rows(list), member);
        expected.sort_by(|a, b| b.total_cmp(a));
        let sorted = home.rows(&format!("{list} --sort {sort}"));
        assert_eq!(column(&sorted, member), expected, "{list}");
        let top = format!("{list} --sort {sort} --limit 2");
        assert_eq!(home.rows(&top), sorted[..2], "{list}");
        assert!(home.stdout(&top).contains(&format!("{} more ", sorted.len() - 2)), "{list}");
    }
}

#[test]
fn a_limit_alone_keeps_the_latest_of_a_list_that_runs_forward() {
    let home = Home::sample();
    for list in ["daily", "steps"] {
        assert!(home.rows(list).ends_with(&home.rows(&format!("{list} --limit 2"))), "{list}");
    }
    let total = |words| {
        home.stdout(words).lines().find(|it| it.starts_with("Total")).map(|it| it.replace(' ', ""))
    };
    assert_eq!(total("daily --limit 2").unwrap(), total("daily").unwrap());
}

#[test]
fn a_session_is_ranked_with_its_subagents_and_keeps_them() {
    let home = Home::sample();
    let family = home.rows("sessions --session 7c41 --sort cost --limit 1");
    let costs = column(&family, "cost_usd");
    assert!(costs.len() > 1);
    let with_subagents = family[0]["cost_with_subagents_usd"].as_f64().unwrap();
    assert!((with_subagents - costs.iter().sum::<f64>()).abs() < 1e-9);
    assert!(home.stdout("sessions").contains(&format!("${with_subagents:.2}")));
}

#[test]
fn a_cause_selects_the_steps_that_broke_for_it() {
    let home = Home::sample();
    let mut expired = home.rows("breaks");
    expired.retain(|row| row["cause"] == "expired");
    assert_eq!(home.rows("breaks --cause Expired"), expired);
    assert_eq!(home.rows("steps --cause expired").len(), expired.len());
    assert_eq!(home.json("report --cause expired")["totals"]["steps"], expired.len());
}

#[test]
fn a_wrong_value_is_answered_with_the_right_ones() {
    let home = Home::sample();
    for (words, hint) in [
        ("daily --by colour", "model, project"),
        ("breaks --sort size", "cost, waste"),
        ("breaks --cause old", "expired"),
        ("sessions --limit 0", "above 0"),
    ] {
        let outcome = home.run(words);
        assert!(outcome.code == Some(2) && outcome.stderr.contains(hint), "{}", outcome.stderr);
    }
}

#[test]
fn the_report_splits_its_totals_and_compares_them_with_the_period_before() {
    let home = Home::sample();
    let words = "report --since 2026-12-19 --until 2026-12-20 --by harness,project";
    let report = home.json(words);
    let steps = column(report["groups"].as_array().unwrap(), "steps");
    assert_eq!(steps.iter().sum::<f64>(), report["totals"]["steps"].as_f64().unwrap());

    let before = &home.json("report --since 2026-12-17 --until 2026-12-18")["totals"];
    assert_eq!(report["comparison"][1]["cost_usd"], before["cost_usd"]);
    let spend =
        format!("2026-12-17 to 2026-12-18: spend ${:.2} →", before["cost_usd"].as_f64().unwrap());
    assert!(home.stdout(words).contains(&spend), "{}", home.stdout(words));
}
