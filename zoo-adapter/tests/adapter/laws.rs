//! Laws that hold for any task.

use proptest::prelude::*;
use serde_json::{Map, Value, json};

use crate::{parse, say, started};

type Record = Map<String, Value>;

fn record() -> impl Strategy<Value = Record> {
    let name = prop::sample::select(&["tokensIn", "tokensOut", "cost"]).prop_map(str::to_owned);
    let value = prop::option::of(0..4_u8).prop_map(Value::from);
    prop::collection::vec((name, value), 0..4).prop_map(Record::from_iter)
}

/// Pairs as one matches brackets: a start's finish is where the depth first returns to zero.
fn naive_merge(messages: &[(bool, Record)], start: usize) -> Record {
    let mut depth = 0;
    let finish = messages[start..].iter().find(|(is_start, _)| {
        depth += if *is_start { 1 } else { -1 };
        depth == 0
    });
    let mut merged = messages[start].1.clone();
    merged.extend(finish.into_iter().flat_map(|(_, record)| record.clone()));
    merged
}

proptest! {
    #[test]
    fn pairing_agrees_with_a_naive_model(
        messages in prop::collection::vec((any::<bool>(), record()), 0..12),
    ) {
        let file: Value = (1..).zip(&messages).map(|(ts, (is_start, record))| {
            let kind = if *is_start { "api_req_started" } else { "api_req_finished" };
            say(ts, kind, &json!(record).to_string())
        }).collect();

        let expected: Vec<_> = (0..messages.len()).filter(|&at| messages[at].0).filter_map(|at| {
            let merged = naive_merge(&messages, at);
            let positive = |name| merged.get(name).and_then(Value::as_u64).filter(|&count| count > 0);
            let (input, output) = (positive("tokensIn"), positive("tokensOut"));
            input.or(output).map(|_| (at as u64 + 1, input, output, positive("cost").map(|cost| cost as f64)))
        }).collect();
        let steps = parse(file.to_string())?.steps.into_iter();
        let found: Vec<_> =
            steps.map(|step| (step.ts, step.tokens.input, step.tokens.output, step.cost_usd)).collect();
        prop_assert_eq!(found, expected);
    }

    #[test]
    fn the_parts_add_up_to_the_prompt(
        input in 1..1_000_000_u64,
        [writes, reads] in prop::array::uniform(prop_oneof![Just(0), 1..1_000_000_u64]),
        is_old_roo: bool,
    ) {
        let prompt = input + writes + reads;
        let (ts, tokens_in) =
            if is_old_roo { (1_750_000_000_000, input) } else { (1_790_000_000_000, prompt) };
        let record = json!({
            "apiProtocol": "anthropic", "tokensIn": tokens_in, "cacheWrites": writes, "cacheReads": reads,
        });
        let tokens = parse(json!([started(ts, &record)]).to_string())?.steps[0].tokens;
        prop_assert_eq!((tokens.input, tokens.prompt()), (Some(input), prompt));
    }

    #[test]
    fn no_request_text_changes_the_counts(request in r#"(\\|"|,|\n|é|\}|"tokensIn":5|<){0,40}"#) {
        let text = format!(r#"{{"request":{},"tokensIn":8}}"#, json!(request));
        let file = json!([say(1, "text", &request), say(2, "api_req_started", &text)]);
        prop_assert_eq!(parse(file.to_string())?.totals().context_tokens, Some(8));
    }

    #[test]
    fn no_damage_panics_or_invents_a_step(at: prop::sample::Index, damage in r#"[\\"{}\[\],:e0 ]{0,3}"#) {
        let mut file = json!([started(1, &json!({"request": "<model>\"", "tokensIn": 8}))]).to_string();
        let at = at.index(file.len());
        file.replace_range(at..=at, &damage);
        prop_assert!(parse(file).map_or(0, |task| task.steps.len()) <= 1);
    }
}
