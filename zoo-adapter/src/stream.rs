//! Reads a top-level JSON array through a window that holds whole elements.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;

use crate::Error;
use crate::error::MAX_ELEMENT_BYTES;
use crate::scanner::{Fault, Scanner};

/// Small enough to stay in the processor's cache between the read and the scan.
const WINDOW_BYTES: usize = 256 << 10;

pub(crate) fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

pub(crate) struct ArrayStream<'a> {
    /// What has yet to be read into the window, or `None` at the end.
    file: Option<File>,
    window: Cow<'a, [u8]>,
    /// How much of the window has been scanned.
    scanned: usize,
    has_next: bool,
    /// The index of the next element.
    pub(crate) position: usize,
}

impl<'a> ArrayStream<'a> {
    pub(crate) fn of_bytes(json: &'a [u8]) -> Result<Self, Error> {
        Self::open(json, None)
    }

    pub(crate) fn of_file(file: File) -> Result<Self, Error> {
        Self::open(&[], Some(file))
    }

    fn open(json: &'a [u8], file: Option<File>) -> Result<Self, Error> {
        let mut stream =
            Self { file, window: json.into(), scanned: 0, has_next: false, position: 0 };
        stream.has_next = stream.scan(|scanner| {
            scanner.rest = without_bom(scanner.rest);
            if !scanner.accept(b'[')? {
                return Err(Fault::WrongType);
            }
            Ok(!scanner.accept(b']')?)
        })?;
        Ok(stream)
    }

    /// Gives the next element to `element`, which may be called again with more bytes.
    pub(crate) fn next<T>(
        &mut self,
        element: impl Fn(&mut Scanner<'_>) -> Result<T, Fault>,
    ) -> Result<Option<T>, Error> {
        if !self.has_next {
            return self.finish().map(|()| None);
        }
        let (value, has_next) =
            self.scan(|scanner| Ok((element(scanner)?, scanner.goes_on(b']')?)))?;
        self.has_next = has_next;
        self.position += 1;
        Ok(Some(value))
    }

    fn scan<T>(&mut self, read: impl Fn(&mut Scanner<'_>) -> Result<T, Fault>) -> Result<T, Error> {
        loop {
            let mut scanner = Scanner::new(&self.window[self.scanned..]);
            match read(&mut scanner) {
                Ok(value) => {
                    self.scanned = self.window.len() - scanner.rest.len();
                    return Ok(value);
                }
                Err(Fault::Incomplete) if self.file.is_some() => self.refill()?,
                // A crash can leave NULs where the rest of the file should be.
                Err(Fault::WrongType) if scanner.peek() != Ok(0) => {
                    return Err(Error::UnknownFormat);
                }
                Err(_) => return Err(Error::Torn { position: self.position }),
            }
        }
    }

    /// Drops what is scanned, and at least doubles the rest, which keeps the rescans linear.
    fn refill(&mut self) -> Result<(), Error> {
        let (Some(file), window) = (&self.file, self.window.to_mut()) else { return Ok(()) };
        window.drain(..std::mem::take(&mut self.scanned));
        let room = MAX_ELEMENT_BYTES - window.len();
        if room == 0 {
            return Err(Error::TooLarge { position: self.position });
        }
        let wanted = window.len().max(WINDOW_BYTES).min(room);
        window.reserve_exact(wanted);
        if file.take(wanted as u64).read_to_end(window)? < wanted {
            self.file = None;
        }
        Ok(())
    }

    /// Checks that only padding follows the array.
    fn finish(&mut self) -> Result<(), Error> {
        let is_padding = |byte: &u8| *byte == 0 || byte.is_ascii_whitespace();
        while self.window[self.scanned..].iter().all(is_padding) {
            if self.file.is_none() {
                return Ok(());
            }
            self.scanned = self.window.len();
            self.refill()?;
        }
        Err(Error::Torn { position: self.position })
    }
}
