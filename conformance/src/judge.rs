//! Compares what was observed with what a vector expects.

use serde::Serialize;
use serde_json::{Map, Number, Value};

use crate::{Case, Implementation, Observed};

/// Why a vector failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Failure {
    /// The path of the first member that differs, as in `rows[2].verdict`. `None` if there was no
    /// answer to compare.
    pub member: Option<String>,
    /// What was expected, and what happened.
    pub detail: String,
}

impl Case {
    /// Puts this vector's question to an implementation, and judges the answer.
    pub(crate) fn check(&self, implementation: &mut dyn Implementation) -> Result<(), Failure> {
        let observed = implementation
            .observe(&self.area, &self.question)
            .map_err(|error| Failure { member: None, detail: format!("no answer: {error}") })?;
        judge(&self.expect, &observed)
    }

    pub(crate) fn explain(&self, Failure { member, detail }: &Failure) -> String {
        let Self { id, spec, source, summary, .. } = self;
        let member = member.as_ref().map(|member| format!("{member}: ")).unwrap_or_default();
        format!("{id} ({spec}, {source})\n  {summary}\n  {member}{detail}")
    }
}

fn judge(expect: &Map<String, Value>, observed: &Observed) -> Result<(), Failure> {
    let message = observed.get("message").and_then(Value::as_str).unwrap_or_default();
    let fail = |member: &str, detail| Err(Failure { member: Some(member.to_owned()), detail });

    // A refusal is never one of the members that may be ignored.
    let [expected_error, error] =
        [expect, observed].map(|side| side.get("error").unwrap_or(&Value::Bool(false)));
    if error == true && expected_error == false {
        return fail("error", format!("expected none, observed {message:?}"));
    }
    compare("error", Some(expected_error), Some(error))?;

    let is_in_message = |part: &Value| part.as_str().is_some_and(|part| message.contains(part));
    expect.iter().try_for_each(|(name, expected)| match name.as_str() {
        "error" => Ok(()),
        "errorContains" if one_or_many(expected).iter().all(is_in_message) => Ok(()),
        "errorContains" => fail(name, format!("expected {expected} in {message:?}")),
        _ => compare(name, Some(expected), observed.get(name)),
    })
}

pub(crate) fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn compare(path: &str, expected: Option<&Value>, observed: Option<&Value>) -> Result<(), Failure> {
    match (expected, observed) {
        (Some(Value::Object(expected)), Some(Value::Object(observed))) => expected
            .keys()
            .chain(observed.keys().filter(|name| !expected.contains_key(*name)))
            .try_for_each(|name| {
                compare(&format!("{path}.{name}"), expected.get(name), observed.get(name))
            }),
        (Some(Value::Array(expected)), Some(Value::Array(observed))) => {
            (0..expected.len().max(observed.len())).try_for_each(|index| {
                compare(&format!("{path}[{index}]"), expected.get(index), observed.get(index))
            })
        }
        (Some(Value::Number(left)), Some(Value::Number(right))) if same(left, right) => Ok(()),
        _ if expected == observed => Ok(()),
        _ => {
            let [expected, observed] =
                [expected, observed].map(|value| value.map_or("nothing".into(), Value::to_string));
            let detail = format!("expected {expected}, observed {observed}");
            Err(Failure { member: Some(path.to_owned()), detail })
        }
    }
}

/// Whether two numbers have the same value: `1.0` is `1`, and large integers are not rounded.
fn same(left: &Number, right: &Number) -> bool {
    let whole = |number: &Number| number.as_i128().or(number.as_f64().map(|float| float as i128));
    left.as_f64() == right.as_f64() && whole(left) == whole(right)
}
