//! Walks the members of JSON objects without decoding their values.
//!
//! serde_json cannot hand out an undecoded value unless it is valid UTF-8, and it stops at every
//! escape of a string that it skips. So strings and the commonest scalars are stepped over here, and
//! the rest is left to it.

use serde::de::IgnoredAny;

use crate::text::{Text, content_length};

/// Why the bytes are not what was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// They end too soon.
    Incomplete,
    /// They are not JSON.
    Invalid,
    /// They begin a value of another type.
    WrongType,
}

/// An undecoded JSON value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Raw<'a>(pub(crate) &'a [u8]);

impl<'a> Raw<'a> {
    pub(crate) const NULL: Self = Self(b"null");

    pub(crate) fn text(self) -> Option<Text<'a>> {
        if let [b'"', content @ .., b'"'] = self.0 { Some(Text::new(content)) } else { None }
    }

    pub(crate) fn name(self) -> Option<String> {
        self.text()?.name()
    }

    /// Looks a string up among known words. It is decoded only if it is not one as it stands.
    pub(crate) fn word<T>(self, known: impl Fn(&[u8]) -> Option<T>) -> Option<T> {
        let text = self.text()?;
        known(text.encoded).or_else(|| known(&text.bytes()?))
    }

    /// The value, if it is a number. One too large for an `f64` is infinite.
    pub(crate) fn number(self) -> Option<f64> {
        if self.0.len() < 16 && self.0.iter().all(u8::is_ascii_digit) {
            let whole = self.0.iter().fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0'));
            return Some(whole as f64);
        }
        str::from_utf8(self.0).ok()?.parse().ok()
    }

    /// A member's value, if this is an object that has it.
    pub(crate) fn member(self, name: &[u8]) -> Self {
        Scanner::new(self.0).pick([name]).map_or(Self::NULL, |[value]| value)
    }
}

#[derive(Debug)]
pub(crate) struct Scanner<'a> {
    pub(crate) rest: &'a [u8],
}

impl<'a> Scanner<'a> {
    pub(crate) fn new(json: &'a [u8]) -> Self {
        Self { rest: json }
    }

    /// The next byte that is not white space.
    pub(crate) fn peek(&mut self) -> Result<u8, Fault> {
        self.rest = self.rest.trim_ascii_start();
        self.rest.first().copied().ok_or(Fault::Incomplete)
    }

    /// Steps over `byte` if it comes next.
    pub(crate) fn accept(&mut self, byte: u8) -> Result<bool, Fault> {
        let found = self.peek()? == byte;
        self.rest = &self.rest[usize::from(found)..];
        Ok(found)
    }

    fn expect(&mut self, byte: u8, otherwise: Fault) -> Result<(), Fault> {
        if self.accept(byte)? { Ok(()) } else { Err(otherwise) }
    }

    /// Steps over what follows an item, and says whether another item comes before `close`.
    pub(crate) fn goes_on(&mut self, close: u8) -> Result<bool, Fault> {
        if self.accept(b',')? {
            return Ok(true);
        }
        self.expect(close, Fault::Invalid).map(|()| false)
    }

    #[inline(always)]
    pub(crate) fn value(&mut self) -> Result<Raw<'a>, Fault> {
        self.peek()?;
        let length = match self.rest {
            // Every message has one of these, and they are too short to be worth a search.
            [b'"', b's', b'a', b'y', b'"', ..] | [b'"', b'a', b's', b'k', b'"', ..] => 5,
            [b'"', inside @ ..] => 2 + content_length(inside, 1).ok_or(Fault::Incomplete)?,
            [b't', b'r', b'u', b'e', ..] => 4,
            [b'f', b'a', b'l', b's', b'e', ..] => 5,
            [b'1'..=b'9', ..] | [b'0', b',', ..] => {
                let digits = self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
                if self.rest.get(digits) == Some(&b',') { digits } else { self.length_by_serde()? }
            }
            _ => self.length_by_serde()?,
        };
        let (json, rest) = self.rest.split_at(length);
        self.rest = rest;
        Ok(Raw(json))
    }

    fn length_by_serde(&self) -> Result<usize, Fault> {
        let mut values = serde_json::Deserializer::from_slice(self.rest).into_iter::<IgnoredAny>();
        let Some(Err(error)) = values.next() else { return Ok(values.byte_offset()) };
        // serde_json calls a number that is cut after its sign, point or exponent invalid.
        let is_cut = error.is_eof() || self.rest.last().is_some_and(|last| b"+-.eE".contains(last));
        Err(if is_cut { Fault::Incomplete } else { Fault::Invalid })
    }

    /// A member's name, if it is written with no escape and no space around it.
    #[inline]
    fn plain_name(&mut self) -> Option<&'a [u8]> {
        let inside = self.rest.strip_prefix(b"\"")?;
        let length = inside.iter().position(|byte| matches!(byte, b'"' | b'\\'))?;
        let (name, rest) = inside.split_at(length);
        self.rest = rest.strip_prefix(b"\":")?;
        Some(name)
    }

    /// Walks an array. `element` must step over one value.
    pub(crate) fn array(
        &mut self,
        element: impl FnMut(&mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        self.items(*b"[]", element)
    }

    /// Walks an object. `member` gets each name, and must step over its value.
    pub(crate) fn object(
        &mut self,
        mut member: impl FnMut(&[u8], &mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        self.items(*b"{}", |scanner| {
            let decoded;
            let name = match scanner.plain_name() {
                Some(name) => name,
                None => {
                    decoded =
                        scanner.value()?.text().and_then(Text::bytes).ok_or(Fault::Invalid)?;
                    scanner.expect(b':', Fault::Invalid)?;
                    &decoded
                }
            };
            member(name, scanner)
        })
    }

    /// Walks an object, and returns the values of the named members. An absent one is null.
    #[inline]
    pub(crate) fn pick<const N: usize>(
        &mut self,
        names: [&[u8]; N],
    ) -> Result<[Raw<'a>; N], Fault> {
        let mut values = [Raw::NULL; N];
        self.object(|name, scanner| {
            let value = scanner.value()?;
            if let Some(index) = names.iter().position(|wanted| *wanted == name) {
                values[index] = value;
            }
            Ok(())
        })?;
        Ok(values)
    }

    fn items(
        &mut self,
        [open, close]: [u8; 2],
        mut item: impl FnMut(&mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        self.expect(open, Fault::WrongType)?;
        let mut more = !self.accept(close)?;
        while more {
            item(self)?;
            more = self.goes_on(close)?;
        }
        Ok(())
    }
}
