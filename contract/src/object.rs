//! Structs that decode from a JSON object only.
//!
//! A derived `Deserialize` also accepts an array of the members in order, which the contract
//! forbids. Nor does it say which member has a wrong value, which the sender of a request needs.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IntoDeserializer, MapAccess, Visitor};

/// Asks the inner deserializer for a map, whatever was asked of it.
#[derive(Debug)]
pub struct ObjectOnly<D> {
    /// The inner deserializer.
    pub inner: D,
    /// Whether the error for a wrong value starts with its member's name. That costs an allocation
    /// for each member, so it is for requests and not for rows.
    pub names_members: bool,
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for ObjectOnly<D> {
    type Error = D::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        match self.names_members {
            true => self.inner.deserialize_map(NamingVisitor(visitor)),
            false => self.inner.deserialize_map(visitor),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

struct NamingVisitor<V>(V);

impl<'de, V: Visitor<'de>> Visitor<'de> for NamingVisitor<V> {
    type Value = V::Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.expecting(formatter)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<V::Value, A::Error> {
        self.0.visit_map(NamingMap { map, member: String::new() })
    }
}

/// Remembers the name of the member whose value comes next.
struct NamingMap<A> {
    map: A,
    member: String,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for NamingMap<A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        let Some(member) = self.map.next_key()? else { return Ok(None) };
        self.member = member;
        seed.deserialize(self.member.as_str().into_deserializer()).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        let value = self.map.next_value_seed(seed);
        value.map_err(|error| A::Error::custom(format_args!("`{}`: {error}", self.member)))
    }
}

/// Declares a wire struct. A member written `name?: T` is an `Option<T>`, left out when `None`.
/// `pub struct Name: non_exhaustive` gives the struct that attribute.
///
/// Exported for stepfeed's other crates. It is no part of the public API.
#[doc(hidden)]
#[macro_export]
macro_rules! wire_object {
    (
        $(#[doc = $doc:literal])*
        $(#[derive($($derive:path),*)])?
        $(#[serde($($container:tt)*)])?
        pub struct $name:ident $(: $attribute:ident)? { $($members:tt)* }
    ) => {
        $crate::wire_object!(@members
            [$(#[doc = $doc])* $(#[derive($($derive),*)])? $(#[$attribute])?]
            [$(#[serde($($container)*)])?]
            $name [] $($members)*);
    };
    (@members $attributes:tt $decoding:tt $name:ident [$($done:tt)*]
        $(#[$meta:meta])* $member:ident?: $type:ty, $($rest:tt)*
    ) => {
        $crate::wire_object!(@members $attributes $decoding $name [$($done)*
            [$(#[$meta])* #[serde(skip_serializing_if = "Option::is_none")]] $member: Option<$type>,
        ] $($rest)*);
    };
    (@members $attributes:tt $decoding:tt $name:ident [$($done:tt)*]
        $(#[$meta:meta])* $member:ident: $type:ty, $($rest:tt)*
    ) => {
        $crate::wire_object!(@members $attributes $decoding $name
            [$($done)* [$(#[$meta])*] $member: $type,] $($rest)*);
    };
    (@members [$($attribute:tt)*] [$($decoding:tt)*] $name:ident
        [$([$($meta:tt)*] $member:ident: $type:ty,)*]
    ) => {
        $($attribute)*
        #[derive(Clone, Debug, PartialEq, serde::Serialize)]
        pub struct $name {
            $($($meta)* pub $member: $type,)*
        }

        impl $name {
            /// The names of the members, in the order in which they are written.
            pub const MEMBERS: &[&str] = &[$(stringify!($member)),*];
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                #[derive(serde::Deserialize)]
                #[serde(expecting = "a JSON object")]
                $($decoding)*
                struct Members {
                    $($member: $type,)*
                }

                // Requests are the structs that have a serde attribute: `deny_unknown_fields`.
                let names_members = !stringify!($($decoding)*).is_empty();
                let object = $crate::ObjectOnly { inner: deserializer, names_members };
                let Members { $($member),* } = serde::Deserialize::deserialize(object)?;
                Ok(Self { $($member),* })
            }
        }
    };
}
