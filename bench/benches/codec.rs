//! Decoding and encoding a full page, beside the contract's reference crate.
#![allow(missing_docs, clippy::unwrap_used)]

mod support;

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use serde::Serialize;
use serde::de::DeserializeOwned;
use stepfeed_contract::{Cursor, ReadReply, StepRow, judge_session};

const ROWS: u64 = 1_000;

fn page() -> Vec<u8> {
    let steps = support::session(ROWS);
    let rows = (judge_session(&steps).into_iter().zip(steps).enumerate())
        .map(|(at, (judged, step))| StepRow::new(Cursor::new(format!("c{at:07}")), step, judged));
    let reply = ReadReply { rows: rows.collect(), next: None, through: Cursor::new("c0000999") };
    serde_json::to_vec(&reply).unwrap()
}

fn measure<Reply: Serialize + DeserializeOwned>(
    criterion: &mut Criterion,
    name: &str,
    page: &[u8],
) {
    let decode = || serde_json::from_slice::<Reply>(black_box(page)).unwrap();
    let reply = decode();
    let encode = || serde_json::to_vec(black_box(&reply)).unwrap();
    assert_eq!(encode(), page);

    let mut group = criterion.benchmark_group("codec");
    group.throughput(Throughput::Elements(ROWS));
    group.bench_function(format!("decode/{name}"), |bencher| bencher.iter(decode));
    group.bench_function(format!("encode/{name}"), |bencher| bencher.iter(encode));
}

fn codec(criterion: &mut Criterion) {
    let page = page();
    measure::<ReadReply>(criterion, "stepfeed", &page);
    measure::<cortexkit_usage_steps::ReadReply>(criterion, "reference", &page);
}

criterion_group!(benches, codec);
criterion_main!(benches);
