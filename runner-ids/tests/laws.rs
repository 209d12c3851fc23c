//! Laws of identities and events. The examples of each rule are in the `runner-ids` vectors.
#![cfg(test)]

use proptest::prelude::*;
use stepfeed_contract::{Cursor, Judgement, StepRow, check_row};
use stepfeed_runner_ids::{StepEvent, StepTriple};

fn event() -> StepEvent {
    StepEvent {
        runner: "example-runner".into(),
        run_id: "run".into(),
        step_id: "step".into(),
        attempt: 1,
        session: "s".into(),
        ..StepEvent::default()
    }
}

fn count() -> impl Strategy<Value = Option<u64>> {
    prop::option::of(prop_oneof![0..100_u64, u64::MAX - 100..])
}

proptest! {
    #[test]
    fn an_r3_identity_parses_back(run_id in "[^#]{1,6}", step_id in "[^#]{1,6}", attempt in 1_u64..) {
        let event = StepEvent { run_id, step_id, attempt, ..event() };
        let triple: StepTriple = event.identity()?.step_ref.parse()?;
        prop_assert_eq!(
            (triple.run_id(), triple.step_id(), triple.attempt()),
            (event.run_id.as_str(), event.step_id.as_str(), attempt)
        );
    }

    #[test]
    fn a_text_that_parses_is_written_back_unchanged(text in "[a#]{0,2}#[a#]{0,2}#[+01]{0,3}") {
        if let Ok(triple) = text.parse::<StepTriple>() {
            prop_assert_eq!(triple.to_string(), text);
        }
    }

    #[test]
    fn an_accepted_event_makes_a_valid_row(
        [input_tokens, cached_input_tokens, cache_write_tokens, output_tokens, reasoning_tokens]
            in prop::array::uniform(count()),
        reasoning_included_in_output: Option<bool>,
    ) {
        let event = StepEvent {
            input_tokens, cached_input_tokens, cache_write_tokens, output_tokens, reasoning_tokens,
            reasoning_included_in_output, ..event()
        };
        prop_assert_eq!(&serde_json::from_str::<StepEvent>(&serde_json::to_string(&event)?)?, &event);
        if let Ok(step) = event.into_step() {
            check_row(&StepRow::new(Cursor::new("c"), step, Judgement::default()))?;
        }
    }
}

#[test]
fn an_array_is_no_event() {
    let error = serde_json::from_str::<StepEvent>(r#"["example-runner"]"#).unwrap_err();
    assert!(error.to_string().contains("expected a JSON object"), "{error}");
}
