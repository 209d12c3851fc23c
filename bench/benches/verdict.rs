//! Judging a session, whole and one step at a time.
#![allow(missing_docs)]

mod support;

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use stepfeed_contract::{Judge, judge_session};

const STEPS: u64 = 5_000;

fn verdict(criterion: &mut Criterion) {
    let mut steps = support::session(STEPS);
    let mut group = criterion.benchmark_group("verdict");
    group.throughput(Throughput::Elements(STEPS));
    group.bench_function("step_by_step", |bencher| {
        bencher.iter(|| {
            let mut judge = Judge::new("claude-code", true);
            for step in &steps {
                black_box(judge.judge(&step.tokens, None));
            }
        });
    });
    group.bench_function("in_order", |bencher| bencher.iter(|| judge_session(black_box(&steps))));
    fastrand::Rng::with_seed(2).shuffle(&mut steps);
    group.bench_function("shuffled", |bencher| bencher.iter(|| judge_session(black_box(&steps))));
}

criterion_group!(benches, verdict);
criterion_main!(benches);
