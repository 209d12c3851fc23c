//! What a call cost: the built-in list prices, with the user's own on top.

mod catalogue;
mod file;
mod rates;
mod tariff;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use stepfeed_harnesses::{Call, Labels};

pub use file::InvalidPrices;
use file::OwnPrice;
pub(crate) use rates::Rates;
use tariff::Tariff;

/// Names that agents use for a model that the catalogue knows by another.
const ALIASES: [(&str, &str); 1] = [("k3", "kimi-k3")];
/// Providers that run models on the user's own machine, where no list price applies.
const LOCAL_PROVIDERS: [&str; 4] = ["ollama", "lmstudio", "llama.cpp", "vllm"];

/// The prices of models. Each is looked up on first use, and threads share the result.
///
/// ```
/// use stepfeed_insight::Prices;
///
/// let own = br#"{"house-model": {"input_mtok": 1, "cache_read_mtok": 0.1, "output_mtok": 4}}"#;
/// assert!(Prices::with_file(own).is_ok());
/// assert!(Prices::with_file(br#"{"house-model": {"input_mtok": 1}}"#).is_err());
/// ```
#[derive(Debug, Default)]
pub struct Prices {
    own: BTreeMap<String, OwnPrice>,
    tariffs: Mutex<HashMap<Product<String>, Option<Arc<Tariff>>>>,
}

/// The labels that a price depends on.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Product<Text> {
    harness: Text,
    provider: Option<Text>,
    model: Option<Text>,
    tier_applied: Option<Text>,
    tier_served: Option<Text>,
}

impl<Text> Product<Text> {
    fn of<'a>(labels: &'a Labels) -> Self
    where
        Text: From<&'a str>,
    {
        let text = |label: &'a Option<String>| label.as_deref().map(Text::from);
        Self {
            harness: labels.harness.as_str().into(),
            provider: text(&labels.provider),
            model: text(&labels.model),
            tier_applied: text(&labels.service_tier_applied),
            tier_served: text(&labels.service_tier_served),
        }
    }
}

impl Prices {
    /// The built-in prices, with those of a user's price file in front.
    pub fn with_file(contents: &[u8]) -> Result<Self, InvalidPrices> {
        Ok(Self { own: file::parse(contents)?, ..Self::default() })
    }

    /// The name and version of the built-in catalogue.
    pub fn source() -> &'static str {
        catalogue::source()
    }

    fn tariff(&self, labels: &Labels) -> Option<Arc<Tariff>> {
        let mut tariffs = self.tariffs.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = tariffs.entry(Product::of(labels));
        entry.or_insert_with(|| self.look_up(labels).map(Arc::new)).clone()
    }

    fn look_up(&self, labels: &Labels) -> Option<Tariff> {
        let Some(model) = labels.model.as_deref().map(str::to_lowercase) else {
            return self.own.get(&format!("{}/unnamed", labels.harness))?.tariff(labels);
        };
        let provider = labels.provider.as_deref().map(str::to_lowercase);
        let qualified = provider.as_ref().map(|provider| format!("{provider}/{model}"));
        let names = [qualified.as_deref(), Some(&model), Some(bare_name(&model))];
        match names.into_iter().flatten().find_map(|name| self.own.get(name)) {
            Some(own) => own.tariff(labels),
            None if provider.as_deref().is_some_and(|name| LOCAL_PROVIDERS.contains(&name)) => None,
            None => listed(provider.as_deref(), &model, labels),
        }
    }
}

/// The catalogue's price at the named provider, else at the model's maker: agents also give a
/// protocol, or the user's own name for a gateway, as the provider.
fn listed(provider: Option<&str>, model: &str, labels: &Labels) -> Option<Tariff> {
    let bare = bare_name(model);
    let bare = ALIASES.iter().find(|(alias, _)| *alias == bare).map_or(bare, |(_, name)| name);
    let provider = provider.or(model.contains("anthropic.").then_some("aws"));
    let find = |provider, model| catalogue::tariff(provider, model, labels);
    if model.ends_with(":free") {
        // The maker's rules match by prefix, and would charge for a gateway's free route.
        return find(Some("openrouter"), model);
    }
    provider
        .and_then(|provider| find(Some(provider), model))
        .or_else(|| find(None, bare))
        .or_else(|| find(None, model))
        .or_else(|| model.contains('/').then(|| find(Some("openrouter"), model))?)
}

/// A model's name without a route before it (`anthropic/`) or an option after it (`[1m]`).
pub(crate) fn bare_name(model: &str) -> &str {
    let name = model.rsplit_once('/').map_or(model, |(_, name)| name);
    name.split_once('[').map_or(name, |(name, _)| name)
}

/// Finds the rates of one call after another, without a look-up while the product stays the same.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pricer {
    last: Option<(Arc<Labels>, Option<Arc<Tariff>>)>,
}

impl Pricer {
    pub(crate) fn rates(&mut self, prices: &Prices, call: &Call) -> Option<Rates> {
        let labels = &call.labels;
        self.last.take_if(|(last, _)| {
            !Arc::ptr_eq(last, labels) && Product::<&str>::of(last) != Product::of(labels)
        });
        let (_, tariff) = self.last.get_or_insert_with(|| (labels.clone(), prices.tariff(labels)));
        tariff.as_ref()?.rates(call.occurred_at_ms, call.tokens.prompt())
    }
}
