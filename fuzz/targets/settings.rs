//! The settings file and the price file.
#![no_main]

// The command has no library to depend on.
#[allow(dead_code)]
#[path = "../../cli/src/settings.rs"]
mod settings;

use std::fs;
use std::sync::LazyLock;

use stepfeed_harnesses::Home;
use stepfeed_team::insight::Prices;
use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (path, home) = (FOLDER.path().join("config.toml"), Home::at(FOLDER.path()));
    fs::write(&path, bytes).unwrap();
    // The folders that it names are not searched, since they could be any of this machine's.
    if let Ok(settings) = settings::Settings::read(&path) {
        let _ = (settings.homes(&home), settings.tag_rules(&home));
    }
    let _ = Prices::with_file(bytes);
});
