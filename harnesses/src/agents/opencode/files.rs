//! The layouts with one JSON file for each session, message and part.

use std::io;
use std::path::{Path, PathBuf};

use super::events::{LastCall, Parts};
use super::message::{Layout, Stored};
use super::record::{Message, Part, Session, SessionRecord};
use crate::json::{Document, Time, finder, leading_value, member_value};
use crate::output::Output;
use crate::{ReadError, file};

/// Old versions put the system prompt before a message's time.
const TIME_WITHIN_BYTES: u64 = 256 * 1024;

/// Reads a session's folder of messages, or one message.
pub(super) fn read(path: &Path, out: &mut Output) -> Result<(), ReadError> {
    let (folder, messages) = match path.is_dir() {
        true => (path, in_time_order(json_files(path)?)),
        false => (file::ancestor(path, 1), vec![path.to_owned()]),
    };
    let storage = file::ancestor(folder, 2);
    let layout =
        if file::name(storage) == "session" { Layout::ProjectFiles } else { Layout::Files };
    let session = read_session(storage, layout, file::name(folder));

    out.start_over();
    if session.created_ms.is_none() {
        // Where that file will lie is not known, so it cannot be among the side files.
        out.revisit_at(0);
    }
    let mut progress = (session, LastCall::default());
    for path in messages {
        if let Err(reason) = read_message(&path, storage, layout, &mut progress, out) {
            out.skip(file::name(&path), reason);
            out.may_miss_calls();
        }
    }
    Ok(())
}

fn read_message(
    path: &Path,
    storage: &Path,
    layout: Layout,
    (session, last): &mut (Session, LastCall),
    out: &mut Output,
) -> Result<(), String> {
    let mut document = Document::read(path).map_err(|error| error.to_string())?;
    let updated_ms = document.modified_ms();
    let message: Message<'_> = document.parse()?;
    if let Some(id) = message.session_id.get().filter(|&id| id != session.id) {
        id.clone_into(&mut session.id);
    }
    let name = file::stem(path);
    let id = message.id.get().unwrap_or(name);
    let mut lacks_parts = false;
    let mut folders = PartFolders(storage.join("part"));
    folders.0.extend((layout == Layout::ProjectFiles).then(|| file::name(file::ancestor(path, 1))));
    let parts = || {
        let parts = read_parts(&folders.0.join(name));
        lacks_parts = parts.is_empty();
        parts
    };
    let stored = Stored { message: &message, id, session, layout, kind: None, updated_ms };
    let outcome = stored.calls(stored.follow(last, Some(&folders)), parts, out);
    if lacks_parts {
        out.may_miss_calls();
    }
    Ok(outcome?)
}

/// A message's id holds only the low bits of its time, so the order of names can wrap around.
fn in_time_order(mut messages: Vec<PathBuf>) -> Vec<PathBuf> {
    messages.sort_by_cached_key(|path| {
        let head = file::head(path, TIME_WITHIN_BYTES).ok()?;
        let line =
            member_value(&head, finder!(r#""created""#))?.split(|&byte| byte == b'\n').next()?;
        leading_value::<Time<'_>>(line)?.0.ms()
    });
    messages
}

/// The folder that has a folder of parts for each message.
struct PartFolders(PathBuf);

impl Parts for PartFolders {
    fn of_message(&self, id: &str, visit: &mut dyn FnMut(&[u8])) {
        // The id comes from a file, and must not lead out of the folder.
        for path in json_files(&self.0.join(file::name(id.as_ref()))).unwrap_or_default() {
            visit(Document::read_or_empty(&path).bytes());
        }
    }
}

fn read_parts(folder: &Path) -> Vec<Part> {
    let part =
        |path: &PathBuf| Part::parse(file::stem(path), Document::read_or_empty(path).bytes());
    json_files(folder).unwrap_or_default().iter().filter_map(part).collect()
}

fn read_session(storage: &Path, layout: Layout, id: &str) -> Session {
    let name = format!("{id}.json");
    let path = if layout == Layout::ProjectFiles {
        Some(storage.join("info").join(name))
    } else {
        let projects = storage.join("session").read_dir().into_iter().flatten().flatten();
        projects.map(|project| project.path().join(&name)).find(|path| path.is_file())
    };
    let mut document = path.map(|path| Document::read_or_empty(&path)).unwrap_or_default();
    document.parse::<SessionRecord<'_>>().unwrap_or_default().session(Some(id))
}

/// The JSON files of a folder, in the order of their names, which are their ids.
fn json_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths: Vec<_> = folder.read_dir()?.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| file::name(path).ends_with(".json"));
    paths.sort_by(|left, right| left.as_os_str().cmp(right.as_os_str()));
    Ok(paths)
}
