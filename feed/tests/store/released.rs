//! A store of each released format opens whole, and today's readers agree with its keys.

use std::fs;
use std::path::Path;

use stepfeed_contract::ReadRequest;
use stepfeed_feed::Feed;

use crate::support::{Case, Scratch, T0, case, check, rows, scan, without_cursors};

/// What each store in `tests/stores` has read. These cases must not change.
const CASES: [&str; 12] = [
    "claude-code-advisor-iterations",
    "claude-code-compaction",
    "claude-code-constant-message-id",
    "codex-compaction-usage-record",
    "codex-v0-94-fork",
    "gemini-subagent",
    "kimi-code-fork",
    "kimi-py-subagent",
    "omp-subagent-fork",
    "opencode-oldest-layout",
    "pi-cache-warm",
    "zoo-cli-condense",
];

fn all_cases() -> Case {
    let (files, steps): (Vec<_>, Vec<_>) = CASES
        .map(case)
        .into_iter()
        .map(|Case { name, files, mut steps }| {
            for step in steps.iter_mut().filter(|step| step["lane"].is_string()) {
                step["lane"] = format!("{name} {}", step["lane"]).into();
            }
            (files, steps)
        })
        .unzip();
    Case {
        name: "released".into(),
        files: files.into_iter().flatten().collect(),
        steps: steps.concat(),
    }
}

fn stores_folder() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stores"))
}

#[test]
fn every_released_format_opens_whole() {
    let expected = all_cases();
    let stores: Vec<_> = stores_folder().read_dir().unwrap().map(|it| it.unwrap().path()).collect();
    assert!(!stores.is_empty());
    for store in stores {
        let scratch = Scratch::with(&expected.files);
        fs::copy(&store, scratch.path("store.db")).unwrap();
        let feed = Feed::open(scratch.path("store.db")).unwrap().with_clock(|| T0);
        feed.check().unwrap();
        let stored = rows(&feed);
        check(&expected, &stored);
        assert!(!feed.read(&ReadRequest::default()).unwrap().rows.is_empty());

        scratch.scan();
        scan(&feed, &scratch.stores());
        assert_eq!(without_cursors(rows(&feed)), without_cursors(scratch.rows()), "{store:?}");
        // Reading again adds what the older readers left out, such as the branch and the events.
        for session in scratch.feed.list_sessions().unwrap() {
            let calls = |feed: &Feed| feed.calls(&session.harness, &session.session).unwrap();
            assert_eq!(calls(&feed), calls(&scratch.feed), "{store:?}");
        }
    }
}

/// Version 0.1.0 wrote the store from the transcript beside it, and took each estimate for a call.
#[test]
fn a_gateways_estimates_leave_a_released_store() {
    let (scratch, fixtures) = (Scratch::new(), stores_folder().with_file_name("estimate"));
    fs::copy(fixtures.join("format-1.db"), scratch.path("store.db")).unwrap();
    let transcript = fs::read(fixtures.join("agent-a1.jsonl")).unwrap();
    scratch.write(".claude/projects/p/agent-a1.jsonl", transcript);
    let feed = Feed::open(scratch.path("store.db")).unwrap();
    assert_eq!(rows(&feed).len(), 4);
    scan(&feed, &scratch.stores());
    let found = rows(&feed).into_iter().map(|row| (row.step_ref, row.input));
    assert_eq!(
        Vec::from_iter(found),
        [("msg_0".into(), Some(30_000)), ("msg_1".into(), Some(900))]
    );
}

#[test]
#[ignore = "writes tests/stores/new.db: run it when the format changes, and name the file for its version"]
fn write_a_store_of_the_current_format() {
    let (expected, path) = (all_cases(), stores_folder().join("new.db"));
    let feed = Feed::open(&path).unwrap().with_clock(|| T0);
    scan(&feed, &Scratch::with(&expected.files).stores());
    check(&expected, &rows(&feed));
    drop(feed);
    let without_scratch_paths = "UPDATE sources SET path = 'gone'; VACUUM";
    rusqlite::Connection::open(path).unwrap().execute_batch(without_scratch_paths).unwrap();
}
