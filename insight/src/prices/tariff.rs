//! One model's rates for every date, hour and prompt size, as a small table.
//!
//! The genai-prices engine gives only a request's total, at over a microsecond each. So it is asked
//! once for each stretch over which the rates cannot change, and steps are priced from the table.

use std::time::{Duration, UNIX_EPOCH};

use genai_prices::{Calculator, PriceRequest, Usage, UsageKey};
use jiff::Timestamp;
use serde_json::Value;
use stepfeed_harnesses::Labels;

use super::Rates;

const DAY_MS: u64 = 86_400_000;
const MILLION: f64 = 1e6;

#[derive(Debug)]
pub(super) struct Tariff {
    stretches: Stretches,
    /// By date, then time of day, then prompt size.
    rates: Vec<Rates>,
}

/// Where rates may change. Each list is sorted, and starts at the least value.
#[derive(Debug)]
struct Stretches {
    dates_ms: Vec<u64>,
    times_of_day_ms: Vec<u64>,
    prompts: Vec<u64>,
}

impl Tariff {
    pub(super) fn flat(rates: Rates) -> Self {
        Self { stretches: Stretches::of(&Value::Null), rates: vec![rates] }
    }

    /// Tabulates a model of `providers`, a catalogue in the engine's JSON, if it is there.
    pub(super) fn tabulate(
        providers: &str,
        provider: Option<&str>,
        model: &str,
        labels: &Labels,
    ) -> Option<Self> {
        let calculator = Calculator::from_json(providers).ok()?;
        let stretches = Stretches::of(&serde_json::from_str(providers).ok()?);
        let applied = labels.service_tier_applied.as_deref();
        let tier = labels.service_tier_served.as_deref().or(applied);
        let context = [("speed", applied), ("service_tier", tier), ("processing", tier)];

        let calculate = |at_ms, usage: &Usage| {
            let at = UNIX_EPOCH + Duration::from_millis(at_ms);
            let mut request = PriceRequest::new(model, usage).with_timestamp(at);
            if let Some(provider) = provider {
                request = request.with_provider_id(provider);
            }
            for (key, value) in context.iter().filter_map(|(key, value)| Some((key, (*value)?))) {
                request = request.with_price_context(key, value);
            }
            calculator.calculate(&request).ok()
        };
        let probe = |at_ms, prompt: f64| {
            let prompt_rate = |parts: &[UsageKey]| {
                let mut usage = Usage::from([(UsageKey::INPUT_TOKENS, prompt)]);
                for part in parts {
                    usage.insert(part.clone(), prompt);
                }
                Some(Rates::per_token(calculate(at_ms, &usage)?.input_price / prompt * MILLION))
            };
            let reply = [(UsageKey::INPUT_TOKENS, prompt), (UsageKey::OUTPUT_TOKENS, MILLION)];
            Some(Rates {
                input: prompt_rate(&[])?,
                cache_read: prompt_rate(&[UsageKey::CACHE_READ_TOKENS])?,
                cache_write: prompt_rate(&[UsageKey::CACHE_WRITE_TOKENS])?,
                cache_write_1h: prompt_rate(&[
                    UsageKey::CACHE_WRITE_TOKENS,
                    UsageKey::CACHE_WRITE_1H_TOKENS,
                ])?,
                output: Rates::per_token(calculate(at_ms, &Usage::from(reply))?.output_price),
            })
        };

        let mut rates = Vec::new();
        for date in &stretches.dates_ms {
            for time in &stretches.times_of_day_ms {
                for &prompt in &stretches.prompts {
                    rates.push(probe(date + time, prompt.max(1) as f64)?);
                }
            }
        }
        Some(Self { stretches, rates })
    }

    pub(super) fn rates(&self, at_ms: u64, prompt: u64) -> Option<Rates> {
        let Stretches { dates_ms, times_of_day_ms, prompts } = &self.stretches;
        let axes = [(dates_ms, at_ms), (times_of_day_ms, at_ms % DAY_MS), (prompts, prompt)];
        let index = axes.into_iter().fold(0, |index, (starts, value)| {
            index * starts.len() + starts.iter().skip(1).filter(|&&start| start <= value).count()
        });
        self.rates.get(index).copied()
    }
}

impl Stretches {
    fn of(catalogue: &Value) -> Self {
        let mut found = Self { dates_ms: vec![0], times_of_day_ms: vec![0], prompts: vec![0] };
        found.collect(catalogue);
        for starts in [&mut found.dates_ms, &mut found.times_of_day_ms, &mut found.prompts] {
            starts.sort_unstable();
            starts.dedup();
        }
        found
    }

    fn collect(&mut self, value: &Value) {
        let unix_ms =
            |text: String| text.parse::<Timestamp>().ok()?.as_millisecond().try_into().ok();
        value.as_array().into_iter().flatten().for_each(|item| self.collect(item));
        for (key, member) in value.as_object().into_iter().flatten() {
            let (starts, start) = match (key.as_str(), member.as_str()) {
                ("start_date", Some(date)) => (&mut self.dates_ms, unix_ms(format!("{date}T00Z"))),
                ("start_time" | "end_time", Some(time)) => {
                    (&mut self.times_of_day_ms, unix_ms(format!("1970-01-01T{time}")))
                }
                // A tier applies to prompts above its `start`.
                ("start", _) => (&mut self.prompts, member.as_u64().map(|start| start + 1)),
                _ => {
                    self.collect(member);
                    continue;
                }
            };
            starts.extend(start);
        }
    }
}
