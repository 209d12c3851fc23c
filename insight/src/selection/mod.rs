//! What a user asks for: which calls, grouped how, and in what order.
//!
//! A command line, a page's address and a request all give it as named text values, and
//! [`Selection::parse`] is the one place that reads them.

mod dates;
mod error;
mod field;
mod filter;
mod matching;
mod order;
mod resolve;

use jiff::tz::TimeZone;
use stepfeed_call::{InvalidTag, Tags};

use self::dates::Bound;
pub use self::dates::has_bare_m;
pub use self::error::{InvalidSelection, Problem, ResolveError};
pub use self::field::Field;
pub use self::filter::Filter;
use self::filter::{Condition, Pattern, Subject};
pub use self::order::{Order, Ranked, Sort};
use crate::Cause;
use crate::wording::timestamp;

/// Which calls are counted, what they are grouped by, and how a list is sorted and cut.
///
/// ```
/// use stepfeed_insight::{Field, Selection, Sort, TimeZone};
///
/// let parse = |values: &[(&str, &str)]| {
///     Selection::parse(values.iter().copied(), 1_800_000_000_000, &TimeZone::UTC)
/// };
/// let selection = parse(&[("since", "1y"), ("by", "model,project"), ("sort", "cost")])?;
/// assert_eq!(selection.by, [Field::Model, Field::Project]);
/// assert_eq!(selection.order.sort, Some(Sort::Cost));
///
/// assert_eq!(parse(&[("project", "")]).unwrap_err().name, "project");
/// # Ok::<(), stepfeed_insight::InvalidSelection>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Selection {
    /// Which calls are counted.
    pub filter: Filter,
    /// What totals are split by.
    pub by: Vec<Field>,
    /// How a list is sorted and cut.
    pub order: Order,
}

impl Selection {
    /// The names that [`Selection::parse`] takes.
    #[rustfmt::skip]
    pub const NAMES: &[&str] = &[
        "since", "until", "harness", "project", "session", "model", "cause", "version", "effort",
        "branch", "tag", "by", "sort", "limit",
    ];

    /// Reads named values. Dates such as `7d` count back from `now_ms`, and days are those of `zone`.
    ///
    /// A call must fit every name, and any one of the values of a name. Commas separate values,
    /// except in a project or a branch. A value after `=` must be equal, and `=` alone selects the
    /// calls that have none: see [`Field::exactly`]. A tag is `tag` with `user=ana`, or `tag:user`
    /// with `ana`.
    ///
    /// # Errors
    /// At the first unknown name, or value that is empty or makes no sense.
    pub fn parse(
        values: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
        now_ms: u64,
        zone: &TimeZone,
    ) -> Result<Self, InvalidSelection> {
        let mut selection = Self::default();
        for (name, value) in values {
            let (name, value) = (name.as_ref(), value.as_ref());
            let taken = selection.take(name, value, now_ms, zone);
            taken.map_err(|problem| InvalidSelection::new(name, problem))?;
        }
        let Filter { since_ms, until_ms, .. } = selection.filter;
        if since_ms.zip(until_ms).is_some_and(|(since, until)| since >= until) {
            return Err(InvalidSelection::new("since", Problem::StartsAfterItsEnd));
        }
        Ok(selection)
    }

    fn take(
        &mut self,
        name: &str,
        text: &str,
        now_ms: u64,
        zone: &TimeZone,
    ) -> Result<(), Problem> {
        let moment = |bound| {
            let now = timestamp(now_ms).to_zoned_datetime(zone.clone());
            dates::moment(filled(text)?, bound, &now).ok_or_else(|| Problem::NoDate(text.into()))
        };
        match name {
            "since" => self.filter = self.filter.clone().since(moment(Bound::Start)?),
            "until" => self.filter = self.filter.clone().until(moment(Bound::End)?),
            "sort" => self.order.sort = Some(filled(text)?.parse()?),
            "limit" if text.trim().eq_ignore_ascii_case("all") => {
                self.order.limit = Some(usize::MAX)
            }
            "limit" => {
                let limit = filled(text)?.parse().ok().filter(|&limit| limit > 0);
                self.order.limit = Some(limit.ok_or_else(|| Problem::NoCount(text.into()))?);
            }
            "by" => {
                for word in text.split(',') {
                    let field = filled(word)?.parse()?;
                    if !self.by.contains(&field) {
                        self.by.push(field);
                    }
                }
            }
            "session" => self.allow(Subject::Session, text)?,
            "cause" => self.allow(Subject::Cause, text)?,
            "tag" => self.allow_tags(filled(text)?)?,
            _ => self.allow(Subject::Label(name.parse().or(Err(Problem::UnknownName))?), text)?,
        }
        Ok(())
    }

    /// `user=ana,bo,team=core` is either user, in that team.
    fn allow_tags(&mut self, text: &str) -> Result<(), Problem> {
        let mut name = None;
        for item in text.split(',') {
            let (named, value) = item.split_once('=').unzip();
            name = named.or(name);
            let name = name.ok_or_else(|| InvalidTag::NoValue(item.to_owned()))?;
            self.allow(Subject::Label(Field::Tag(Tags::name(name)?)), value.unwrap_or(item))?;
        }
        Ok(())
    }

    fn allow(&mut self, subject: Subject, text: &str) -> Result<(), Problem> {
        let any_of = patterns(&subject, text)?;
        let conditions = &mut self.filter.conditions;
        match conditions.iter_mut().find(|condition| condition.subject == subject) {
            Some(condition) => condition.any_of.extend(any_of),
            None => conditions.push(Condition::new(subject, any_of)),
        }
        Ok(())
    }
}

fn patterns(subject: &Subject, text: &str) -> Result<Vec<Pattern>, Problem> {
    if let Some(value) = text.strip_prefix('=') {
        return Ok(vec![Pattern::Exactly((!value.is_empty()).then(|| value.to_owned()))]);
    }
    let may_hold_commas = matches!(subject, Subject::Label(Field::Project | Field::Branch));
    let words = text.split(|it| it == ',' && !may_hold_commas);
    words.map(|word| pattern(subject, filled(word)?)).collect()
}

fn pattern(subject: &Subject, word: &str) -> Result<Pattern, Problem> {
    let says_something = match subject {
        Subject::Cause => {
            let names = Vec::from_iter(Cause::NAMED.iter().map(|it| it.as_str().to_owned()));
            let name = names.iter().find(|name| matching::has_same_words(name, word)).cloned();
            return Ok(Pattern::Exactly(Some(
                name.ok_or_else(|| Problem::not_one_of(word, names))?,
            )));
        }
        Subject::Session => !word.starts_with(crate::ids::SEPARATORS),
        Subject::Label(Field::Project) => !matching::is_root(word),
        Subject::Label(_) => word.contains(char::is_alphanumeric),
    };
    if says_something { Ok(Pattern::Like(word.into())) } else { Err(Problem::TooWide(word.into())) }
}

/// An unset shell variable gives an empty value, which must not come to mean everything.
fn filled(text: &str) -> Result<&str, Problem> {
    Some(text.trim()).filter(|text| !text.is_empty()).ok_or(Problem::Empty)
}
