//! Every reader, on the same bytes, and the store behind them.
#![no_main]

use std::fs;
use std::sync::LazyLock;

use stepfeed_contract::check_row;
use stepfeed_feed::{Error, Feed};
use stepfeed_harnesses::{Home, ReadOptions, Stores};
use tempfile::TempDir;

const PLACES: [&str; 14] = [
    ".claude/projects/p/s.jsonl",
    ".codex/sessions/s.jsonl",
    ".codex/sessions/z.jsonl.zst",
    ".gemini/tmp/p/chats/s.json",
    ".gemini/tmp/p/chats/s.jsonl",
    ".kimi/sessions/p/s/wire.jsonl",
    ".kimi-code/sessions/p/s/agents/main/wire.jsonl",
    ".local/share/opencode/opencode.db",
    ".local/share/opencode/storage/message/ses/msg.json",
    ".omp/agent/archive/sessions/s.jsonl.gz",
    ".omp/agent/sessions/s.jsonl",
    ".pi/agent/sessions/s.jsonl",
    ".vscode-mock/global-storage/tasks/t/api_conversation_history.json",
    ".vscode-mock/global-storage/tasks/t/ui_messages.json",
];

static HOME: LazyLock<(TempDir, Stores)> = LazyLock::new(|| {
    let home = TempDir::new().unwrap();
    for place in PLACES {
        fs::create_dir_all(home.path().join(place).parent().unwrap()).unwrap();
    }
    let stores = Stores::discover(&Home::at(home.path()));
    (home, stores)
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (home, stores) = &*HOME;
    let paths = PLACES.map(|place| home.path().join(place));
    let feed = Feed::in_memory().unwrap();
    // Half first, so that resuming is tried too.
    for written in [&bytes[..bytes.len() / 2], bytes] {
        paths.iter().for_each(|path| fs::write(path, written).unwrap());
        let options = ReadOptions { skip_unknown_kinds: true };
        feed.scan(stores.find_changed(&paths), options, |_| {}).unwrap();
    }
    Stores::named(&paths[..1]).find();

    let mut identities = std::collections::HashSet::new();
    let check = |row| {
        check_row(&row).unwrap();
        assert!(identities.insert((row.harness, row.step_ref)));
        Ok::<_, Error>(())
    };
    feed.for_each_row(|_| true, |_| true, check).unwrap();
});
