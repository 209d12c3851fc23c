//! Writing and reading stored values, and optional members by their tags.

use postcard::{de_flavors, ser_flavors};
use serde::{Deserialize, Serialize};

use super::blob;
use crate::error::{Error, Result};

/// A blob that is being written.
pub(super) struct Encoder(postcard::Serializer<ser_flavors::ExtendFlavor<Vec<u8>>>);

/// A blob that is being read.
pub(super) struct Decoder<'a>(postcard::Deserializer<'a, de_flavors::Slice<'a>>);

impl Encoder {
    pub(super) fn new(room: usize) -> Self {
        Self(postcard::Serializer { output: ser_flavors::ExtendFlavor::new(blob::begin(room)) })
    }

    #[inline]
    pub(super) fn put<T: Serialize>(&mut self, value: &T) -> Result<()> {
        Ok(value.serialize(&mut self.0)?)
    }

    /// Writes a number less the one that the previous record has in its place, which is mostly small.
    #[inline]
    pub(super) fn put_change(&mut self, previous: &mut u64, value: u64) -> Result<()> {
        self.put(&value.wrapping_sub(std::mem::replace(previous, value)).cast_signed())
    }

    pub(super) fn finish(self) -> Result<Vec<u8>> {
        Ok(blob::end(ser_flavors::Flavor::finalize(self.0.output)?))
    }
}

impl<'a> Decoder<'a> {
    pub(super) fn new(blob: &'a [u8]) -> Result<Self> {
        Ok(Self(postcard::Deserializer::from_bytes(blob::bytes(blob)?)))
    }

    #[inline]
    pub(super) fn take<T: Deserialize<'a>>(&mut self) -> Result<T> {
        Ok(T::deserialize(&mut self.0)?)
    }

    #[inline]
    pub(super) fn take_change(&mut self, previous: &mut u64) -> Result<u64> {
        *previous = previous.wrapping_add_signed(self.take()?);
        Ok(*previous)
    }
}

/// A value with a stored form of its own. No public type's serde form is stored, so that changing
/// one cannot change the store by accident.
pub(super) trait Stored: Sized {
    fn write(&self, out: &mut Encoder) -> Result<()>;
    fn read(input: &mut Decoder<'_>) -> Result<Self>;
}

macro_rules! stored_as_it_is {
    ($($type:ty),*) => {$(
        impl Stored for $type {
            #[inline]
            fn write(&self, out: &mut Encoder) -> Result<()> {
                out.put(self)
            }

            #[inline]
            fn read(input: &mut Decoder<'_>) -> Result<Self> {
                input.take()
            }
        }
    )*};
}

stored_as_it_is!(bool, u8, u16, u32, u64, i64, f64, String);

/// Only for a tagged member, whose tag already says that it is there.
impl<T: Stored> Stored for Option<T> {
    #[inline]
    fn write(&self, out: &mut Encoder) -> Result<()> {
        self.as_ref().ok_or(Error::Damaged)?.write(out)
    }

    #[inline]
    fn read(input: &mut Decoder<'_>) -> Result<Self> {
        T::read(input).map(Some)
    }
}

/// A struct with optional members. They are written as a mask with a bit for each tag, followed by
/// those that are not at their default.
pub(super) trait Tagged {
    fn write_members(&self, out: &mut Encoder) -> Result<()>;
    /// Sets the members that are present, and leaves the others.
    fn read_members(&mut self, input: &mut Decoder<'_>) -> Result<()>;
}

/// Gives each optional member of a struct its tag. Every member must be named, as tagged or as
/// written elsewhere, so a new one does not compile until it is stored.
macro_rules! tagged {
    ($type:ident { $($tag:literal => $member:ident,)* } elsewhere { $($other:ident),* }) => {
        impl $crate::store::tagged::Tagged for $type {
            #[inline]
            fn write_members(&self, out: &mut Encoder) -> Result<()> {
                let Self { $($member,)* $($other: _),* } = self;
                let mask = 0 $(| u64::from($crate::store::tagged::is_set($member)) << $tag)*;
                out.put(&mask)?;
                $(if mask & 1 << $tag != 0 { $member.write(out)?; })*
                Ok(())
            }

            #[inline]
            fn read_members(&mut self, input: &mut Decoder<'_>) -> Result<()> {
                const KNOWN: u64 = 0 $(| 1 << $tag)*;
                const { assert!(KNOWN == 0 $(^ 1 << $tag)*, "two members have one tag") };
                let mask: u64 = input.take()?;
                if mask & !KNOWN != 0 {
                    // Going on would drop that member when the blob is next written.
                    return Err(Error::NewerCalls);
                }
                $(if mask & 1 << $tag != 0 { self.$member = Stored::read(input)?; })*
                Ok(())
            }
        }
    };
}

/// Gives each variant of an enum its number. The match is exhaustive, so a new variant does not
/// compile until it has one. After `else` comes the variant that holds any other text.
macro_rules! numbered {
    ($type:ident { $($number:literal => $variant:ident,)* } $(else $other:ident)?) => {
        impl Stored for $type {
            #[inline]
            fn write(&self, out: &mut Encoder) -> Result<()> {
                match self {
                    $(Self::$variant => out.put::<u8>(&$number),)*
                    $(Self::$other(text) => out.put(&(u8::MAX, text)),)?
                }
            }

            #[inline]
            fn read(input: &mut Decoder<'_>) -> Result<Self> {
                match input.take::<u8>()? {
                    $($number => Ok(Self::$variant),)*
                    $(u8::MAX => input.take().map(Self::$other),)?
                    _ => Err(Error::NewerCalls),
                }
            }
        }
    };
}

pub(super) use {numbered, tagged};

#[inline]
pub(super) fn is_set<T: Default + PartialEq>(member: &T) -> bool {
    *member != T::default()
}
