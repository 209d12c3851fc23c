//! One model's rates at one service tier, for every date, hour and prompt size.

use serde::Deserialize;

use super::rates::Rates;
use crate::units::DAY_MS;

/// A small table, in which the last row that applies wins.
#[derive(Debug, Deserialize)]
pub(super) struct Tariff(Vec<Row>);

#[derive(Debug, Deserialize)]
#[serde(try_from = "ExportedRow")]
struct Row {
    since_ms: u64,
    since_time_of_day_ms: u64,
    least_prompt: u64,
    rates: Rates,
}

/// A date, a second of the UTC day, a prompt's size, and dollars per million tokens.
type ExportedRow = (String, u64, u64, [Option<f64>; 5]);

impl TryFrom<ExportedRow> for Row {
    type Error = jiff::Error;

    fn try_from((date, second, least_prompt, dollars): ExportedRow) -> Result<Self, jiff::Error> {
        let midnight: jiff::Timestamp = format!("{date}T00Z").parse()?;
        let [input, cache_read, cache_write, cache_write_1h, output] =
            dollars.map(|price| price.map(Rates::per_token));
        // Only a free model is exported without a price for its input.
        let input = input.unwrap_or(0);
        Ok(Self {
            since_ms: midnight.as_millisecond().unsigned_abs(),
            since_time_of_day_ms: 1000 * second,
            least_prompt,
            rates: Rates {
                input,
                cache_read,
                cache_write,
                cache_write_1h,
                output: output.unwrap_or(0),
                is_floor: false,
            },
        })
    }
}

impl Tariff {
    pub(super) fn flat(rates: Rates) -> Self {
        Self(vec![Row { since_ms: 0, since_time_of_day_ms: 0, least_prompt: 0, rates }])
    }

    pub(super) fn map(mut self, change: impl Fn(Rates) -> Rates) -> Self {
        self.0.iter_mut().for_each(|row| row.rates = change(row.rates));
        self
    }

    pub(super) fn rates(&self, at_ms: u64, prompt: u64) -> Option<Rates> {
        let applies = |row: &&Row| {
            row.since_ms <= at_ms
                && row.least_prompt <= prompt
                && row.since_time_of_day_ms <= at_ms % DAY_MS
        };
        self.0.iter().rfind(applies).map(|row| row.rates)
    }
}
