//! Cline's rules that no case shows.

use serde_json::{Value, json};
use stepfeed_harnesses::Event;

use crate::scratch::Scratch;
use crate::support::T0;

fn reply(id: &str, at: u64) -> Value {
    let (info, metrics) = (json!({"provider": "anthropic"}), json!({"inputTokens": 900}));
    json!({"id": id, "role": "assistant", "ts": T0 + at, "modelInfo": info, "metrics": metrics})
}

fn save(scratch: &Scratch, session: &str, suffix: &str, content: &Value) {
    scratch.write(
        format!(".cline/data/sessions/{session}/{session}{suffix}.json"),
        content.to_string(),
    );
}

#[test]
fn an_import_waits_for_its_manifest_and_a_fork_of_it_brings_nothing_back() {
    let scratch = Scratch::new();
    let messages = [reply("theirs", 1), reply("ours", 9)];
    save(
        &scratch,
        "1_a",
        ".messages",
        &json!({"origin": {"mode": "import"}, "messages": messages}),
    );
    assert_eq!(scratch.calls(), []);

    save(&scratch, "1_a", "", &json!({"metadata": {"importedFrom": {"importedAt": T0 + 5}}}));
    save(&scratch, "2_b", "", &json!({"metadata": {"fork": {"forkedFromSessionId": "1_a"}}}));
    save(&scratch, "2_b", ".messages", &json!({"messages": messages}));
    let [call] = &scratch.calls()[..] else { panic!("one call") };
    assert_eq!((call.message_id.as_deref(), &*call.labels.session), (Some("ours"), "1_a"));
}

#[test]
fn a_mode_is_read_from_a_prompt_of_any_length_and_the_compaction_from_its_file() {
    let prompt = |mode: &str, length| {
        let text = format!("<user_input mode=\"{mode}\">{}</user_input>", "x".repeat(length));
        json!({"role": "user", "content": [{"type": "text", "text": text}]})
    };
    let scratch = Scratch::new();
    let messages =
        [prompt("plan", 5), reply("a", 1), reply("b", 2), prompt("act", 3_000_000), reply("c", 3)];
    save(&scratch, "1_a", ".messages", &json!({"messages": messages}));
    save(&scratch, "1_a", ".compaction", &json!({"source_message_count": 2}));
    let found: Vec<_> = scratch.calls().iter().map(|it| (it.events, it.after_compaction)).collect();
    let expected = [
        (Event::TurnStarted | Event::Planning, false),
        (Event::Planning.into(), true),
        (Event::TurnStarted | Event::ModeChanged, false),
    ];
    assert_eq!(found, expected);
}
