//! Reads the messages of a `ui_messages.json`.

use crate::kinds::{self, Kind};
use crate::pairing::{Message, Pairing};
use crate::record::Record;
use crate::scanner::{Fault, Raw, Scanner};
use crate::stream::ArrayStream;
use crate::{Dialect, Error, Mark, ModelInfo, SkipReason, Task, UnknownKinds, tokens};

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
pub fn parse_task(json: &[u8], dialect: impl Into<Dialect>) -> Result<Task, Error> {
    let dialect = dialect.into();
    Ok(pair_messages(ArrayStream::of_bytes(json)?, dialect)?.into_task(dialect))
}

pub(crate) fn pair_messages(
    mut messages: ArrayStream<'_>,
    dialect: Dialect,
) -> Result<Pairing, Error> {
    let mut pairing = Pairing::default();
    let mut deleted = None;
    while let Some(Parsed { message, deleted_range }) = messages.next(read_message)? {
        let position = messages.position - 1;
        if dialect.marks_deleted_ranges && deleted_range.is_some() && deleted_range != deleted {
            deleted = deleted_range;
            pairing.compact();
        }
        match (message, dialect.unknown_kinds) {
            (Ok(message), _) => pairing.push(position, message),
            (Err(_), _) if dialect.has_kinds_of_its_own => pairing.push(position, Message::Other),
            (Err(kind), UnknownKinds::Skip) => {
                pairing.skip(position, SkipReason::UnknownKind(kind))
            }
            (Err(kind), UnknownKinds::Refuse) => return Err(Error::UnknownKind { kind, position }),
        }
    }
    Ok(pairing)
}

struct Parsed {
    /// The message, or else the name of its undocumented kind.
    message: Result<Message, String>,
    /// The first and last turn that had been dropped from the context when it was written.
    deleted_range: Option<[u64; 2]>,
}

fn read_message(scanner: &mut Scanner<'_>) -> Result<Parsed, Fault> {
    let (mut model_info, mut deleted_range) = (Raw::NULL, None);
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
            b"modelInfo" => model_info = value,
            b"conversationHistoryDeletedRange" => {
                deleted_range = serde_json::from_slice(value.0).ok()
            }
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
    let message = match kind {
        Some(Kind::Started) => Message::Started {
            ts: ts(),
            record: Record::parse(text),
            model_info: read_model_info(model_info),
        },
        Some(Kind::Finished) => Message::Finished { record: Record::parse(text) },
        Some(Kind::Condense) => {
            Message::Condense { ts: ts(), cost: condense.member(b"cost").number() }
        }
        Some(Kind::Truncation) => Message::Truncation,
        Some(Kind::SubtaskResult) => Message::SubtaskResult { ts: ts() },
        Some(Kind::Waiting) => Message::Waiting,
        Some(Kind::Tool) if switches_mode(text) => Message::Marked(Mark::ModeSwitch),
        Some(Kind::Restore) => Message::Marked(Mark::Restore),
        Some(Kind::Tool | Kind::Other) => Message::Other,
        None if name == Raw::NULL => Message::Other,
        None => {
            let name = name.text().ok_or(Fault::WrongType)?.bytes().ok_or(Fault::Invalid)?;
            let message = Err(String::from_utf8_lossy(&name).chars().take(64).collect());
            return Ok(Parsed { message, deleted_range });
        }
    };
    Ok(Parsed { message: Ok(message), deleted_range })
}

/// The text is JSON in a string, and names its tool first.
fn switches_mode(text: Raw<'_>) -> bool {
    let name = text.0.strip_prefix(br#""{\"tool\":"#).unwrap_or_default();
    name.trim_ascii_start().starts_with(br#"\"switchMode\""#)
}

fn read_model_info(info: Raw<'_>) -> Option<Box<ModelInfo>> {
    let members = Scanner::new(info.0).pick([b"providerId", b"modelId", b"mode"]).ok()?;
    let [provider, model, mode] = members.map(Raw::name);
    Some(Box::new(ModelInfo { provider, model, mode }))
}
