//! `cases.json` indexes: files that must decode and encode again, or must be refused.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Case, LoadError, Question, files};

pub(crate) const INDEX_FILE: &str = "cases.json";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Index {
    round_trip: Vec<Entry>,
    normalize: Vec<Entry>,
    reject: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    file: String,
    #[serde(rename = "type")]
    type_name: String,
    encodes_as: Option<String>,
    provider_code: Option<String>,
    #[serde(default)]
    decodes: bool,
}

/// Loads the index in `folder`, and returns each case with the file that it decodes.
pub(crate) fn load(root: &Path, folder: &Path) -> Result<Vec<(Case, PathBuf)>, LoadError> {
    let path = folder.join(INDEX_FILE);
    let fail = |problem| LoadError::new(&path, problem);
    let held = files::below(folder)?;
    let read = |name: &str| match held.iter().find(|file| **file == folder.join(name)) {
        Some(file) => files::text(file),
        None => Err(fail(format!("{name} is missing"))),
    };

    let Index { round_trip, normalize, reject } = files::json(&path)?;
    let sections = [("round_trip", round_trip), ("normalize", normalize), ("reject", reject)];
    let mut cases = Vec::new();
    for (section, entries) in sections {
        for Entry { file, type_name, encodes_as, provider_code, decodes } in entries {
            let json = read(&file)?;
            let (claim, expect) = match (section, encodes_as, provider_code, decodes) {
                ("round_trip", None, None, false) => {
                    ("encodes back to the same bytes".to_owned(), vec![("encoded", json!(json))])
                }
                ("normalize", Some(clean), None, false) => {
                    (format!("encodes as {clean}"), vec![("encoded", json!(read(&clean)?))])
                }
                ("reject", None, code, decodes) if code.is_some() || !decodes => {
                    let code = code.map(|code| ("provider_code", Value::from(code)));
                    let expect = [("error", json!(!decodes))].into_iter().chain(code);
                    ("is refused".to_owned(), expect.collect())
                }
                _ => return Err(fail(format!("the members of {file} do not fit `{section}`"))),
            };
            let file = folder.join(file);
            let case = Case {
                id: format!("codec.{section}.{}", files::relative(root, &file.with_extension(""))),
                area: "codec".to_owned(),
                spec: files::relative(root, &path),
                source: section.to_owned(),
                summary: format!("This {type_name} {claim}."),
                uncertain: false,
                question: Question::Pure {
                    operation: "recode".to_owned(),
                    input: json!({"type": type_name, "json": json}),
                },
                expect: expect.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
            };
            cases.push((case, file));
        }
    }
    Ok(cases)
}
