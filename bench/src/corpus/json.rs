//! Compact JSON with its members in a given order.
//!
//! `serde_json::json!` sorts members and escapes every body anew. Readers' speed depends on the
//! agents' own order, and the generator's on copying bodies that are escaped already.

use std::fmt::Write;
use std::iter;

use serde_json::Value;

/// An object, as in `object! { "a": 1, "b": list!["c"] }`.
macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {
        $crate::corpus::json::Json::object()$(.with($key, &$value))*
    };
}

/// An array whose elements may be of different types.
macro_rules! list {
    ($($value:expr),* $(,)?) => {
        $crate::corpus::json::Json::list()$(.push(&$value))*
    };
}

pub(super) use {list, object};

pub(super) const NULL: Option<bool> = None;

/// The text of an object or an array.
#[derive(Clone, Debug)]
pub(super) struct Json(String);

impl Json {
    pub(super) fn object() -> Self {
        Self("{}".to_owned())
    }

    pub(super) fn list() -> Self {
        Self("[]".to_owned())
    }

    /// Adds a member to an object.
    pub(super) fn with(self, key: &'static str, value: &dyn ToJson) -> Self {
        self.add(|text| {
            text.extend(["\"", key, "\":"]);
            value.write(text);
        })
    }

    /// Adds a member to an object, if there is a value.
    pub(super) fn with_some(self, key: &'static str, value: Option<impl ToJson>) -> Self {
        match value {
            Some(value) => self.with(key, &value),
            None => self,
        }
    }

    /// Adds the members of another object, which must have some.
    pub(super) fn and(self, other: &Self) -> Self {
        self.add(|text| text.push_str(&other.0[1..other.0.len() - 1]))
    }

    /// Adds an element to an array.
    pub(super) fn push(self, value: &dyn ToJson) -> Self {
        self.add(|text| value.write(text))
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }

    /// The same JSON with a line for each member and element.
    pub(super) fn indented(&self) -> String {
        let (mut text, mut depth) = (String::with_capacity(self.0.len() * 5 / 4), 0);
        let (mut in_string, mut in_escape) = (false, false);
        let new_line = |text: &mut String, depth| {
            text.extend(iter::once("\n").chain(iter::repeat_n("  ", depth)))
        };
        for character in self.0.chars() {
            if !in_string && matches!(character, '}' | ']') {
                depth -= 1;
                new_line(&mut text, depth);
            }
            text.push(character);
            match character {
                '"' if !in_escape => in_string = !in_string,
                '{' | '[' | ',' if !in_string => {
                    depth += usize::from(character != ',');
                    new_line(&mut text, depth);
                }
                ':' if !in_string => text.push(' '),
                _ => {}
            }
            in_escape = character == '\\' && !in_escape;
        }
        text
    }

    fn add(self, write: impl FnOnce(&mut String)) -> Self {
        let Self(mut text) = self;
        let closer = text.pop();
        if text.len() > 1 {
            text.push(',');
        }
        write(&mut text);
        text.extend(closer);
        Self(text)
    }
}

impl<T: ToJson> FromIterator<T> for Json {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        values.into_iter().fold(Self::list(), |list, value| list.push(&value))
    }
}

/// A string's content, escaped already.
#[derive(Clone, Copy, Debug)]
pub(super) struct Escaped<T = &'static str>(pub T);

/// A value that can stand in a [`Json`].
pub(super) trait ToJson {
    fn write(&self, text: &mut String);
}

impl ToJson for Json {
    fn write(&self, text: &mut String) {
        text.push_str(&self.0);
    }
}

impl<T: AsRef<str>> ToJson for Escaped<T> {
    fn write(&self, text: &mut String) {
        text.extend(["\"", self.0.as_ref(), "\""]);
    }
}

impl<T: ToJson> ToJson for Option<T> {
    fn write(&self, text: &mut String) {
        match self {
            Some(value) => value.write(text),
            None => text.push_str("null"),
        }
    }
}

impl<T: ToJson + ?Sized> ToJson for &T {
    fn write(&self, text: &mut String) {
        (**self).write(text);
    }
}

macro_rules! write_as_value {
    ($($kind:ty),*) => {$(
        impl ToJson for $kind {
            fn write(&self, text: &mut String) {
                // Writing to a string cannot fail.
                let _ = write!(text, "{}", Value::from(self.to_owned()));
            }
        }
    )*};
}

write_as_value!(bool, i32, u64, usize, f64, str, String);
