//! The `codec` area: the entries of a `cases.json`.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use stepfeed_contract as wire;
use stepfeed_contract::{Method, Refusal, Request};

use super::members::refused;
use crate::Breakdown;

pub(super) fn recode(input: &Value) -> Result<Value, Breakdown> {
    let json = input["json"].as_str().ok_or("no `json`")?;
    match input["type"].as_str().ok_or("no `type`")? {
        "ReadRequest" => request(Method::Read, json, wire::ReadRequest::validate),
        "SubscribeRequest" => request(Method::Subscribe, json, wire::SubscribeRequest::validate),
        "SessionsRequest" => request(Method::Sessions, json, wire::SessionsRequest::validate),
        "StepsRequest" => request(Method::Steps, json, wire::StepsRequest::validate),
        "BreaksRequest" => request(Method::Breaks, json, wire::BreaksRequest::validate),
        "StepRow" => value::<wire::StepRow>(json),
        "ReadReply" => value::<wire::ReadReply>(json),
        "SessionsReply" => value::<wire::SessionsReply>(json),
        "StepsReply" => value::<wire::StepsReply>(json),
        "Notice" => value::<wire::Notice>(json),
        "Refusal" => value::<Refusal>(json),
        "Verdict" => value::<wire::Verdict>(json),
        "MissCause" => value::<wire::MissCause>(json),
        "StepSource" => value::<wire::StepSource>(json),
        "RequestSize" => value::<wire::RequestSize>(json),
        other => Err(format!("there is no type {other}").into()),
    }
}

fn value<T: Serialize + DeserializeOwned>(json: &str) -> Result<Value, Breakdown> {
    Ok(match serde_json::from_str::<T>(json) {
        Ok(decoded) => json!({"encoded": serde_json::to_string(&decoded)?}),
        Err(error) => refused(&error, "provider_code", ()),
    })
}

/// Takes the parameters the way that a provider does: inside a request, and then validated.
fn request<T: Serialize + DeserializeOwned, Valid>(
    method: Method,
    json: &str,
    validate: fn(&T) -> Result<Valid, Refusal>,
) -> Result<Value, Breakdown> {
    let body = format!(r#"{{"method":"{method}","params":{json}}}"#);
    Ok(match Request::decode(body.as_bytes()).and_then(|request| request.params::<T>()) {
        Ok(params) => json!({
            "encoded": serde_json::to_string(&params)?,
            "provider_code": validate(&params).err().map(|refusal| refusal.code),
        }),
        Err(refusal) => refused(&refusal, "provider_code", refusal.code.as_str()),
    })
}
