//! Damage costs at most the record that it is in, and is reported.

use serde_json::{Value, json};

use crate::scratch::Scratch;
use crate::support::{T0, TRANSCRIPT, case, check, response, responses};

/// Reads `middle` as the second line of three.
fn between_two_calls(middle: impl AsRef<[u8]>) -> (Vec<String>, Vec<String>) {
    let scratch = Scratch::new();
    let (first, last) = (responses([1]), responses([3]));
    scratch.write(TRANSCRIPT, [first.as_bytes(), middle.as_ref(), b"\n", last.as_bytes()].concat());
    (scratch.refs(), scratch.skipped())
}

fn with_body(body: &[u8]) -> Vec<u8> {
    let line = response(2).to_string();
    let (before, after) = line.split_once("BODY").unwrap();
    [before.as_bytes(), body, after.as_bytes()].concat()
}

fn with(pointer: &str, value: Value) -> String {
    let mut record = response(2);
    let (object, member) = pointer.rsplit_once('/').unwrap();
    record.pointer_mut(object).unwrap()[member] = value;
    record.to_string()
}

#[test]
fn a_record_whose_usage_is_whole_counts() {
    let nested = format!(r#""}},{}1{},{{"text":""#, "[".repeat(100_000), "]".repeat(100_000));
    let harmless = [
        with_body(b"\xff\xc3"),
        with_body(br"\ud83d"),
        with_body(br"\x41 \u12"),
        with_body(b"\0\0\t"),
        with_body(nested.as_bytes()),
        with_body(br#"a \"usage\": \\"#.repeat(300_000).as_slice()),
        [&[0; 3_000_000][..], &with_body(b""), b"\0\0"].concat(),
        response(2).to_string().replace("/src/shop", r"\udc00").into(),
        with("/cwd", Value::Null).into(),
        with("/effort", json!({"level": [1]})).into(),
        with("/message/usage/cache_creation", Value::Null).into(),
        with("/message/usage/output_tokens", json!(50.0)).into(),
        with("/message/usage/novel", json!(-1.5)).into(),
    ];
    for (index, line) in harmless.into_iter().enumerate() {
        let (refs, skipped) = between_two_calls(line);
        assert_eq!((refs.len(), skipped), (3, vec![]), "variant {index}");
    }
}

#[test]
fn a_record_that_cannot_be_believed_is_skipped_with_its_place() {
    let output = "/message/usage/output_tokens";
    for (line, reason) in [
        (with(output, json!(-1)), "negative"),
        (with(output, json!(1.5)), "fractional"),
        (with(output, json!(u64::MAX)), "absurdly large"),
        (with(output, json!("SECRET")), "not a number"),
        (with("/timestamp", json!("9999-01-01T00:00:00Z")), "time"),
        (with("/timestamp", json!(-5)), "time"),
        (with("/timestamp", Value::Null), "time"),
        (response(2).to_string()[..120].to_owned(), "not valid JSON"),
        ("SECRET".to_owned(), "not valid JSON"),
        (r#""SECRET""#.to_owned(), "not a JSON object"),
    ] {
        let (refs, skipped) = between_two_calls(&line);
        assert_eq!(refs, ["m1", "m3"], "{line}");
        let [skipped] = &skipped[..] else { panic!("{line}: {skipped:?}") };
        assert!(skipped.starts_with("line 2: ") && skipped.contains(reason), "{skipped}");
        assert!(!skipped.contains("SECRET"), "{skipped}");
    }
}

#[test]
fn a_record_glued_to_a_torn_one_counts() {
    let (torn, whole) = (response(9).to_string(), response(2).to_string());
    let in_body = torn.find("BODY").unwrap();
    for glue in ["", "\0\0\0"] {
        let (refs, skipped) = between_two_calls(format!("{}{glue}{whole}", &torn[..in_body]));
        assert_eq!((refs.len(), skipped.len()), (3, 1));
    }
    assert_eq!(between_two_calls(format!("{whole}{torn}")).0, ["m1", "m2", "m3", "m9"]);
}

#[test]
fn quoted_and_nested_usage_is_no_call() {
    let quoted = json!({"type": "user", "message": {"content": response(2).to_string()}});
    let nested = json!({"type": "progress", "zdata": response(2)}).to_string();
    let cut_after_the_nested_record = &nested[..nested.len() - 1];
    for line in [&quoted.to_string(), &nested, cut_after_the_nested_record] {
        assert_eq!(between_two_calls(line).0, ["m1", "m3"], "{line}");
    }
}

#[test]
fn a_torn_archive_is_reported() {
    let mut files = case("codex-archived").files;
    files.retain(|path, _| path.extension() == Some("zst".as_ref()));
    files.values_mut().for_each(|archive| archive.truncate(archive.len() - 20));
    let scratch = Scratch::with(&files);
    assert!(scratch.skipped()[0].contains("the archive is damaged"), "{:?}", scratch.skipped());
}

#[test]
fn a_bad_count_in_a_whole_document_costs_one_message() {
    let message = |id, input| json!({"id": id, "type": "gemini", "timestamp": T0, "tokens": {"input": input}});
    let chat =
        json!({"sessionId": "s", "messages": [message("a", 5), message("b", -5), message("c", 5)]});
    let scratch = Scratch::new();
    scratch.write(".gemini/tmp/p/chats/s.json", chat.to_string());
    assert_eq!(scratch.refs(), ["a", "c"]);
    assert!(scratch.skipped()[0].starts_with("message 1: "));
}

#[test]
fn in_every_agents_lines_a_call_survives_being_glued_to_a_torn_record() {
    for name in ["codex-v0-46", "gemini-subagent", "kimi-code-early", "kimi-py-subagent", "pi-fork"]
    {
        let mut case = case(name);
        for (_, content) in
            case.files.iter_mut().filter(|it| it.0.extension() == Some("jsonl".as_ref()))
        {
            let text = String::from_utf8(std::mem::take(content)).unwrap();
            let mut previous = "";
            for line in text.lines() {
                // A crash wrote a part of the previous record again, up to the inside of a string.
                let end = previous.rfind('"').filter(|_| line.contains("utput"));
                content.extend(end.map_or("", |end| &previous[..end]).bytes());
                content.extend(format!("{line}\n").bytes());
                previous = line;
            }
        }
        let scratch = Scratch::with(&case.files);
        check(&case, &scratch.rows());
        assert!(!scratch.skipped().is_empty(), "{name}");
    }
}

#[test]
fn nested_arrays_cannot_multiply_the_limit_on_entries() {
    let inner = json!({"iterations": vec![json!({}); 400]});
    let (refs, skipped) =
        between_two_calls(with("/message/usage/iterations", json!(vec![inner; 400])));
    assert_eq!(refs, ["m1", "m3"]);
    assert!(skipped[0].contains("100,000 entries"), "{skipped:?}");
}
