//! Joining the sums that threads made apart.

use std::collections::BTreeMap;

/// Moves the entries of one map into another, joining those of equal key.
pub(crate) fn merge_maps<K: Ord, V: Default>(
    into: &mut BTreeMap<K, V>,
    mut from: BTreeMap<K, V>,
    join: impl Fn(&mut V, V),
) {
    if from.len() > into.len() {
        std::mem::swap(into, &mut from);
    }
    for (key, value) in from {
        join(into.entry(key).or_default(), value);
    }
}
