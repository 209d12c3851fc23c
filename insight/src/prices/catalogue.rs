//! The built-in genai-prices data, of which only the lines that could match a name are decoded.
//!
//! Decoding all of it takes longer than a whole report. `cargo xtask prices` writes the file: a
//! block for each provider, in which the provider and each model have a line `NEEDLES<TAB>JSON`.

use std::sync::LazyLock;

use memchr::memmem;
use stepfeed_harnesses::Labels;

use super::tariff::Tariff;

const CATALOGUE: &str = include_str!("../../data/catalogue.tsv");

/// Each provider's own line, and its models' lines.
static PROVIDERS: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
    let mut starts: Vec<_> = memmem::find_iter(CATALOGUE.as_bytes(), "\n\n").collect();
    starts.push(CATALOGUE.len());
    let blocks = starts.array_windows().filter_map(|&[start, end]| CATALOGUE.get(start..end));
    blocks.filter_map(|block| block.trim_start_matches('\n').split_once('\n')).collect()
});

pub(super) fn source() -> &'static str {
    CATALOGUE.lines().next().unwrap_or_default()
}

/// The tariff of a model at a provider, or without one at its maker. Names are in lower case.
pub(super) fn tariff(provider: Option<&str>, model: &str, labels: &Labels) -> Option<Tariff> {
    // Needles have no hyphens, because the engine also tries `-20251211` as `-2025-12-11`.
    let provider_key = provider.map(|name| name.replace('-', ""));
    let model_key = model.replace('-', "");
    PROVIDERS.iter().find_map(|(head, models)| {
        let head = match &provider_key {
            Some(key) => json_if_candidate(head, key)?,
            None => head.split_once('\t').filter(|(_, json)| json.contains("\"model_match\""))?.1,
        };
        let models: Vec<_> =
            models.lines().filter_map(|line| json_if_candidate(line, &model_key)).collect();
        if models.is_empty() {
            return None;
        }
        let json = format!("[{},\"models\":[{}]}}]", head.strip_suffix('}')?, models.join(","));
        Tariff::tabulate(&json, provider, model, labels)
    })
}

fn json_if_candidate<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let (needles, json) = line.split_once('\t')?;
    needles.split('|').any(|needle| key.contains(needle)).then_some(json)
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, UNIX_EPOCH};

    use genai_prices::{Calculator, PriceRequest, Usage, UsageKey};
    use serde_json::Value;
    use stepfeed_contract::Tokens;

    use super::*;

    fn decode(line: &str) -> Value {
        serde_json::from_str(line.split_once('\t').unwrap().1).unwrap()
    }

    /// Neither the needles nor the table may change what the engine says from the whole catalogue.
    #[test]
    fn agrees_with_the_engine_on_the_whole_catalogue() {
        let providers = PROVIDERS.iter().map(|(head, models)| {
            let mut provider = decode(head);
            provider["models"] = models.lines().map(decode).collect();
            provider
        });
        let engine = Calculator::from_json(Value::from_iter(providers).to_string()).unwrap();
        let mut random = fastrand::Rng::with_seed(1);
        let mut compared = 0;
        let makers = ["anthropic", "openai", "google", "deepseek", "moonshotai", "x-ai"];
        for provider in engine.providers().filter(|provider| makers.contains(&provider.id())) {
            let names = provider.models().map(|model| model.id().to_lowercase());
            for name in names.flat_map(|name| [format!("{name}-20260301"), name]) {
                let tariff = tariff(Some(provider.id()), &name, &Labels::default());
                for _ in 0..8 {
                    let at_ms = random.u64(1_735_000_000_000..1_800_000_000_000);
                    let [input, read, write] = [(); 3].map(|()| random.u64(..150_000));
                    let usage = Usage::from([
                        (UsageKey::INPUT_TOKENS, (input + read + write) as f64),
                        (UsageKey::CACHE_READ_TOKENS, read as f64),
                        (UsageKey::CACHE_WRITE_TOKENS, write as f64),
                        (UsageKey::CACHE_WRITE_1H_TOKENS, (write / 2) as f64),
                        (UsageKey::OUTPUT_TOKENS, 900.0),
                    ]);
                    let tokens = Tokens {
                        input: Some(input),
                        cache_read: Some(read),
                        cache_write: Some(write),
                        cache_write_1h: Some(write / 2),
                        output: Some(900),
                        ..Tokens::default()
                    };
                    let request = PriceRequest::new(&name, &usage)
                        .with_provider_id(provider.id())
                        .with_timestamp(UNIX_EPOCH + Duration::from_millis(at_ms));
                    let expected = engine.calculate(&request).ok().map(|price| price.total_price);
                    let rates = tariff.as_ref().and_then(|it| it.rates(at_ms, tokens.prompt()));
                    assert_eq!(rates.is_some(), expected.is_some(), "{name}");
                    if let Some((rates, expected)) = rates.zip(expected) {
                        assert!((rates.cost(&tokens).dollars() - expected).abs() < 1e-6, "{name}");
                        compared += 1;
                    }
                }
            }
        }
        assert!(compared > 2000, "only {compared} prices were compared");
    }
}
