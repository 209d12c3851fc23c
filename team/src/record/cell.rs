//! The four types of a record's members, each as JSON and as CSV. Any of them can be unknown.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, Deserialize, Deserializer, Visitor};
use stepfeed_insight::wording::{is_active, is_formula, printable};

/// A member's type, for those who declare a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Text,
    Count,
    Number,
    Flag,
}

pub(super) trait Cell<'a>: Sized {
    fn is_known(&self) -> bool;
    /// Writes a known value.
    fn write_json(&self, out: &mut Vec<u8>);
    /// Writes a known value.
    fn write_csv(&self, out: &mut Vec<u8>) {
        self.write_json(out);
    }
    /// Reads a cell that is not empty.
    fn from_csv(cell: &'a str) -> Option<Self>;
}

/// Unknown if it is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Text<'a>(pub Cow<'a, str>);

impl<'a> Text<'a> {
    pub(crate) fn of(text: Option<&'a str>) -> Self {
        Self(text.unwrap_or_default().into())
    }

    pub(crate) fn get(&self) -> Option<&str> {
        Some(&*self.0).filter(|text| !text.is_empty())
    }
}

impl<'a> Cell<'a> for Text<'a> {
    fn is_known(&self) -> bool {
        !self.0.is_empty()
    }

    fn write_json(&self, out: &mut Vec<u8>) {
        out.push(b'"');
        if is_plain(&self.0, b'\\') {
            out.extend_from_slice(self.0.as_bytes());
        } else {
            // JSON must escape only the ASCII controls, and terminals act on more than those.
            let escaped = |it: char| match it {
                '"' | '\\' => format!("\\{it}"),
                _ if is_active(it) => format!("\\u{:04x}", u32::from(it)),
                _ => it.into(),
            };
            out.extend(self.0.chars().map(escaped).flat_map(String::into_bytes));
        }
        out.push(b'"');
    }

    fn write_csv(&self, out: &mut Vec<u8>) {
        // The apostrophe keeps a spreadsheet from running the text, and an import takes it off.
        let guard = if is_formula(&self.0) || self.0.starts_with('\'') { "'" } else { "" };
        if guard.is_empty() && is_plain(&self.0, b',') {
            out.extend_from_slice(self.0.as_bytes());
        } else {
            out.extend(format!("\"{guard}{}\"", printable(&self.0).replace('"', "\"\"")).bytes());
        }
    }

    fn from_csv(cell: &'a str) -> Option<Self> {
        Some(Self(cell.strip_prefix('\'').unwrap_or(cell).into()))
    }
}

/// Whether a text is printable ASCII, with no quote and no `special`.
fn is_plain(text: &str, special: u8) -> bool {
    // With no early exit, the loop is vectorised.
    let is_plain = |byte: u8| (b' '..=b'~').contains(&byte) & (byte != b'"') & (byte != special);
    text.bytes().fold(true, |all, byte| all & is_plain(byte))
}

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(serde::Deserialize)]
        struct Borrowed<'a>(#[serde(borrow)] Cow<'a, str>);
        Ok(Self(
            Option::<Borrowed<'_>>::deserialize(deserializer)?.map(|it| it.0).unwrap_or_default(),
        ))
    }
}

/// A number or a truth value.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Scalar<T>(pub Option<T>);

pub(crate) type Count<'a> = Scalar<u64>;
pub(crate) type Number<'a> = Scalar<f64>;
pub(crate) type Flag<'a> = Scalar<bool>;

/// ClickHouse writes large integers in quotes, and truth values as 0 and 1.
pub(crate) trait Value: serde::Serialize + Sized {
    fn parse(text: &str) -> Option<Self>;
    fn from_whole(number: u64) -> Option<Self>;
    fn from_fraction(_: f64) -> Option<Self> {
        None
    }
}

impl Value for u64 {
    fn parse(text: &str) -> Option<Self> {
        text.parse().ok()
    }

    fn from_whole(number: u64) -> Option<Self> {
        Some(number)
    }

    /// Data frames turn a column of integers that has gaps into one of floats.
    fn from_fraction(number: f64) -> Option<Self> {
        Some(number as Self).filter(|&whole| whole as f64 == number)
    }
}

impl Value for f64 {
    fn parse(text: &str) -> Option<Self> {
        text.parse().ok().filter(|number: &Self| number.is_finite())
    }

    fn from_whole(number: u64) -> Option<Self> {
        Some(number as Self)
    }

    fn from_fraction(number: f64) -> Option<Self> {
        Some(number)
    }
}

impl Value for bool {
    fn parse(text: &str) -> Option<Self> {
        text.parse().or_else(|_| text.to_ascii_lowercase().parse()).ok()
    }

    fn from_whole(number: u64) -> Option<Self> {
        (number <= 1).then_some(number == 1)
    }
}

impl<T: Value> Cell<'_> for Scalar<T> {
    fn is_known(&self) -> bool {
        self.0.is_some()
    }

    fn write_json(&self, out: &mut Vec<u8>) {
        // Writing a number to memory cannot fail.
        let _ = serde_json::to_writer(out, &self.0);
    }

    fn from_csv(cell: &str) -> Option<Self> {
        let value = T::parse(cell)
            .or_else(|| T::from_fraction(cell.parse().ok().filter(|it: &f64| it.is_finite())?));
        value.map(|value| Self(Some(value)))
    }
}

impl<'de, T: Value> Deserialize<'de> for Scalar<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ScalarVisitor(PhantomData))
    }
}

struct ScalarVisitor<T>(PhantomData<T>);

fn known<T, E: de::Error>(value: Option<T>) -> Result<Scalar<T>, E> {
    value.map(|value| Scalar(Some(value))).ok_or_else(|| E::custom("a value of the wrong type"))
}

impl<T: Value> Visitor<'_> for ScalarVisitor<T> {
    type Value = Scalar<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a number that is not negative, or a truth value")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Scalar<T>, E> {
        Ok(Scalar(None))
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Scalar<T>, E> {
        known(T::parse(if value { "true" } else { "false" }))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Scalar<T>, E> {
        known(T::from_whole(number))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Scalar<T>, E> {
        known(T::from_fraction(number))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Scalar<T>, E> {
        known(T::parse(text))
    }
}
