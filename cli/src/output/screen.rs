//! Stdout for people: 80 columns, and colour only where it is wanted.

use std::io::{self, BufWriter, StdoutLock, Write};

use anstream::AutoStream;
use anstyle::Style;

use super::printable;

pub(super) const WIDTH: usize = 80;

/// The few styles in use. They hold on light and dark backgrounds.
pub(crate) mod style {
    use anstyle::{AnsiColor, Style};

    pub(crate) const PLAIN: Style = Style::new();
    pub(crate) const HEADING: Style = Style::new().bold();
    pub(crate) const ASIDE: Style = Style::new().dimmed();
    pub(crate) const WASTE: Style = AnsiColor::Red.on_default();
    pub(crate) const READ: Style = AnsiColor::Green.on_default();
    pub(crate) const WRITTEN: Style = AnsiColor::Yellow.on_default();
    pub(crate) const UNCACHED: Style = AnsiColor::Magenta.on_default();
}

/// Styles written to it are dropped for a pipe, and under `NO_COLOR`.
pub(crate) struct Screen(BufWriter<AutoStream<StdoutLock<'static>>>);

impl Screen {
    pub(crate) fn new() -> Self {
        Self(BufWriter::with_capacity(64 * 1024, anstream::stdout().lock()))
    }

    /// Writes a paragraph, which may hold text from users' files.
    pub(crate) fn say(&mut self, style: Style, text: &str) -> io::Result<()> {
        self.say_after(style, "", text)
    }

    /// Writes a paragraph that hangs from `lead`.
    pub(crate) fn say_after(&mut self, style: Style, lead: &str, text: &str) -> io::Result<()> {
        let (lead, text) = (printable(lead), printable(text));
        let indent = " ".repeat(textwrap::core::display_width(&lead));
        let options = textwrap::Options::new(WIDTH)
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .initial_indent(&lead)
            .subsequent_indent(&indent);
        let lines = textwrap::wrap(&text, options);
        lines.iter().try_for_each(|line| writeln!(self, "{style}{line}{style:#}"))
    }

    pub(crate) fn heading(&mut self, text: &str) -> io::Result<()> {
        writeln!(self)?;
        self.say(style::HEADING, text)
    }

    /// Ends with what the reader should know of the figures above.
    pub(crate) fn close(mut self, notes: &[impl AsRef<str>]) -> io::Result<()> {
        writeln!(self)?;
        notes.iter().try_for_each(|note| self.say(style::ASIDE, note.as_ref()))?;
        self.flush()
    }
}

impl Write for Screen {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
