//! The user's price file: a JSON object with an entry for each model. People write it by
//! hand, so it may have comments and trailing commas.

use std::collections::BTreeMap;
use std::fmt;

use jsonc_parser::errors::ParseError;
use jsonc_parser::{ParseOptions, parse_to_serde_value};
use serde::Deserialize;
use serde::de::{Error as _, MapAccess, Unexpected, Visitor};

use super::listed::Request;
use super::rates::Rates;
use super::tariff::Tariff;

/// Above any real price, and low enough for a rate to fit its integer.
const MAX_DOLLARS_PER_MILLION: f64 = 1e6;

/// Why a price file was refused, with the line and column.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct InvalidPrices(ParseError);

#[derive(Debug)]
pub(super) enum OwnPrice {
    Rates(Rates),
    SameAs(String),
}

impl OwnPrice {
    pub(super) fn tariff(&self, request: Request<'_>) -> Option<Tariff> {
        match self {
            Self::Rates(rates) => Some(Tariff::flat(*rates)),
            Self::SameAs(other) => Request { provider: None, model: other, ..request }.tariff(),
        }
    }
}

/// The entries, by name in lower case.
pub(super) fn parse(contents: &[u8]) -> Result<BTreeMap<String, OwnPrice>, InvalidPrices> {
    let (text, ..) = encoding_rs::UTF_8.decode(contents);
    let Entries(entries) =
        parse_to_serde_value(&text, &ParseOptions::default()).map_err(InvalidPrices)?;
    Ok(entries)
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(deny_unknown_fields, expecting = r#"prices such as {"input_mtok": 3, "output_mtok": 15}"#)]
struct Entry {
    same_as: Option<String>,
    input_mtok: Option<Price>,
    cache_read_mtok: Option<Price>,
    cache_write_mtok: Option<Price>,
    cache_write_1h_mtok: Option<Price>,
    output_mtok: Option<Price>,
}

/// Dollars per million tokens, as a number or as text such as `"$0.60"`.
#[derive(Clone, Copy, PartialEq)]
struct Price(f64);

impl<'de> Deserialize<'de> for Price {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(0.0))
    }
}

impl Visitor<'_> for Price {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a price such as 0.6")
    }

    fn visit_f64<E>(self, dollars: f64) -> Result<Self, E> {
        Ok(Self(dollars))
    }

    fn visit_i64<E>(self, dollars: i64) -> Result<Self, E> {
        Ok(Self(dollars as f64))
    }

    fn visit_u64<E>(self, dollars: u64) -> Result<Self, E> {
        Ok(Self(dollars as f64))
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<Self, E> {
        let dollars = text.trim().trim_start_matches('$').parse();
        dollars.map(Self).map_err(|_| E::invalid_value(Unexpected::Str(text), &self))
    }
}

impl Entry {
    fn check(mut self) -> Result<OwnPrice, String> {
        if let Some(other) = self.same_as.take().map(|name| name.trim().to_lowercase()) {
            return if self != Self::default() {
                Err("give either `same_as` or prices, not both".to_owned())
            } else if (Request { model: &other, ..Request::default() }).tariff().is_none() {
                Err(format!("`same_as` names {other:?}, which has no built-in price"))
            } else {
                Ok(OwnPrice::SameAs(other))
            };
        }
        let rate = |price: Option<Price>| match price.map(|Price(dollars)| dollars) {
            Some(price @ 0.0..=MAX_DOLLARS_PER_MILLION) => Ok(Rates::per_token(price)),
            Some(price) => Err(format!("{price} is not a price in dollars per million tokens")),
            None => Err("give both `input_mtok` and `output_mtok`, or `same_as`".to_owned()),
        };
        let cache_write = self.cache_write_mtok.or(self.input_mtok);
        Ok(OwnPrice::Rates(Rates {
            input: rate(self.input_mtok)?,
            cache_read: self.cache_read_mtok.map(|price| rate(Some(price))).transpose()?,
            cache_write: Some(rate(cache_write)?),
            cache_write_1h: Some(rate(self.cache_write_1h_mtok.or(cache_write))?),
            output: rate(self.output_mtok)?,
            is_floor: false,
        }))
    }
}

/// Decoded entry by entry, so that a fault names its model, and a repeated model is one.
struct Entries(BTreeMap<String, OwnPrice>);

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(BTreeMap::new()))
    }
}

impl<'de> Visitor<'de> for Entries {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object with a member for each model")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((model, entry)) = map.next_entry::<String, Entry>()? {
            let fault = |why: String| A::Error::custom(format!("model {model:?}: {why}"));
            if self.0.insert(model.trim().to_lowercase(), entry.check().map_err(fault)?).is_some() {
                return Err(fault("listed twice".to_owned()));
            }
        }
        Ok(self)
    }
}
