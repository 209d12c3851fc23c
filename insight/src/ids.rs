//! Session ids as people type and read them.
//!
//! An id may have parts, as in `<session>/<subagent>` or `<session>:<purpose>`, and each part can
//! be cut short on its own.

pub(crate) const SEPARATORS: [char; 2] = ['/', ':'];
/// The characters that a part keeps at least, after a word such as `session_`.
const SHORT_PART: usize = 8;

/// Whether each part of `typed` starts the same part of `id`.
pub(crate) fn id_matches(id: &str, typed: &str) -> bool {
    let mut parts = id.split(SEPARATORS);
    typed.split(SEPARATORS).all(|start| parts.next().is_some_and(|part| part.starts_with(start)))
}

/// The shortest readable form of each session id that tells it from the others.
///
/// ```
/// let ids = ["019b6f2e-aaaa", "019b6f2e-bbbb", "7c41e9a2-cccc/agent-a83f0d1"];
/// assert_eq!(stepfeed_insight::short_ids(&ids), ["019b6f2e-a", "019b6f2e-b", "7c41e9a2/agent-a8"]);
///
/// let ids = ["session_5f0c2d9e-dddd", "01a2d53b-eeee", "01a2d53b-eeee:call_4f9a77c1e0"];
/// let short = ["session_5f0c2d9e", "01a2d53b", "01a2d53b:call_4f9a77c1"];
/// assert_eq!(stepfeed_insight::short_ids(&ids), short);
/// ```
pub fn short_ids(ids: &[&str]) -> Vec<String> {
    // A part only has to differ from its siblings: the parts that follow the same earlier ones.
    let mut parts: Vec<(&str, &str)> = ids.iter().flat_map(|id| parts_of(id)).collect();
    parts.sort_unstable();
    parts.dedup();
    let shorten_part = |(earlier, part): (&str, &str)| -> String {
        let at = parts.partition_point(|other| *other < (earlier, part));
        let neighbours = [at.wrapping_sub(1), at + 1].into_iter().filter_map(|at| parts.get(at));
        let shared = neighbours.filter(|(other, _)| *other == earlier).map(|(_, sibling)| {
            sibling.chars().zip(part.chars()).take_while(|(a, b)| a == b).count()
        });
        let word =
            part.split_once('_').filter(|(word, _)| word.bytes().all(|it| it.is_ascii_lowercase()));
        let least = SHORT_PART + word.map_or(0, |(word, _)| word.len() + 1);
        let kept = part.chars().take(least.max(shared.max().unwrap_or(0) + 1));
        earlier.chars().next_back().into_iter().chain(kept).collect()
    };
    ids.iter().map(|id| parts_of(id).map(shorten_part).collect()).collect()
}

/// Each part of an id, after the text before it.
fn parts_of(id: &str) -> impl Iterator<Item = (&str, &str)> {
    id.split(SEPARATORS).scan(0, move |start, part| {
        let earlier = id.get(..*start)?;
        *start += part.len() + 1;
        Some((earlier, part))
    })
}
