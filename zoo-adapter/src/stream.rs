//! Reads a top-level JSON array through a window that holds whole elements.

use std::io::Read;

use crate::Error;
use crate::scanner::{Fault, Scanner};

/// A message with twenty screenshots is about a tenth of this.
pub(crate) const MAX_ELEMENT_BYTES: usize = 256 << 20;
/// Small enough to stay in the processor's cache between the read and the scan.
const WINDOW_BYTES: usize = 256 << 10;

pub(crate) fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

pub(crate) struct ArrayStream<R> {
    reader: R,
    window: Vec<u8>,
    /// How much of the window has been scanned.
    scanned: usize,
    is_exhausted: bool,
    has_next: bool,
    /// The index of the next element.
    pub(crate) position: usize,
}

impl<R: Read> ArrayStream<R> {
    pub(crate) fn open(reader: R) -> Result<Self, Error> {
        let mut stream = Self {
            reader,
            window: Vec::new(),
            scanned: 0,
            is_exhausted: false,
            has_next: false,
            position: 0,
        };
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
                Err(Fault::Incomplete) if !self.is_exhausted => self.refill()?,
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
        self.window.drain(..self.scanned);
        self.scanned = 0;
        let room = MAX_ELEMENT_BYTES - self.window.len();
        if room == 0 {
            return Err(Error::TooLarge { position: self.position });
        }
        let wanted = self.window.len().max(WINDOW_BYTES).min(room);
        self.window.reserve_exact(wanted);
        let read = self.reader.by_ref().take(wanted as u64).read_to_end(&mut self.window)?;
        self.is_exhausted = read < wanted;
        Ok(())
    }

    /// Checks that only padding follows the array.
    fn finish(&mut self) -> Result<(), Error> {
        let is_padding = |byte: &u8| *byte == 0 || byte.is_ascii_whitespace();
        while self.window[self.scanned..].iter().all(is_padding) {
            if self.is_exhausted {
                return Ok(());
            }
            self.scanned = self.window.len();
            self.refill()?;
        }
        Err(Error::Torn { position: self.position })
    }
}
