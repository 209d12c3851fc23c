//! Files as editors, crashes and other programs leave them.

use std::fs::File;

use serde_json::Value;
use stepfeed_zoo_adapter::{Error, SkipReason, Task, UnknownKinds, read_task};

use crate::{parse, write};

const CLEAN: &str = r#"[{"ts":1,"type":"say","say":"text","text":"BODY","images":[-1.5e+3,true]},
{"ts":2,"type":"say","say":"api_req_started","text":
"{\"request\":\"BODY \\\"quoted\\\" \\\\\",\"tokensIn\":90,\"tokensOut\":7}"},
{"ts":3.0e0,"type":"say","say":"condense_context","contextCondense":{"summary":"BODY","cost":0.5}}]"#;
/// The size of the reader's first read.
const WINDOW: usize = 256 << 10;

/// Reads a file through the window. `length` pads it with NULs.
fn stream(content: impl AsRef<[u8]>, length: Option<u64>) -> Result<Task, Error> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("ui_messages.json");
    write(&path, content);
    if let Some(length) = length {
        File::options().write(true).open(&path)?.set_len(length)?;
    }
    Ok(Task { id: None, ..read_task(&path, UnknownKinds::Refuse)? })
}

fn with_bodies(body: &[u8]) -> Vec<u8> {
    CLEAN.split("BODY").map(str::as_bytes).collect::<Vec<_>>().join(body)
}

#[test]
fn harmless_changes_cost_nothing() {
    let clean = parse(CLEAN).unwrap();
    assert_eq!((clean.totals().context_tokens, clean.totals().cost_usd), (Some(97), Some(0.5)));
    let pretty = format!("{:#}", CLEAN.parse::<Value>().unwrap()).replace('\n', "\r\n");
    for (change, json) in [
        ("a BOM", format!("\u{feff}{CLEAN}").into_bytes()),
        ("pretty-printing", pretty.into_bytes()),
        ("NUL padding", [CLEAN.as_bytes(), b"\n", &vec![0; 2 * WINDOW]].concat()),
        ("invalid UTF-8", with_bodies(b"\xff\xc3")),
        ("a lone surrogate", with_bodies(br"\ud83d \udc00 \\ud83d")),
        ("bodies larger than the window", with_bodies(&vec![b'x'; 3 * WINDOW])),
        ("odd members", CLEAN.replace(r#""ts""#, r#""ask":null,"new":{"ts":[]},"ts""#).into()),
        ("escaped names", CLEAN.replace("say", r"s\u0061y").replace("In", r"\\u0049n").into()),
    ] {
        assert_eq!(parse(&json).unwrap(), clean, "{change}");
        assert_eq!(stream(json, None).unwrap(), clean, "{change}");
    }
}

#[test]
fn the_window_can_end_at_any_byte() {
    let clean = parse(CLEAN).unwrap();
    let padded = format!("{}{CLEAN}", "\n".repeat(WINDOW));
    for shift in 0..=CLEAN.len() {
        assert_eq!(stream(&padded[shift..], None).unwrap(), clean, "{shift}");
    }
}

#[test]
fn a_file_cut_anywhere_is_torn() {
    for end in 0..CLEAN.len() {
        for padding in ["", "\0\0\0\0"] {
            let error = parse([&CLEAN[..end], padding].concat()).unwrap_err();
            assert!(matches!(error, Error::Torn { .. }) && error.is_retryable(), "{end}: {error}");
        }
    }
}

#[test]
fn the_tail_of_an_older_save_is_torn() {
    assert!(matches!(parse(format!("{CLEAN}tail\"}}]")), Err(Error::Torn { position: 3 })));
}

#[test]
fn an_endless_message_is_refused() {
    let start = r#"[{"type":"say","say":"text"},{"text":""#;
    let error = stream(start, Some(257 << 20)).unwrap_err();
    assert_eq!(error.to_string(), "message 1 is larger than 256 MiB");
}

#[test]
fn deep_nesting_is_stepped_over() {
    let nested = "[".repeat(100_000) + &"]".repeat(100_000);
    assert_eq!(parse(CLEAN.replace("true", &nested)).unwrap(), parse(CLEAN).unwrap());
}

#[test]
fn a_count_beyond_any_float_skips_its_record_alone() {
    let task = parse(CLEAN.replace(":90", ":1e999")).unwrap();
    assert_eq!(task.skipped[0].reason, SkipReason::BadCount("tokensIn"));
    assert_eq!((task.steps.len(), task.condenses.len()), (0, 1));
}

#[test]
fn an_unknown_kind_is_shown_short_and_harmless() {
    let json = format!(r#"[{{"type":"ask","ask":"\u001b{}"}}]"#, "k".repeat(500));
    let expected = format!(r#"message 0 has the undocumented kind "\u{{1b}}{}""#, "k".repeat(63));
    assert_eq!(parse(json).unwrap_err().to_string(), expected);
}
