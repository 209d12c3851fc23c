//! Tables that fit the screen by shortening names, and never figures.

use std::borrow::Cow;
use std::io::{self, Write};

use anstyle::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::screen::WIDTH;
use super::{Screen, printable, style};

/// A column, with its title.
#[derive(Clone, Copy)]
pub(crate) enum Column {
    /// Text that may be shortened.
    Name(&'static str),
    /// Text that is shortened only once the names are too short to give way: ids and dates.
    Key(&'static str),
    Figure(&'static str),
}

pub(crate) struct Table {
    columns: Vec<Column>,
    rows: Vec<Row>,
}

struct Row {
    style: Style,
    cells: Vec<String>,
    remarks: Vec<String>,
    lines: Vec<String>,
}

impl Column {
    fn title(self) -> &'static str {
        let (Self::Name(title) | Self::Key(title) | Self::Figure(title)) = self;
        title
    }
}

impl Table {
    pub(crate) fn new(columns: impl IntoIterator<Item = Column>) -> Self {
        let mut table = Self { columns: columns.into_iter().collect(), rows: Vec::new() };
        let titles: Vec<_> = table.columns.iter().map(|it| it.title().to_owned()).collect();
        table.styled_row(style::HEADING, titles);
        table
    }

    pub(crate) fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.styled_row(style::PLAIN, cells);
    }

    pub(crate) fn styled_row(&mut self, style: Style, cells: impl IntoIterator<Item = String>) {
        let safe = |cell: String| match printable(&cell) {
            Cow::Borrowed(_) => cell,
            Cow::Owned(replaced) => replaced,
        };
        self.rows.push(Row {
            style,
            cells: cells.into_iter().map(safe).collect(),
            remarks: Vec::new(),
            lines: Vec::new(),
        });
    }

    /// Says below the last row that the list was cut, if it was.
    pub(crate) fn more(&mut self, left_out: usize, noun: &str) {
        self.line(super::more(left_out, noun));
    }

    /// Adds a line across all columns below the last row.
    pub(crate) fn line(&mut self, text: Option<String>) {
        if let Some(row) = self.rows.last_mut() {
            row.lines.extend(text);
        }
    }

    /// Adds a line below the last row, from its second column on.
    pub(crate) fn remark(&mut self, text: String) {
        if let Some(row) = self.rows.last_mut() {
            row.remarks.push(text);
        }
    }

    pub(crate) fn write(&self, out: &mut Screen) -> io::Result<()> {
        let (widths, gap) = self.layout();
        let indent = " ".repeat(widths.first().map_or(0, |width| width + gap));
        let mut line = String::new();
        for Row { style, cells, remarks, lines } in &self.rows {
            line.clear();
            for ((cell, column), &width) in cells.iter().zip(&self.columns).zip(&widths) {
                let cell = shortened(cell, width);
                let padding = width.saturating_sub(cell.width());
                let before = if let Column::Figure(_) = column { padding } else { 0 };
                line.extend(std::iter::repeat_n(' ', before));
                line.push_str(&cell);
                line.extend(std::iter::repeat_n(' ', padding - before + gap));
            }
            writeln!(out, "{style}{}{style:#}", line.trim_end())?;
            for remark in remarks {
                out.say_after(style::ASIDE, &indent, remark)?;
            }
            lines.iter().try_for_each(|line| out.say(style::ASIDE, line))?;
        }
        Ok(())
    }

    /// The width of each column, and of the gap between two.
    fn layout(&self) -> (Vec<usize>, usize) {
        let mut widths = vec![0; self.columns.len()];
        for row in &self.rows {
            for (width, cell) in widths.iter_mut().zip(&row.cells) {
                *width = cell.width().clamp(*width, WIDTH);
            }
        }
        let gaps = widths.len().saturating_sub(1);
        let gap = if widths.iter().sum::<usize>() + 2 * gaps <= WIDTH { 2 } else { 1 };
        while widths.iter().sum::<usize>() + gap * gaps > WIDTH {
            let can_give = self.columns.iter().zip(&mut widths).filter_map(|(column, width)| {
                let is_name = matches!(column, Column::Name(_));
                let has_room = *width > 8 && !matches!(column, Column::Figure(_));
                has_room.then_some((is_name, width))
            });
            let Some((_, widest)) = can_give.max() else { break };
            *widest -= 1;
        }
        (widths, gap)
    }
}

/// Cuts out the middle, as names that start alike tend to differ at the end.
pub(crate) fn shortened(text: &str, width: usize) -> Cow<'_, str> {
    if text.width() <= width {
        return text.into();
    }
    let fitting = |mut room: usize| {
        move |it: &char| {
            room.checked_sub(it.width().unwrap_or(0).max(1)).map(|left| room = left).is_some()
        }
    };
    let end_width = width / 3;
    let start = text.chars().take_while(fitting(width.saturating_sub(end_width + 1)));
    let end: Vec<_> = text.chars().rev().take_while(fitting(end_width)).collect();
    start.chain(['…']).chain(end.into_iter().rev()).collect()
}
