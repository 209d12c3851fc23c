//! Addresses of views. Filters stay as they were typed, so `since=7d` stays relative.

use std::fmt;

/// What an address can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum View {
    Overview,
    Sessions,
    Breaks,
    Days,
    Spend,
    Limits,
    Session,
    Finding,
    Window,
}

impl View {
    /// The views of the navigation, with their names.
    pub(crate) const MENU: [(Self, &str); 6] = [
        (Self::Overview, "Overview"),
        (Self::Sessions, "Sessions"),
        (Self::Breaks, "Breaks"),
        (Self::Days, "Days"),
        (Self::Spend, "Spend"),
        (Self::Limits, "Limits"),
    ];

    pub(crate) fn at(path: &str) -> Option<Self> {
        let all = Self::MENU.map(|(view, _)| view).into_iter().chain([
            Self::Session,
            Self::Finding,
            Self::Window,
        ]);
        all.into_iter().find(|view| view.path().trim_matches('/') == path.trim_matches('/'))
    }

    fn path(self) -> &'static str {
        match self {
            Self::Overview => "/",
            Self::Sessions => "/sessions",
            Self::Breaks => "/breaks",
            Self::Days => "/days",
            Self::Spend => "/spend",
            Self::Limits => "/limits",
            Self::Session => "/session",
            Self::Finding => "/finding",
            Self::Window => "/window",
        }
    }

    /// The parameters that the view takes besides the filters. Links to other views drop them.
    pub(crate) fn parameters(self) -> &'static [&'static str] {
        match self {
            Self::Overview => &[],
            Self::Sessions | Self::Breaks => &["q", "sort", "limit", "page"],
            Self::Days => &["per", "q", "sort", "limit", "page"],
            Self::Spend => &["by", "q", "sort", "limit", "page"],
            Self::Limits => &["q", "sort", "limit", "page"],
            Self::Session => &["agent", "id", "step", "page"],
            Self::Finding | Self::Window => &["id", "page"],
        }
    }

    /// The entry of the navigation that it belongs to.
    pub(crate) fn in_menu(self) -> Self {
        match self {
            Self::Session => Self::Sessions,
            Self::Finding => Self::Overview,
            Self::Window => Self::Limits,
            view => view,
        }
    }
}

/// A view with its query parameters.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Address<'a> {
    /// What comes before every path.
    pub(crate) root: &'a str,
    pub(crate) view: View,
    parameters: Vec<(String, String)>,
}

impl<'a> Address<'a> {
    /// A form sends its blank fields too, which ask for nothing.
    pub(crate) fn parse(root: &'a str, view: View, query: &str) -> Self {
        let parameters = form_urlencoded::parse(query.as_bytes()).into_owned();
        Self {
            root,
            view,
            parameters: parameters.filter(|(_, it)| !it.trim().is_empty()).collect(),
        }
    }

    pub(crate) fn parameters(&self) -> impl Iterator<Item = (&str, &str)> {
        self.parameters.iter().map(|(name, value)| (&**name, &**value))
    }

    /// The parameters that choose calls.
    pub(crate) fn filters(&self) -> impl Iterator<Item = (&str, &str)> {
        self.parameters().filter(|(name, _)| !self.view.parameters().contains(name))
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.parameters().filter(|(key, _)| *key == name).last().map(|(_, value)| value)
    }

    /// Another view of the same calls, or the start of this one.
    pub(crate) fn to(&self, view: View) -> Self {
        let parameters = self.filters().map(|(name, value)| (name.into(), value.into())).collect();
        Self { root: self.root, view, parameters }
    }

    /// The same list under other conditions starts at its first page.
    pub(crate) fn with(&self, name: &str, value: impl fmt::Display) -> Self {
        self.without(name).and(name, value)
    }

    /// Adds a value to those that the name has.
    pub(crate) fn and(mut self, name: &str, value: impl fmt::Display) -> Self {
        self.parameters.push((name.to_owned(), value.to_string()));
        self
    }

    pub(crate) fn without(&self, name: &str) -> Self {
        self.keeping(|key, _| key != name)
    }

    pub(crate) fn keeping(&self, keep: impl Fn(&str, &str) -> bool) -> Self {
        let mut address = self.clone();
        address.parameters.retain(|(name, value)| keep(name, value) && name != "page");
        address
    }

    pub(crate) fn unfiltered(&self) -> Self {
        self.keeping(|name, _| self.view.parameters().contains(&name))
    }

    pub(crate) fn path(&self) -> String {
        format!("{}{}", self.root, self.view.path())
    }
}

impl fmt::Display for Address<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let query =
            form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.parameters).finish();
        write!(formatter, "{}{}{query}", self.path(), if query.is_empty() { "" } else { "?" })
    }
}
