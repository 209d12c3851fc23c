//! Keeps `SHA256SUMS` in step with the vectors.

use std::fs;
use std::path::Path;

use anyhow::{Context, ensure};
use sha2::{Digest, Sha256};

pub(crate) fn run(root: &Path, check: bool) -> anyhow::Result<()> {
    let folder = root.join("vectors");
    let mut sums = String::new();
    for entry in walkdir::WalkDir::new(&folder).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() && entry.file_name() != "SHA256SUMS" {
            let digest = Sha256::digest(fs::read(entry.path())?);
            sums.extend(digest.iter().map(|byte| format!("{byte:02x}")));
            sums += &format!("  {}\n", entry.path().strip_prefix(&folder)?.display());
        }
    }
    let path = folder.join("SHA256SUMS");
    if check {
        ensure!(fs::read_to_string(path)? == sums, "stale sums: run `cargo xtask vectors`");
        return Ok(());
    }
    fs::write(path, sums).context("cannot write SHA256SUMS")
}
