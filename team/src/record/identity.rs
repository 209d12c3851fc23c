//! The members that deduplicate, as text. Hashes are hexadecimal, since many JSON readers would
//! round so large a number.

use stepfeed_feed::Basis;
use stepfeed_feed::harnesses::{Likeness, Rank};

/// The `kind` of a record that only says that a call is gone.
pub(super) const DELETED: &str = "deleted";

pub(super) fn basis_name(basis: Basis) -> &'static str {
    match basis {
        Basis::File => "file",
        Basis::Runner => "runner",
        Basis::Recovered => "recovered",
    }
}

pub(super) fn basis_named(name: &str) -> Option<Basis> {
    [Basis::File, Basis::Runner, Basis::Recovered].into_iter().find(|&it| basis_name(it) == name)
}

pub(super) fn hash_text(hash: u64) -> String {
    format!("{hash:016x}")
}

pub(super) fn hash_in(text: &str) -> Option<u64> {
    u64::from_str_radix(text, 16).ok().filter(|_| text.len() == 16)
}

pub(super) fn likeness_text(likeness: Likeness) -> std::borrow::Cow<'static, str> {
    match likeness {
        Likeness::Exact => "exact".into(),
        Likeness::Streamed => "streamed".into(),
        Likeness::Original(id) => format!("original:{id:016x}").into(),
    }
}

pub(super) fn likeness_in(text: &str) -> Option<Likeness> {
    match text {
        "exact" => Some(Likeness::Exact),
        "streamed" => Some(Likeness::Streamed),
        _ => hash_in(text.strip_prefix("original:")?).map(Likeness::Original),
    }
}

/// A text that sorts as the rank does, so that SQL can compare it. Each number is a capital letter
/// for how many hexadecimal digits it has, from `A` for none, and then those digits.
pub(super) fn rank_text(rank: Rank) -> String {
    let Rank { copy, written_ms, session_started_ms, missing_facts, hops, line } = rank;
    let mut text = String::with_capacity(40);
    for number in
        [copy.into(), written_ms, session_started_ms, missing_facts.into(), hops.into(), line]
    {
        let digits = (u64::BITS - number.leading_zeros()).div_ceil(4);
        text.push(char::from(b'A' + digits as u8));
        let digit = |place: u32| char::from_digit((number >> (4 * place)) as u32 & 15, 16);
        text.extend((0..digits).rev().filter_map(digit));
    }
    text
}

pub(super) fn rank_in(mut text: &str) -> Option<Rank> {
    let mut next = || {
        let length = text.bytes().next()?.checked_sub(b'A')?;
        let digits;
        (digits, text) = text.get(1..)?.split_at_checked(length.into())?;
        if digits.is_empty() { Some(0) } else { u64::from_str_radix(digits, 16).ok() }
    };
    let rank = Rank {
        copy: next()?.try_into().ok()?,
        written_ms: next()?,
        session_started_ms: next()?,
        missing_facts: next()?.try_into().ok()?,
        hops: next()?.try_into().ok()?,
        line: next()?,
    };
    text.is_empty().then_some(rank)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn ranks() -> impl Strategy<Value = Rank> {
        let number = || prop_oneof![Just(0), 0..300_u64, any::<u64>()];
        (0..2_u8, number(), number(), 0..2_u8, 0..20_u32, number()).prop_map(
            |(copy, written_ms, session_started_ms, missing_facts, hops, line)| Rank {
                copy,
                written_ms,
                session_started_ms,
                missing_facts,
                hops,
                line,
            },
        )
    }

    proptest! {
        #[test]
        fn a_rank_survives_as_text_that_sorts_as_it_does(left in ranks(), right in ranks()) {
            prop_assert_eq!(rank_in(&rank_text(left)), Some(left));
            prop_assert_eq!(rank_text(left).cmp(&rank_text(right)), left.cmp(&right));
        }
    }
}
