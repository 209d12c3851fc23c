//! The plan's usage limits, which come with each `token_count`.

use std::sync::Arc;

use serde::Deserialize;
use stepfeed_call::{RateLimits, RateWindow};

use crate::json::{Number, Object, Text, finder, leading_value, member_value};

/// The id of the plan's main limit. A model can have one of its own.
const MAIN_LIMIT: &str = "codex";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Report<'a> {
    #[serde(borrow)]
    limit_id: Text<'a>,
    primary: Object<Window>,
    secondary: Object<Window>,
    rate_limit_reached_type: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Window {
    used_percent: Number,
    window_minutes: Number,
    resets_at: Number,
    /// What the first versions wrote instead.
    resets_in_seconds: Number,
}

/// What one report says.
#[derive(Clone, Default)]
pub(super) struct Reported {
    pub limits: Option<Arc<RateLimits>>,
    pub is_reached: bool,
}

/// The report last parsed, with its text. Most counts repeat it, and so need not be parsed.
#[derive(Clone, Default)]
pub(super) struct LastReport {
    text: Vec<u8>,
    reported: Reported,
}

impl Report<'_> {
    pub(super) fn at(&self, at_ms: Option<u64>) -> Reported {
        let windows: Vec<_> = self.windows().filter_map(|window| window.at(at_ms)).collect();
        let is_reached =
            self.rate_limit_reached_type.get().is_some() || windows.iter().any(RateWindow::is_full);
        let name = self.limit_id.get().filter(|&id| id != MAIN_LIMIT).map(str::to_owned);
        let limits = (!windows.is_empty()).then(|| Arc::new(RateLimits { name, windows }));
        Reported { limits, is_reached }
    }

    fn windows(&self) -> impl Iterator<Item = &Window> {
        self.primary.get().into_iter().chain(self.secondary.get())
    }
}

impl Window {
    fn at(&self, at_ms: Option<u64>) -> Option<RateWindow> {
        let counted_down = || self.resets_in_seconds.positive()?.checked_add(at_ms? / 1000);
        let window = RateWindow {
            minutes: self.window_minutes.positive()?.try_into().ok()?,
            resets_at_ms: self.resets_at.positive().or_else(counted_down)?.checked_mul(1000)?,
            used_percent: self.used_percent.0?,
        };
        window.is_believable().then_some(window)
    }
}

impl LastReport {
    /// The report in what follows the `info` of a `token_count`.
    pub(super) fn read(&mut self, after_info: &[u8], at_ms: Option<u64>) -> Reported {
        if self.text != after_info {
            let value = member_value(after_info, finder!(r#""rate_limits""#));
            let report = value.and_then(leading_value::<Object<Report<'_>>>).unwrap_or_default().0;
            self.reported = report.at(at_ms);
            self.text.clear();
            if report.windows().all(|window| window.resets_in_seconds.0.is_none()) {
                self.text.extend(after_info);
            }
        }
        self.reported.clone()
    }
}
