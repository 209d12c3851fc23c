//! What `opencode export` writes: one session with its messages, as one JSON document.

use std::path::Path;

use serde::Deserialize;

use super::events::LastCall;
use super::message::{Layout, Stored};
use super::record::{Message, Part, PartRecord, SessionRecord};
use crate::json::{self, Document, List, Object, finder};
use crate::output::Output;
use crate::{ReadError, file, sqlite};

const HEAD_BYTES: u64 = 64 * 1024;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Export<'a> {
    #[serde(borrow)]
    info: Object<SessionRecord<'a>>,
    messages: List<Entry<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry<'a> {
    #[serde(borrow)]
    info: Object<Message<'a>>,
    parts: List<PartRecord<'a>>,
}

/// Whether a file begins as an export does: with the `info` of a session.
pub(super) fn is_export(head: &[u8]) -> bool {
    let head = json::trim(json::head(head, HEAD_BYTES as usize));
    let starts_with_info =
        head.strip_prefix(b"{").map(<[u8]>::trim_ascii_start).is_some_and(|members| {
            members.starts_with(br#""info""#) || members.starts_with(br#""messages""#)
        });
    starts_with_info
        && finder!(r#""info""#).find(head).is_some()
        && finder!(r#""ses_"#).find(head).is_some()
}

pub(super) fn is_export_file(path: &Path) -> Result<bool, ReadError> {
    // Closing a database that is in use would drop this process's locks on it.
    let is_in_use = sqlite::wal(path).exists();
    Ok(!is_in_use && is_export(&file::head(path, HEAD_BYTES)?))
}

pub(super) fn read(path: &Path, out: &mut Output) -> Result<(), ReadError> {
    let mut document = Document::read(path)?;
    let export: Export<'_> = document.parse().map_err(ReadError::Json)?;
    let session = export.info.session(None);
    out.start_over();
    let mut last = LastCall::default();
    for (index, entry) in export.messages.indexed() {
        let Some((message, id)) = entry.info.get().zip(entry.info.id.get()) else {
            out.skip(format_args!("message {index}"), "it has no `info` with an id");
            continue;
        };
        // Nothing in an export will change, so a call that had not ended counts as abandoned.
        let stored = Stored {
            message,
            id,
            session: &session,
            layout: Layout::Export,
            kind: None,
            updated_ms: 0,
        };
        let parts = || entry.parts.iter().filter_map(Part::of).collect();
        if let Err(reason) = stored.calls(stored.follow(&mut last, None), parts, out) {
            out.skip(format_args!("message {id}"), reason);
        }
    }
    Ok(())
}
