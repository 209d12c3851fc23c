//! What each reader says happened between calls.

use rusqlite::Connection;
use serde_json::json;
use stepfeed_harnesses::Event::{self, *};
use stepfeed_harnesses::{Call, Events};

use crate::scratch::Scratch;
use crate::support::{T0, TRANSCRIPT, case};

/// In a script, this stands for the agent's next call.
const CALL: &str = "CALL";

fn assert_events(calls: &[Call], expected: &[&[Event]]) {
    let expected = Vec::from_iter(expected.iter().map(|it| Events::from_iter(it.iter().copied())));
    assert_eq!(Vec::from_iter(calls.iter().map(|call| call.events)), expected);
}

/// Writes a script's lines, and checks its calls' events, read whole and read a line at a time.
/// Each line is written a second after the one before, and has that time in place of `NOW`.
#[track_caller]
fn check(
    path: &str,
    call: impl Fn(u64) -> String,
    script: &[&str],
    expected: &[&[Event]],
) -> Vec<Call> {
    let (whole, growing, mut calls) = (Scratch::new(), Scratch::new(), 0);
    for (second, line) in (0..).zip(script) {
        calls += u64::from(*line == CALL);
        let line =
            line.replace(CALL, &call(calls)).replace("NOW", &(T0 + second * 1_000).to_string());
        [&whole, &growing].iter().for_each(|home| home.append(path, format!("{line}\n")));
        growing.read();
    }
    assert_events(&whole.calls(), expected);
    assert_eq!(growing.calls(), whole.calls());
    whole.calls()
}

fn claude_reply(number: u64, version: &str, content: &str) -> String {
    format!(
        r#"{{"message":{{"id":"m{number}","type":"message","model":"opus","content":[{content}],"usage":{{"input_tokens":{number}}}}},"type":"assistant","requestRef":"r{number}","timestamp":NOW,"sessionId":"s1","version":"{version}"}}"#
    )
}

fn claude_user(parent: &str, content: &str) -> String {
    format!(
        r#"{{"parentUuid":"{parent}","type":"user","message":{{"role":"user","content":{content}}}}}"#
    )
}

