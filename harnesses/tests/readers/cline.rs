//! Cline's rules that no case shows.

use serde_json::{Value, json};
use stepfeed_harnesses::Event;

use crate::scratch::Scratch;
use crate::support::T0;

const TASK: &str = ".cline/data/tasks/7/ui_messages.json";

fn request(ts: u64, tokens_in: u64) -> Value {
    let usage =
        json!({"tokensIn": tokens_in, "tokensOut": 5, "cacheWrites": 100, "cacheReads": 700});
    json!({"ts": ts, "type": "say", "say": "api_req_started", "text": usage.to_string()})
}

#[test]
fn the_provider_and_the_day_decide_whether_a_tasks_input_has_the_cache() {
    let (june_2025, august_2025) = (1_750_809_600_000, 1_755_115_755_000);
    for (provider, model, ts, tokens_in, prompt) in [
        ("openai", "gpt", T0, 900, 900),
        ("openai", "gpt", T0, 799, 1_599),
        ("openai-native", "gpt", T0, 900, 1_700),
        ("anthropic", "claude", T0, 900, 1_700),
        ("openrouter", "claude", june_2025 - 1, 900, 900),
        ("openrouter", "claude", june_2025, 900, 1_700),
        ("cline", "google/gemini", june_2025 - 1, 900, 900),
        ("cline", "google/gemini", june_2025, 900, 1_700),
        ("cline", "claude", august_2025 - 1, 900, 900),
        ("cline", "claude", august_2025, 900, 1_700),
    ] {
        let mut message = request(ts, tokens_in);
        message["modelInfo"] = json!({"providerId": provider, "modelId": model});
        let scratch = Scratch::new();
        scratch.write(TASK, json!([message, {"type": "say", "say": "hook_status"}]).to_string());
        assert_eq!(scratch.rows()[0].prompt, prompt, "{provider} {model} {ts}");
        assert_eq!(scratch.skipped(), [""; 0]);
    }
}

#[test]
fn an_older_task_has_its_settings_and_project_in_other_files() {
    let scratch = Scratch::new();
    scratch.write(TASK, json!([1, 20, 30].map(|at| request(T0 + at, 900))).to_string());
    assert_eq!(scratch.rows()[0].prompt, 1_700);

    let usage =
        |at, provider, mode| json!({"ts": T0 + at, "model_provider_id": provider, "mode": mode});
    let metadata =
        json!({"model_usage": [usage(5, "openai", "act"), usage(30, "bedrock", "plan")]});
    scratch.write(".cline/data/tasks/7/task_metadata.json", metadata.to_string());
    let history = json!([{"id": "7", "cwdOnTaskInitialization": "/src/shop"}]);
    scratch.write(".cline/data/state/taskHistory.json", history.to_string());
    let calls = scratch.calls();
    assert_eq!(Vec::from_iter(calls.iter().map(|it| it.tokens.prompt())), [900, 900, 1_700]);
    assert!(
        calls[2].events.contains(Event::ModeChanged)
            && !calls[1].events.contains(Event::ModeChanged)
    );
    assert_eq!(calls[0].labels.project.as_deref(), Some("/src/shop"));
}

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
