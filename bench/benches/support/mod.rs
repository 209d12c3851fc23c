//! The session that the codec and the verdicts are measured on.

use stepfeed_contract::{Step, Tokens};

/// A seeded session whose prompt grows, and whose cache breaks now and then.
pub(crate) fn session(steps: u64) -> Vec<Step> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut cached = 0;
    let step = |index| {
        let read = if rng.u8(..20) == 0 { cached / 4 } else { cached };
        let written = rng.u64(100..3_000);
        cached = read + written;
        Step {
            harness: "claude-code".into(),
            step_ref: format!("msg_{:024x}", rng.u64(..)),
            session: "0198c0de-5e55-7000-8000-000000000001".into(),
            occurred_at_ms: 1_798_000_000_000 + index * 9_000,
            provider: Some("anthropic".into()),
            model: Some("claude-sonnet-4-5".into()),
            tokens: Tokens {
                input: Some(rng.u64(1..50)),
                cache_read: Some(read),
                cache_write: Some(written),
                output: Some(rng.u64(20..2_000)),
                ..Tokens::default()
            },
            finish: Some("tool_use".into()),
            ..Step::default()
        }
    };
    (0..steps).map(step).collect()
}
