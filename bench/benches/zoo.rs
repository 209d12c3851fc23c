//! Reading a task, beside serde_json merely skipping the same bytes.
//!
//! The files have about the 15 KB per request of published ones. What a body holds matters, since
//! escapes slow both readers down, so there is a file for prose, for code and for JSON.
#![allow(missing_docs, clippy::unwrap_used)]

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use stepfeed_zoo_adapter::{UnknownKinds, parse_task};

const REQUESTS: usize = 30;
const PROSE: &str = include_str!("../../LICENSE");
const CODE: &str = include_str!("../../zoo-adapter/src/stores.rs");
const JSON: &str = "{\n  \"name\": \"left-pad\",\n  \"version\": \"1.3.0\",\n  \"dev\": true\n},\n";

/// Old Roo keeps each user turn in the usage record, encoded twice. Zoo does not.
fn task(sample: &str, has_request: bool) -> Vec<u8> {
    let body = |length| sample.chars().cycle().take(length).collect::<String>();
    let request = format!(
        "{}\n<environment_details>\n{}<model>claude-sonnet-4-5</model>\n</environment_details>",
        body(7_000),
        "src/components/panel.tsx\n".repeat(30),
    );
    let counts =
        r#""tokensIn":41000,"tokensOut":350,"cacheWrites":900,"cacheReads":40000,"cost":0.02"#;
    let (record, tool) = if has_request {
        (format!(r#"{{"request":{},{counts}}}"#, json!(request)), body(3_000))
    } else {
        (format!(r#"{{"apiProtocol":"anthropic",{counts}}}"#), body(10_000))
    };
    let turn = [
        ("say", "api_req_started", record),
        ("say", "reasoning", PROSE.to_owned()),
        ("say", "text", body(600)),
        ("ask", "tool", json!({"tool": "appliedDiff", "diff": tool}).to_string()),
        ("say", "checkpoint_saved", "5d41402abc4b2a76b9719d911017c592aaf4c61d".to_owned()),
    ];
    let messages = (1_798_000_000_000_u64..).zip(turn.iter().cycle().take(REQUESTS * turn.len()));
    let messages = messages
        .map(|(ts, (side, kind, text))| json!({"ts": ts, "type": side, *side: kind, "text": text}));
    serde_json::to_vec(&Value::from_iter(messages)).unwrap()
}

fn zoo(criterion: &mut Criterion) {
    for (product, has_request) in [("roo", true), ("zoo", false)] {
        for (content, sample) in [("prose", PROSE), ("code", CODE), ("json", JSON)] {
            let file = task(sample, has_request);
            let read = || parse_task(black_box(&file), UnknownKinds::Refuse).unwrap();
            let skip = || serde_json::from_slice::<IgnoredAny>(black_box(&file)).unwrap();
            assert_eq!(read().steps.len(), REQUESTS);

            let mut group = criterion.benchmark_group(format!("{product}_{content}"));
            group.throughput(Throughput::Bytes(file.len() as u64));
            group.bench_function("read", |bencher| bencher.iter(read));
            group.bench_function("serde_json_skip", |bencher| bencher.iter(skip));
        }
    }
}

criterion_group!(benches, zoo);
criterion_main!(benches);
