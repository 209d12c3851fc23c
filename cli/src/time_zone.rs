//! Time zones as people type them.

use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;

pub(crate) fn parse(typed: Option<&str>) -> Result<TimeZone, String> {
    match typed.map(str::trim) {
        None | Some("local") => Ok(TimeZone::system()),
        // Never a POSIX string, in which `UTC+2` is two hours west.
        Some(name) => offset(name).or_else(|| TimeZone::get(name).ok()).ok_or_else(|| {
            format!("--timezone: {name:?} is no time zone; try UTC, Europe/Paris or +05:30")
        }),
    }
}

/// An offset to the east, such as `+05:30`, `UTC+2` or `GMT-8`.
fn offset(typed: &str) -> Option<TimeZone> {
    let typed = typed.to_uppercase().replace(' ', "").replace('\u{2212}', "-");
    let signed = typed.strip_prefix("UTC").or(typed.strip_prefix("GMT")).unwrap_or(&typed);
    let (sign, digits) =
        signed.split_at_checked(1).filter(|(sign, _)| ["+", "-"].contains(sign))?;
    let padding = if digits.split(':').next()?.len() % 2 == 1 { "0" } else { "" };
    DateTimeParser::new().parse_time_zone(format!("{sign}{padding}{digits}")).ok()
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    #[test]
    fn a_plus_is_east() {
        let minutes = |typed| {
            let zone = super::parse(Some(typed)).ok()?;
            Some(zone.to_offset(Timestamp::UNIX_EPOCH).seconds() / 60)
        };
        for typed in ["+02:00", "+2", "+0200", "UTC+2", "gmt+2", "UTC +02"] {
            assert_eq!(minutes(typed), Some(120), "{typed}");
        }
        assert_eq!(["UTC+5:30", "UTC-8", "utc"].map(minutes), [Some(330), Some(-480), Some(0)]);
        assert_eq!(["CET+1", "UTC+", "UTC+99", ""].map(minutes), [None; 4]);
    }
}
