//! The window that a refusal names, as in `You've hit your limit · resets 7pm (Europe/Madrid)`.

use jiff::civil::{Date, Time};
use jiff::fmt::strtime;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use serde::Deserialize;
use stepfeed_call::RateWindow;

use crate::json::{List, Object, Text, finder, head, leading_value};

const MINUTE_MS: u64 = 60_000;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Notice<'a> {
    #[serde(borrow)]
    message: Object<Message<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message<'a> {
    #[serde(borrow)]
    content: List<Part<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Part<'a> {
    #[serde(borrow)]
    text: Text<'a>,
}

/// The text of a notice that the agent wrote in the model's place. No other record's is parsed.
pub(super) fn notice_text(line: &[u8]) -> Option<String> {
    finder!(r#""<synthetic>""#).find(head(line, 1_024))?;
    let (notice, _) = leading_value::<Notice<'_>>(line)?;
    notice.message.content.iter().find_map(|part| part.text.owned())
}

/// The full window that ends when `text` says, for a request that was refused at `at_ms`.
pub(super) fn full_window(text: &str, at_ms: u64) -> Option<RateWindow> {
    let (kind, reset) = text.split_once("resets ")?;
    let (when, zone) = reset.split_once(')')?.0.split_once('(')?;
    let at = Timestamp::from_millisecond(at_ms.try_into().ok()?).ok()?;
    let resets_at_ms = next_time(when, &TimeZone::get(zone).ok()?, at)?.as_millisecond() as u64;
    let is_within = |minutes: u32| resets_at_ms - at_ms <= u64::from(minutes) * MINUTE_MS;
    let is_short = is_within(RateWindow::FIVE_HOURS) && !kind.to_lowercase().contains("week");
    let minutes = if is_short { RateWindow::FIVE_HOURS } else { RateWindow::WEEK };
    is_within(minutes).then_some(RateWindow { minutes, resets_at_ms, used_percent: 100.0 })
}

/// The first moment after `at` that is `7pm`, `7:30pm` or `Mar 3, 7pm` in a zone.
fn next_time(when: &str, zone: &TimeZone, at: Timestamp) -> Option<Timestamp> {
    let words: Vec<_> = when.split([' ', ',']).filter(|it| !it.is_empty() && *it != "at").collect();
    let (clock, day) = words.split_last()?;
    let time = Time::strptime("%I%P", clock).or_else(|_| Time::strptime("%I:%M%P", clock)).ok()?;
    let day =
        if day.is_empty() { None } else { Some(strtime::parse("%b %d", day.join(" ")).ok()?) };
    let is_named = |date: &Date| {
        day.as_ref()
            .is_none_or(|it| (it.month(), it.day()) == (Some(date.month()), Some(date.day())))
    };
    let week = zone.to_datetime(at).date().series(1.day()).take(8).filter(is_named);
    week.filter_map(|date| zone.to_timestamp(date.to_datetime(time)).ok()).find(|then| *then > at)
}
