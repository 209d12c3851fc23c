//! Goose's rules that no case shows.

use crate::scratch::Scratch;

const DATABASE: &str = ".local/share/goose/sessions/sessions.db";
const SCHEMA: &str = "
    CREATE TABLE sessions (id PRIMARY KEY, provider_name, model_config_json);
    CREATE TABLE usage_ledger (
        id INTEGER PRIMARY KEY AUTOINCREMENT, session_id, created_timestamp, model, input_tokens)";

#[test]
fn sessions_that_drive_another_agent_have_no_calls_of_their_own() {
    let scratch = Scratch::new();
    let db = scratch.database(DATABASE, SCHEMA);
    for provider in ["claude-code", "codex", "gemini-cli", "cursor-agent", "amp-acp", "openai"] {
        db.execute("INSERT INTO sessions VALUES (?1, ?1, NULL)", [provider]).unwrap();
        db.execute("INSERT INTO usage_ledger VALUES (NULL, ?, 1790000000, 'm', 9)", [provider])
            .unwrap();
    }
    assert_eq!(scratch.refs(), ["openai:6"]);
}

#[test]
fn the_latest_provider_is_not_taken_for_that_of_an_earlier_model() {
    let scratch = Scratch::new();
    let db = scratch.database(DATABASE, SCHEMA);
    db.execute_batch(
        r#"INSERT INTO sessions VALUES ('s', 'ollama', '{"model_name": "qwen3"}');
        INSERT INTO usage_ledger VALUES (1, 's', 1790000000, 'gpt-5', 9), (2, 's', 1790000000, 'qwen3', 9)"#,
    )
    .unwrap();
    let providers: Vec<_> = scratch.rows().into_iter().map(|row| row.provider).collect();
    assert_eq!(providers, [None, Some("ollama".to_owned())]);
}

#[test]
fn old_rows_are_not_read_again_until_the_last_one_is_gone() {
    let scratch = Scratch::new();
    let db = scratch.database(DATABASE, SCHEMA);
    let inputs_after = |change: &str| {
        db.execute_batch(change).unwrap();
        db.execute("INSERT INTO usage_ledger VALUES (NULL, 's', 1790000000, 'm', 9)", []).unwrap();
        Vec::from_iter(scratch.rows().iter().map(|row| row.prompt))
    };
    assert_eq!(inputs_after(""), [9]);
    assert_eq!(inputs_after("UPDATE usage_ledger SET input_tokens = 1"), [9, 9]);
    assert_eq!(inputs_after("DELETE FROM usage_ledger WHERE id = 2"), [1, 9, 9]);
}
