//! What the files beside a task's messages add.

use serde_json::{Value, json};
use stepfeed_zoo_adapter::{Task, UnknownKinds, read_task};

use crate::{say, started, write};

const CONVERSATION: &str = "api_conversation_history.json";

fn block(model: &str) -> String {
    format!(
        "<environment_details>\n<model>{model}</model>\n\n\
         # Current Working Directory (C:\\src\\app (old)) Files\n</environment_details>"
    )
}

fn turn(ts: u64, parts: &[&str]) -> Value {
    let content: Value = parts.iter().map(|text| json!({"type": "text", "text": text})).collect();
    json!({"role": "user", "content": content, "ts": ts})
}

fn request(ts: u64) -> Value {
    started(ts, &json!({"tokensIn": 5}))
}

fn read(messages: &Value, beside: &[(&str, String)]) -> Task {
    let store = tempfile::tempdir().unwrap();
    let path = store.path().join("task-7/ui_messages.json");
    write(&path, messages.to_string());
    for (name, content) in beside {
        write(&path.with_file_name(name), content);
    }
    read_task(&path, UnknownKinds::Refuse).unwrap()
}

fn models(messages: &Value, conversation: &Value) -> Vec<String> {
    let task = read(messages, &[(CONVERSATION, conversation.to_string())]);
    task.steps.into_iter().map(|step| step.model.unwrap_or("?".into())).collect()
}

#[test]
fn a_step_has_the_model_of_the_turn_after_its_record() {
    let messages = json!([request(10), request(20), request(30), started(40, &json!({}))]);
    let turns = [(9, "early"), (10, "a"), (39, "c"), (40, "unfinished")];
    let conversation = turns.iter().map(|(ts, model)| turn(*ts, &[&block(model)])).collect();
    assert_eq!(models(&messages, &conversation), ["a", "?", "c"]);
}

#[test]
fn the_turn_after_a_subtask_precedes_its_record() {
    let messages = json!([request(10), say(20, "subtask_result", "done"), request(25)]);
    let conversation = json!([turn(11, &[&block("a")]), turn(20, &[&block("b")])]);
    assert_eq!(models(&messages, &conversation), ["a", "b"]);
}

#[test]
fn two_models_are_none() {
    let (a, b) = (block("a"), block("b"));
    let conversation = json!([turn(11, &[&a, &b]), turn(21, &[&a]), turn(22, &[&a])]);
    assert_eq!(models(&json!([request(10), request(20)]), &conversation), ["?", "a"]);
}

#[test]
fn only_a_block_that_ends_a_users_text_counts() {
    let quoted = block("quoted");
    let conversation = json!([
        turn(11, &[&format!("{quoted} and more"), &format!("{quoted}{}\n", block("a"))]),
        {"role": "user", "ts": 12, "content": [{"type": "tool_result", "content": quoted}]},
        {"role": "assistant", "ts": 13, "content": quoted},
        {"role": "user", "ts": 14, "content": quoted, "isSummary": true},
        {"role": "user", "content": quoted},
        {"role": "user", "ts": 21, "content": block("b")},
    ]);
    assert_eq!(models(&json!([request(10), request(20)]), &conversation), ["a", "b"]);
}

#[test]
fn the_item_gives_the_workspace_and_parent() {
    let item =
        "\u{feff}{\"task\":\"\\ud83d\", \"workspace\": \"/app\", \"parentTaskId\": \"task-1\"}";
    let conversation = json!([turn(11, &[&block("a")])]).to_string();
    let beside = [("history_item.json", item.into()), (CONVERSATION, conversation)];
    let task = read(&json!([request(10)]), &beside);
    let facts = [task.id, task.workspace, task.parent].map(Option::unwrap);
    assert_eq!(facts, ["task-7", "/app", "task-1"]);
}

#[test]
fn damaged_files_beside_the_messages_give_what_they_can() {
    let torn = format!("[{},{{\"role\":", turn(11, &[&block("a")]));
    let beside = [("history_item.json", "{\"works".into()), (CONVERSATION, torn)];
    let task = read(&json!([request(10)]), &beside);
    assert_eq!(task.workspace.as_deref(), Some("C:\\src\\app (old)"));
    assert_eq!(task.steps[0].model.as_deref(), Some("a"));
}

#[test]
fn a_missing_file_may_come_back() {
    let store = tempfile::tempdir().unwrap();
    let error = read_task(&store.path().join("ui_messages.json"), UnknownKinds::Refuse);
    assert!(error.unwrap_err().is_retryable());
}

#[test]
fn the_output_of_a_terminal_is_never_the_workspace() {
    let workspace = |lines: &str| {
        let request = format!("<environment_details>\n{lines}\n</environment_details>");
        read(&json!([started(10, &json!({"request": request, "tokensIn": 5}))]), &[]).workspace
    };
    for output in [
        "# Current Working Directory (see below)\nPRIVATE LINE",
        "# Current Working Directory (/tmp\nPRIVATE LINE) Files",
        "# Current Working Directory (PRIVATE LINE) Files",
        "$ echo '# Current Working Directory (/private) Files'",
    ] {
        assert_eq!(workspace(output), None, "{output}");
    }
    let real = "# Current Workspace Directory (/src/shop) Files";
    for output in ["# Current Working Directory (/a", "# Current Workspace Directory (/b) Files"] {
        assert_eq!(workspace(&format!("{output}\n\n{real}")).as_deref(), Some("/src/shop"));
    }
}
