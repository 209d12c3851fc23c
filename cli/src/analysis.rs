//! Running an analysis over the store, and saying why one came out empty.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context as _, Result};
use stepfeed_insight::wording::time;
use stepfeed_insight::{Analyst, Prices, Tally, short_ids};
use stepfeed_page::Site;

use crate::context::Context;
use crate::output::{harness_width, note};
use crate::settings::read_small_file;

impl Context {
    /// The user's prices, filter and time zone.
    pub(crate) fn analyst(&self) -> Result<Analyst> {
        let prices = match &self.price_file {
            Some(path) => read_prices(path).with_context(|| path.display().to_string())?,
            None => Prices::default(),
        };
        Ok(Analyst {
            prices: prices.into(),
            filter: self.filter_for_views(),
            time_zone: self.zone.clone(),
            ..Analyst::default()
        })
    }

    /// What writes views as HTML.
    pub(crate) fn site(&self, analyst: &Analyst) -> Site {
        let mut site = Site::new(analyst.clone());
        site.is_sample = self.is_sample;
        site
    }

    /// Brings the store up to date and makes a view of it. Also returns the status to end with.
    pub(crate) fn fresh_view<T: Tally>(&self, empty: &T) -> Result<(T::View, ExitCode)> {
        let analyst = self.analyst()?;
        let status = self.update()?;
        Ok((analyst.view_of(&*self.feed, empty)?, status))
    }

    /// The short form of each session's id, by which `stepfeed session` finds it.
    pub(crate) fn short_ids(&self) -> Result<HashMap<String, String>> {
        let ids: Vec<_> = self.feed.list_sessions()?.into_iter().map(|it| it.session).collect();
        let short = short_ids(&Vec::from_iter(ids.iter().map(String::as_str)));
        Ok(ids.into_iter().zip(short).collect())
    }

    /// Says on stderr why there is nothing to show, and what to try.
    pub(crate) fn explain_no_steps(&self) -> Result<()> {
        let sessions = self.feed.list_sessions()?;
        let first_ms = sessions.iter().map(|session| session.first_ms).min();
        let last_ms = sessions.iter().map(|session| session.last_ms).max();
        if let Some((first_ms, last_ms)) = first_ms.zip(last_ms) {
            let agents = BTreeSet::from_iter(sessions.iter().map(|it| it.harness.as_str()));
            let [first, last] = [first_ms, last_ms].map(|at_ms| time(at_ms, &self.zone, "%F"));
            note("No step matches the filters.");
            note(format_args!("The history runs from {first} to {last}."));
            note(format_args!("Its agents: {}.", Vec::from_iter(agents).join(", ")));
            return Ok(());
        }
        if self.home.is_none() {
            note("Found no model calls in the paths that were named.");
            return Ok(());
        }
        note("Found no model calls of any coding agent. Looked in:");
        let mut places = BTreeMap::<_, Vec<_>>::new();
        for root in self.stores.roots() {
            places.entry(root.harness().unwrap_or_default()).or_default().push(root.path.display());
        }
        for (harness, paths) in places {
            let more = (paths.len() > 1).then(|| format!(" and {} more", paths.len() - 1));
            let width = harness_width();
            note(format_args!("  {harness:width$}  {}{}", paths[0], more.unwrap_or_default()));
        }
        note("`stepfeed doctor` lists every place. You can also name a file or folder.");
        note("To see what stepfeed shows, try `stepfeed --demo`.");
        Ok(())
    }
}

fn read_prices(path: &Path) -> Result<Prices> {
    Prices::with_file(&read_small_file(path)?).context("not a valid price file")
}
