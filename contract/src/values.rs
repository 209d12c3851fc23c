//! The open sets of a row.

open_set! {
    /// How well the cache held for a step.
    ///
    /// ```
    /// use stepfeed_contract::Verdict;
    ///
    /// assert_eq!(Verdict::from("full_bust"), Verdict::FullBust);
    /// assert_eq!(Verdict::from("drifting").as_str(), "drifting");
    /// ```
    #[derive(Default)]
    pub enum Verdict {
        /// The session's first step, with nothing to reuse.
        ColdStart = "cold_start",
        /// At least 95% was retained, or there was nothing to retain.
        Stable = "stable",
        /// At least 80% was retained.
        Warning = "warning",
        /// Less than 80% was retained.
        Bust = "bust",
        /// Nothing was read from the cache.
        FullBust = "full_bust",
        /// The counts do not say.
        #[default]
        Unknown = "unknown",
    }
}

impl Verdict {
    /// Whether the step read less than expected: `warning`, `bust` or `full_bust`.
    pub fn is_miss(&self) -> bool {
        matches!(self, Self::Warning | Self::Bust | Self::FullBust)
    }
}

open_set! {
    /// Where the provider learned of a step.
    #[derive(Default)]
    pub enum StepSource {
        /// From the harness's own store.
        #[default]
        File = "file",
        /// Only from a runner's announcement, so far.
        Runner = "runner",
    }
}

open_set! {
    /// Whether the request shrank when the prompt dropped.
    pub enum RequestSize {
        /// The request body is shorter than the baseline's.
        Smaller = "smaller",
        /// It is as long or longer.
        NotSmaller = "not_smaller",
    }
}
