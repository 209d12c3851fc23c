//! Area files: `pure` and `scenario` vectors that project one spec page.

use std::path::Path;

use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use crate::judge::one_or_many;
use crate::{Case, LoadError, Question, files};

type Object = Map<String, Value>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AreaFile {
    area: String,
    spec: String,
    #[serde(rename = "specVersion")]
    _spec_version: String,
    vectors: Vec<Object>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Vector {
    id: String,
    source: String,
    summary: String,
    kind: Kind,
    operation: Option<String>,
    #[serde(default, deserialize_with = "present")]
    input: Option<Value>,
    given: Option<Object>,
    when: Option<String>,
    expect: Object,
    #[serde(default)]
    uncertain: bool,
    #[serde(default, rename = "notes")]
    _notes: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Pure,
    Scenario,
}

/// Keeps a `null` apart from an absent member.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

pub(crate) fn load(path: &Path) -> Result<Vec<Case>, LoadError> {
    let file = AreaFile::deserialize(files::json::<Object>(path)?)
        .map_err(|error| LoadError::new(path, error))?;
    let case = |(index, vector): (usize, &Object)| {
        let name = vector.get("id").map_or_else(|| index.to_string(), Value::to_string);
        let fail = |problem: &str| LoadError::new(path, format!("vector {name}: {problem}"));
        let vector = Vector::deserialize(vector).map_err(|error| fail(&error.to_string()))?;
        vector.into_case(&file).map_err(fail)
    };
    file.vectors.iter().enumerate().map(case).collect()
}

impl Vector {
    fn into_case(self, file: &AreaFile) -> Result<Case, &'static str> {
        let is_word = |word: &str| !word.is_empty() && !word.contains(char::is_whitespace);
        if !self.id.contains('.') || !self.id.split('.').all(is_word) {
            return Err("the id must be words joined by dots");
        }
        check_expectations(&self.expect)?;
        let question = match (self.kind, self.operation.zip(self.input), self.given.zip(self.when))
        {
            (Kind::Pure, Some((operation, input)), _) => Question::Pure { operation, input },
            (Kind::Pure, None, _) => return Err("a pure vector needs `operation` and `input`"),
            (Kind::Scenario, _, Some((given, when))) => Question::Scenario { given, when },
            (Kind::Scenario, _, None) => return Err("a scenario needs `given` and `when`"),
        };
        Ok(Case {
            id: self.id,
            area: file.area.clone(),
            spec: file.spec.clone(),
            source: self.source,
            summary: self.summary,
            uncertain: self.uncertain,
            question,
            expect: self.expect,
        })
    }
}

fn check_expectations(expect: &Object) -> Result<(), &'static str> {
    if expect.is_empty() {
        return Err("`expect` is empty, so anything would pass");
    }
    let is_flag = |name| expect.get(name).is_none_or(Value::is_boolean);
    if !["error", "valid", "none"].into_iter().all(is_flag) {
        return Err("`error`, `valid` and `none` must be true or false");
    }
    let expects_error = expect.get("error") == Some(&Value::Bool(true));
    let is_sound = |parts| expects_error && one_or_many(parts).iter().all(Value::is_string);
    if !expect.get("errorContains").is_none_or(is_sound) {
        return Err("`errorContains` must be strings beside `\"error\": true`");
    }
    Ok(())
}
