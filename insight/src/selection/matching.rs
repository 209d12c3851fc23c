//! Names as people type them, against names as agents record them.

use unicode_normalization::UnicodeNormalization;

const PATH_SEPARATORS: [char; 2] = ['/', '\\'];

/// Whether a run of the path's folders is `typed`. An absolute path must be the start of it.
pub(super) fn holds_folders(path: &str, typed: &str) -> bool {
    let is_absolute = typed.starts_with(PATH_SEPARATORS);
    let mut runs = after_runs(folders(path), folders(typed));
    if is_absolute { runs.next().flatten().is_some() } else { runs.flatten().next().is_some() }
}

/// Whether a path is `/`, or a drive such as `C:\`.
pub(super) fn is_root(path: &str) -> bool {
    matches!(path.trim_matches(PATH_SEPARATORS).as_bytes(), [] | [_, b':'])
}

/// A word such as `opus` means every model that has it. With a number, as in `gpt-5`, it means one
/// model, behind any route and of any date, and not `gpt-5-mini` or `gpt-5.5`.
pub(super) fn is_model(model: &str, typed: &str) -> bool {
    let is_family = !typed.contains(|it: char| it.is_ascii_digit());
    let is_edition = |word: &str| {
        let is_date = word.len() >= 4 && word.bytes().all(|byte| byte.is_ascii_digit());
        is_date || ["latest", "preview", "1m", "v1"].contains(&word)
    };
    let mut rests = after_runs(words(model), words(typed)).flatten();
    rests.any(|mut rest| is_family || rest.next().is_none_or(is_edition))
}

/// Whether `typed` is the first words of `name`, as `2.1` is of `2.1.76`.
pub(super) fn starts_with_words(name: &str, typed: &str) -> bool {
    after_runs(words(name), words(typed)).next().flatten().is_some()
}

/// Whether two names differ only in case and punctuation, as `Claude Code` and `claude-code` do.
pub(super) fn has_same_words(name: &str, typed: &str) -> bool {
    let letters = |text| words(text).flat_map(str::chars).flat_map(char::to_lowercase);
    letters(name).eq(letters(typed))
}

/// Whether two names are of one agent, though one may lack the `Code` or `CLI` of the other.
pub(super) fn is_same_agent(name: &str, typed: &str) -> bool {
    let stem = |text: &str| {
        let text = text.to_lowercase();
        words(&text).filter(|word| !["code", "cli"].contains(word)).collect::<String>()
    };
    stem(name) == stem(typed)
}

fn folders(path: &str) -> impl Iterator<Item = &str> + Clone {
    path.split(PATH_SEPARATORS).filter(|folder| !folder.is_empty())
}

fn words(name: &str) -> impl Iterator<Item = &str> + Clone {
    name.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// For each place in `parts`: what follows `wanted`, if it stands there.
fn after_runs<'a, Parts: Iterator<Item = &'a str> + Clone>(
    parts: Parts,
    wanted: impl Iterator<Item = &'a str> + Clone,
) -> impl Iterator<Item = Option<Parts>> {
    let starts = std::iter::successors(Some(parts), |parts| {
        let mut later = parts.clone();
        later.next().map(|_| later)
    });
    starts.map(move |mut rest| {
        wanted.clone().all(|one| rest.next().is_some_and(|part| is_same(part, one))).then_some(rest)
    })
}

/// Ignores case, and whether an accent is a character of its own, as it is in macOS's paths.
pub(super) fn is_same(left: &str, right: &str) -> bool {
    if left.is_ascii() && right.is_ascii() {
        return left.eq_ignore_ascii_case(right);
    }
    left.nfd().flat_map(char::to_lowercase).eq(right.nfd().flat_map(char::to_lowercase))
}
