//! The loader of area files, indexes and checksums.
#![no_main]

use std::fs;
use std::sync::LazyLock;

use stepfeed_conformance::{Suite, verify_sums};
use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for name in ["verdict.json", "cases.json", "SHA256SUMS"] {
        let path = FOLDER.path().join(name);
        fs::write(&path, bytes).unwrap();
        let _ = (Suite::load(FOLDER.path()), verify_sums(FOLDER.path()));
        fs::remove_file(path).unwrap();
    }
});