#[test]
fn claude_code_shows_turns_commands_and_resumes() {
    let typed = |parent| claude_user(parent, r#""go on""#);
    let result = claude_user(
        "t",
        r#"[{"tool_use_id":"t","type":"tool_result","content":"<command-message>"}]"#,
    );
    #[rustfmt::skip]
    let script: [&str; 23] = [
        &typed("a"), CALL,
        &result, r#"{"type":"user","message":{"content":[{"type":"text","text":"a skill"}]},"isMeta":true}"#, CALL,
        &claude_user("b", r#""<command-message>review</command-message>""#), CALL,
        &claude_user("c", r#""<command-name>/effort</command-name>""#), CALL,
        r#"{"type":"progress","data":{"type":"hook_progress","hookName":"SessionStart:resume"}}"#, CALL,
        r#"{"message":{"model":"<synthetic>","type":"message","content":[{"text":"No response requested."}]}}"#, CALL,
        r#"{"type":"last-prompt"}"#, &typed("d"), CALL,
        r#"{"type":"system","subtype":"microcompact_boundary"}"#, r#"{"type":"last-prompt"}"#, CALL,
        &typed("b"), CALL,
        &claude_user("e", r#"[{"type":"text","text":"Implement the following plan:"}]"#), CALL,
    ];
    #[rustfmt::skip]
    check(TRANSCRIPT, |number| claude_reply(number, "2.1.76", ""), &script, &[
        &[TurnStarted], &[], &[TurnStarted, SkillUsed], &[TurnStarted, SettingsChanged], &[Resumed],
        &[Resumed], &[TurnStarted, Resumed], &[HistoryPruned], &[TurnStarted, Rewound],
        &[TurnStarted, PlanHandedOver],
    ]);
    // Later versions write `last-prompt` as they go.
    let script = [CALL, r#"{"type":"last-prompt"}"#, &typed("a"), CALL];
    check(
        TRANSCRIPT,
        |number| claude_reply(number, "2.1.110", ""),
        &script,
        &[&[], &[TurnStarted]],
    );
}

#[test]
fn claude_code_shows_what_a_reply_did() {
    let uses = |number, tool| {
        claude_reply(number, "2.1.76", &format!(r#"{{"type":"tool_use","name":"{tool}"}}"#))
    };
    let loaded =
        claude_user("t", r#"[{"type":"tool_result","content":[{"type":"tool_reference"}]}]"#);
    let parallel = |number, calls| {
        claude_reply(number, "2.1.76", &vec![r#"{"type":"tool_use"}"#; calls].join(","))
    };
    #[rustfmt::skip]
    let script: [&str; 10] = [
        &uses(1, "ToolSearch"), &loaded, &uses(2, "ToolSearch"), &loaded, &uses(3, "Skill"),
        // The second block of a response is no new call.
        &uses(3, "EnterWorktree"), &parallel(4, 14), &parallel(5, 15), &uses(6, "Read"), &uses(7, "Read"),
    ];
    let expected: [&[Event]; 7] =
        [&[], &[ToolsLoaded], &[], &[SkillUsed, FolderChanged], &[], &[ManyBlocks], &[]];
    check(TRANSCRIPT, |_| String::new(), &script, &expected);
}

#[test]
fn claude_codes_request_records_show_what_changed() {
    let shape = |hash: &str, tools: &str| {
        // A digest must cover a text that is too long to be parsed.
        let system = "s".repeat(5_000) + if hash == "other system" { "!" } else { "" };
        format!(
            r#"{{"type":"api-request-shape","shapeHash":"{hash}","shape":{{"system":["{system}"],"tools":[{tools}]}}}}"#
        )
    };
    let request = |number, hash, thinking, keep, tail| {
        format!(
            r#"{{"type":"api-request","id":"r{number}","timestamp":NOW,"shapeHash":"{hash}","params":{{"thinking":{{"type":"{thinking}"}}}},"keep":{keep},"tail":[{tail}]}}"#
        )
    };
    #[rustfmt::skip]
    let script: [&str; 20] = [
        &shape("a", ""), &request(1, "a", "on", 0, "1"), CALL,
        &request(2, "a", "on", 1, "2,3"), CALL,
        // After a resume, all messages are listed again.
        &request(3, "a", "on", 0, "1,2,3,4"), CALL,
        &request(4, "a", "off", 2, "5,6"), CALL,
        &shape("deferred", r#"{"name":"mcp__x","defer_loading":true}"#), &request(5, "deferred", "off", 4, "7"), CALL,
        &shape("direct", r#"{"name":"mcp__x"}"#), &request(6, "direct", "off", 5, "8"), CALL,
        &shape("other system", r#"{"name":"mcp__x"}"#), &request(7, "other system", "off", 6, "9"), CALL,
        &request(8, "unknown", "off", 7, "10"), CALL,
    ];
    #[rustfmt::skip]
    let calls = check(TRANSCRIPT, |number| claude_reply(number, "2.1.358", ""), &script, &[
        &[], &[OnlyAppended], &[OnlyAppended], &[SettingsChanged, MessagesChanged],
        &[OnlyAppended, OnlyDeferredToolsChanged], &[McpChanged], &[], &[RequestChanged],
    ]);
    let (before, after) = (&calls[5].labels, &calls[6].labels);
    assert!(
        before.tools_digest == after.tools_digest && before.system_digest != after.system_digest
    );
    assert_eq!(
        (calls[1].started_at_ms, calls[1].message_id.as_deref()),
        (Some(T0 + 3_000), Some("m2"))
    );
}

#[test]
fn codex_shows_turns_and_changes_of_its_world() {
    let line = |kind: &str, payload: &str| {
        format!(r#"{{"timestamp":NOW,"type":"{kind}","payload":{{{payload}}}}}"#)
    };
    let context = |sandbox, personality| {
        line(
            "turn_context",
            &format!(r#""sandbox_policy":{{"type":"{sandbox}"}},"personality":"{personality}""#),
        )
    };
    let world = |full: bool, state: &str| {
        line("world_state", &format!(r#""full":{full},"state":{{{state}}}"#))
    };
    let count = |number| {
        line(
            "event_msg",
            &format!(
                r#""type":"token_count","info":{{"last_token_usage":{{"input_tokens":{number}}}}}"#
            ),
        )
    };
    #[rustfmt::skip]
    let script: [&str; 15] = [
        &line("session_meta", r#""id":"t""#), &line("event_msg", r#""type":"task_started""#),
        &world(true, r#""tools":{"goals":"a"}"#), &context("read-only", "dry"), CALL,
        &world(true, r#""tools":{"goals":"a","mcp__x":""}"#), &context("read-only", "dry"), CALL,
        &world(false, r#""top_level_tools":{"f":null},"agents_md":{"text":"b"}"#), CALL,
        &line("event_msg", r#""type":"user_message""#), &context("workspace-write", "warm"), CALL,
        &line("event_msg", r#""type":"thread_rolled_back""#), CALL,
    ];
    #[rustfmt::skip]
    let calls = check(".codex/sessions/rollout-t.jsonl", count, &script, &[
        &[TurnStarted], &[McpChanged], &[ToolsChanged, InstructionsChanged],
        &[TurnStarted, SandboxChanged, SettingsChanged], &[Rewound],
    ]);
    assert_eq!([calls[0].started_at_ms, calls[1].started_at_ms], [Some(T0 + 1_000), None]);
}

fn pi_reply(number: u64) -> String {
    format!(
        r#"{{"type":"message","id":"a{number}","timestamp":NOW,"message":{{"role":"assistant","content":[{{"type":"toolCall","name":"tool_search"}}],"usage":{{"input":{number}}},"timestamp":NOW}}}}"#
    )
}

#[test]
fn pi_shows_system_messages_edits_and_branches() {
    let message = |parent: &str, members: &str| {
        format!(r#"{{"type":"message","id":"u","parentId":"{parent}","message":{{{members}}}}}"#)
    };
    #[rustfmt::skip]
    let script: [&str; 13] = [
        r#"{"type":"session","id":"p","timestamp":NOW}"#, &message("", r#""role":"user""#), CALL,
        &message("a1", r#""role":"system","sections":{"project_context":"x","skills":null}"#), CALL,
        &message("a2", r#""role":"system","toolsAdded":[{"name":"mcp__x"}]"#), CALL,
        r#"{"type":"context_edit","id":"e","parentId":"a3","targetId":"a3"}"#, CALL,
        r#"{"type":"context_edit","id":"f","parentId":"a4","targetId":"a1"}"#, CALL,
        &message("a2", r#""role":"user""#), CALL,
    ];
    #[rustfmt::skip]
    let calls = check(".pi/agent/sessions/shop/p.jsonl", pi_reply, &script, &[
        &[TurnStarted], &[SystemChanged, InstructionsChanged, SkillsChanged],
        &[ToolsChanged, ToolsLoaded, McpChanged], &[], &[HistoryPruned], &[TurnStarted, Rewound],
    ]);
    assert_eq!(
        (calls[0].message_id.as_deref(), calls[0].started_at_ms),
        (Some("a1"), Some(T0 + 2_000))
    );
}

#[test]
fn omp_shows_modes_tiers_accounts_and_pruning() {
    let pruned = format!(
        r#"{{"type":"message","message":{{"role":"toolResult","prunedAt":{}}}}}"#,
        T0 + 9_500
    );
    let pin = |hash| format!(r#"{{"type":"credential_pin","hash":"{hash}"}}"#);
    #[rustfmt::skip]
    let script: [&str; 14] = [
        r#"{"type":"session","id":"p","timestamp":NOW}"#, CALL, &pin("a"), &pruned,
        r#"{"type":"mode_change","mode":"plan"}"#, r#"{"type":"service_tier_change","serviceTier":null}"#, CALL,
        r#"{"type":"service_tier_change","serviceTier":{"openai":"flex"}}"#, CALL,
        r#"{"type":"reset_boundary"}"#, CALL,
        r#"{"type":"mode_change","mode":"plan"}"#, &pin("a"), CALL,
    ];
    #[rustfmt::skip]
    check(".omp/agent/sessions/shop/p.jsonl", pi_reply, &script, &[
        &[], &[ModeChanged], &[SettingsChanged], &[Cleared, HistoryPruned], &[],
    ]);

    let scratch = Scratch::new();
    let script =
        [pi_reply(1), pin("a"), pi_reply(2), pin("b")].join("\n").replace("NOW", &T0.to_string());
    scratch.write(".omp/agent/sessions/shop/p.jsonl", script);
    assert_events(&scratch.calls(), &[&[], &[AccountChanged]]);
}

#[test]
fn gemini_shows_turns_masking_and_rewinds() {
    let reply = |number| {
        format!(
            r#"{{"id":"g{number}","timestamp":NOW,"type":"gemini","tokens":{{"input":{number}}}}}"#
        )
    };
    #[rustfmt::skip]
    let script = [
        r#"{"sessionId":"g","projectHash":"0"}"#, r#"{"id":"u","type":"user","content":[{"text":"x"}]}"#, CALL,
        r#"{"id":"v","type":"user","content":[{"functionResponse":{}}]}"#, r#"{"$patch":{"updates":[]}}"#, CALL,
        r#"{"$patch":{"updates":[{"content":"<tool_output_masked>"}]}}"#, CALL,
        r#"{"$rewindTo":"g2"}"#, r#"{"$set":{"sessionId":"g"}}"#, CALL,
    ];
    let expected: [&[Event]; 4] = [&[TurnStarted], &[], &[HistoryPruned], &[Rewound, Resumed]];
    check(".gemini/tmp/shop/chats/session-g.jsonl", reply, &script, &expected);
}

#[test]
fn kimi_code_shows_changes_of_its_hashes_and_profile() {
    let usage = |number| {
        format!(r#"{{"type":"usage.record","usage":{{"inputOther":{number}}},"time":NOW}}"#)
    };
    #[rustfmt::skip]
    let script = [
        r#"{"type":"profile.bind","profileName":"agent","thinkingEffort":"off","systemPrompt":"a"}"#,
        r#"{"type":"changeNotifier.snapshot","agentsMdHash":null,"skillsHash":"s"}"#, r#"{"type":"turn.prompt"}"#,
        r#"{"type":"context.append_loop_event","event":{"type":"step.begin"},"time":NOW}"#,
        r#"{"type":"llm.tools_snapshot","hash":"t"}"#, CALL,
        r#"{"type":"mcp.tools_discovered"}"#, r#"{"type":"llm.tools_snapshot","hash":"u"}"#, CALL,
        r#"{"type":"changeNotifier.snapshot","agentsMdHash":"m","skillsHash":"s"}"#,
        r#"{"type":"config.update","thinkingEffort":"high","systemPrompt":"b"}"#, CALL,
        r#"{"type":"context.undo"}"#, r#"{"type":"plan_mode.enter"}"#, CALL,
    ];
    #[rustfmt::skip]
    let calls = check(".kimi-code/sessions/wd_shop/session_k/agents/main/wire.jsonl", usage, &script, &[
        &[TurnStarted], &[McpChanged, ToolsChanged], &[InstructionsChanged, SystemChanged], &[Rewound, ModeChanged],
    ]);
    assert_eq!(
        (calls[0].started_at_ms, calls[2].labels.effort.as_deref()),
        (Some(T0 + 3_000), Some("high"))
    );
}

#[test]
fn kimi_cli_shows_turns_and_starts() {
    let calls = Scratch::with(&case("kimi-py-fork-compact").files).calls();
    assert!(
        calls[0].events.contains(TurnStarted) && calls.iter().any(|call| call.events.is_empty())
    );
    assert!(calls.iter().all(|call| call.started_at_ms.is_some_and(|it| it < call.occurred_at_ms)));
}

#[test]
fn opencode_shows_agents_folders_edits_and_pruning() {
    let (whole, growing) = (Scratch::new(), Scratch::new());
    let databases = [&whole, &growing].map(|home| {
        home.write(".local/share/opencode/opencode.db", "");
        let database = Connection::open(home.path(".local/share/opencode/opencode.db")).unwrap();
        let tables = "CREATE TABLE session (id);
            CREATE TABLE message (id, session_id, time_created, time_updated, data);
            CREATE TABLE part (id, message_id, session_id, time_created, time_updated, data)";
        database.execute_batch(tables).unwrap();
        database
    });
    let edit =
        |path| json!({"type": "tool", "tool": "edit", "state": {"input": {"filePath": path}}});
    let pruned = json!({"type": "tool", "state": {"time": {"compacted": T0 + 5_500}}});
    let messages = [
        ("u1", "build", "/shop", 50_000, pruned),
        ("u1", "build", "/shop", 51_000, edit("/shop/api/AGENTS.md")),
        ("u1", "build", "/shop", 52_000, edit("/shop/AGENTS.md")),
        ("u2", "plan", "/shop", 53_000, json!({})),
        ("u2", "plan", "/shop/api", 54_000, json!({})),
        ("u3", "plan", "/shop/api", 20_000, json!({})),
    ];
    for (number, (turn, agent, folder, prompt, part)) in (1..).zip(messages) {
        let (id, at_ms) = (format!("m{number}"), (T0 + number * 1_000).cast_signed());
        let message = json!({
            "role": "assistant", "parentID": turn, "agent": agent, "path": {"cwd": folder}, "finish": "stop",
            "time": {"created": at_ms}, "tokens": {"input": prompt, "cache": {"read": 0}},
        });
        for database in &databases {
            let row = (&id, at_ms, message.to_string());
            database.execute("INSERT INTO message VALUES (?1, 's', ?2, ?2, ?3)", row).unwrap();
            let row = (&id, at_ms, part.to_string());
            database
                .execute("INSERT INTO part VALUES (?1, ?1, 's', ?2, ?2 + 9000, ?3)", row)
                .unwrap();
        }
        growing.read();
    }
    #[rustfmt::skip]
    assert_events(&whole.calls(), &[
        &[TurnStarted], &[], &[], &[TurnStarted, ModeChanged, Planning, InstructionsChanged],
        &[Planning, FolderChanged], &[TurnStarted, Planning, HistoryPruned],
    ]);
    assert_eq!(growing.calls(), whole.calls());
}

#[test]
fn zoo_code_shows_a_switch_of_mode_unless_it_was_refused() {
    let request = |second: u64, mode: Option<&str>| {
        let details = mode
            .map(|mode| format!("<environment_details><slug>{mode}</slug></environment_details>"));
        let text = json!({"tokensIn": 5, "request": details}).to_string();
        json!({"ts": T0 + second * 1_000, "type": "say", "say": "api_req_started", "text": text})
    };
    let switch =
        || json!({"type": "ask", "ask": "tool", "text": r#"{"tool":"switchMode","mode":"ask"}"#});
    #[rustfmt::skip]
    let messages = json!([
        request(1, Some("code")), switch(), request(2, Some("code")), request(3, Some("debug")),
        switch(), request(4, None), {"type": "say", "say": "api_req_deleted"}, request(5, Some("ask")),
    ]);
    let scratch = Scratch::new();
    scratch.write(".vscode-mock/global-storage/tasks/t/ui_messages.json", messages.to_string());
    assert_events(&scratch.calls(), &[&[], &[], &[ModeChanged], &[ModeChanged], &[Rewound]]);
}
