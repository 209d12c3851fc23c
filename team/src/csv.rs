//! Reading an export's CSV, also as a spreadsheet has saved it again.

use std::borrow::Cow;

use csv_core::{ReadRecordResult, ReaderBuilder};
use stepfeed_feed::Entry;

use crate::error::BadRecord;
use crate::record::{MEMBERS, Reader, Record, Refusal, Type};
use crate::version::VERSION;

const SEPARATORS: [char; 3] = [',', ';', '\t'];

/// No cell of an export has a line break, so a stray quote cannot swallow the lines after it.
#[derive(Default)]
pub(crate) struct Csv {
    header: Option<Header>,
    text: Vec<u8>,
    ends: Vec<usize>,
}

struct Header {
    columns: Vec<String>,
    parser: csv_core::Reader,
    /// Whether spaces stand around the names, and so are no part of any cell.
    is_padded: bool,
    /// The columns of dollars, if the separator leaves the comma free to be a decimal point.
    decimal_comma_columns: Vec<usize>,
}

impl Header {
    /// The header, if the line is one.
    fn of(line: &str) -> Option<Self> {
        // A row starts with its version, and this keeps rows from being split twice.
        if line.starts_with(|it: char| it.is_ascii_digit()) {
            return None;
        }
        let separator = line.chars().find(|it| SEPARATORS.contains(it))?;
        let names = line.split(separator).map(|name| name.trim_matches([' ', '"']).to_lowercase());
        let columns = Vec::from_iter(names);
        let has = |name: &&str| columns.iter().any(|it| it == name);
        let is_dollars = |&at: &usize| MEMBERS.contains(&(&columns[at], Type::Number));
        ["version", "occurred_at_ms"].iter().all(has).then(|| Self {
            decimal_comma_columns: (0..columns.len())
                .filter(|at| separator == ';' && is_dollars(at))
                .collect(),
            columns: columns.clone(),
            parser: ReaderBuilder::new().delimiter(separator as u8).build(),
            is_padded: line.contains(' '),
        })
    }
}

impl Csv {
    /// `None` for a header, Excel's note of the separator, and a row of empty cells.
    pub(crate) fn entry(
        &mut self,
        reader: &mut Reader,
        line: &str,
    ) -> Result<Option<Entry>, Refusal> {
        if line.starts_with("sep=") || line.chars().all(|it| SEPARATORS.contains(&it)) {
            return Ok(None);
        }
        if let header @ Some(_) = Header::of(line) {
            self.header = header;
            return Ok(None);
        }
        let header = self.header.as_mut().ok_or(BadRecord::NoRecord)?;
        let (found, expected) =
            (split(&mut header.parser, line, &mut self.text, &mut self.ends), header.columns.len());
        if found != expected {
            return Err(BadRecord::Cells { found, expected }.into());
        }
        let ends = &self.ends[..found];
        let text = self.text.get(..ends.last().copied().unwrap_or(0)).unwrap_or_default();
        let text = str::from_utf8(text).or(Err(BadRecord::NotText))?;
        let starts = [0].into_iter().chain(ends.iter().copied());
        let cells = starts.zip(ends).map(|(start, &end)| text.get(start..end).unwrap_or_default());
        let mut cells: Vec<Cow<'_, str>> =
            cells.map(|cell| if header.is_padded { cell.trim() } else { cell }.into()).collect();
        for &at in &header.decimal_comma_columns {
            cells[at] = cells[at].replace(',', ".").into();
        }

        let mut record = Record::default();
        let mut known = header.columns.iter().zip(&cells).filter(|(_, cell)| !cell.is_empty());
        let taken = known.try_for_each(|(column, cell)| {
            // Excel saves a time as `1.79887E+12`, which is a number, but hours off.
            if column.ends_with("_at_ms") && cell.contains("E+") {
                return Err(BadRecord::Rounded);
            }
            record.set(column, cell)
        });
        match taken {
            Err(reason) if record.version.0 <= Some(VERSION) => Err(reason.into()),
            _ => reader.entry(&record).map(Some),
        }
    }
}

/// Fills `text` and `ends`, and returns the number of cells.
fn split(
    parser: &mut csv_core::Reader,
    line: &str,
    text: &mut Vec<u8>,
    ends: &mut Vec<usize>,
) -> usize {
    text.resize(text.len().max(line.len() + 1), 0);
    ends.resize(ends.len().max(line.len() + 1), 0);
    parser.reset();
    let (result, _, length, count) = parser.read_record(line.as_bytes(), text, ends);
    if result != ReadRecordResult::InputEmpty {
        return count;
    }
    // Empty input ends the last cell.
    count + parser.read_record(&[], &mut text[length..], &mut ends[count..]).3
}

#[cfg(test)]
mod tests {
    use crate::{BadRecord, Feed, Importer, Tags};

    const HEADER: &str = "version,kind,occurred_at_ms,harness,session,step_ref,recorded_cost_usd,source,key,likeness,rank";
    const ROW: &str = "1,cost_only,1798873648190,pi,s,a,0.25,file,00000000000000a1,exact,AAAAAA";

    /// The time and cost of each call, and the bad lines.
    type Outcome = (Vec<(u64, Option<f64>)>, Vec<(u64, BadRecord)>);

    fn import(text: &str) -> Outcome {
        let (feed, mut bad) = (Feed::in_memory().unwrap(), Vec::new());
        let (_, read) = Importer::run(&feed, &Tags::default(), |importer| {
            importer.read(text.as_bytes(), |line, reason| bad.push((line, reason)))
        })
        .unwrap();
        read.unwrap();
        let calls = feed.calls("pi", "s").unwrap();
        (calls.iter().map(|call| (call.occurred_at_ms, call.cost_usd)).collect(), bad)
    }

    #[test]
    fn a_file_that_a_spreadsheet_saved_gives_the_same_call() {
        let clean = format!("{HEADER}\n{ROW}\n");
        for text in [
            clean.clone(),
            clean.replace('\n', "\r"),
            clean.replace(',', "\t"),
            clean.replace(',', ", "),
            format!("sep=;\n{}", clean.replace(',', ";").replace('.', ",")),
            format!("{}\n,,,\n{ROW}", HEADER.to_uppercase()),
        ] {
            assert_eq!(import(&text), (vec![(1_798_873_648_190, Some(0.25))], vec![]), "{text}");
        }
    }

    #[test]
    fn a_rounded_time_is_refused_at_its_line() {
        let text = format!("{HEADER}\r\n\r\n{}\r\n", ROW.replace("1798873648190", "1.79887E+12"));
        assert_eq!(import(&text), (vec![], vec![(3, BadRecord::Rounded)]));
    }
}
