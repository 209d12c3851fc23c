//! `stepfeed check` passes only what it knows to be within the limits.

use std::sync::Arc;

use serde_json::Value;

use crate::home::Home;

/// The exit status, and the reasons for it.
fn check(home: &Home, limits: &str) -> (i32, String) {
    let outcome = home.run(&format!("check {limits} --json"));
    let document: Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert_eq!(document["passed"], outcome.code == Some(0));
    let reasons = document["failures"].as_array().unwrap().iter();
    let reasons = Vec::from_iter(reasons.map(|it| it["reason"].as_str().unwrap()));
    (outcome.code.unwrap(), reasons.join(" "))
}

fn with_model(model: &str) -> Home {
    Home::sample_with(|call| {
        let labels = Arc::make_mut(&mut call.labels);
        (labels.model, labels.provider, labels.service_tier_applied) =
            (Some(model.into()), None, None);
        call.cost_usd = None;
    })
}

#[test]
fn a_limit_is_dollars_or_a_share() {
    let home = with_model("claude-sonnet-4-5");
    let month = &home.rows("monthly")[0];
    let [cost, waste] = ["cost_usd", "wasted_usd"].map(|name| month[name].as_f64().unwrap());
    let share = 100.0 * waste / cost;
    for (limits, expected) in [
        (format!("--max-waste ${waste} --max-cost {cost}"), (0, "")),
        (format!("--max-waste {}%", share + 0.01), (0, "")),
        (format!("--max-waste {}%", share - 0.01), (1, "waste_above_limit")),
        (format!("--max-waste {}", waste - 0.01), (1, "waste_above_limit")),
        (format!("--max-cost {}", cost - 0.01), (1, "cost_above_limit")),
    ] {
        assert_eq!(check(&home, &limits), (expected.0, expected.1.into()), "{limits}");
    }
    let worst = home.rows("breaks")[0]["wasted_usd"].as_f64().unwrap();
    let table = home.run("check --max-waste 0").stdout;
    assert!(table.contains(&format!("${worst:.2}")) && table.contains("above the limit of $0.00"));

    for wrong in ["", "--max-waste .50", "--max-waste 101%", "--max-waste 1,5", "--max-cost 5%"] {
        assert_eq!(home.run(&format!("check {wrong}")).code, Some(2), "{wrong}");
    }
}

#[test]
fn what_is_not_known_fails() {
    let unpriced = with_model("house-model");
    let unmeasured = Home::sample_with(|call| call.tokens.cache_read = None);
    for (home, limits, reason) in [
        (&Home::empty(), "--max-waste 100%", "no_calls"),
        (&unpriced, "--max-cost 9999 --until 2001-01-01", "no_calls"),
        (&unpriced, "--max-waste 100%", "unpriced_breaks"),
        (&unpriced, "--max-cost 9999", "unpriced_calls"),
        (&unmeasured, "--max-waste 100%", "unmeasured"),
    ] {
        assert_eq!(check(home, limits), (1, reason.into()));
    }
}
