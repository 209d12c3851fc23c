//! What an agent records of the usage limits of its plan.

/// The account's usage limits, as the provider reported them with one response.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RateLimits {
    /// The provider's id for a limit that stands apart from the plan's main one, as a model's may.
    pub name: Option<String>,
    /// Its windows, such as one of five hours and one of a week.
    pub windows: Vec<RateWindow>,
}

/// How much of a limit is used in one stretch of time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RateWindow {
    /// The window's length.
    pub minutes: u32,
    /// Its end, in Unix milliseconds. Reports of one window differ by up to a minute.
    pub resets_at_ms: u64,
    /// The share that the whole account has used, on other machines too. The limit is at 100.
    pub used_percent: f64,
}

impl RateWindow {
    /// The length of the short window of Claude's and ChatGPT's plans, in minutes.
    pub const FIVE_HOURS: u32 = 5 * 60;
    /// The length of their long one.
    pub const WEEK: u32 = 7 * 24 * 60;

    /// Whether it could be real: no longer than a year, with a plausible end and share.
    pub fn is_believable(&self) -> bool {
        (1..=366 * 24 * 60).contains(&self.minutes)
            && crate::limits::is_believable_time(self.resets_at_ms)
            && (0.0..=1000.0).contains(&self.used_percent)
    }

    /// Whether the limit is reached.
    pub fn is_full(&self) -> bool {
        self.used_percent >= 100.0
    }
}
