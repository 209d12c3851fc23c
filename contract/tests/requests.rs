//! Each faulty request gets the right refusal, and each faulty row the right error.
#![cfg(test)]

use stepfeed_contract::{
    BreaksRequest, InvalidRow, Method, Notice, ReadReply, ReadRequest, Refusal, RefusalCode,
    Request, SessionsRequest, StepsRequest, Success, check_row_json,
};

fn page_size(body: &str) -> Result<usize, RefusalCode> {
    let decode = || {
        let request = Request::decode(body.as_bytes())?;
        match request.method {
            Method::Sessions => request.params::<SessionsRequest>()?.validate(),
            Method::Steps => request.params::<StepsRequest>()?.validate(),
            Method::Breaks => request.params::<BreaksRequest>()?.validate().map(|(limit, _)| limit),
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
        (Method::Steps, r#"{"harness":"pi","session":""}"#, Err(InvalidRequest)),
        (Method::Steps, r#"{"harness":"pi","session":"s","after_cursor":"7"}"#, Err(Malformed)),
        (Method::Breaks, r#"{"harness":"pi","session":"s","limit":1000}"#, Ok(1000)),
        (Method::Breaks, r#"{"since_ms":0,"limit":1001}"#, Err(RangeTooLarge)),
        (Method::Breaks, r#"{"session":"s"}"#, Err(InvalidRequest)),
        (Method::Breaks, r#"{"harness":"pi","session":""}"#, Err(InvalidRequest)),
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
fn a_wrong_value_is_refused_with_its_members_name() {
    for (params, member) in [
        (r#"{"limit":1.5}"#, "`limit`: invalid type: floating point"),
        (r#"{"limit":1,"after":7}"#, "`after`: invalid type: integer"),
        ("[]", "invalid type: sequence, expected a JSON object"),
    ] {
        let body = format!(r#"{{"method":"usage.steps.read","params":{params}}}"#);
        let refusal =
            Request::decode(body.as_bytes()).unwrap().params::<ReadRequest>().unwrap_err();
        assert!(refusal.message.starts_with(member), "{refusal}");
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
fn producers_are_held_to_the_rules() {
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
    assert!(check(r#""prompt":0,"service_tier_applied":"ultrafast""#).is_ok());
    let flex = check(r#""prompt":0,"service_tier_applied":"flex""#);
    assert!(matches!(flex, Err(InvalidRow::AppliedTier)));
    let cause = check(r#""prompt":0,"cause":"unexplained""#);
    assert!(matches!(cause, Err(InvalidRow::CauseWithoutMiss)));
    assert!(matches!(check(r#""input":2"#), Err(InvalidRow::Undecodable(_))));
}
