//! Where Kilo Code differs from opencode and Roo Code, and no case shows it.

use serde_json::json;
use stepfeed_harnesses::Event;

use crate::scratch::Scratch;
use crate::support::{T0, case};

#[test]
fn a_subagents_cost_is_not_counted_in_its_parents_call_too() {
    let scratch = Scratch::with(&case("kilo-subagent-fork").files);
    for call in scratch.calls() {
        let count = |count: Option<u64>| count.unwrap() as f64 / 1e6;
        let tokens = call.tokens;
        let at_list_prices = 3.0 * count(tokens.input)
            + 0.3 * count(tokens.cache_read)
            + 3.75 * count(tokens.cache_write)
            + 15.0 * count(tokens.output);
        assert!((call.cost_usd.unwrap() - at_list_prices).abs() < 1e-9, "{}", call.step_ref);
    }
}

#[test]
fn no_rule_of_an_opencode_version_applies_and_the_folder_decides_the_harness() {
    let scratch = Scratch::new();
    let message = json!({
        "role": "assistant", "providerID": "anthropic", "finish": "stop", "time": {"created": T0},
        "tokens": {"input": 1_000, "output": 5, "cache": {"read": 700, "write": 200}},
    });
    let tables = format!(
        "CREATE TABLE session AS SELECT 's' AS id, '1.3.4' AS version;
        CREATE TABLE message AS SELECT 'm' AS id, 's' AS session_id, '{message}' AS data"
    );
    scratch.database(".local/share/kilo/opencode-dev.db", &tables);
    let [row] = &scratch.rows()[..] else { panic!("one row") };
    assert_eq!((&*row.harness, row.input), ("kilo", Some(1_000)));
}

#[test]
fn classic_tasks_are_found_in_every_host_and_tell_when_a_gateway_changed_hosts() {
    let request = |(at, host): (u64, &str)| {
        let usage = json!({"tokensIn": 900, "inferenceProvider": host});
        json!({"ts": T0 + at, "type": "say", "say": "api_req_started", "text": usage.to_string()})
    };
    let task = json!([(1, "Groq"), (2, "Groq"), (3, "Together")].map(request)).to_string();
    for store in [".kilocode/cli/global", ".kilocode/globalStorage/Kilo Code.kilo-code", "custom"] {
        let scratch = Scratch::new();
        let settings = json!({"kilo-code.customStoragePath": scratch.path("custom")});
        scratch.write(".vscode-server/data/User/settings.json", settings.to_string());
        scratch.write(format!("{store}/tasks/t/ui_messages.json"), &task);
        let calls = scratch.calls();
        let changes =
            calls.iter().map(|it| (&*it.labels.harness, it.events.contains(Event::RouteChanged)));
        assert_eq!(
            Vec::from_iter(changes),
            [("kilo", false), ("kilo", false), ("kilo", true)],
            "{store}"
        );
    }
}
