//! The settings file, `stepfeed/config.toml` in the configuration folder.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, ensure};
use etcetera::BaseStrategy;
use serde::Deserialize;
use stepfeed_harnesses::{Home, Stores};

const MAX_FILE_MB: u64 = 16;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    /// More home folders, in which every agent's usual places are searched.
    homes: Vec<PathBuf>,
    /// More folders that hold agents' records.
    folders: Vec<PathBuf>,
    pub skip_unknown_kinds: bool,
}

impl Settings {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let settings = read_small_file(path).and_then(|contents| Self::parse(&contents));
        let mut settings = settings.with_context(|| path.display().to_string())?;
        // A relative path must mean the same wherever stepfeed is started.
        let places = settings.homes.iter_mut().chain(&mut settings.folders);
        for place in places.filter(|place| !place.starts_with("~")) {
            *place = path.with_file_name("").join(&place);
        }
        Ok(settings)
    }

    fn parse(contents: &[u8]) -> Result<Self> {
        let (text, ..) = encoding_rs::UTF_8.decode(contents);
        // The library's own message quotes the line, which may hold a secret.
        let settings: Self = toml::from_str(&text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let index = before.matches('\n').count();
            let has_backslash = text.lines().nth(index).is_some_and(|line| line.contains('\\'));
            let hint = if has_backslash { BACKSLASH_HINT } else { "" };
            anyhow!("line {}: {}{hint}", index + 1, error.message())
        })?;
        for place in settings.homes.iter().chain(&settings.folders) {
            let text = place.to_string_lossy();
            ensure!(!text.trim().is_empty(), "a folder's name is empty");
            ensure!(!text.contains(char::is_control), "{place:?} is no folder{BACKSLASH_HINT}");
        }
        Ok(settings)
    }

    /// The usual places below the user's home, and those that the settings add.
    pub(crate) fn stores(&self, home: &Home) -> Stores {
        let mut stores = Stores::discover(home);
        self.homes.iter().for_each(|other| stores.add_home(&Home::at(home.expand(other))));
        self.folders.iter().for_each(|folder| stores.add_folder(home.expand(folder)));
        stores
    }
}

const BACKSLASH_HINT: &str = r"; put a path with backslashes in single quotes, as in 'C:\Users\me'";

/// One of stepfeed's files in the configuration folder, if it is there.
pub(crate) fn own_file(name: &str) -> Option<PathBuf> {
    let folders = etcetera::choose_base_strategy().ok()?;
    Some(folders.config_dir().join("stepfeed").join(name)).filter(|path| path.exists())
}

/// The contents of a file that people write by hand.
pub(crate) fn read_small_file(path: &Path) -> Result<Vec<u8>> {
    let (mut contents, limit) = (Vec::new(), MAX_FILE_MB * 1_000_000);
    let length = File::open(path)?.take(limit + 1).read_to_end(&mut contents)?;
    ensure!(length as u64 <= limit, "the file can be {MAX_FILE_MB} MB at most");
    Ok(contents)
}
