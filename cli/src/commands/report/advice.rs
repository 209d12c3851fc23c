//! "What to do", as the report, the list of breaks and a session end with it.

use std::io;

use stepfeed_insight::Advice;

use crate::output::{Screen, style};

/// The terminal shows this many of each list. JSON has all.
const MOST_LINES: usize = 5;

pub(in crate::commands) fn write_advice(out: &mut Screen, advice: &Advice) -> io::Result<()> {
    let amounts = advice.actions.iter().map(|it| it.saving);
    let amounts = amounts.chain(advice.set_apart.iter().map(|it| it.losses.waste));
    let width = amounts.map(|amount| amount.to_string().len()).max().unwrap_or(0);

    if !advice.actions.is_empty() {
        out.heading("What to do, by what each alone would have saved")?;
    }
    for action in advice.actions.iter().take(MOST_LINES) {
        out.say_after(style::PLAIN, &format!("{:>width$}  ", action.saving), action.text)?;
        let grounds = format!("{}, {}", action.harness, action.grounds);
        out.say_after(style::ASIDE, &" ".repeat(width + 2), &grounds)?;
    }
    if !advice.set_apart.is_empty() {
        out.heading("Not your doing, or no cheaper way")?;
    }
    for apart in advice.set_apart.iter().take(MOST_LINES) {
        let text = format!("{}: {}", apart.label(), apart.text);
        out.say_after(style::PLAIN, &format!("{:>width$}  ", apart.losses.waste), &text)?;
    }
    Ok(())
}
