//! Each fixture's snapshot shows the numbers that its `_expectations.md` works out.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use sha2::{Digest, Sha256};
use stepfeed_contract::Tokens;
use stepfeed_zoo_adapter::{Product, Store, Task, UnknownKinds, read_task};

fn fixtures() -> Vec<Store> {
    let folders = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures")).unwrap();
    folders.map(|folder| Store { path: folder.unwrap().path(), product: Product::Zoo }).collect()
}

fn captures() -> Vec<Store> {
    let mut captures = fixtures();
    captures.retain(|store| store.path.join("SHA256SUMS").exists());
    assert_eq!(captures.len(), 4);
    captures
}

fn figures(tokens: Tokens, cost: Option<f64>) -> String {
    let Tokens { input, cache_read, cache_write, output, .. } = tokens;
    format!("in {input:?} read {cache_read:?} write {cache_write:?} out {output:?} ${cost:.7?}")
}

fn describe(task: &Task) -> Result<String, std::fmt::Error> {
    let mut text = format!("{:?} in {:?}, child of {:?}\n", task.id, task.workspace, task.parent);
    for step in &task.steps {
        let figures = figures(step.tokens, step.cost_usd);
        write!(text, "step {} at {}: {figures}", step.position, step.ts)?;
        let compacted = step.after_compaction.then(|| "after a compaction".to_owned());
        for label in [&step.model, &step.provider, &step.cancel_reason, &compacted] {
            text.extend(label.iter().map(|label| format!(", {label}")));
        }
        text.push('\n');
    }
    text.extend(task.condenses.iter().map(|condense| format!("{condense:?}\n")));
    text.extend(task.skipped.iter().map(|skipped| format!("{skipped:?}\n")));
    let totals = task.totals();
    let figures = figures(totals.tokens, totals.cost_usd);
    writeln!(text, "total: {figures}, context {:?}", totals.context_tokens)?;
    Ok(text)
}

fn outcome(path: PathBuf) -> String {
    let read = |unknown_kinds| match read_task(&path, unknown_kinds) {
        Ok(task) => describe(&task).unwrap(),
        Err(error) => format!("refused: {error}; retryable: {}\n", error.is_retryable()),
    };
    let (strict, lenient) = (read(UnknownKinds::Refuse), read(UnknownKinds::Skip));
    if strict == lenient { strict } else { format!("{strict}skipping unknown kinds:\n{lenient}") }
}

#[test]
fn snapshots() {
    for store in fixtures() {
        assert!(store.path.join("_expectations.md").exists());
        let outcomes: String = store.tasks().into_iter().map(outcome).collect();
        insta::assert_snapshot!(store.path.file_name().unwrap().to_str(), outcomes);
    }
}

#[test]
fn totals_equal_those_that_zoo_recorded() {
    for path in captures().iter().flat_map(Store::tasks) {
        let item = fs::read(path.with_file_name("history_item.json")).unwrap();
        let item: serde_json::Value = serde_json::from_slice(&item).unwrap();
        let totals = read_task(&path, UnknownKinds::Refuse).unwrap().totals();
        assert_eq!(item["tokensIn"], totals.tokens.prompt());
        assert_eq!(item["tokensOut"], totals.tokens.output.unwrap());
        assert_eq!(item["cacheReads"], totals.tokens.cache_read.unwrap());
        assert!((item["totalCost"].as_f64().unwrap() - totals.cost_usd.unwrap()).abs() < 1e-9);
    }
}

#[test]
fn captures_are_unchanged() {
    for store in captures() {
        for line in fs::read_to_string(store.path.join("SHA256SUMS")).unwrap().lines() {
            let (pinned, file) = line.split_once("  ").unwrap();
            let digest = Sha256::digest(fs::read(store.path.join(file)).unwrap());
            let digest: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
            assert_eq!(digest, pinned, "{file}");
        }
    }
}
