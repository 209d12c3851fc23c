//! Reads the messages of a `ui_messages.json`.

use std::io::Read;

use crate::kinds::{self, Kind};
use crate::pairing::{Message, Pairing};
use crate::record::Record;
use crate::scanner::{Fault, Raw, Scanner};
use crate::stream::ArrayStream;
use crate::text::Text;
use crate::{Error, SkipReason, Task, tokens};

/// What to do with a message whose kind no known release writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UnknownKinds {
    /// Refuse the file: the new kind might hold usage, and the totals would be wrong.
    #[default]
    Refuse,
    /// List the message in [`Task::skipped`], and read on.
    Skip,
}

/// Reads the content of a `ui_messages.json`, from a byte slice or any other reader.
///
/// The task has no id or parent. Its models and workspace are those that the records name.
///
/// ```
/// use stepfeed_zoo_adapter::{Error, UnknownKinds, parse_task};
///
/// let json = &br#"[{"ts":1,"type":"say","say":"telepathy"}]"#[..];
/// assert!(matches!(parse_task(json, UnknownKinds::Refuse), Err(Error::UnknownKind { .. })));
/// assert_eq!(parse_task(json, UnknownKinds::Skip)?.skipped.len(), 1);
/// assert!(parse_task(&json[..20], UnknownKinds::Skip).is_err_and(|error| error.is_retryable()));
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// Any [`Error`].
pub fn parse_task(json: impl Read, unknown_kinds: UnknownKinds) -> Result<Task, Error> {
    Ok(pair_messages(json, unknown_kinds)?.into_task())
}

pub(crate) fn pair_messages(
    json: impl Read,
    unknown_kinds: UnknownKinds,
) -> Result<Pairing, Error> {
    let mut pairing = Pairing::default();
    let mut messages = ArrayStream::open(json)?;
    while let Some(message) = messages.next(read_message)? {
        let position = messages.position - 1;
        match (message, unknown_kinds) {
            (Ok(message), _) => pairing.push(position, message),
            (Err(kind), UnknownKinds::Skip) => {
                pairing.skip(position, SkipReason::UnknownKind(kind))
            }
            (Err(kind), UnknownKinds::Refuse) => return Err(Error::UnknownKind { kind, position }),
        }
    }
    Ok(pairing)
}

/// Reads one message, or else the name of its undocumented kind.
fn read_message(scanner: &mut Scanner<'_>) -> Result<Result<Message, String>, Fault> {
    let [ts, side, say, text, ask, condense] =
        scanner.pick([b"ts", b"type", b"say", b"text", b"ask", b"contextCondense"])?;
    let (name, known): (_, fn(&[u8]) -> _) = match side.text().and_then(Text::bytes).as_deref() {
        Some(b"say") => (say, kinds::say),
        Some(b"ask") => (ask, kinds::ask),
        _ => return Err(Fault::WrongType),
    };
    let name = match name {
        Raw::Null => return Ok(Ok(Message::Other)),
        Raw::String(name) => name.bytes().ok_or(Fault::Invalid)?,
        Raw::Other(_) => return Err(Fault::WrongType),
    };
    let ts = || ts.number().and_then(tokens::time);
    Ok(Ok(match known(&name) {
        Some(Kind::Started) => Message::Started { ts: ts(), record: Record::parse(text) },
        Some(Kind::Finished) => Message::Finished { record: Record::parse(text) },
        Some(Kind::Condense) => {
            Message::Condense { ts: ts(), cost: condense.member(b"cost").number() }
        }
        Some(Kind::Truncation) => Message::Truncation,
        Some(Kind::SubtaskResult) => Message::SubtaskResult { ts: ts() },
        Some(Kind::Waiting) => Message::Waiting,
        Some(Kind::Other) => Message::Other,
        None => return Ok(Err(String::from_utf8_lossy(&name).chars().take(64).collect())),
    }))
}
