//! What a call cost: the built-in list prices, with the user's own on top.

mod catalogue;
mod file;
mod listed;
mod names;
mod rates;
mod stale_model;
mod tariff;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use stepfeed_call::{Call, Labels};

pub use self::file::InvalidPrices;
use self::file::OwnPrice;
use self::listed::Request;
pub(crate) use self::names::bare_name;
pub(crate) use self::rates::Rates;
pub(crate) use self::stale_model::with_serving_models;
use self::tariff::Tariff;
use crate::money::Usd;
use crate::units::HOUR_MS;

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
    is_regional: bool,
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
            is_regional: labels.region.is_some(),
        }
    }
}

impl Prices {
    /// The built-in prices, with those of a user's price file in front.
    pub fn with_file(contents: &[u8]) -> Result<Self, InvalidPrices> {
        Ok(Self { own: file::parse(contents)?, ..Self::default() })
    }

    /// A text that differs whenever the prices do, for those who keep what they have priced.
    pub fn fingerprint(&self) -> String {
        format!("{} {:?}", Self::source(), self.own)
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
        let lower = |label: &Option<String>| label.as_deref().map(|it| it.trim().to_lowercase());
        let (provider, model) = (lower(&labels.provider), lower(&labels.model));
        let (applied, served) =
            (lower(&labels.service_tier_applied), lower(&labels.service_tier_served));
        let request = Request {
            provider: provider.as_deref(),
            model: model.as_deref().unwrap_or_default(),
            tier_applied: applied.as_deref(),
            tier_served: served.as_deref(),
            is_regional: labels.region.is_some(),
        };
        let Some(model) = &model else {
            return self.own.get(&format!("{}/unnamed", labels.harness))?.tariff(request);
        };
        let qualified = request.provider.map(|provider| format!("{provider}/{model}"));
        let names = [qualified.as_deref(), Some(model), Some(bare_name(model))];
        match names.into_iter().flatten().find_map(|name| self.own.get(name)) {
            Some(own) => own.tariff(request),
            None if names::is_local(request.provider, model) => None,
            None => request.tariff(),
        }
    }
}

/// What one call cost, and at which rates.
pub(crate) struct Price {
    pub(crate) rates: Option<Rates>,
    pub(crate) cost: Option<Usd>,
}

/// Prices one call after another, without a look-up while the product stays the same.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pricer {
    last: Option<(Arc<Labels>, Option<Arc<Tariff>>)>,
}

impl Pricer {
    pub(crate) fn price(&mut self, prices: &Prices, call: &Call) -> Price {
        let rates = call.is_step().then(|| self.rates(prices, call)).flatten();
        let listed = rates.map(|rates| rates.cost(&call.tokens));
        let recorded = call.cost_usd.map(Usd::from_dollars);
        if call.labels.cost_is_billed != Some(true) {
            return Price { rates, cost: listed.or(recorded) };
        }
        // Waste is a part of what was paid, so the rates are scaled to add up to the bill.
        let billed = recorded.unwrap_or_default();
        let rates = rates.zip(listed.filter(|&it| it > Usd::ZERO)).map(|(rates, listed)| Rates {
            is_floor: false,
            ..rates.times(billed.dollars() / listed.dollars())
        });
        Price { rates, cost: Some(billed) }
    }

    fn rates(&mut self, prices: &Prices, call: &Call) -> Option<Rates> {
        let labels = &call.labels;
        self.last.take_if(|(last, _)| {
            !Arc::ptr_eq(last, labels) && Product::<&str>::of(last) != Product::of(labels)
        });
        let (_, tariff) = self.last.get_or_insert_with(|| (labels.clone(), prices.tariff(labels)));
        let mut rates = tariff.as_ref()?.rates(call.occurred_at_ms, call.tokens.prompt())?;
        let lacks_long_writes = rates.cache_write_1h.is_none() && rates.input > 0;
        let has_long_writes = call.tokens.cache_write_1h > Some(0)
            || call.tokens.cache_write > Some(0) && labels.cache_ttl_ms > Some(HOUR_MS);
        rates.is_floor |= lacks_long_writes && has_long_writes;
        Some(rates)
    }
}
