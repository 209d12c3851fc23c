//! A chart of stacked bars that takes any width without a script.
//!
//! Each series is one path in a layer that stretches, so a bar costs a few bytes and no element.
//! Text must not stretch: it lies in a layer of its own, placed by percentages.

use std::fmt::Write;
use std::ops::Range;

use maud::{Markup, html};
use stepfeed_insight::Usd;
use stepfeed_insight::wording::tokens;

/// The units of a path: so many to a slot, and so many to the plot's height.
const SLOT: usize = 10;
const HEIGHT: f64 = 1000.0;
/// A few bars stay as narrow as this many would be.
const MIN_SLOTS: usize = 7;
/// More bars than this have no gaps, and their marks stand in a row above the plot.
const MAX_SPACED: usize = 250;
/// At most this many marks fit side by side and can still be clicked.
const MAX_MARKS: usize = 100;
const MAX_TICKS: usize = 8;
const MAX_GRID_STEPS: f64 = 5.0;

/// One layer of the bars.
#[derive(Clone, Copy)]
pub(crate) struct Series {
    pub(crate) class: &'static str,
    pub(crate) name: &'static str,
}

/// A sign that can stand above a bar.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Mark {
    pub(crate) class: &'static str,
    pub(crate) sign: char,
    pub(crate) name: &'static str,
}

pub(crate) struct Bar<const N: usize> {
    pub(crate) slot: usize,
    /// A value for each series, from the bottom up.
    pub(crate) values: [f64; N],
    pub(crate) mark: Option<Mark>,
    /// Of marks that would cover each other, the one with the most weight is shown.
    pub(crate) mark_weight: f64,
    /// Where a click on the mark leads.
    pub(crate) mark_address: Option<String>,
}

/// Slots that tell more when they are pointed at.
pub(crate) struct Zone {
    pub(crate) slots: Range<usize>,
    pub(crate) text: String,
    pub(crate) address: Option<String>,
}

#[derive(Clone, Copy)]
pub(crate) enum Unit {
    Dollars,
    Tokens,
}

pub(crate) struct Chart<'a, const N: usize> {
    /// What it shows, for those who cannot see it.
    pub(crate) description: &'a str,
    pub(crate) unit: Unit,
    pub(crate) series: [Series; N],
    /// In the order of their slots.
    pub(crate) bars: Vec<Bar<N>>,
    pub(crate) zones: Vec<Zone>,
    /// The text below a slot, in one or two lines.
    pub(crate) tick: &'a dyn Fn(usize) -> (String, Option<String>),
}

