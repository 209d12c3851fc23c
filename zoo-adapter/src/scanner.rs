//! Walks the members of JSON objects without decoding their values.
//!
//! serde_json cannot hand out an undecoded value unless it is valid UTF-8, and it stops at every
//! escape of a string that it skips. So strings are stepped over here, and the rest is left to it.

use serde::de::IgnoredAny;

use crate::text::Text;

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
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Raw<'a> {
    #[default]
    Null,
    String(Text<'a>),
    Other(&'a [u8]),
}

impl<'a> Raw<'a> {
    pub(crate) fn text(self) -> Option<Text<'a>> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub(crate) fn name(self) -> Option<String> {
        self.text()?.name()
    }

    /// The value, if it is a number. One too large for an `f64` is infinite.
    pub(crate) fn number(self) -> Option<f64> {
        let Self::Other(json) = self else { return None };
        str::from_utf8(json).ok()?.parse().ok()
    }

    /// A member's value, if this is an object that has it.
    pub(crate) fn member(self, name: &[u8]) -> Self {
        let Self::Other(json) = self else { return Self::Null };
        Scanner::new(json).pick([name]).map_or(Self::Null, |[value]| value)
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

    pub(crate) fn value(&mut self) -> Result<Raw<'a>, Fault> {
        if self.accept(b'"')? {
            let (text, rest) = Text::split(self.rest, 1).ok_or(Fault::Incomplete)?;
            self.rest = rest;
            return Ok(Raw::String(text));
        }
        let mut values = serde_json::Deserializer::from_slice(self.rest).into_iter::<IgnoredAny>();
        if let Some(Err(error)) = values.next() {
            // serde_json calls a number that is cut after its sign, point or exponent invalid.
            let is_cut = error.is_eof() || self.rest.last().is_some_and(|at| b"+-.eE".contains(at));
            return Err(if is_cut { Fault::Incomplete } else { Fault::Invalid });
        }
        let (json, rest) = self.rest.split_at(values.byte_offset());
        self.rest = rest;
        Ok(if json == b"null" { Raw::Null } else { Raw::Other(json) })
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
            let name = scanner.value()?.text().and_then(Text::bytes).ok_or(Fault::Invalid)?;
            scanner.expect(b':', Fault::Invalid)?;
            member(&name, scanner)
        })
    }

    /// Walks an object, and returns the values of the named members. An absent one is null.
    pub(crate) fn pick<const N: usize>(
        &mut self,
        names: [&[u8]; N],
    ) -> Result<[Raw<'a>; N], Fault> {
        let mut values = [Raw::Null; N];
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
