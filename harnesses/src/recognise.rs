//! Telling from its content which agent wrote a file that the user named.

use std::path::Path;

use crate::agents::{Agent, readers};
use crate::{ReadError, file};

/// Enough to get past the instructions and tool schemas that some files open with.
const HEAD_BYTES: u64 = 256 * 1024;

type Owner = (&'static dyn Agent, &'static str);

/// Whether a file inside a named folder is worth opening.
pub(crate) fn may_hold_calls(path: &Path) -> bool {
    let name = file::name(path);
    // Not just any database: closing one drops this process's locks on it, and it may be the store.
    name.ends_with(".json")
        || name.ends_with(".jsonl")
        || readers().any(|it| it.is_worth_opening(name))
}

pub(crate) fn file(path: &Path) -> Result<Option<Owner>, ReadError> {
    if file::with_suffix(path, "-shm").exists() {
        // This process may have the database open, and closing it here would drop SQLite's locks.
        return Ok(best_claim(path, file::SQLITE_MAGIC));
    }
    Ok(best_claim(path, &file::head(path, HEAD_BYTES)?))
}

pub(crate) fn folder(path: &Path) -> Option<Owner> {
    best_claim(path, &[])
}

fn best_claim(path: &Path, head: &[u8]) -> Option<Owner> {
    let claims = readers().filter_map(|agent| Some((agent, agent.claim(path, head)?)));
    claims.min_by_key(|(_, claim)| claim.offset).map(|(agent, claim)| (agent, claim.harness))
}
