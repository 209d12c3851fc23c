//! The progress of a long import, on stderr if that is a terminal.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use stepfeed_feed::Progress;

/// An import that ends sooner shows nothing.
const PATIENCE: Duration = Duration::from_millis(300);
const TEMPLATE: &str = "Reading agents' records {bar:24} {decimal_bytes} of {decimal_total_bytes}";

/// A bar that appears once an import is slow, and is wiped when dropped.
pub(crate) struct ImportBar {
    template: &'static str,
    started: Instant,
    bar: OnceLock<ProgressBar>,
}

impl ImportBar {
    pub(crate) fn new() -> Self {
        Self::with_template(TEMPLATE)
    }

    pub(crate) fn with_template(template: &'static str) -> Self {
        Self { template, started: Instant::now(), bar: OnceLock::new() }
    }

    pub(crate) fn show(&self, Progress { done, total }: Progress) {
        if self.started.elapsed() < PATIENCE {
            return;
        }
        let bar = self.bar.get_or_init(|| {
            let style = ProgressStyle::with_template(self.template);
            ProgressBar::new(total)
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
                .with_finish(ProgressFinish::AndClear)
        });
        bar.set_position(done);
    }
}
