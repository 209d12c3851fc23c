//! What every command starts from: checked options, the stores to read and the open feed.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context as _, Result, bail};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use stepfeed_feed::{Error, Feed, Scan};
use stepfeed_harnesses::{Found, HARNESSES, Home, ReadOptions, Stores};
use stepfeed_insight::{Filter, History, Omissions, ResolveError, demo};

use crate::args::{Options, usage_error};
use crate::output::{Format, ImportBar, note};
use crate::settings::{Settings, own_file};
use crate::store::{self, Patience};
use crate::{selection, time_zone};

pub(crate) struct Context {
    pub feed: Arc<Feed>,
    /// The store's file, unless it is in memory.
    pub db: Option<PathBuf>,
    /// Where the stores were discovered, unless they were named.
    pub home: Option<Home>,
    pub settings: Settings,
    pub stores: Stores,
    pub read_options: ReadOptions,
    filter: Filter,
    pub zone: TimeZone,
    pub format: Format,
    /// The user's price file, if there is one to read.
    pub price_file: Option<PathBuf>,
    pub is_sample: bool,
    has_named_paths: bool,
    patience: Patience,
}

impl Context {
    pub(crate) fn new(options: Options) -> Result<Self> {
        Self::with_patience(options, Patience::Wait)
    }

    pub(crate) fn with_patience(options: Options, patience: Patience) -> Result<Self> {
        let zone = time_zone::parse(options.timezone.as_deref()).map_err(usage_error)?;
        let now_ms = Timestamp::now().as_millisecond().try_into().unwrap_or(0);
        let filter = selection::parse(selection::filter_values(&options), now_ms, &zone)?.filter;
        let format = options.format();
        let paths = options.paths;
        let has_named_paths = !paths.is_empty();
        let is_trial = has_named_paths || options.demo || options.home.is_some();

        let home = match (&options.home, options.demo) {
            (Some(_), _) | (_, true) if has_named_paths => {
                return Err(usage_error("PATH cannot be used with --home or --demo"));
            }
            (_, true) => None,
            (Some(home), _) if !home.is_dir() => bail!("--home {}: no such folder", home.display()),
            (Some(home), _) => Some(Home::at(home)),
            (None, _) if has_named_paths => None,
            (None, _) => Some(Home::current().context("no home folder; use --home")?),
        };
        let is_own_home = !options.demo && options.home.is_none();
        let settings = options.config.or_else(|| is_own_home.then(|| own_file("config.toml"))?);
        // A store that was named keeps its tags, unless a settings file says otherwise.
        let has_tag_rules = settings.is_some() || (!is_trial && options.db.is_none());
        let settings = settings.as_deref().map(Settings::read).transpose()?.unwrap_or_default();
        let stores = home.as_ref().map_or_else(|| Stores::named(paths), |it| settings.stores(it));
        let db = match options.db {
            Some(_) if options.demo => {
                note("warning: the sample is never written to a store, so --db is left alone");
                None
            }
            None if !is_trial => Some(store::default_path()?),
            chosen => chosen,
        };
        let feed = match &db {
            Some(path) => store::open(path, patience)?,
            None => Feed::in_memory()?,
        };
        if has_tag_rules && let Some(home) = home.clone().or_else(Home::current) {
            match feed.set_tag_rules(&settings.tag_rules(&home)) {
                Err(Error::Busy) if patience == Patience::Hurry => {}
                outcome => outcome?,
            }
        }
        if options.demo {
            feed.insert(demo::sessions(feed.now_ms()).into_iter().flatten())?;
        }

        let filter = filter.resolve(&feed, HARNESSES).map_err(|error| match error {
            ResolveError::Invalid(invalid) => selection::wrong_usage(invalid),
            ResolveError::History(error) => error.into(),
        })?;

        let price_file = options.prices.or_else(|| is_own_home.then(|| own_file("prices.json"))?);
        let skip_unknown_kinds = options.skip_unknown_kinds || settings.skip_unknown_kinds;
        let read_options = ReadOptions { skip_unknown_kinds };
        Ok(Self {
            feed: Arc::new(feed),
            db,
            home,
            settings,
            stores,
            read_options,
            filter,
            zone,
            format,
            price_file,
            is_sample: options.demo,
            has_named_paths,
            patience,
        })
    }

    /// Reads what is new in these sources.
    pub(crate) fn scan(&self, found: Found) -> Result<Scan> {
        let store =
            || self.db.as_ref().map_or("the store".into(), |path| path.display().to_string());
        let bar = ImportBar::new();
        match self.feed.scan(found, self.read_options, |progress| bar.show(progress)) {
            Err(Error::Busy) if self.patience == Patience::Hurry => Ok(Scan::default()),
            Err(Error::Damaged) => {
                note(
                    "warning: the store is damaged, so new calls are left out; run `stepfeed rescan`",
                );
                Ok(Scan::default())
            }
            scan => scan.with_context(store),
        }
    }

    /// Brings the store up to date, and returns the status with which a command that succeeds ends.
    pub(crate) fn update(&self) -> Result<ExitCode> {
        let Scan { refused, .. } = self.scan(self.stores.find())?;
        if self.has_named_paths && !refused.is_empty() {
            refused.iter().for_each(|refused| note(format_args!("error: {refused}")));
            return Ok(ExitCode::FAILURE);
        }
        // A status line is drawn at every prompt, and has no room for it.
        if self.patience == Patience::Wait
            && let Some(unread) = Omissions::from(self.feed.unread()?).unread_label()
        {
            note(format_args!("warning: {unread} could not be read; `stepfeed doctor` says why"));
        }
        Ok(ExitCode::SUCCESS)
    }

    /// The user's filter. A view looks up the subagents of its sessions by itself.
    pub(crate) fn filter_for_views(&self) -> Filter {
        self.filter.clone()
    }

    /// The user's filter, with the subagents that the store holds by now.
    pub(crate) fn filter(&self) -> Result<Filter> {
        Ok(self.filter.clone().with_subagents_in(&*self.feed)?)
    }
}
