//! Noticing token counts in a record that no reader has a rule for, so that they are not lost unseen.

use memchr::memmem;

/// What a reader answers for such a record. It counts as skipped only if it [holds counts](holds_counts).
pub(crate) const NO_RULE: &str = "it holds token counts, in a form that stepfeed has no rule for";

/// What providers and agents call the counts of a call. Limits, such as `max_tokens`, are not here.
const NAMES: [&str; 11] = [
    r#""input_tokens""#,
    r#""output_tokens""#,
    r#""prompt_tokens""#,
    r#""inputTokens""#,
    r#""outputTokens""#,
    r#""promptTokens""#,
    r#""promptTokenCount""#,
    r#""tokensIn""#,
    r#""input_other""#,
    r#""inputOther""#,
    r#""cacheRead""#,
];
/// Plainer names, which mean counts only in an object with one of the names after them.
const PLAIN_NAMES: [&str; 2] = [r#""input""#, r#""output""#];
const OBJECTS: [&str; 2] = [r#""usage""#, r#""tokens""#];

/// Whether some JSON has a positive count of tokens. Text inside its strings never matches.
pub(crate) fn holds_counts(json: &[u8]) -> bool {
    let is_positive = |value: &[u8]| matches!(value.first(), Some(b'1'..=b'9'));
    let has_any = |json, names: &[&str]| names.iter().any(|it| values(json, it).any(is_positive));
    let mut objects = OBJECTS.iter().flat_map(|name| values(json, name));
    has_any(json, &NAMES) || objects.any(|it| it.starts_with(b"{") && has_any(it, &PLAIN_NAMES))
}

/// The start of the value of each member with this quoted name.
fn values<'a>(json: &'a [u8], name: &'a str) -> impl Iterator<Item = &'a [u8]> {
    /// Enough for an object of counts.
    const LOOKED_AT_BYTES: usize = 256;
    memmem::find_iter(json, name).filter_map(move |at| {
        let value = json[at + name.len()..].trim_ascii_start().strip_prefix(b":")?;
        Some(crate::json::head(value.trim_ascii_start(), LOOKED_AT_BYTES))
    })
}