impl<const N: usize> Chart<'_, N> {
    pub(crate) fn draw(&self) -> Markup {
        let used = self.bars.last().map_or(0, |bar| bar.slot + 1);
        let slots = used.max(MIN_SLOTS);
        let margin = (slots - used) as f64 / 2.0;
        let width = |count: f64| format!("{:.2}%", count / slots as f64 * 100.0);
        let x = |slot: f64| width(margin + slot);
        let (step, lines) = self.grid();
        let top = step * f64::from(lines);
        let y = |value: f64| format!("{:.1}%", 100.0 - value / top * 100.0);
        let is_spaced = slots <= MAX_SPACED;
        html! {
            figure.chart {
                (self.legend())
                .plot role="img" aria-label=(self.description) {
                    svg.grid {
                        @for value in (0..=lines).map(|line| step * f64::from(line)) {
                            line x2="100%" y1=(y(value)) y2=(y(value)) {}
                            text x="-8" y=(y(value)) dy="4" { (self.unit.label(value)) }
                        }
                    }
                    @for (index, series) in self.present_series() {
                        svg.layer.(series.class) preserveAspectRatio="none"
                            viewBox=(format!("{} 0 {} {HEIGHT}", -margin * SLOT as f64, slots * SLOT)) {
                            path d=(self.path(index, top, is_spaced)) {}
                        }
                    }
                    svg.ticks {
                        @for slot in (0..used).step_by(slots.div_ceil(MAX_TICKS)) {
                            @let ((first, second), middle) = ((self.tick)(slot), x(slot as f64 + 0.5));
                            text x=(middle) y="100%" dy="18" {
                                (first) @if let Some(second) = second { " " tspan x=(middle) dy="13" { (second) } }
                            }
                        }
                    }
                    svg.zones {
                        @for Zone { slots, text, address } in &self.zones {
                            // The keyboard has the tables, which say the same.
                            a href=[address] tabindex=[address.as_ref().map(|_| -1)] {
                                rect x=(x(slots.start as f64)) width=(width(slots.len() as f64)) height="100%" {
                                    title { (text) }
                                }
                            }
                        }
                    }
                    svg.marks {
                        @for (bar, mark) in self.marks(slots) {
                            a href=[&bar.mark_address] tabindex=[bar.mark_address.as_ref().map(|_| -1)] {
                                text.(mark.class) x=(x(bar.slot as f64 + 0.5)) y=(y(if is_spaced { bar.total() } else { top })) dy="-5" {
                                    (mark.sign)
                                }
                            }
                        }
                    }
                }
            }
        }
    }

    /// The marks that there is room for. Above spaced bars, each stands at its own bar's height.
    fn marks(&self, slots: usize) -> Vec<(&Bar<N>, Mark)> {
        let least_distance = if slots <= MAX_SPACED { 0 } else { slots / MAX_MARKS };
        let mut shown: Vec<(&Bar<N>, Mark)> = Vec::new();
        for (bar, mark) in self.bars.iter().filter_map(|bar| Some((bar, bar.mark?))) {
            match shown.last_mut().filter(|(last, _)| bar.slot - last.slot < least_distance) {
                Some(last) if last.0.mark_weight < bar.mark_weight => *last = (bar, mark),
                Some(_) => {}
                None => shown.push((bar, mark)),
            }
        }
        shown
    }

    fn legend(&self) -> Markup {
        let mut marks = Vec::new();
        for mark in self.bars.iter().filter_map(|bar| bar.mark) {
            if !marks.contains(&mark) {
                marks.push(mark);
            }
        }
        html! {
            figcaption {
                @for (_, series) in self.present_series() {
                    span { i.swatch.(series.class) {} (series.name) }
                }
                @for mark in marks { span { b.(mark.class) { (mark.sign) } (mark.name) } }
            }
        }
    }

    fn present_series(&self) -> impl Iterator<Item = (usize, Series)> {
        let is_present = |index: usize| self.bars.iter().any(|bar| bar.values[index] > 0.0);
        self.series.into_iter().enumerate().filter(move |(index, _)| is_present(*index))
    }

    /// The round distance between grid lines, and how many reach above the highest bar.
    fn grid(&self) -> (f64, u32) {
        let peak = self.bars.iter().map(Bar::total).fold(self.unit.least_peak(), f64::max);
        let rough = peak / MAX_GRID_STEPS;
        let power = 10_f64.powf(rough.log10().floor());
        let factor = [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= rough);
        let step = factor.unwrap_or(10.0) * power;
        (step, (peak / step).ceil() as u32)
    }

    fn path(&self, series: usize, top: f64, is_spaced: bool) -> String {
        let gap = usize::from(is_spaced);
        let y = |value: f64| (HEIGHT - value / top * HEIGHT).round() as u32;
        let mut path = String::new();
        for Bar { slot, values, .. } in &self.bars {
            let below: f64 = values[..series].iter().sum();
            let (bottom, top) = (y(below), y(below + values[series]));
            if top < bottom {
                let (left, width) = (slot * SLOT + gap, SLOT - 2 * gap);
                let _ = write!(path, "M{left} {bottom}V{top}h{width}V{bottom}");
            }
        }
        path
    }
}

impl<const N: usize> Bar<N> {
    fn total(&self) -> f64 {
        self.values.iter().sum()
    }
}

impl Unit {
    /// Below this, grid lines would be closer than a cent or a token.
    fn least_peak(self) -> f64 {
        match self {
            Self::Dollars => 0.03,
            Self::Tokens => 3.0,
        }
    }

    fn label(self, value: f64) -> String {
        match self {
            Self::Dollars => Usd::from_dollars(value).to_string().replace(".00", ""),
            Self::Tokens => tokens(value.round() as u64).replace(".0", ""),
        }
    }
}
