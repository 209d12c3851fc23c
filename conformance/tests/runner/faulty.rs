//! Adapters with the mistakes that people really make. The project's vectors must catch each.
//!
//! A faulty adapter is stepfeed's own, behind a function that misreads the question.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Map, Value, json};
use stepfeed_conformance::{Breakdown, Implementation, Observed, Question, Stepfeed, Suite};

type Misread = fn(&mut Value);

struct Faulty(Misread);

impl Implementation for Faulty {
    fn observe(&mut self, area: &str, question: &Question) -> Result<Observed, Breakdown> {
        let mut question = question.clone();
        match &mut question {
            Question::Pure { input, .. } => self.0(input),
            Question::Scenario { given, .. } => self.0(&mut given["actions"]),
        }
        Stepfeed.observe(area, &question)
    }
}

/// Asserts that each adapter fails the vector that is named with it.
fn each_fails(faults: &[(&str, Misread)]) {
    let all = Suite::load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../vectors")).unwrap();
    for &(id, misread) in faults {
        let cases = all.cases.iter().filter(|case| case.id == id).cloned().collect();
        let report = Suite { cases }.run(&mut Faulty(misread));
        assert_eq!(report.counts().failed, 1, "{id}");
        assert!(!report.to_string().contains("no answer"), "{report}");
    }
}

/// Visits every object, those inside a string of JSON too.
fn each_object(value: &mut Value, visit: &mut dyn FnMut(&mut Map<String, Value>)) {
    match value {
        Value::Object(members) => {
            visit(members);
            members.values_mut().for_each(|member| each_object(member, visit));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| each_object(item, visit)),
        Value::String(text) => {
            if let Ok(mut inner @ Value::Object(_)) = serde_json::from_str(text) {
                let before = inner.clone();
                each_object(&mut inner, visit);
                if inner != before {
                    *text = inner.to_string();
                }
            }
        }
        _ => {}
    }
}

fn change_numbers(value: &mut Value, name: &str, mut change: impl FnMut(u64) -> u64) {
    each_object(value, &mut |members| {
        if let Some(number) = members.get(name).and_then(Value::as_u64) {
            members[name] = change(number).into();
        }
    });
}

fn cut_to_32_bits(value: &mut Value, name: &str) {
    change_numbers(value, name, |number| (number as u32).into());
}

fn round_to_double(value: &mut Value, name: &str) {
    change_numbers(value, name, |number| number as f64 as u64);
}

/// Deals the same numbers out again, so that their order is that which their texts had.
fn sort_as_text(value: &mut Value, name: &str) {
    let mut numbers = BTreeSet::new();
    change_numbers(value, name, |number| {
        numbers.insert(number);
        number
    });
    let by_value = Vec::from_iter(numbers);
    let mut by_text = by_value.clone();
    by_text.sort_by_key(u64::to_string);
    change_numbers(value, name, |number| {
        by_value[by_text.iter().position(|&it| it == number).unwrap()]
    });
}

fn take_zero_as_absent(value: &mut Value, name: &str) {
    each_object(value, &mut |members| members.retain(|key, value| key != name || *value != 0));
}

fn match_by_prefix(value: &mut Value, name: &str, prefix: &str) {
    each_object(value, &mut |members| {
        if members.get(name).and_then(Value::as_str).is_some_and(|it| it.starts_with(prefix)) {
            members[name] = prefix.into();
        }
    });
}

fn take_true_as_one(value: &mut Value, name: &str) {
    each_object(value, &mut |members| {
        if members.get(name) == Some(&json!(true)) {
            members[name] = 1.into();
        }
    });
}

#[test]
fn of_verdicts() {
    each_fails(&[
        ("verdict.order.above-32-bits", |it| cut_to_32_bits(it, "occurred_at_ms")),
        ("verdict.order.as-numbers", |it| sort_as_text(it, "occurred_at_ms")),
        ("verdict.size.own-zero", |it| take_zero_as_absent(it, "request_body_len")),
        ("verdict.never-read.name-with-suffix", |it| match_by_prefix(it, "harness", "codex")),
        ("verdict.order.above-53-bits", |it| round_to_double(it, "occurred_at_ms")),
        ("verdict.size.as-numbers", |it| sort_as_text(it, "request_body_len")),
        ("verdict.retention.counts-above-32-bits", |it| cut_to_32_bits(it, "cache_read")),
        ("verdict.cause.view_version", |it| take_zero_as_absent(it, "view_version")),
        ("verdict.cause.zero-lifetime", |it| take_zero_as_absent(it, "cache_ttl_ms")),
        ("verdict.cause.model-exact", |it| match_by_prefix(it, "model", "tall-2")),
    ]);
}

#[test]
fn of_runner_events() {
    each_fails(&[
        ("runner-ids.step.real-times", |it| cut_to_32_bits(it, "finished_at_ms")),
        ("runner-ids.r3.attempt-above-53-bits", |it| round_to_double(it, "attempt")),
        ("runner-ids.step.zeros", |it| take_zero_as_absent(it, "request_body_bytes")),
        ("runner-ids.reasoning.zero-output", |it| take_zero_as_absent(it, "output_tokens")),
        ("runner-ids.r1.opencode2-exact", |it| match_by_prefix(it, "harness", "opencode")),
        ("runner-ids.r2.final-newline", |it| match_by_prefix(it, "attempt_id", "try-1")),
        ("runner-ids.closed.count-as-bool", |it| take_true_as_one(it, "input_tokens")),
    ]);
}

#[test]
fn of_zoo_tasks() {
    each_fails(&[
        ("zoo.kinds.longer-name", |it| match_by_prefix(it, "say", "api_req_started")),
        ("zoo.e2.protocol-exact", |it| match_by_prefix(it, "apiProtocol", "anthropic")),
        ("zoo.numbers.bool", |it| take_true_as_one(it, "tokensOut")),
    ]);
}

#[test]
fn of_the_codec() {
    each_fails(&[
        ("codec.round_trip.usage-steps-v1/read/row-zeros", |it| take_zero_as_absent(it, "output")),
        ("codec.reject.usage-steps-v1/rejected/read-request-bool-limit", |it| {
            take_true_as_one(it, "limit");
        }),
        ("codec.round_trip.usage-steps-v1/history/steps-reply-additions", |it| {
            round_to_double(it, "cursor");
        }),
    ]);
}

#[test]
fn of_providers() {
    each_fails(&[
        ("feed.late.times-as-numbers", |it| cut_to_32_bits(it, "occurred_at_ms")),
        ("feed.late.times-as-numbers", |it| sort_as_text(it, "occurred_at_ms")),
        ("feed.steps.back", |it| take_zero_as_absent(it, "before")),
        ("feed.replace.zero-for-absent", |it| take_zero_as_absent(it, "output")),
        ("feed.filter.no-pattern", |it| match_by_prefix(it, "harness", "pi")),
    ]);
}
