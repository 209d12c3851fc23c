//! Cline, which has two stores in use: sessions, and the classic tasks that Roo Code inherited.

mod classic;
mod sessions;

use std::path::PathBuf;

pub(super) use self::classic::ClineTasks;
pub(super) use self::sessions::ClineSessions;
use crate::Home;

const HARNESS: &str = "cline";

/// This folder also holds API keys, so only files of known names are opened.
fn data_folder(home: &Home) -> PathBuf {
    let usual = || home.overridden_or("CLINE_DIR", ".cline").join("data");
    home.overridden("CLINE_DATA_DIR").unwrap_or_else(usual)
}
