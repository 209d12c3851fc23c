//! The less usual places and records in which calls are found, and those that are only reported.

use serde_json::{Value, json};
use stepfeed_harnesses::{Home, Stores};

use crate::scratch::{Scratch, read, rows};
use crate::support::{lines, response, responses};

const TRANSCRIPT: &str = ".claude/projects/-w-pond/s.jsonl";
const PI_SESSION: &str = ".pi/agent/sessions/w/s.jsonl";
const AT: &str = "2026-12-11T14:40:00Z";

fn pi_session(entries: impl IntoIterator<Item = Value>) -> String {
    let timed = |mut entry: Value| {
        entry["timestamp"] = AT.into();
        entry
    };
    lines([json!({"type": "session", "id": "s"})].into_iter().chain(entries).map(timed))
}

#[test]
fn claude_desktop_and_xcode_are_found_in_every_systems_layout() {
    let scratch = Scratch::new();
    let applications = [
        ".config",
        "Library/Application Support",
        "AppData/Roaming",
        "AppData/Local/Packages/Claude_x1/LocalCache/Roaming",
    ];
    for (number, folder) in (1..).zip(applications) {
        let session = format!("{folder}/Claude/local-agent-mode-sessions/org/account/local_1");
        scratch.write(format!("{session}/.claude/projects/p/s.jsonl"), responses([number]));
        scratch.write(format!("{session}/audit.jsonl"), responses([8]));
        scratch.write(format!("{session}/outputs/a.jsonl"), responses([9]));
    }
    let xcode = "Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig/projects/p/s.jsonl";
    scratch.write(xcode, responses([5]));
    assert_eq!(scratch.rows().len(), 5);
}

#[test]
fn claude_config_dir_can_be_a_list() {
    let scratch = Scratch::new();
    for (number, folder) in (1..).zip(["a", "b", "c,d"]) {
        scratch.write(format!("{folder}/projects/p/s.jsonl"), responses([number]));
    }
    for (value, steps) in [("~/a, ~/b/projects,,~/a/", 2), ("~/c,d", 1)] {
        let home = Home::at(scratch.path("")).with_variables([("CLAUDE_CONFIG_DIR", value)]);
        assert_eq!(rows(&read(&Stores::discover(&home))).len(), steps, "{value}");
    }
}

#[test]
fn an_omp_profile_is_found_in_the_data_folder() {
    let scratch = Scratch::new();
    let message = json!({"role": "assistant", "usage": {"input": 5}});
    let session = pi_session([json!({"type": "message", "id": "e", "message": message})]);
    scratch.write(".local/share/omp/profiles/work/sessions/w/s.jsonl", session);
    assert_eq!(scratch.rows()[0].harness, "omp");
}

