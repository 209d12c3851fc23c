//! Qwen Code's rules that no case shows.

use serde_json::{Value, json};
use stepfeed_harnesses::{CallKind, Event};

use crate::scratch::Scratch;
use crate::support::{T0, lines};

const CHAT: &str = ".qwen/projects/p/chats/s.jsonl";

fn response(number: u64, prompt_id: &str, total: u64) -> Value {
    json!({
        "uuid": format!("u{number}"), "sessionId": "s", "timestamp": T0 + number,
        "type": "system", "subtype": "ui_telemetry",
        "systemPayload": {"uiEvent": {
            "event.name": "qwen-code.api_response", "model": "m", "prompt_id": prompt_id,
            "input_token_count": 900, "output_token_count": 50, "thoughts_token_count": 30,
            "total_token_count": total,
        }},
    })
}

#[test]
fn thoughts_are_added_only_where_the_total_has_them_apart() {
    let scratch = Scratch::new();
    scratch.write(CHAT, lines([response(1, "a", 950), response(2, "a", 980)]));
    assert_eq!(Vec::from_iter(scratch.rows().iter().map(|row| row.output)), [Some(50), Some(80)]);
}

#[test]
fn a_copy_whose_original_is_gone_stays_in_the_originals_session() {
    let mut copy = response(1, "fork#reader#0", 950);
    (copy["sessionId"], copy["forkedFrom"]) = (json!("fork"), json!({"sessionId": "s"}));
    let scratch = Scratch::new();
    scratch.write(".qwen/projects/p/chats/archive/fork.jsonl", lines([copy]));
    assert_eq!(Vec::from_iter(scratch.rows().into_iter().map(|row| row.session)), ["s:reader"]);
}

#[test]
fn later_records_describe_a_call_even_when_they_come_in_a_later_read() {
    let records = [
        response(1, "s########0", 950),
        json!({"type": "assistant", "contextWindowSize": 1_000}),
        json!({"type": "system", "subtype": "rewind"}),
        response(2, "s########1", 950),
        json!({"type": "system", "subtype": "chat_compression", "parentUuid": "u2"}),
        response(3, "s#reader#0", 950),
        response(4, "s########1", 950),
        json!({"type": "assistant", "contextWindowSize": 2_000}),
    ];
    let scratch = Scratch::new();
    for record in records {
        scratch.append(CHAT, lines([record]));
        scratch.read();
    }
    let [first, summary, last, subagent] = &scratch.calls()[..] else { panic!("four calls") };
    assert_eq!([first, last].map(|it| it.labels.context_limit), [Some(1_000), Some(2_000)]);
    assert_eq!(
        (summary.kind, summary.events),
        (CallKind::Summary, Event::Rewound | Event::TurnStarted)
    );
    assert_eq!([summary, last, subagent].map(|it| it.after_compaction), [false, true, false]);
}

#[test]
fn the_settings_can_move_the_store() {
    let scratch = Scratch::new();
    scratch.write(
        ".qwen/settings.json",
        "{ // mine\n \"advanced\": {\"runtimeOutputDir\": \"~/runs\"} }",
    );
    scratch.write("runs/projects/p/chats/s.jsonl", lines([response(1, "a", 950)]));
    assert_eq!(scratch.refs(), ["u1"]);
}
