//! Reading JSON that other programs wrote, and that crashes have damaged.

mod loose;
mod marker;
mod salvage;
mod slim;

use std::io::{BufReader, Read};
use std::path::Path;

use serde::Deserialize;
use stepfeed_call::limits::MAX_TEXT_BYTES;

pub(crate) use loose::{Count, Flag, List, Number, Object, Rare, Text, Time};
pub(crate) use marker::{
    finder, head, last_type, leading_value, member_value, quoted, raw_member, tail,
};
pub(crate) use salvage::glued_records;
pub(crate) use slim::Slimmer;

use crate::{ReadError, file};

/// From this size on, dropping the bodies and parsing the rest is faster than parsing it all.
const SLIM_FIRST_BYTES: usize = 4_096;
/// A record or document above this size is never held whole, but slimmed as it streams by.
pub(crate) const MAX_PLAIN_BYTES: usize = 2 * 1024 * 1024;
/// A document that is slimmed is read in pieces of this size, which stay in the processor's cache.
const PIECE_BYTES: usize = 64 * 1024;
pub(crate) const TOO_LARGE: &str = "it is over 32 MiB even without its long strings";
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

fn is_padding(byte: &u8) -> bool {
    *byte == 0 || byte.is_ascii_whitespace()
}

/// Strips what editors and crashes put around a record: white space, a byte order mark and NULs.
pub(crate) fn trim(mut record: &[u8]) -> &[u8] {
    record = record.strip_prefix(BYTE_ORDER_MARK).unwrap_or(record);
    let start = record.iter().position(|byte| !is_padding(byte)).unwrap_or(record.len());
    let end = record.iter().rposition(|byte| !is_padding(byte)).map_or(start, |last| last + 1);
    &record[start..end]
}

/// Room for the copies of a record that its parsed form may borrow from.
#[derive(Default)]
pub(crate) struct Spare {
    slimmed: Vec<u8>,
    mended: Vec<u8>,
}

/// Parses a JSON object. If damage inside its strings is in the way, that is mended first.
///
/// `Record` must be built of this module's loose types, whose errors never quote the input.
pub(crate) fn parse<'a, Record: Deserialize<'a> + Default>(
    json: &'a [u8],
    spare: &'a mut Spare,
) -> Result<Record, String> {
    let object: Object<Record> = parse_value(json, spare)?;
    object.into_inner().ok_or_else(|| "it is not a JSON object".to_owned())
}

fn parse_value<'a, Value: Deserialize<'a>>(
    json: &'a [u8],
    Spare { slimmed, mended }: &'a mut Spare,
) -> Result<Value, String> {
    if json.len() > SLIM_FIRST_BYTES {
        *slimmed = Slimmer::copy(json, false);
    }
    let parsed = from_bytes(if slimmed.is_empty() { json } else { slimmed }).or_else(|_| {
        *mended = Slimmer::copy(json, true);
        // The last try is for an error whose position is true of the file.
        from_bytes(mended).or_else(|_| from_bytes(json))
    });
    let describe = |error: serde_json::Error| {
        // A record is mostly one line, and the caller knows which.
        let reason = error.to_string().replace(" at line 1 column ", " at column ");
        if error.is_data() { reason } else { format!("it is not valid JSON ({reason})") }
    };
    parsed.map_err(describe)
}

/// Parses a JSON object with no second try, so that the result borrows from `json` alone.
pub(crate) fn parse_as_is<'a, Record: Deserialize<'a> + Default>(
    json: &'a [u8],
) -> serde_json::Result<Object<Record>> {
    from_bytes(json)
}

fn from_bytes<'a, Value: Deserialize<'a>>(json: &'a [u8]) -> serde_json::Result<Value> {
    loose::begin_record();
    // One vectorised check of the whole record is faster than serde_json's check of each name.
    match simdutf8::basic::from_utf8(json) {
        Ok(text) => serde_json::from_str(text),
        Err(_) => serde_json::from_slice(json),
    }
}

/// The bytes of a file that holds one JSON value, slimmed if it is large.
#[derive(Default)]
pub(crate) struct Document {
    json: Vec<u8>,
    spare: Spare,
    modified_ms: u64,
}

impl Document {
    pub(crate) fn read(path: &Path) -> Result<Self, ReadError> {
        Self::read_keeping_tag(path, "")
    }

    /// Of a long string that opens with this tag, such as `<input `, the tag is kept.
    pub(crate) fn read_keeping_tag(path: &Path, tag: &'static str) -> Result<Self, ReadError> {
        let (file, metadata) = file::open(path)?;
        let mut json = Vec::new();
        if metadata.len() <= MAX_PLAIN_BYTES as u64 && tag.is_empty() {
            // With its size known, a small file takes one read.
            json.reserve_exact(metadata.len() as usize);
            file.take(metadata.len()).read_to_end(&mut json)?;
        } else {
            let mut slimmer = Slimmer::keeping_tag(tag);
            std::io::copy(&mut BufReader::with_capacity(PIECE_BYTES, file), &mut slimmer)?;
            json = slimmer.finish().ok_or_else(|| ReadError::Json(TOO_LARGE.to_owned()))?;
        }
        Ok(Self { json, spare: Spare::default(), modified_ms: file::modified_ms(&metadata) })
    }

    /// Reads a side file. One that is missing or damaged only leaves some facts unknown.
    pub(crate) fn read_or_empty(path: &Path) -> Self {
        Self::read(path).unwrap_or_default()
    }

    pub(crate) fn modified_ms(&self) -> u64 {
        self.modified_ms
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.json
    }

    pub(crate) fn parse<'a, Record: Deserialize<'a> + Default>(
        &'a mut self,
    ) -> Result<Record, String> {
        parse(trim(&self.json), &mut self.spare)
    }

    pub(crate) fn parse_list<'a, Record: Deserialize<'a> + Default>(
        &'a mut self,
    ) -> Result<List<Record>, String> {
        parse_value(trim(&self.json), &mut self.spare)
    }
}
