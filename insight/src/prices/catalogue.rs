//! The built-in genai-prices data, of which only the lines that could match a name are decoded.
//!
//! Decoding all of it takes longer than a whole report. `cargo xtask prices` writes the file: a block
//! for each provider, with a line for the provider and `NEEDLES<TAB>RULE<TAB>TABLES` for each model.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use fancy_regex::Regex;
use memchr::memmem;
use serde::Deserialize;

use super::tariff::Tariff;

const CATALOGUE: &str = include_str!("../../data/catalogue.tsv");

static PROVIDERS: LazyLock<Vec<Provider>> = LazyLock::new(|| {
    let mut starts: Vec<_> = memmem::find_iter(CATALOGUE.as_bytes(), "\n\n").collect();
    starts.push(CATALOGUE.len());
    let blocks = starts.array_windows().filter_map(|&[start, end]| CATALOGUE.get(start..end));
    let provider = |block: &'static str| {
        let (head, models) = block.trim_start_matches('\n').split_once('\n')?;
        Some(Provider { models, ..serde_json::from_str(head).ok()? })
    };
    blocks.filter_map(provider).collect()
});

#[derive(Deserialize)]
struct Provider {
    id: String,
    /// The other names that it goes by.
    aliases: Option<Rule>,
    /// The names of the models that it makes.
    makes: Option<Rule>,
    #[serde(skip)]
    models: &'static str,
}

/// Selects names, which are in lower case.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Rule {
    Or(Vec<Self>),
    And(Vec<Self>),
    Equals(String),
    StartsWith(String),
    EndsWith(String),
    Contains(String),
    Regex(String),
}

impl Rule {
    fn matches(&self, name: &str) -> bool {
        match self {
            Self::Or(rules) => rules.iter().any(|rule| rule.matches(name)),
            Self::And(rules) => rules.iter().all(|rule| rule.matches(name)),
            Self::Equals(text) => name == text,
            Self::StartsWith(text) => name.starts_with(text),
            Self::EndsWith(text) => name.ends_with(text),
            Self::Contains(text) => name.contains(text),
            Self::Regex(pattern) => {
                Regex::new(pattern).and_then(|regex| regex.is_match(name)).unwrap_or(false)
            }
        }
    }
}

/// Whose price list to look in.
#[derive(Clone, Copy)]
pub(super) enum Seller<'a> {
    Named(&'a str),
    /// The provider that makes the model.
    Maker,
}

/// One model in one provider's price list.
#[derive(Clone, Copy)]
pub(super) struct Listing {
    rule: &'static str,
    tables: &'static str,
}

impl Listing {
    /// Whether the rule spells out a word. Many rules match by prefix, whatever follows.
    pub(super) fn mentions(self, word: &str) -> bool {
        self.rule.contains(word)
    }

    pub(super) fn tariff(self, tier: &str) -> Option<Tariff> {
        serde_json::from_str::<BTreeMap<&str, Tariff>>(self.tables).ok()?.remove(tier)
    }
}

pub(super) fn source() -> &'static str {
    CATALOGUE.lines().next().unwrap_or_default()
}

/// Finds a model. Names are in lower case.
pub(super) fn find(seller: Seller<'_>, model: &str) -> Option<Listing> {
    let accepts = |rule: &Option<Rule>, name| rule.as_ref().is_some_and(|rule| rule.matches(name));
    let find_as = |model: &str| {
        PROVIDERS.iter().find_map(|provider| match seller {
            Seller::Named(name) if provider.id == name || accepts(&provider.aliases, name) => {
                provider.listing(model)
            }
            Seller::Maker if provider.makes.is_some() => provider
                .listing(model)
                .filter(|_| provider.makes.as_ref().is_some_and(|makes| makes.matches(model))),
            _ => None,
        })
    };
    find_as(model).or_else(|| find_as(&with_dashed_date(model)?))
}

impl Provider {
    fn listing(&self, model: &str) -> Option<Listing> {
        self.models.lines().find_map(|line| {
            let (needles, rest) = line.split_once('\t')?;
            needles.split('|').find(|needle| model.contains(needle))?;
            let (rule, tables) = rest.split_once('\t')?;
            let matches = serde_json::from_str::<Rule>(rule).ok()?.matches(model);
            matches.then_some(Listing { rule, tables })
        })
    }
}

/// Gateways write the `-2025-12-11` in a model's name as `-20251211`.
fn with_dashed_date(model: &str) -> Option<String> {
    let is_date = |part: &&str| {
        part.len() == 8 && part.starts_with("20") && part.bytes().all(|byte| byte.is_ascii_digit())
    };
    let date = model.split(['-', ':']).find(is_date)?;
    Some(model.replace(date, &[&date[..4], &date[4..6], &date[6..]].join("-")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(rule: &Rule, each_name: &mut dyn FnMut(&str)) {
        match rule {
            Rule::Or(rules) => rules.iter().for_each(|rule| check(rule, each_name)),
            Rule::And(rules) => rules.iter().for_each(|rule| check(rule, &mut |_| {})),
            Rule::Regex(pattern) => assert!(Regex::new(pattern).is_ok(), "{pattern}"),
            Rule::Equals(name)
            | Rule::StartsWith(name)
            | Rule::EndsWith(name)
            | Rule::Contains(name) => each_name(name),
        }
    }

    /// A look-up passes over what it cannot decode, so a faulty export must fail here.
    #[test]
    fn every_line_decodes_and_its_needles_let_its_names_through() {
        assert_eq!(PROVIDERS.len(), CATALOGUE.matches("\n\n").count());
        for provider in &*PROVIDERS {
            let rules = [&provider.aliases, &provider.makes].into_iter().flatten();
            rules.for_each(|rule| check(rule, &mut |_| {}));
            for line in provider.models.lines() {
                let [needles, rule, tables] = line.split('\t').collect::<Vec<_>>()[..] else {
                    unreachable!("{line}")
                };
                assert!(Listing { rule, tables }.tariff("standard").is_some(), "{line}");
                check(&serde_json::from_str(rule).unwrap(), &mut |name| {
                    assert!(needles.split('|').any(|needle| name.contains(needle)), "{name}");
                });
            }
        }
    }
}
