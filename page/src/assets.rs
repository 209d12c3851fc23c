//! The files that documents load or hold. There is no build step.

pub(crate) const STYLE: &str = include_str!("../assets/page.css");
pub(crate) const ICON: &str = include_str!("../assets/icon.svg");
pub(crate) const LIVE_SCRIPT: &str = include_str!("../assets/live.js");
pub(crate) const RESUME_SCRIPT: &str = include_str!("../assets/resume.js");
