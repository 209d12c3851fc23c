//! Member types that take a value of the wrong kind as absent.
//!
//! Agents change the types of their members between versions, and that must not cost a record its
//! usage. Only a [`Count`] that is wrong cannot be left out.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserialize, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::MAX_TEXT_BYTES;
use stepfeed_call::limits::MAX_TOKENS;

/// Bounds the memory of one parsed record, however its arrays are nested.
const MAX_LISTED_OBJECTS: usize = 100_000;

thread_local! {
    /// How many objects the lists of the record that is being parsed hold.
    static LISTED_OBJECTS: Cell<usize> = const { Cell::new(0) };
}

/// Call this before parsing a record.
pub(super) fn begin_record() {
    LISTED_OBJECTS.set(0);
}

/// How a type is made from each kind of JSON value. The default is to be absent.
trait Loose<'de>: Default {
    fn other<E: Error>() -> Result<Self, E> {
        Ok(Self::default())
    }

    fn text<E: Error>(_: Cow<'de, str>) -> Result<Self, E> {
        Self::other()
    }

    fn number<E: Error>(_: f64) -> Result<Self, E> {
        Self::other()
    }

    fn flag<E: Error>(_: bool) -> Result<Self, E> {
        Self::other()
    }

    fn object<A: MapAccess<'de>>(members: A) -> Result<Self, A::Error> {
        IgnoredAny.visit_map(members)?;
        Self::other()
    }

    fn array<A: SeqAccess<'de>>(items: A) -> Result<Self, A::Error> {
        IgnoredAny.visit_seq(items)?;
        Self::other()
    }
}

struct AnyValue<T>(PhantomData<T>);

impl<'de, T: Loose<'de>> Visitor<'de> for AnyValue<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("any value")
    }

    fn visit_unit<E: Error>(self) -> Result<T, E> {
        Ok(T::default())
    }

    fn visit_bool<E: Error>(self, flag: bool) -> Result<T, E> {
        T::flag(flag)
    }

    // Every count and time that is believed is exact as an `f64`.
    fn visit_u64<E: Error>(self, number: u64) -> Result<T, E> {
        T::number(number as f64)
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<T, E> {
        T::number(number as f64)
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<T, E> {
        T::number(number)
    }

    fn visit_borrowed_str<E: Error>(self, text: &'de str) -> Result<T, E> {
        T::text(Cow::Borrowed(text))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
        T::text(Cow::Owned(text.to_owned()))
    }

    fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<T, A::Error> {
        T::object(members)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<T, A::Error> {
        T::array(items)
    }
}

macro_rules! deserialize_loosely {
    ($($type:ident $(<$parameter:tt>)?),*) => {$(
        impl<'de $(, $parameter)?> Deserialize<'de> for $type $(<$parameter>)?
        where
            Self: Loose<'de>,
        {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_any(AnyValue(PhantomData))
            }
        }
    )*};
}

deserialize_loosely!(Text<'a>, Time<'a>, Number, Count, Flag, Object<T>, Rare<T>, List<T>);

/// A string that is not empty.
#[derive(Default)]
pub(crate) struct Text<'a>(Option<Cow<'a, str>>);

impl Text<'_> {
    pub(crate) fn get(&self) -> Option<&str> {
        self.0.as_deref()
    }

    pub(crate) fn is(&self, text: &str) -> bool {
        self.get() == Some(text)
    }

    pub(crate) fn owned(&self) -> Option<String> {
        self.get().map(str::to_owned)
    }

    /// Overwrites a reader's note with this text, if there is one.
    pub(crate) fn update(&self, note: &mut Option<String>) {
        if self.0.is_some() && self.get() != note.as_deref() {
            *note = self.owned();
        }
    }
}

impl<'de: 'a, 'a> Loose<'de> for Text<'a> {
    fn text<E: Error>(text: Cow<'de, str>) -> Result<Self, E> {
        Ok(Self((1..=MAX_TEXT_BYTES).contains(&text.len()).then_some(text)))
    }
}

/// A time, in RFC 3339 or as Unix milliseconds.
#[derive(Default)]
pub(crate) enum Time<'a> {
    #[default]
    Absent,
    Written(Cow<'a, str>),
    Milliseconds(f64),
}

impl Time<'_> {
    pub(crate) fn ms(&self) -> Option<u64> {
        match self {
            Self::Absent => None,
            Self::Written(text) => {
                text.parse::<jiff::Timestamp>().ok()?.as_millisecond().try_into().ok()
            }
            Self::Milliseconds(number) => Some(*number as u64),
        }
    }
}

