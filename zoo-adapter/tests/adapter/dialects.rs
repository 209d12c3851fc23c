//! A relative's rules apply only when they are asked for.

use serde_json::{Value, json};
use stepfeed_zoo_adapter::{Dialect, UnknownKinds, parse_task};

use crate::{parse, say, started};

#[test]
fn a_dialect_moves_the_day_from_which_the_cache_is_included() {
    let record = json!({"apiProtocol": "anthropic", "tokensIn": 900, "cacheReads": 800});
    let task = json!([started(1_762_500_000_000, &record)]).to_string();
    let mut later = Dialect::from(UnknownKinds::Refuse);
    later.includes_cache_since_ms = 1_762_500_000_001;
    assert_eq!(parse(&task).unwrap().steps[0].tokens.input, Some(100));
    assert_eq!(parse_task(task.as_bytes(), later).unwrap().steps[0].tokens.input, Some(900));
}

#[test]
fn a_new_deleted_range_marks_the_request_that_it_shrank() {
    let request = |ts| started(ts, &json!({"tokensIn": 900}));
    let cut = |mut message: Value, end: u64| {
        message["conversationHistoryDeletedRange"] = json!([2, end]);
        message
    };
    let task = json!([
        request(1),
        say(2, "text", ""),
        request(3),
        cut(say(4, "text", ""), 5),
        cut(request(5), 5),
        cut(say(6, "text", ""), 5),
        cut(request(7), 9),
    ]);
    let mut dialect = Dialect::from(UnknownKinds::Refuse);
    for marks in [false, true] {
        dialect.marks_deleted_ranges = marks;
        let steps = parse_task(task.to_string().as_bytes(), dialect).unwrap().steps;
        let marked: Vec<_> = steps.iter().map(|step| step.after_compaction).collect();
        assert_eq!(marked, [false, marks, false, marks]);
    }
}
