//! Dates as people type them.

use jiff::civil::{Date, DateTime};
use jiff::{Span, Timestamp, ZonedDateTime};

/// Which end of a day or month is meant.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bound {
    Start,
    End,
}

/// The Unix milliseconds that `text` stands for, in the zone of `now`.
pub(super) fn moment(text: &str, bound: Bound, now: &ZonedDateTime) -> Option<u64> {
    Some(parse(text.trim(), bound, now)?.as_millisecond().try_into().unwrap_or(0))
}

/// Whether an age has the unit `m`. It is read as minutes, but people also type it for months.
///
/// ```
/// use stepfeed_insight::has_bare_m;
///
/// assert!(has_bare_m("6m") && has_bare_m("6 m ago"));
/// assert!(!has_bare_m("6min") && !has_bare_m("6mo") && !has_bare_m("6M"));
/// ```
pub fn has_bare_m(age: &str) -> bool {
    age.split(|it: char| !it.is_alphabetic()).any(|unit| unit == "m")
}

/// A length of time, in which case counts for nothing, except that `M` is months.
fn age(text: &str) -> Option<Span> {
    let units = text.split_inclusive(|it: char| !it.is_alphabetic());
    let spelled = units.map(|unit| match unit.strip_prefix('M') {
        Some(rest) if !rest.starts_with(char::is_alphabetic) => format!("mo{rest}"),
        _ => unit.to_lowercase(),
    });
    Some(spelled.collect::<String>().parse::<Span>().ok()?.abs())
}

fn parse(text: &str, bound: Bound, now: &ZonedDateTime) -> Option<Timestamp> {
    let local = |at: DateTime| now.time_zone().to_timestamp(at).ok();
    if let Some((first_day, length)) = period(text, now.date()) {
        let day = if bound == Bound::End { first_day.checked_add(length).ok()? } else { first_day };
        return local(day.into());
    }
    let ago = || now.checked_sub(age(text)?).ok();
    (text.parse().ok())
        .or_else(|| local(text.parse().ok()?))
        .or_else(|| ago().map(|at| at.timestamp()))
}

/// A whole day or month: its first day, and its length.
fn period(text: &str, today: Date) -> Option<(Date, Span)> {
    let (day, month) = (Span::new().days(1), Span::new().months(1));
    let parts: Vec<&str> = match text.to_lowercase().as_str() {
        "today" => return Some((today, day)),
        "yesterday" => return Some((today.yesterday().ok()?, day)),
        _ if text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_digit()) => {
            vec![&text[..4], &text[4..6], &text[6..]]
        }
        _ => text.split(['-', '/', '.']).collect(),
    };
    // With the year last, the order of day and month would be a guess.
    let year = parts.first().filter(|year| year.len() == 4)?.parse().ok()?;
    let date =
        |month: &str, day: &str| Date::new(year, month.parse().ok()?, day.parse().ok()?).ok();
    match parts[1..] {
        [number] => Some((date(number, "1")?, month)),
        [month, number] => Some((date(month, number)?, day)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, bound: Bound) -> Option<String> {
        let now = "2027-01-02T15:00[+02:00]".parse().unwrap();
        let at_ms = moment(text, bound, &now)?;
        Some(Timestamp::from_millisecond(at_ms as i64).unwrap().to_string())
    }

    #[test]
    fn a_day_is_local_and_until_includes_it() {
        for text in ["2027-01-02", "20270102", "2027/1/2", " 2027.01.02 ", "Today"] {
            assert_eq!(read(text, Bound::Start).unwrap(), "2027-01-01T22:00:00Z", "{text}");
            assert_eq!(read(text, Bound::End).unwrap(), "2027-01-02T22:00:00Z", "{text}");
        }
        assert_eq!(read("2026-12", Bound::End).unwrap(), "2026-12-31T22:00:00Z");
    }

    #[test]
    fn a_moment_is_the_same_at_either_end() {
        for (text, expected) in [
            ("7d", "2026-12-26T13:00:00Z"),
            ("7D", "2026-12-26T13:00:00Z"),
            ("6m", "2027-01-02T12:54:00Z"),
            ("6 MIN", "2027-01-02T12:54:00Z"),
            ("6M", "2026-07-02T13:00:00Z"),
            ("1y 6M ago", "2025-07-02T13:00:00Z"),
            ("90 minutes ago", "2027-01-02T11:30:00Z"),
            ("2027-01-02 10:30", "2027-01-02T08:30:00Z"),
            ("2027-01-02T10:30:00Z", "2027-01-02T10:30:00Z"),
        ] {
            assert_eq!(read(text, Bound::Start).unwrap(), expected);
            assert_eq!(read(text, Bound::End).unwrap(), expected);
        }
    }

    #[test]
    fn an_ambiguous_or_impossible_date_is_refused() {
        for text in ["01/02/2027", "2027-02-30", "soon", "", "2027", "1H30M", "PT6M"] {
            assert!(read(text, Bound::Start).is_none(), "{text}");
        }
    }
}
