//! A transcript in cold storage, whose lines are the database's rows.

use serde::{Deserialize, Serialize};

use super::transcript::Transcript;
use crate::json::{self, Object, Text};
use crate::lines::{self, LineReader};
use crate::output::{Output, Skip};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct ColdTranscript(pub Transcript);

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Line<'a> {
    #[serde(borrow)]
    kind: Text<'a>,
    row: Object<Row>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Row {
    event_json: Option<String>,
}

impl LineReader for ColdTranscript {
    type Record<'a> = Line<'a>;

    fn wants(&mut self, _: &[u8]) -> bool {
        true
    }

    /// An entry is one long string, which the usual parsing would drop.
    fn take_quickly(
        &mut self,
        line: &[u8],
        number: u64,
        out: &mut Output,
    ) -> Option<Result<(), Skip>> {
        Some(self.take(json::parse_as_is::<Line>(line).ok()?.into_inner()?, number, out))
    }

    fn take(&mut self, line: Line<'_>, number: u64, out: &mut Output) -> Result<(), Skip> {
        if let Some(entry) = line.row.event_json.as_ref().filter(|_| line.kind.is("event"))
            && let Err(reason) = lines::take_record(&mut self.0, entry.as_bytes(), number, out)
        {
            out.skip(format_args!("line {number}"), reason);
        }
        Ok(())
    }
}
