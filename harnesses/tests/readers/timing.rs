//! When a response ended and how long it took, where the agent records that.

use serde_json::json;

use crate::scratch::Scratch;
use crate::support::{T0, case, lines, response};

#[test]
fn durations_are_whole_milliseconds() {
    for (name, expected) in [
        // 48.397 in all, and 46.954 to the first token.
        ("omp-subagent-fork", (48, Some(1))),
        ("pi-fork", (81, None)),
        // 159 to the first token, and 1 of streaming.
        ("kimi-code-fork", (160, Some(1))),
        ("qwen-fork", (172, Some(4))),
        ("copilot-tool-loop", (26, Some(1))),
    ] {
        let rows = Scratch::with(&case(name).files).rows();
        let durations = rows.iter().map(|row| {
            row.sent_to_last_content_ms.map(|whole| (whole, row.first_to_last_content_ms))
        });
        let durations = Vec::from_iter(durations);
        assert!(durations.contains(&Some(expected)), "{name}: {durations:?}");
    }
}

#[test]
fn an_absurd_duration_is_unknown() {
    for (duration, ttft, expected) in [
        (-1.0, 0.0, (None, None)),
        (1e30, 5.0, (None, None)),
        (20.0, 21.0, (Some(20), None)),
        (20.0, 20.0, (Some(20), Some(0))),
    ] {
        let usage = json!({"input": 7, "output": 30});
        let message =
            json!({"role": "assistant", "usage": usage, "duration": duration, "ttft": ttft});
        let entries = [
            json!({"type": "session", "id": "s", "timestamp": T0}),
            json!({"type": "message", "id": "e", "timestamp": T0, "message": message}),
        ];
        let scratch = Scratch::new();
        scratch.write(".omp/agent/sessions/p/s.jsonl", lines(entries));
        let row = scratch.rows().remove(0);
        assert_eq!((row.sent_to_last_content_ms, row.first_to_last_content_ms), expected);
    }
}

#[test]
fn a_claude_code_response_ends_with_its_last_block_and_not_with_a_copy() {
    let block_at = |at_ms| {
        let mut block = response(1);
        block["timestamp"] = json!(T0 + at_ms);
        block
    };
    let scratch = Scratch::new();
    scratch.write(".claude/projects/p/resumed.jsonl", lines([block_at(90_000), block_at(90_001)]));
    scratch.write(".claude/projects/p/s1.jsonl", lines([block_at(1_000)]));
    assert_eq!(scratch.rows()[0].finished_at_ms, Some(T0 + 1_000));

    scratch.append(".claude/projects/p/s1.jsonl", lines([block_at(4_000)]));
    let row = scratch.rows().remove(0);
    assert_eq!((row.occurred_at_ms, row.finished_at_ms), (T0 + 1_000, Some(T0 + 4_000)));
}