impl<'de: 'a, 'a> Loose<'de> for Time<'a> {
    fn text<E: Error>(text: Cow<'de, str>) -> Result<Self, E> {
        Ok(Self::Written(text))
    }

    fn number<E: Error>(number: f64) -> Result<Self, E> {
        Ok(Self::Milliseconds(number))
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Number(pub Option<f64>);

impl Number {
    /// The number as a size, such as that of a context window.
    pub(crate) fn positive(self) -> Option<u64> {
        self.0.map(|number| number as u64).filter(|size| (1..=MAX_TOKENS).contains(size))
    }
}

impl Loose<'_> for Number {
    fn number<E: Error>(number: f64) -> Result<Self, E> {
        Ok(Self(Some(number)))
    }
}

/// A number of tokens. Null is unknown.
#[derive(Clone, Copy, Default)]
pub(crate) struct Count(pub Option<u64>);

impl Count {
    /// Stands for anything else that is not a believable whole number. It survives a reader's sums
    /// and differences, so the one call that has it is skipped, and not a whole document.
    pub(crate) const WRONG: Self = Self(Some(1 << 56));

    pub(crate) fn of(number: f64) -> Self {
        let count = number as u64;
        if count as f64 == number && count <= MAX_TOKENS { Self(Some(count)) } else { Self::WRONG }
    }

    pub(crate) fn or_zero(self) -> u64 {
        self.0.unwrap_or(0)
    }
}

impl Loose<'_> for Count {
    fn other<E: Error>() -> Result<Self, E> {
        Ok(Self::WRONG)
    }

    fn number<E: Error>(number: f64) -> Result<Self, E> {
        Ok(Self::of(number))
    }
}

/// True only for `true`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Flag(pub bool);

impl Loose<'_> for Flag {
    fn flag<E: Error>(flag: bool) -> Result<Self, E> {
        Ok(Self(flag))
    }
}

/// An object. When it is absent, it derefs to a `T` whose members are all absent.
#[derive(Default)]
pub(crate) struct Object<T> {
    members: T,
    is_present: bool,
}

impl<T> Object<T> {
    pub(crate) fn get(&self) -> Option<&T> {
        self.is_present.then_some(&self.members)
    }

    pub(crate) fn into_inner(self) -> Option<T> {
        self.is_present.then_some(self.members)
    }
}

impl<T> std::ops::Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.members
    }
}

impl<'de, T: Deserialize<'de> + Default> Loose<'de> for Object<T> {
    fn object<A: MapAccess<'de>>(members: A) -> Result<Self, A::Error> {
        let members = T::deserialize(MapAccessDeserializer::new(members))?;
        Ok(Self { members, is_present: true })
    }
}

/// An object that few records have. Boxed, so that the others are not moved around with its room.
#[derive(Default)]
pub(crate) struct Rare<T>(Option<Box<T>>);

impl<T> Rare<T> {
    pub(crate) fn get(&self) -> Option<&T> {
        self.0.as_deref()
    }
}

impl<'de, T: Deserialize<'de> + Default> Loose<'de> for Rare<T> {
    fn object<A: MapAccess<'de>>(members: A) -> Result<Self, A::Error> {
        Deserialize::deserialize(MapAccessDeserializer::new(members)).map(|it| Self(Some(it)))
    }
}

/// The objects of an array, each at its own index.
#[derive(Default)]
pub(crate) struct List<T>(Vec<(usize, T)>);

impl<T> List<T> {
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.0.iter().map(|(_, item)| item)
    }

    pub(crate) fn indexed(&self) -> impl Iterator<Item = (usize, &T)> {
        self.0.iter().map(|(index, item)| (*index, item))
    }
}

impl<'de, T: Deserialize<'de> + Default> Loose<'de> for List<T> {
    fn array<A: SeqAccess<'de>>(mut items: A) -> Result<Self, A::Error> {
        let mut objects = Vec::new();
        let mut index = 0;
        while let Some(item) = items.next_element::<Object<T>>()? {
            if LISTED_OBJECTS.replace(LISTED_OBJECTS.get() + 1) >= MAX_LISTED_OBJECTS {
                return Err(A::Error::custom("its arrays have over 100,000 entries"));
            }
            objects.extend(item.into_inner().map(|object| (index, object)));
            index += 1;
        }
        Ok(Self(objects))
    }
}
