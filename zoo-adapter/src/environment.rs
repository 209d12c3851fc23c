//! The `<environment_details>` block that the agent appends to each user turn.

use std::sync::LazyLock;

use memchr::memmem::{self, Finder};
use memchr::{memchr, memrchr_iter};

use crate::text::Text;

const OPEN: &[u8] = b"<environment_details>";
const CLOSE: &[u8] = b"</environment_details>";
/// How far a heading is searched for its end.
const MAX_PATH_BYTES: usize = 4096;

static HEADING: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(b"# Current Work"));

/// What one or more blocks name.
#[derive(Debug, Default)]
pub(crate) struct Environment {
    model: Named,
    /// The slug of the mode.
    pub(crate) mode: Option<String>,
    pub(crate) workspace: Option<String>,
}

#[derive(Debug, Default)]
enum Named {
    #[default]
    Nothing,
    One(String),
    Several,
}

impl Named {
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nothing, named) | (named, Self::Nothing) => named,
            (Self::One(first), Self::One(second)) if first == second => Self::One(first),
            _ => Self::Several,
        }
    }
}

impl Environment {
    /// Reads a text's last block. Earlier ones are quoted by tool output, or are from earlier turns.
    pub(crate) fn of_last_block(text: Text<'_>) -> Self {
        let (mut model, mut mode) = (Named::Nothing, None);
        for bracket in memrchr_iter(b'<', text.encoded) {
            let from_tag = &text.encoded[bracket..];
            if let Some(block) = from_tag.strip_prefix(OPEN) {
                return Self { model, mode, workspace: workspace(text.with(block)) };
            } else if from_tag.starts_with(CLOSE) {
                (model, mode) = (Named::Nothing, None);
            } else if let Some(id) = tagged_id(text.with(from_tag), b"<model>") {
                model = model.and(Named::One(id));
            } else if mode.is_none() {
                mode = tagged_id(text.with(from_tag), b"<slug>");
            }
        }
        Self::default()
    }

    /// Reads the block that ends a text part of the conversation, if one does.
    pub(crate) fn of_part(text: Text<'_>) -> Self {
        let mut trimmed = text.encoded.trim_ascii_end();
        while let [line @ .., b'\\', b'n' | b'r'] = trimmed {
            trimmed = line.trim_ascii_end();
        }
        if trimmed.ends_with(CLOSE) { Self::of_last_block(text) } else { Self::default() }
    }

    pub(crate) fn absorb(&mut self, other: Self) {
        self.model = std::mem::take(&mut self.model).and(other.model);
        self.mode = other.mode.or(self.mode.take());
        self.workspace = self.workspace.take().or(other.workspace);
    }

    /// The model, if exactly one is named.
    pub(crate) fn into_model(self) -> Option<String> {
        if let Named::One(model) = self.model { Some(model) } else { None }
    }
}

/// The id between this tag and its closing one, if the text starts with them.
fn tagged_id(from_tag: Text<'_>, tag: &[u8]) -> Option<String> {
    let content = from_tag.encoded.strip_prefix(tag)?;
    let (id, rest) = content.split_at(memchr(b'<', content)?);
    // An id has nothing in it that needs an escape, unlike the lines of a terminal.
    let is_id = rest.strip_prefix(b"</")?.starts_with(&tag[1..]) && !id.contains(&b'\\');
    is_id.then(|| from_tag.with(id).name())?
}

/// The heading follows the output of terminals, which can imitate it. So the last one counts, and
/// only if it is a line of its own around an absolute path.
fn workspace(block: Text<'_>) -> Option<String> {
    let starts_line = |&at: &usize| block.encoded[..at].ends_with(br"\n");
    let headings = HEADING.find_iter(block.encoded).filter(starts_line);
    headings.filter_map(|at| heading_path(block.with(&block.encoded[at..]))).last()
}

fn heading_path(from_heading: Text<'_>) -> Option<String> {
    let rest = from_heading.encoded.strip_prefix(HEADING.needle())?;
    let rest = (rest.strip_prefix(b"space Directory ("))
        .or_else(|| rest.strip_prefix(b"ing Directory ("))?;
    let length = memmem::find(&rest[..rest.len().min(MAX_PATH_BYTES)], b") Files")?;
    let path = from_heading.with(&rest[..length]).name()?;
    let is_absolute = matches!(path.as_bytes(), [b'/' | b'\\', ..] | [_, b':', ..]);
    (is_absolute && !path.contains(char::is_control)).then_some(path)
}
