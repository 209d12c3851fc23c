//! Holds the vectors to their schema and their spec pages, and pins them with `SHA256SUMS`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::Value;
use stepfeed_conformance::{Suite, verify_sums, write_sums};

/// The folders that have a `SHA256SUMS`. The inner one comes first, since the outer one pins it.
const PINNED: [&str; 2] = ["vectors/usage-steps-v1", "vectors"];

pub(crate) fn run(root: &Path, check: bool) -> Result<()> {
    let vectors = root.join("vectors");
    let suite = Suite::load(&vectors)?;
    let mut areas: BTreeSet<_> = suite.cases.iter().map(|case| case.area.as_str()).collect();
    areas.remove("codec");

    let read = |name: &str| -> Result<Value> {
        let json = fs::read(vectors.join(name)).with_context(|| format!("cannot read {name}"))?;
        Ok(serde_json::from_slice(&json)?)
    };
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    let unusable = |error| anyhow!("vector.schema.json: {error:#}");
    compiler.add_resource("urn:vector", read("vector.schema.json")?).map_err(unusable)?;
    let schema = compiler.compile("urn:vector", &mut schemas).map_err(unusable)?;

    let mut unprojected = spec_pages(&root.join("docs"))?;
    for area in areas {
        let name = format!("{area}.json");
        let file = read(&name)?;
        schemas.validate(&file, schema).map_err(|error| anyhow!("{name}: {error:#}"))?;
        let spec = file["spec"].as_str().unwrap_or_default();
        let page = fs::read_to_string(root.join("docs").join(spec))
            .with_context(|| format!("{name}: cannot read {spec}"))?;
        check_twins(&file, &page).with_context(|| format!("{name} does not match {spec}"))?;
        unprojected.remove(spec);
    }
    if let Some(spec) = unprojected.first() {
        bail!("{spec} has no area file");
    }

    if check {
        let stale = "the sums are stale; run `cargo xtask vectors`";
        ensure!(verify_sums(&vectors).context(stale)? == PINNED.len(), stale);
    } else {
        PINNED.iter().try_for_each(|folder| write_sums(&root.join(folder)))?;
    }
    println!("{} vectors are in order", suite.cases.len());
    Ok(())
}

fn spec_pages(docs: &Path) -> Result<BTreeSet<String>> {
    let names =
        fs::read_dir(docs)?.flatten().filter_map(|page| page.file_name().into_string().ok());
    Ok(names.filter(|name| name.starts_with("spec-")).collect())
}

/// Checks that an area file and its page name the same version and the same prose vectors.
fn check_twins(file: &Value, page: &str) -> Result<()> {
    let version = format!("Version {}.", file["specVersion"].as_str().unwrap_or_default());
    ensure!(page.contains(&version), "the page does not say `{version}`");

    let vectors = file["vectors"].as_array().into_iter().flatten();
    let sources: BTreeSet<_> = vectors.filter_map(|vector| vector["source"].as_str()).collect();
    let prose = prose_vectors(page);
    if let Some(source) = sources.difference(&prose).next() {
        bail!("the source {source} is not in the page's Conformance section");
    }
    if let Some(id) = prose.difference(&sources).next() {
        bail!("the prose vector {id} has no JSON twin");
    }
    Ok(())
}

/// The ids in a page's Conformance section: the first cells of its tables that end in a digit.
fn prose_vectors(page: &str) -> BTreeSet<&str> {
    let section = page.lines().skip_while(|line| *line != "## Conformance").skip(1);
    section
        .take_while(|line| !line.starts_with("## "))
        .filter_map(|row| Some(row.strip_prefix('|')?.split_once('|')?.0.trim()))
        .filter(|cell| cell.ends_with(|last: char| last.is_ascii_digit()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILES: [(&str, &str); 6] = [
        ("docs/spec-toy.md", "Version 1.0.0.\n## Conformance\n| Id | Case |\n| TOY-1 | One |\n"),
        (
            "vectors/toy.json",
            r#"{"area":"toy","spec":"spec-toy.md","specVersion":"1.0.0","vectors":[
            {"id":"toy.a","source":"TOY-1","summary":"A","kind":"pure","operation":"f","input":1,
             "expect":{"valid":true}},
            {"id":"toy.b","source":"TOY-1","summary":"B","kind":"scenario","given":{},"when":"g",
             "expect":{"none":true}}]}"#,
        ),
        ("vectors/vector.schema.json", include_str!("../../vectors/vector.schema.json")),
        ("vectors/usage-steps-v1/cases.json", r#"{"reject":[{"file":"a.json","type":"T"}]}"#),
        ("vectors/usage-steps-v1/a.json", "[]"),
        ("vectors/usage-steps-v1/README.md", "Examples"),
    ];

    #[test]
    fn check_names_each_kind_of_fault() {
        for (file, from, to, complaint) in [
            ("vectors/usage-steps-v1/README.md", "Ex", "S", "README.md has changed"),
            ("vectors/usage-steps-v1/b.json", "", "{}", "b.json: cases.json does not list it"),
            ("vectors/usage-steps-v1/cases.json", "a.json", "c.json", "c.json is missing"),
            ("vectors/toy.json", "toy.b", "toy.a", "duplicate id toy.a"),
            ("vectors/toy.json", r#""A""#, r#""""#, "/vectors/0/summary"),
            ("vectors/toy.json", "TOY-1", "TOY-2", "the source TOY-2 is not in"),
            ("docs/spec-toy.md", "One |", "One |\n| TOY-3 | Three |", "TOY-3 has no JSON twin"),
            ("docs/spec-toy.md", "1.0.0", "1.1.0", "does not say `Version 1.0.0.`"),
            ("docs/spec-new.md", "", "New", "spec-new.md has no area file"),
        ] {
            let root = tempfile::tempdir().unwrap();
            for (name, content) in FILES {
                let path = root.path().join(name);
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                fs::write(path, content).unwrap();
            }
            assert!(run(root.path(), true).is_err(), "there are no sums yet");
            run(root.path(), false).unwrap();
            run(root.path(), true).unwrap();

            let path = root.path().join(file);
            let changed = fs::read_to_string(&path).unwrap_or_default().replacen(from, to, 1);
            fs::write(path, changed).unwrap();
            let error = format!("{:#}", run(root.path(), true).unwrap_err());
            assert!(error.contains(complaint), "{error}");
        }
    }
}
