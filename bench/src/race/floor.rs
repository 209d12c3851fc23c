//! The floor: the least that any first run must do.

use std::cmp::Reverse;
use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;
use stepfeed_bench::corpus::Agent;
use walkdir::WalkDir;

const BUFFER_BYTES: usize = 256 << 10;
/// A larger file is read in pieces, so that it too is shared among the cores.
const PIECE_BYTES: usize = 16 << 20;

/// How much was read.
#[derive(Debug)]
pub(crate) struct Size {
    files: usize,
    bytes: u64,
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1} MB in {} files", self.bytes as f64 / 1e6, self.files)
    }
}

/// Reads every file that holds token counts, and does nothing with the bytes.
pub(crate) fn floor(agent: Agent, home: &Path) -> Result<Size> {
    let (mut files, mut pieces) = (0, Vec::new());
    for entry in WalkDir::new(home.join(agent.store())) {
        let entry = entry?;
        if entry.file_name().to_string_lossy().ends_with(agent.usage_file_suffix()) {
            let length = entry.metadata()?.len();
            files += 1;
            let starts = (0..length).step_by(PIECE_BYTES);
            pieces.extend(starts.map(|start| (entry.path().to_owned(), start, length - start)));
        }
    }
    // Long pieces first, so that no core is left with one at the end.
    pieces.sort_by_key(|&(_, _, left)| Reverse(left));
    let bytes = pieces
        .iter()
        .par_bridge()
        .map_init(|| vec![0; BUFFER_BYTES], |buffer, (path, start, _)| read(path, *start, buffer))
        .sum::<io::Result<u64>>()?;
    Ok(Size { files, bytes })
}

fn read(path: &Path, start: u64, buffer: &mut [u8]) -> io::Result<u64> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(start))?;
    let mut piece = file.take(PIECE_BYTES as u64);
    while piece.read(buffer)? > 0 {}
    Ok(PIECE_BYTES as u64 - piece.limit())
}
