//! What `status` and `statusline` write: one line, or one record.

mod record;
mod template;

use std::io::{self, Write};

use anyhow::Result;
use stepfeed_insight::wording::{project_name, tokens, window_length};
use stepfeed_insight::{Amount, OpenWindow, Outlook, Status};

use self::template::Template;
use crate::args::usage_error;
use crate::output::{Format, shortened};

/// What tmux gives the right side of its status bar by default.
const SHORT_WIDTH: usize = 40;
const SHORT_NAME_WIDTH: usize = 12;
const SHORT: &str = "{project} {countdown} {stake} | {cost} | {used}";

/// A placeholder's name, and its value if that is known.
type Placeholder = (&'static str, fn(&Facts) -> Option<String>);

const PLACEHOLDERS: &[Placeholder] = &[
    ("harness", |it| Some(it.status.session.labels.harness.clone())),
    ("session", |it| Some(it.status.session.short_id.clone())),
    ("project", |it| it.status.session.labels.project.as_deref().map(|it| project_name(it).into())),
    ("branch", |it| it.status.session.labels.branch.clone()),
    ("model", |it| it.status.session.model_label()),
    ("hits", |it| {
        let totals = &it.status.session.totals;
        totals.hit_ratio().map(|_| format!("{} hits", totals.hits_label()))
    }),
    ("cache", |it| Some(it.cache())),
    ("cached", |it| Some(tokens(it.status.outlook?.cached_tokens))),
    ("countdown", |it| countdown(&it.status.outlook?, it.now_ms)),
    ("stake", |it| Some(format!("+{}", it.status.outlook?.at_stake?))),
    ("break", |it| {
        let found = it.status.fresh_break.as_ref()?;
        let lost = || format!("{} lost", tokens(found.lost_tokens));
        let loss = found.waste.map_or_else(lost, |_| format!("{} wasted", found.waste_label()));
        Some(format!("break: {}, {loss}", found.cause.label()))
    }),
    ("cost", |it| Some(it.marked(it.status.session.with_subagents().cost.to_string()))),
    ("waste", |it| Some(it.marked(it.status.session.with_subagents().waste_label()))),
    ("today", |it| {
        Some(it.day?.cost)
            .filter(|it| *it != Amount::default())
            .map(|cost| it.marked(cost.to_string()))
    }),
    ("limit", |it| Some(it.day?.window?.describe(it.now_ms))),
    ("used", |it| {
        let window = it.day?.window?;
        Some(format!(
            "{} {:.0}%",
            window_length(window.minutes).replace(' ', ""),
            window.used_percent?
        ))
    }),
];
/// Those that need a [`Day`].
const OF_THE_DAY: [&str; 3] = ["today", "limit", "used"];

#[derive(Debug, clap::Args)]
pub(crate) struct LineOptions {
    /// Your own line, such as '{project} {countdown} | {today} today'
    #[arg(long, value_name = "TEXT", conflicts_with = "short", long_help = template_help())]
    template: Option<String>,
    /// A line that fits in 40 columns, for tmux
    #[arg(long)]
    short: bool,
}

/// How the status is to be written.
pub(crate) struct Layout {
    format: Format,
    template: Template,
    is_short: bool,
}

/// All that can be said.
pub(crate) struct Facts {
    pub status: Status,
    pub day: Option<Day>,
    pub now_ms: u64,
}

/// What is said beyond the session.
#[derive(Clone, Copy)]
pub(crate) struct Day {
    pub cost: Amount,
    pub window: Option<OpenWindow>,
}

impl LineOptions {
    pub(crate) fn layout(&self, usual: &str, format: Format) -> Result<Layout> {
        let text = self.template.as_deref().unwrap_or(if self.short { SHORT } else { usual });
        let template = Template::parse(text, &names())
            .map_err(|problem| usage_error(format_args!("--template: {problem}")))?;
        Ok(Layout { format, template, is_short: self.short })
    }
}

impl Layout {
    /// Whether the [`Day`] is shown, which takes other sessions to work out.
    pub(crate) fn needs_day(&self) -> bool {
        self.format != Format::Table || OF_THE_DAY.iter().any(|name| self.template.uses(name))
    }

    /// Writes the record or the line. With no facts, the line is `otherwise`.
    pub(crate) fn write(&self, facts: Option<&Facts>, otherwise: Option<&str>) -> io::Result<()> {
        if record::write(self.format, facts)? {
            return Ok(());
        }
        let otherwise =
            otherwise.map(|it| if self.is_short { "no session" } else { it }.to_owned());
        let line = facts.map(|facts| self.line(facts)).or(otherwise);
        line.map_or(Ok(()), |line| writeln!(io::stdout(), "{line}"))
    }

    fn line(&self, facts: &Facts) -> String {
        let value = |name: &str| {
            let value = PLACEHOLDERS.iter().find(|(known, _)| *known == name)?.1(facts)?;
            Some(if self.is_short { shortened(&value, SHORT_NAME_WIDTH).into() } else { value })
        };
        self.template.fill(if self.is_short { SHORT_WIDTH } else { usize::MAX }, value)
    }
}

impl Facts {
    /// While some records cannot be read, a sum is only the least that it can be.
    fn marked(&self, dollars: String) -> String {
        let is_whole = self.status.session.totals.omissions.is_empty();
        if is_whole || !dollars.ends_with(char::is_numeric) { dollars } else { dollars + "+" }
    }

    fn cache(&self) -> String {
        match self.status.outlook {
            Some(outlook) => outlook.describe(self.now_ms),
            None if self.status.session.totals.hit_ratio().is_some() => "nothing cached".to_owned(),
            None => "not cached, or not reported".to_owned(),
        }
    }
}

/// `4:59`, or `cold`.
fn countdown(outlook: &Outlook, now_ms: u64) -> Option<String> {
    if !outlook.is_warm(now_ms)? {
        return Some("cold".to_owned());
    }
    let seconds = outlook.cold_at_ms()?.saturating_sub(now_ms.max(outlook.last_used_ms)) / 1000;
    Some(format!("{}:{:02}", seconds / 60, seconds % 60))
}

fn names() -> Vec<&'static str> {
    PLACEHOLDERS.iter().map(|(name, _)| *name).collect()
}

fn template_help() -> String {
    format!(
        "Your own line, such as '{{project}} {{countdown}} | {{today}} today'. A part between ' | ' \
         is left out while none of its values is known.\nThe values: {}",
        names().join(", ")
    )
}