#[test]
fn broken_settings_are_refused_if_they_may_name_a_store() {
    let scratch = Scratch::new();
    scratch.write(".config/Code/User/settings.json", r#"{"zoo-code.customStoragePath": "/a"#);
    scratch.write(".config/Kiro/User/settings.json", "{");
    scratch.write(".pi/agent/settings.json", r#"{"sessionDir": "~/a" "b"}"#);
    assert_eq!((scratch.stores().unusable().len(), scratch.read().refused().len()), (3, 2));
}

/// A record of the response `msg`, after the record `parent`.
fn block(uuid: &str, parent: &str, [input, output]: [u64; 2], stop: Option<&str>) -> String {
    let mut block = response(uuid.as_bytes()[0].into());
    (block["uuid"], block["parentUuid"], block["requestId"]) =
        (uuid.into(), parent.into(), json!(null));
    let usage = json!({"input_tokens": input, "output_tokens": output});
    block["message"] = json!({"id": "msg", "stop_reason": stop, "usage": usage});
    lines([block])
}

#[test]
fn a_gateways_estimate_gives_way_and_a_relays_responses_each_count() {
    let estimate = block("a", "user", [29_100, 0], None);
    let done = Some("tool_use");
    for (first, second, prompts) in [
        (&estimate, block("b", "a", [30_000, 180], done), &[30_000][..]),
        (&estimate, block("b", "tool-result", [30_000, 180], done), &[30_000]),
        (&block("a", "user", [29_100, 1], None), block("b", "a", [30_000, 180], None), &[30_000]),
        (&block("a", "user", [100, 9], done), block("b", "user", [200, 9], done), &[100, 200]),
        (&block("a", "user", [100, 9], None), block("b", "user", [200, 9], None), &[100, 200]),
        (&estimate, block("b", "user", [200, 0], None), &[29_100, 200]),
    ] {
        for reads_between in [false, true] {
            let scratch = Scratch::new();
            scratch.write(TRANSCRIPT, first);
            let began_ms = reads_between.then(|| scratch.calls()[0].occurred_at_ms);
            scratch.append(TRANSCRIPT, &second);
            let calls = scratch.calls();
            assert_eq!(
                Vec::from_iter(calls.iter().map(|it| it.tokens.prompt())),
                prompts,
                "{second}"
            );
            assert!(began_ms.is_none_or(|began_ms| began_ms == calls[0].occurred_at_ms));
        }
    }
}

#[test]
fn claude_code_says_whether_a_request_was_kept_in_a_region() {
    for (geo, requested, region) in [
        ("us", "claude-opus-5-5", Some("us")),
        ("not_available", "claude-opus-5-5", None),
        ("", "global.anthropic.claude-opus-5-5", None),
        ("", "eu.anthropic.claude-opus-5-5[1m]", Some("eu")),
        (
            "",
            "arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-opus-5-5",
            None,
        ),
    ] {
        let (scratch, mut record) = (Scratch::new(), response(1));
        record["message"]["usage"]["inference_geo"] = geo.into();
        record["requestedModel"] = requested.into();
        scratch.write(TRANSCRIPT, lines([record]));
        assert_eq!(scratch.calls()[0].labels.region.as_deref(), region, "{requested}");
    }
}

#[test]
fn an_extensions_usage_and_a_tools_are_calls_beside_pis_conversation() {
    let usage =
        |input| json!({"input": input, "cost": {"total": 0.5, "totalFromProvider": input == 1}});
    let tool = |id, input, details| {
        let result = json!({"role": "toolResult", "toolCallId": id, "usage": usage(input), "details": details});
        json!({"type": "message", "id": id, "message": result})
    };
    let child = json!({"role": "assistant", "usage": usage(3), "timestamp": 1_797_000_000_000_u64});
    let scratch = Scratch::new();
    let entries = [
        json!({"type": "usage", "id": "x", "kind": "reviewer", "usage": usage(1)}),
        tool("t1", 2, json!({})),
        tool("t2", 3, json!({"results": [{"messages": [child]}]})),
    ];
    scratch.write(PI_SESSION, pi_session(entries));
    let mut calls = scratch.calls();
    calls.sort_by_key(|call| call.tokens.input);
    let found = calls.iter().map(|call| (&*call.labels.session, call.labels.cost_is_billed));
    assert_eq!(
        Vec::from_iter(found),
        [("s:reviewer", Some(true)), ("s:t1", None), ("s:t2:0", None)]
    );
}

#[test]
fn usage_without_a_rule_is_reported_and_other_new_records_are_not() {
    let usage = json!({"input_tokens": 5});
    for (path, record) in [
        (TRANSCRIPT, json!({"type": "side-call", "usage": usage})),
        (TRANSCRIPT, json!({"type": "assistant", "message": {"usage": {"prompt_tokens": 5}}})),
        (PI_SESSION, json!({"type": "next_year", "usage": {"input": 5}})),
        (".codex/sessions/a.jsonl", json!({"type": "usage_v2", "payload": usage})),
        (".gemini/tmp/p/chats/a.jsonl", json!({"type": "agent", "tokens": {"input": 5}})),
    ] {
        for (text, reported) in [(record.to_string(), 1), (record.to_string().replace('5', "0"), 0)]
        {
            let scratch = Scratch::new();
            scratch.write(path, format!("{text}\n"));
            let skipped = scratch.skipped();
            assert!(
                skipped.len() == reported && skipped.concat().contains("no rule") == (reported > 0),
                "{text}"
            );
        }
    }
}

fn opencode_message(id: &str) -> Value {
    let time = json!({"created": 1_797_000_000_000_u64, "completed": 1_797_000_003_000_u64});
    let tokens = json!({"input": 5, "output": 50, "cache": {"read": 0, "write": 40_000}});
    json!({"id": id, "sessionID": "ses_1", "role": "assistant", "time": time, "finish": "stop", "tokens": tokens})
}

#[test]
fn opencodes_newer_messages_are_read_beside_its_older_sessions_and_unknown_ones_reported() {
    let (scratch, data) = (Scratch::new(), opencode_message("msg_1"));
    scratch.write(".local/share/opencode/log", "");
    let database =
        rusqlite::Connection::open(scratch.path(".local/share/opencode/opencode.db")).unwrap();
    let tables = format!(
        "CREATE TABLE session (id, version, time_created, directory, parent_id);
        INSERT INTO session VALUES ('ses_1', '1.19.5', 1, '/w/pond', NULL);
        CREATE TABLE session_message (id, session_id, type, time_updated, data);
        INSERT INTO session_message VALUES ('msg_1', 'ses_1', 'assistant', 1, '{data}');
        INSERT INTO session_message VALUES ('msg_2', 'ses_1', 'next-year', 1, '{data}');
        CREATE TABLE message_v3 AS SELECT '{data}' AS data;"
    );
    database.execute_batch(&tables).unwrap();
    for _ in 0..2 {
        let calls = scratch.calls();
        assert_eq!((calls.len(), calls[0].labels.project.as_deref()), (1, Some("/w/pond")));
        let skipped = scratch.skipped();
        let places = skipped.iter().map(|it| it.split_once(':').unwrap().0);
        assert_eq!(Vec::from_iter(places), ["message msg_2", "table message_v3"]);
        database.execute("INSERT INTO message_v3 VALUES ('')", []).unwrap();
    }
}

#[test]
fn an_opencode_export_is_read_under_any_name() {
    let info = json!({"id": "ses_1", "directory": "/w/pond", "version": "1.2.27"});
    let messages = json!([{"info": {"id": "msg_0", "role": "user"}}, {"info": opencode_message("msg_1"), "parts": []}]);
    let scratch = Scratch::new();
    let paths = ["saved.json", "saved.txt"].map(|name| scratch.path(name));
    for path in &paths {
        scratch.write(path, format!("{:#}", json!({"info": info, "messages": messages})));
        let rows = rows(&read(&Stores::named([path])));
        let names = rows.iter().map(|row| [&*row.harness, &*row.session, &*row.step_ref]);
        assert_eq!(Vec::from_iter(names), [["opencode", "ses_1", "msg_1"]]);
    }
}
