//! Each faulty request gets the right refusal, and each faulty row the right error.
#![cfg(test)]

use stepfeed_contract::{
    InvalidRow, Method, Notice, ReadReply, ReadRequest, Refusal, RefusalCode, Request,
    SessionsRequest, StepsRequest, Success, check_row_json,
};

fn page_size(body: &str) -> Result<usize, RefusalCode> {
    let decode = || {
        let request = Request::decode(body.as_bytes())?;
        match request.method {
            Method::Sessions => request.params::<SessionsRequest>()?.validate(),
            Method::Steps => request.params::<StepsRequest>()?.validate(),
            _ => request.params::<ReadRequest>()?.validate().map(|(limit, _)| limit),
        }
    };
    decode().map_err(|refusal: Refusal| refusal.code)
}

#[test]
fn parameters_are_validated() {
    use RefusalCode::{InvalidRequest, Malformed, RangeTooLarge};
    for (method, params, expected) in [
        (Method::Read, "null", Ok(200)),
        (Method::Read, r#"{"limit":1000}"#, Ok(1000)),
        (Method::Read, r#"{"limit":1001}"#, Err(RangeTooLarge)),
        (Method::Read, r#"{"limit":0}"#, Err(InvalidRequest)),
        (Method::Read, r#"{"limit":1.5}"#, Err(Malformed)),
        (Method::Read, r#"{"limit":4294967296}"#, Err(Malformed)),
        (Method::Read, r#"{"session":"s"}"#, Err(InvalidRequest)),
        (Method::Read, "[null,5,null,null]", Err(Malformed)),
        (Method::Sessions, r#"{"limit":200}"#, Ok(200)),
        (Method::Sessions, r#"{"limit":201}"#, Err(RangeTooLarge)),
        (Method::Steps, r#"{"harness":"pi","session":"s"}"#, Ok(200)),
        (Method::Steps, r#"{"harness":"pi"}"#, Err(Malformed)),
    ] {
        let body = format!(r#"{{"method":"{method}","params":{params}}}"#);
        assert_eq!(page_size(&body), expected, "{body}");
    }
}

#[test]
fn the_envelope_is_one_closed_object() {
    for body in ["", "{}", r#"["m",{}]"#, r#"{"method":"m","id":1}"#, r#"{"method":"m"} 1"#] {
        assert_eq!(page_size(body), Err(RefusalCode::Malformed), "{body}");
    }
}

#[test]
fn arrays_are_not_objects() {
    assert!(serde_json::from_str::<Notice>(r#"["c1"]"#).is_err());
    assert!(serde_json::from_str::<ReadReply>(r#"[[],null,"c1"]"#).is_err());
    assert!(serde_json::from_str::<Refusal>(r#"["lagged","",null]"#).is_err());
    assert!(serde_json::from_str::<Success<u8>>("[1]").is_err());
}

#[test]
fn producers_are_held_to_their_counts() {
    let check = |counts: &str| {
        let row = format!(
            r#"{{"cursor":"c","harness":"h","source":"file","step_ref":"r","session":"s",
            "occurred_at_ms":1,"verdict":"stable","prompt_dropped":false,{counts}}}"#
        );
        check_row_json(row.as_bytes())
    };
    assert!(check(r#""input":2,"cache_read":3,"prompt":5,"output":4,"reasoning":4"#).is_ok());
    assert!(matches!(
        check(r#""prompt":0,"output":4,"reasoning":5"#),
        Err(InvalidRow::ReasoningAboveOutput)
    ));
    assert!(matches!(check(r#""input":2,"prompt":3"#), Err(InvalidRow::PromptIsNotTheSum)));
    assert!(matches!(check(r#""input":2"#), Err(InvalidRow::Undecodable(_))));
}
