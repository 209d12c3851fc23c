//! Dates and time zones as people type them.

use jiff::civil::{Date, DateTime};
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime};

/// Which end of a day or month is meant.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Bound {
    Start,
    End,
}

pub(crate) fn time_zone(name: Option<&str>) -> Result<TimeZone, String> {
    match name.map(str::trim) {
        None | Some("local") => Ok(TimeZone::system()),
        Some(name) => DateTimeParser::new()
            .parse_time_zone(name)
            .map_err(|_| format!("{name:?} is no time zone; try UTC, Europe/Paris or +05:30")),
    }
}

/// The Unix milliseconds that `text` stands for, in the zone of `now`.
pub(crate) fn moment(text: &str, bound: Bound, now: &ZonedDateTime) -> Result<u64, String> {
    let at = parse(text.trim(), bound, now).ok_or_else(|| {
        format!("{text:?} is no date; write the year first, as in 2027-01-02, or use 7d or today")
    })?;
    Ok(at.as_millisecond().try_into().unwrap_or(0))
}

fn parse(text: &str, bound: Bound, now: &ZonedDateTime) -> Option<Timestamp> {
    let local = |at: DateTime| now.time_zone().to_timestamp(at).ok();
    if let Some((first_day, length)) = period(text, now.date()) {
        let day = if bound == Bound::End { first_day.checked_add(length).ok()? } else { first_day };
        return local(day.into());
    }
    let ago = || now.checked_sub(text.to_lowercase().parse::<Span>().ok()?.abs()).ok();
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

    fn read(text: &str, bound: Bound) -> Result<String, String> {
        let now = "2027-01-02T15:00[+02:00]".parse().unwrap();
        let at_ms = moment(text, bound, &now)?;
        Ok(Timestamp::from_millisecond(at_ms as i64).unwrap().to_string())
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
        for text in ["01/02/2027", "2027-02-30", "soon", "", "2027"] {
            assert!(read(text, Bound::Start).is_err(), "{text}");
        }
    }
}
