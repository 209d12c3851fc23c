//! Numbers, times and names as people read them, the same in a terminal and on a page.

use std::borrow::Cow;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use stepfeed_call::RateWindow;

/// What to say, once, wherever dollars are shown.
pub const LIST_PRICES: &str = "Dollars are list prices, not a bill.";

/// A count in full.
///
/// ```
/// assert_eq!(stepfeed_insight::wording::thousands(1_234_567), "1,234,567");
/// ```
pub fn thousands(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", thousands(count / 1000), count % 1000),
    }
}

/// A count with its noun.
///
/// ```
/// use stepfeed_insight::wording::counted;
///
/// assert_eq!([counted(1, "step"), counted(1200, "step")], ["1 step", "1,200 steps"]);
/// ```
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", thousands(count), if count == 1 { "" } else { "s" })
}

/// A token count to about three digits, or `-` if it is unknown.
///
/// ```
/// use stepfeed_insight::wording::tokens;
///
/// assert_eq!([tokens(950), tokens(48_250), tokens(999_900)], ["950", "48.2k", "1.0M"]);
/// assert_eq!(tokens(None), "-");
/// ```
pub fn tokens(count: impl Into<Option<u64>>) -> String {
    let mut scaled = match count.into() {
        None => return "-".to_owned(),
        Some(count @ ..1000) => return count.to_string(),
        Some(count) => count as f64,
    };
    for unit in ['k', 'M', 'B', 'T'] {
        scaled /= 1000.0;
        if scaled < 999.5 {
            return format!("{scaled:.*}{unit}", usize::from(scaled < 99.95));
        }
    }
    format!("{scaled:.0}T")
}

/// A ratio as a whole percentage, or `-` if it is unknown. Only none is 0%, and only all is 100%.
///
/// ```
/// use stepfeed_insight::wording::percent;
///
/// assert_eq!([percent(0.874), percent(0.999), percent(0.001)], ["87%", "99%", "<1%"]);
/// ```
pub fn percent(ratio: impl Into<Option<f64>>) -> String {
    match ratio.into() {
        None => "-".to_owned(),
        Some(ratio) if ratio > 0.0 && ratio <= 0.005 => "<1%".to_owned(),
        Some(0.99..1.0) => "99%".to_owned(),
        Some(ratio) => format!("{:.0}%", ratio * 100.0),
    }
}

/// A length of time, given in milliseconds. Seconds show while they can decide an expiry.
///
/// ```
/// use stepfeed_insight::wording::duration;
///
/// assert_eq!([duration(320_000), duration(2_830_000)], ["5 min 20 s", "47 min"]);
/// assert_eq!([duration(3_600_000), duration(260_000_000)], ["1 h", "3 days"]);
/// ```
pub fn duration(ms: u64) -> String {
    let two_units = |large: u64, unit: &str, small: u64, small_unit: &str| match small {
        0 => format!("{large} {unit}"),
        _ => format!("{large} {unit} {small} {small_unit}"),
    };
    let seconds = ms / 1000;
    let minutes = seconds / 60;
    match minutes {
        0 => format!("{seconds} s"),
        1..6 => two_units(minutes, "min", seconds % 60, "s"),
        6..60 => format!("{minutes} min"),
        60..600 => two_units(minutes / 60, "h", minutes % 60, "min"),
        600..2880 => format!("{} h", minutes / 60),
        _ => counted(minutes / 1440, "day"),
    }
}

/// The length of a limit window, given in minutes.
///
/// ```
/// use stepfeed_insight::wording::window_length;
///
/// assert_eq!([300, 10_080, 43_200].map(window_length), ["5 h", "week", "30 days"]);
/// ```
pub fn window_length(minutes: u32) -> String {
    if minutes == RateWindow::WEEK {
        "week".to_owned()
    } else {
        duration(u64::from(minutes) * 60_000)
    }
}

/// A moment in a time zone, in a `strftime` format.
///
/// ```
/// use jiff::tz::TimeZone;
///
/// assert_eq!(stepfeed_insight::wording::time(90_000, &TimeZone::UTC, "%F %R"), "1970-01-01 00:01");
/// ```
pub fn time(at_ms: u64, zone: &TimeZone, format: &str) -> String {
    zone.to_datetime(timestamp(at_ms)).strftime(format).to_string()
}

/// The last folder of a project's path, whichever system wrote it.
///
/// ```
/// use stepfeed_insight::wording::project_name;
///
/// assert_eq!([project_name("/src/shop/"), project_name(r"C:\src\shop")], ["shop", "shop"]);
/// ```
pub fn project_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).find(|folder| !folder.is_empty()).unwrap_or(path)
}

/// Whether a display would act on a character: a control character, or one that reorders text.
pub fn is_active(it: char) -> bool {
    it.is_control() || matches!(it, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Whether a spreadsheet would run a text as a formula.
pub fn is_formula(text: &str) -> bool {
    text.trim_start().starts_with(['=', '+', '-', '@'])
}

/// Replaces the characters that a display would act on.
///
/// ```
/// assert_eq!(stepfeed_insight::wording::printable("a\x1b[2J"), "a\u{fffd}[2J");
/// ```
pub fn printable(text: &str) -> Cow<'_, str> {
    if text.contains(is_active) { text.replace(is_active, "\u{fffd}").into() } else { text.into() }
}

/// The first moment of the day that holds a moment, in Unix milliseconds.
///
/// ```
/// use stepfeed_insight::{TimeZone, wording::start_of_day_ms};
///
/// assert_eq!(start_of_day_ms(90_000_000, &TimeZone::UTC), 86_400_000);
/// ```
pub fn start_of_day_ms(at_ms: u64, zone: &TimeZone) -> u64 {
    let midnight = zone.to_timestamp(zone.to_datetime(timestamp(at_ms)).date().into());
    midnight.map_or(at_ms, |midnight| midnight.as_millisecond().try_into().unwrap_or(0))
}

/// Unix milliseconds as a timestamp. Times past the calendar's end become its last moment.
pub(crate) fn timestamp(at_ms: u64) -> Timestamp {
    let at = i64::try_from(at_ms).ok().and_then(|ms| Timestamp::from_millisecond(ms).ok());
    at.unwrap_or(Timestamp::MAX)
}
