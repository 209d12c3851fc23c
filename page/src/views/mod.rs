//! The views. Each reads the history through a tally of `stepfeed-insight`, as its command does.

mod advice;
mod breaks;
mod days;
mod finding;
mod limits;
pub(crate) mod nothing;
pub(crate) mod overview;
pub(crate) mod session;
mod sessions;
mod spend;

use stepfeed_insight::History;

use crate::address::View;
use crate::content::Content;
use crate::visit::{Failure, Visit};

pub(crate) fn show<H: History>(visit: &Visit, history: &H) -> Result<Content, Failure<H::Error>> {
    let content = match visit.address.view {
        View::Overview => overview::served(visit, history),
        View::Sessions => sessions::served(visit, history),
        View::Breaks => breaks::served(visit, history),
        View::Days => days::served(visit, days::period(visit)?, history),
        View::Spend => spend::served(visit, history),
        View::Limits => limits::list(visit, history),
        View::Window => limits::one(visit, history),
        View::Session => session::served(visit, history),
        View::Finding => finding::served(visit, history),
    };
    content.map_err(Failure::History)
}
