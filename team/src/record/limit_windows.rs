//! A usage limit's windows as one text, such as `300:1767225600000:12.5 10080:1767600000000:40`.

use stepfeed_call::RateWindow;

pub(super) fn text(windows: &[RateWindow]) -> String {
    let text = |window: &RateWindow| {
        let RateWindow { minutes, resets_at_ms, used_percent } = window;
        format!("{minutes}:{resets_at_ms}:{used_percent}")
    };
    Vec::from_iter(windows.iter().map(text)).join(" ")
}

pub(super) fn parse(text: &str) -> Option<Vec<RateWindow>> {
    let window = |text: &str| {
        let mut numbers = text.splitn(3, ':');
        let window = RateWindow {
            minutes: numbers.next()?.parse().ok()?,
            resets_at_ms: numbers.next()?.parse().ok()?,
            used_percent: numbers.next()?.parse().ok()?,
        };
        window.is_believable().then_some(window)
    };
    text.split_whitespace().map(window).collect()
}
