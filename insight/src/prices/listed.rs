//! Which of the catalogue's prices a request gets, and what the catalogue leaves out.

use super::catalogue::{self, Listing, Seller};
use super::names::{bare_name, is_bedrock_id, makers_name, seller, without_options};
use super::rates::Rates;
use super::tariff::Tariff;

const STANDARD: &str = "standard";
const FAST: &str = "fast";
/// What providers call the tier that has no price of its own.
const STANDARD_TIERS: [&str; 5] = [STANDARD, "default", "auto", "standard_only", "on_demand"];
/// Every provider that publishes a price for these tiers charges half, or more.
const HALF_PRICE_TIERS: [&str; 2] = ["flex", "batch"];
/// Anthropic's premium for keeping inference within one region.
const REGIONAL_PREMIUM: f64 = 1.1;

/// What a list price depends on. Names are in lower case.
#[derive(Clone, Copy, Default)]
pub(super) struct Request<'a> {
    pub provider: Option<&'a str>,
    pub model: &'a str,
    pub tier_applied: Option<&'a str>,
    pub tier_served: Option<&'a str>,
    pub is_regional: bool,
}

impl Request<'_> {
    pub(super) fn tariff(self) -> Option<Tariff> {
        let name = without_options(self.model);
        if name.ends_with(":free") || name.ends_with("-free") {
            return self.free_route();
        }
        let Some(model) = name.strip_suffix("-fast") else { return self.at_tier() };
        // `grok-4-fast` is a model, and `gpt-5.5-fast` is a model at a tier.
        match self.listings().find(|listing| listing.mentions(FAST)) {
            Some(own) => own.tariff(STANDARD).map(|tariff| self.completed(tariff)),
            None => Request { model, tier_applied: Some(FAST), ..self }.at_tier(),
        }
    }

    /// A maker's rules match by prefix, and would charge for a gateway's free route.
    fn free_route(self) -> Option<Tariff> {
        let mut routes = self.provider.into_iter().chain([self.model]);
        if routes.any(|route| route.starts_with("opencode")) {
            return Some(Tariff::flat(Rates::default()));
        }
        self.listings().find(|listing| listing.mentions("free"))?.tariff(STANDARD)
    }

    fn at_tier(self) -> Option<Tariff> {
        let tier = self.tier();
        let tariff = self.listings().find_map(|listing| listing.tariff(tier)).or_else(|| {
            let share = if HALF_PRICE_TIERS.contains(&tier) { 0.5 } else { 1.0 };
            let standard = self.listings().next()?.tariff(STANDARD)?;
            Some(standard.map(|rates| Rates { is_floor: true, ..rates.times(share) }))
        })?;
        Some(self.completed(tariff))
    }

    fn tier(&self) -> &str {
        // Claude's speed is a setting of its own, beside the tier.
        let speed = self.tier_applied.filter(|&tier| tier == FAST && self.is_claude());
        let tier = speed.or(self.tier_served).or(self.tier_applied);
        tier.filter(|tier| !STANDARD_TIERS.contains(tier)).unwrap_or(STANDARD)
    }

    /// The model at the named provider, and then at its maker: agents also give a protocol, or
    /// the user's own name for a gateway, as the provider.
    fn listings(&self) -> impl Iterator<Item = Listing> {
        let (routed, bare) = (without_options(self.model), bare_name(self.model));
        // Bedrock's list takes a plain name for a regional profile, but a response names both so.
        let is_global = self.is_on_bedrock() && !is_bedrock_id(bare) && !self.is_regional;
        let named = self.provider.filter(|_| !(is_global && self.is_claude()));
        let named = named.map(|provider| Seller::Named(seller(provider)));
        let places = [
            named.zip(Some(self.model)),
            named.zip(Some(routed).filter(|&routed| routed != self.model)),
            is_bedrock_id(bare).then_some((Seller::Named("aws"), bare)),
            named.zip(Some(bare).filter(|_| bare != routed && self.is_on_bedrock())),
            Some((Seller::Maker, makers_name(self.model))),
            routed.contains('/').then_some((Seller::Maker, routed)),
            routed.contains('/').then_some((Seller::Named("openrouter"), routed)),
        ];
        places.into_iter().flatten().filter_map(|(seller, model)| catalogue::find(seller, model))
    }

    /// Adds what holds for Claude wherever it is sold, and most resellers' entries lack.
    fn completed(&self, tariff: Tariff) -> Tariff {
        if !self.is_claude() {
            return tariff;
        }
        // Bedrock's own list has the premium in it.
        let premium =
            if self.is_regional && !self.is_on_bedrock() { REGIONAL_PREMIUM } else { 1.0 };
        tariff.map(|rates| {
            let cache_write = rates.cache_write.or(Some(rates.input * 5 / 4));
            let cache_write_1h = rates.cache_write_1h.or(Some(rates.input * 2));
            Rates { cache_write, cache_write_1h, ..rates }.times(premium)
        })
    }

    fn is_claude(&self) -> bool {
        self.model.contains("claude")
    }

    fn is_on_bedrock(&self) -> bool {
        let is_bedrock = |name: &str| name == "aws" || name.contains("bedrock");
        self.provider.is_some_and(is_bedrock) || is_bedrock_id(self.model)
    }
}
