//! What passes, and what a failure says.

use serde_json::{Value, json};
use stepfeed_conformance::{Breakdown, Counts, Implementation, Observed, Outcome, Question, Suite};

use crate::{folder_of, pure};

struct VendingMachine;

impl Implementation for VendingMachine {
    fn observe(&mut self, _area: &str, question: &Question) -> Result<Observed, Breakdown> {
        const TOFFEE: u64 = 80;
        Ok(serde_json::from_value(match question {
            Question::Pure { input, .. } if input == "toffee" => json!({"cents": TOFFEE}),
            Question::Pure { input, .. } => {
                json!({"error": true, "message": format!("no {input}")})
            }
            Question::Scenario { given, .. } => {
                let coins = given["coins"].as_array().ok_or("no coins")?;
                json!({"change": coins.iter().filter_map(Value::as_u64).sum::<u64>() - TOFFEE})
            }
        })?)
    }
}

/// Observes its input.
struct Mirror;

impl Implementation for Mirror {
    fn observe(&mut self, _area: &str, question: &Question) -> Result<Observed, Breakdown> {
        let Question::Pure { input, .. } = question else { unreachable!() };
        Ok(serde_json::from_value(input.clone())?)
    }
}

#[test]
fn a_toy_passes_vectors_of_an_unrelated_domain() {
    let folder = folder_of(&[
        pure("vending.price", json!("toffee"), json!({"cents": 80})),
        pure("vending.sold-out", json!("mint"), json!({"error": true, "errorContains": ["mint"]})),
        json!({
            "id": "vending.change", "source": "VEND-2", "summary": "It gives change.",
            "kind": "scenario", "given": {"coins": [50, 50]}, "when": "buy toffee",
            "expect": {"change": 20}, "uncertain": true, "notes": "The manual is silent.",
        }),
    ]);
    let report = Suite::load(folder.path()).unwrap().run(&mut VendingMachine);
    assert_eq!(report.counts(), Counts { passed: 2, uncertain: 1, failed: 0, skipped: 0 });
    assert!(report.is_success());
}

#[test]
fn a_failure_names_the_member_that_differs() {
    let refusal = json!({"error": true, "message": "out of toffee"});
    for (expect, observed, differing) in [
        (json!({"a": 1}), json!({"a": 1.0, "b": 2}), None),
        (json!({"a": 1}), json!({"a": 1.5}), Some("a")),
        (json!({"a": 1}), json!({"a": "1"}), Some("a")),
        (json!({"a": u64::MAX}), json!({"a": u64::MAX - 1}), Some("a")),
        (json!({"a": null}), json!({}), Some("a")),
        (json!({"a": {"b": 1}}), json!({"a": {"b": 1, "c": null}}), Some("a.c")),
        (json!({"a": [{"b": 1}]}), json!({"a": [{}]}), Some("a[0].b")),
        (json!({"a": [1]}), json!({"a": [1, 2]}), Some("a[1]")),
        (json!({"a": [1, 2]}), json!({"a": [2, 1]}), Some("a[0]")),
        (json!({"a": 1}), json!({"a": 1, "error": true}), Some("error")),
        (json!({"error": false}), json!({}), None),
        (json!({"error": true}), json!({}), Some("error")),
        (json!({"error": true}), json!({"error": "yes"}), Some("error")),
        (json!({"error": true, "errorContains": "toffee"}), refusal.clone(), None),
        (json!({"error": true, "errorContains": ["out", "mint"]}), refusal, Some("errorContains")),
        (json!({"valid": false}), json!({}), Some("valid")),
        (json!({"none": true}), json!({}), Some("none")),
        (json!({"none": true}), json!({"none": true}), None),
    ] {
        let folder = folder_of(&[pure("vending.a", observed.clone(), expect.clone())]);
        let report = Suite::load(folder.path()).unwrap().run(&mut Mirror);
        let member = match &report.results[0].1 {
            Outcome::Failed(failure) => Some(failure.member.as_deref().unwrap()),
            _ => None,
        };
        assert_eq!(member, differing, "{expect} against {observed}");
        assert_eq!(report.is_success(), differing.is_none());
    }
}

#[test]
fn an_uncertain_vector_must_pass_too() {
    let mut vector = pure("vending.price", json!("toffee"), json!({"cents": 90}));
    vector["uncertain"] = json!(true);
    let report = Suite::load(folder_of(&[vector]).path()).unwrap().run(&mut VendingMachine);
    assert_eq!(report.counts(), Counts { failed: 1, ..Counts::default() });
    assert!(report.to_string().starts_with(
        "FAIL vending.price (vending.md, VEND-1)\n  What a snack costs.\n  cents: expected 90, observed 80\n"
    ));
}
