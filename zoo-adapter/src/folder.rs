//! Reads a task's folder: its messages, and what only the files beside them say.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use crate::environment::Environment;
use crate::error::MAX_ELEMENT_BYTES;
use crate::message::pair_messages;
use crate::pairing::Request;
use crate::scanner::{Fault, Raw, Scanner};
use crate::stream::{ArrayStream, without_bom};
use crate::{Counts, Dialect, Error, Task, tokens};

/// The name of the file that holds a task's usage.
pub const MESSAGES_FILE: &str = "ui_messages.json";
const ITEM_FILE: &str = "history_item.json";
const CONVERSATION_FILE: &str = "api_conversation_history.json";
/// The names of all the files that [`read_task`] may read in a task's folder.
pub const TASK_FILES: [&str; 3] = [MESSAGES_FILE, ITEM_FILE, CONVERSATION_FILE];

/// A save renames the old file away just before it renames the new one into place.
const RENAME_GAP: Duration = Duration::from_millis(10);

/// Reads the task whose `ui_messages.json` is at `path`.
///
/// The workspace, the parent and the models come from the files beside it, where the messages do
/// not name them. If those files are missing or damaged, such facts stay unknown.
///
/// ```no_run
/// use stepfeed_zoo_adapter::{UnknownKinds, read_task};
///
/// let task = read_task("tasks/0198c0de/ui_messages.json".as_ref(), UnknownKinds::Refuse)?;
/// assert_eq!(task.id.as_deref(), Some("0198c0de"));
/// # Ok::<(), stepfeed_zoo_adapter::Error>(())
/// ```
///
/// # Errors
/// Any [`Error`] of the file at `path`.
pub fn read_task(path: &Path, dialect: impl Into<Dialect>) -> Result<Task, Error> {
    let dialect = dialect.into();
    let file = File::open(path).or_else(|error| {
        if error.kind() != io::ErrorKind::NotFound {
            return Err(error);
        }
        std::thread::sleep(RENAME_GAP);
        File::open(path)
    })?;
    let mut pairing = pair_messages(ArrayStream::of_file(file)?, dialect)?;

    let [mut workspace, parent] = read_item(path).unwrap_or_default();
    workspace = workspace
        .or_else(|| pairing.requests.iter().find_map(Request::workspace).map(str::to_owned));
    if dialect.has_environment_details {
        read_conversation(path, &mut pairing.requests, &mut workspace);
    }
    Ok(Task { id: folder_name(path), workspace, parent, ..pairing.into_task(dialect) })
}

fn folder_name(path: &Path) -> Option<String> {
    let name = |path: &Path| Some(path.parent()?.file_name()?.to_string_lossy().into_owned());
    name(path).or_else(|| name(&path.canonicalize().ok()?))
}

fn open_beside(path: &Path, name: &str) -> Option<File> {
    // To open a named pipe would block.
    File::open(Some(path.with_file_name(name)).filter(|path| path.is_file())?).ok()
}

/// The workspace and the parent.
fn read_item(path: &Path) -> Option<[Option<String>; 2]> {
    let mut json = Vec::with_capacity(4096);
    open_beside(path, ITEM_FILE)?.take(MAX_ELEMENT_BYTES as u64).read_to_end(&mut json).ok()?;
    let members = Scanner::new(without_bom(&json)).pick([b"workspace", b"parentTaskId"]).ok()?;
    Some(members.map(Raw::name))
}

/// Gives each request the user turns that were saved between its record and the next one.
///
/// The conversation is as large as the messages, so it is read only as far as it can add something.
fn read_conversation(path: &Path, requests: &mut [Request], workspace: &mut Option<String>) {
    let needs_models = requests.iter().any(needs_model);
    if requests.is_empty() || (workspace.is_some() && !needs_models) {
        return;
    }
    let Some(Ok(mut turns)) = open_beside(path, CONVERSATION_FILE).map(ArrayStream::of_file) else {
        return;
    };
    let mut by_time: Vec<_> =
        requests.iter_mut().filter(|request| request.turns_from.is_some()).collect();
    by_time.sort_by_key(|request| request.turns_from);

    while let Ok(Some(turn)) = turns.next(read_user_turn) {
        let Some((ts, mut environment)) = turn else { continue };
        *workspace = workspace.take().or(environment.workspace.take());
        if !needs_models {
            return;
        }
        let begun = by_time.partition_point(|request| request.turns_from <= ts);
        if let Some(request) = by_time[..begun].last_mut() {
            request.turns.absorb(environment);
        }
    }
}

/// A record with a `request` holds its own user turn, so the conversation says nothing more of it.
fn needs_model(request: &Request) -> bool {
    request.record.as_ref().is_some_and(|record| {
        record.request().is_none()
            && !matches!(record.model_id, Some(Some(_)))
            && matches!(Counts::of(record), Ok(Some(_)))
    })
}

/// The time and the blocks of a turn, if it is the user turn of a request.
fn read_user_turn(scanner: &mut Scanner<'_>) -> Result<Option<(Option<u64>, Environment)>, Fault> {
    let [mut role, mut ts, mut is_summary] = [Raw::NULL; 3];
    let mut environment = Environment::default();
    let mut read_part = |scanner: &mut Scanner<'_>| {
        let text = match scanner.peek()? {
            b'{' => scanner.pick([b"text"])?[0],
            _ => scanner.value()?,
        };
        environment.absorb(text.text().map(Environment::of_part).unwrap_or_default());
        Ok(())
    };
    scanner.object(|name, scanner| {
        match name {
            b"content" if scanner.peek()? == b'[' => scanner.array(&mut read_part)?,
            b"content" => read_part(scanner)?,
            b"role" => role = scanner.value()?,
            b"ts" => ts = scanner.value()?,
            b"isSummary" => is_summary = scanner.value()?,
            _ => _ = scanner.value()?,
        }
        Ok(())
    })?;
    let is_user = role.word(|role| (role == b"user").then_some(())).is_some();
    let is_request = is_user && is_summary != Raw(b"true");
    Ok(is_request.then(|| (ts.number().and_then(tokens::time), environment)))
}
