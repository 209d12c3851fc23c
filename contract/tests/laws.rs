//! Laws of the token sum and the verdict rules. The rules' examples are in `vectors/verdict.json`.
#![cfg(test)]

use proptest::option::of;
use proptest::prelude::*;
use stepfeed_contract::{
    Cursor, Judge, Judgement, Step, StepRow, Tokens, check_row, judge_session,
};

fn session() -> impl Strategy<Value = Vec<Step>> {
    let count = || of(prop_oneof![Just(0), 0..40_000_u64]);
    let steps = prop::collection::vec((count(), count(), count(), count()), 1..12);
    (prop::sample::select(&["codex", "pi"][..]), steps).prop_map(|(harness, steps)| {
        let step = |(at, (input, cache_read, cache_write, request_body_len))| Step {
            harness: harness.into(),
            occurred_at_ms: at,
            tokens: Tokens { input, cache_read, cache_write, ..Tokens::default() },
            request_body_len,
            ..Step::default()
        };
        (0..).zip(steps).map(step).collect()
    })
}

proptest! {
    #[test]
    fn prompt_is_the_sum_and_never_wraps([input, cache_read, cache_write]: [Option<u64>; 3]) {
        let tokens = Tokens { input, cache_read, cache_write, ..Tokens::default() };
        let sum: u128 = [input, cache_read, cache_write].into_iter().flatten().map(u128::from).sum();
        prop_assert_eq!(u128::from(tokens.prompt()), sum.min(u64::MAX.into()));

        let step = Step { tokens, ..Step::default() };
        let row = StepRow::new(Cursor::new(""), step, Default::default());
        prop_assert_eq!(check_row(&row).is_ok(), sum <= u64::MAX.into());
    }

    #[test]
    fn order_of_arrival_does_not_matter(
        (steps, shuffled) in session().prop_flat_map(|s| (Just(s.clone()), Just(s).prop_shuffle()))
    ) {
        let in_order = judge_session(&steps);
        for (step, judgement) in shuffled.iter().zip(judge_session(&shuffled)) {
            prop_assert_eq!(&judgement, &in_order[step.occurred_at_ms as usize]);
        }
    }

    #[test]
    fn a_session_may_be_split_anywhere(steps in session(), split: prop::sample::Index) {
        let split = split.index(steps.len());
        let (before, after) = steps.split_at(split);
        let reads_cache = steps.iter().any(|step| step.tokens.cache_read > Some(0));
        let mut judge = Judge::new(&steps[0].harness, reads_cache);
        let baseline = before.iter().rfind(|step| step.tokens.cache_read.is_some());
        if let Some(step) = baseline.or(before.last()) {
            judge.judge(&step.tokens, step.request_body_len);
        }
        let resumed: Vec<_> =
            after.iter().map(|step| judge.judge(&step.tokens, step.request_body_len)).collect();
        let whole = judge_session(&steps).into_iter().map(|it| Judgement { cause: None, ..it });
        prop_assert_eq!(resumed, whole.skip(split).collect::<Vec<_>>());
    }

    #[test]
    fn each_miss_has_a_cause_and_nothing_else_does(steps in session()) {
        for Judgement { verdict, cause, .. } in judge_session(&steps) {
            let is_miss = ["warning", "bust", "full_bust"].contains(&verdict.as_str());
            prop_assert_eq!(cause.is_some(), is_miss);
        }
    }
}
