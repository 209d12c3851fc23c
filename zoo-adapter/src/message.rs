//! Reads the messages of a `ui_messages.json`.

use crate::kinds::{self, Kind};
use crate::pairing::{Message, Pairing};
use crate::record::Record;
use crate::scanner::{Fault, Raw, Scanner};
use crate::stream::ArrayStream;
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

/// Reads the content of a `ui_messages.json`.
///
/// The task has no id or parent. Its models and workspace are those that the records name.
///
/// ```
/// use stepfeed_zoo_adapter::{Error, UnknownKinds, parse_task};
///
/// let json = br#"[{"ts":1,"type":"say","say":"telepathy"}]"#;
/// assert!(matches!(parse_task(json, UnknownKinds::Refuse), Err(Error::UnknownKind { .. })));
/// assert_eq!(parse_task(json, UnknownKinds::Skip)?.skipped.len(), 1);
/// assert!(parse_task(&json[..20], UnknownKinds::Skip).is_err_and(|error| error.is_retryable()));
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// Any [`Error`].
pub fn parse_task(json: &[u8], unknown_kinds: UnknownKinds) -> Result<Task, Error> {
    Ok(pair_messages(ArrayStream::of_bytes(json)?, unknown_kinds)?.into_task())
}

pub(crate) fn pair_messages(
    mut messages: ArrayStream<'_>,
    unknown_kinds: UnknownKinds,
) -> Result<Pairing, Error> {
    let mut pairing = Pairing::default();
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
    let [mut ts, mut side, mut say, mut ask, mut text, mut condense] = [Raw::NULL; 6];
    scanner.object(|name, scanner| {
        let value = scanner.value()?;
        match name {
            b"ts" => ts = value,
            b"type" => side = value,
            b"say" => say = value,
            b"ask" => ask = value,
            b"text" => text = value,
            b"contextCondense" => condense = value,
            _ => {}
        }
        Ok(())
    })?;
    let is_say = side.word(|side| matches!(side, b"say" | b"ask").then(|| side == b"say"));
    let (name, kind) = match is_say.ok_or(Fault::WrongType)? {
        true => (say, say.word(kinds::say)),
        false => (ask, ask.word(kinds::ask)),
    };
    let ts = || ts.number().and_then(tokens::time);
    Ok(Ok(match kind {
        Some(Kind::Started) => Message::Started { ts: ts(), record: Record::parse(text) },
        Some(Kind::Finished) => Message::Finished { record: Record::parse(text) },
        Some(Kind::Condense) => {
            Message::Condense { ts: ts(), cost: condense.member(b"cost").number() }
        }
        Some(Kind::Truncation) => Message::Truncation,
        Some(Kind::SubtaskResult) => Message::SubtaskResult { ts: ts() },
        Some(Kind::Waiting) => Message::Waiting,
        Some(Kind::Other) => Message::Other,
        None if name == Raw::NULL => Message::Other,
        None => {
            let name = name.text().ok_or(Fault::WrongType)?.bytes().ok_or(Fault::Invalid)?;
            return Ok(Err(String::from_utf8_lossy(&name).chars().take(64).collect()));
        }
    }))
}
