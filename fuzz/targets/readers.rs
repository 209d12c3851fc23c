//! Every reader, and the store behind them. The input's first line names a file below
//! `harnesses/tests/cases`, and the rest takes its place. The case's other files stay, since several
//! readers find a call only with its side files.
#![no_main]

mod history;

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use libfuzzer_sys::Corpus;
use stepfeed_feed::Feed;
use stepfeed_harnesses::{Home, ReadOptions, Stores};
use tempfile::TempDir;
use walkdir::WalkDir;

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../harnesses/tests/cases");

struct CaseFile {
    home: PathBuf,
    path: PathBuf,
    contents: Vec<u8>,
}

/// A copy of the cases, and its files by name.
static COPY: LazyLock<(TempDir, HashMap<Vec<u8>, CaseFile>)> = LazyLock::new(|| {
    let (folder, mut files) = (TempDir::new().unwrap(), HashMap::new());
    let entries = WalkDir::new(CASES).min_depth(3).into_iter().map(Result::unwrap);
    for entry in entries.filter(|it| it.file_type().is_file()) {
        let name = entry.path().strip_prefix(CASES).unwrap();
        let home = folder.path().join(PathBuf::from_iter(name.iter().take(2)));
        let (path, contents) = (folder.path().join(name), fs::read(entry.path()).unwrap());
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, &contents).unwrap();
        files.insert(name.to_str().unwrap().into(), CaseFile { home, path, contents });
    }
    (folder, files)
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| -> Corpus {
    let mut parts = input.splitn(2, |&byte| byte == b'\n');
    let (Some(file), Some(bytes)) = (parts.next().and_then(|it| COPY.1.get(it)), parts.next())
    else {
        return Corpus::Reject;
    };
    let (feed, stores) = (Feed::in_memory().unwrap(), Stores::discover(&Home::at(&file.home)));
    // Half first, so that resuming is tried too.
    for written in [&bytes[..bytes.len() / 2], bytes] {
        fs::write(&file.path, written).unwrap();
        let options = ReadOptions { skip_unknown_kinds: true };
        feed.scan(stores.find(), options, |_| {}).unwrap();
    }
    Stores::named(std::slice::from_ref(&file.path)).find();
    fs::write(&file.path, &file.contents).unwrap();

    history::check(&feed);
    Corpus::Keep
});
