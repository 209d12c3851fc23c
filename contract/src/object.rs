//! Structs that decode from a JSON object only.
//!
//! A derived `Deserialize` also accepts an array of the members in order, which the contract
//! forbids.

use serde::de::{Deserializer, Visitor};

/// Asks the inner deserializer for a map, whatever was asked of it.
#[derive(Debug)]
pub struct ObjectOnly<D>(pub D);

impl<'de, D: Deserializer<'de>> Deserializer<'de> for ObjectOnly<D> {
    type Error = D::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.0.deserialize_map(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

/// Declares a wire struct. A member written `name?: T` is an `Option<T>`, left out when `None`.
///
/// Exported for stepfeed's other crates. It is no part of the public API.
#[doc(hidden)]
#[macro_export]
macro_rules! wire_object {
    (
        $(#[doc = $doc:literal])*
        $(#[derive($($derive:path),*)])?
        $(#[serde($($container:tt)*)])?
        pub struct $name:ident { $($members:tt)* }
    ) => {
        $crate::wire_object!(@members
            [$(#[doc = $doc])* $(#[derive($($derive),*)])?]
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

                let Members { $($member),* } =
                    serde::Deserialize::deserialize($crate::ObjectOnly(deserializer))?;
                Ok(Self { $($member),* })
            }
        }
    };
}
