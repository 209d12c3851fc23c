//! Calls from other stores: each counts once and in its latest form, whatever the order.

use proptest::prelude::*;
use serde_json::json;
use stepfeed_feed::{
    Basis, Call, Entry, Feed, Identity, Imported, Labels, Revision, TagRules, Tags,
};
use stepfeed_harnesses::Likeness;

use crate::corrections::read_by_a_faulty_reader;
use crate::support::{
    Scratch, T0, TRANSCRIPT, announce_response, cases, lines, response, responses, rows,
    without_cursors,
};

fn entries(feed: &Feed) -> Vec<Entry> {
    feed.start_sharing().unwrap();
    let changes = feed.changes_after(None).unwrap();
    let calls = changes.sessions.iter().flat_map(|info| {
        let (calls, filings) = feed.filed_calls(&info.harness, &info.session).unwrap();
        calls.into_iter().zip(filings).map(|(call, filing)| Entry::Call(call, filing.identity))
    });
    changes.deletions.iter().copied().map(Entry::Deletion).chain(calls).collect()
}

fn import(feed: &Feed, entries: &[Entry]) -> Imported {
    let (sender, batches) = std::sync::mpsc::channel();
    entries.chunks(3).for_each(|batch| sender.send(batch.to_vec()).unwrap());
    drop(sender);
    feed.import(batches).unwrap()
}

fn store_of(entries: &[Entry]) -> Feed {
    let feed = Feed::in_memory().unwrap();
    import(&feed, entries);
    feed
}

fn calls(feed: &Feed) -> Vec<Call> {
    let sessions = feed.list_sessions().unwrap();
    sessions.iter().flat_map(|it| feed.calls(&it.harness, &it.session).unwrap()).collect()
}

fn tags(feed: &Feed) -> Vec<String> {
    calls(feed).iter().map(|call| call.labels.tags.clone().unwrap_or_default()).collect()
}

/// A store's entries after each of several corrections, and its calls at the end.
fn a_history_of_corrections() -> (Vec<Entry>, Vec<Call>) {
    let scratch = Scratch::new();
    announce_response(&scratch.feed, 4);
    let mut all = entries(&scratch.feed);
    // The first call shrinks and moves down, the second was a phantom, and the third gets a new key.
    let (mut smaller, mut renamed) = (response(1), response(3));
    smaller["message"]["usage"]["output_tokens"] = json!(20);
    renamed["message"]["id"] = json!("other");
    let right = lines([json!({"type": "user"}), smaller, renamed, response(4)]);
    read_by_a_faulty_reader(&scratch, &responses([1, 2, 3]), &right);
    all.extend(entries(&scratch.feed));
    scratch.scan();
    assert_eq!(Vec::from_iter(scratch.rescan().iter().map(|it| it.output)), [20, 50, 50].map(Some));
    all.extend(entries(&scratch.feed));
    (all, calls(&scratch.feed))
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(32))]
    #[test]
    fn corrections_win_in_any_order(
        (shuffled, expected) in Just(a_history_of_corrections())
            .prop_flat_map(|(all, expected)| (Just(all).prop_shuffle(), Just(expected)))
    ) {
        let feed = store_of(&shuffled);
        prop_assert_eq!(&calls(&feed), &expected);
        // They are passed on, too.
        prop_assert_eq!(&calls(&store_of(&[entries(&feed), shuffled].concat())), &expected);
    }
}

#[test]
fn an_import_and_the_agents_own_files_count_once_in_either_order() {
    for case in cases() {
        let [first, second] = [(); 2].map(|()| Scratch::with(&case.files));
        let expected = without_cursors(first.rows());
        let exported = entries(&first.feed);

        assert_eq!(import(&first.feed, &exported).known, exported.len() as u64, "{}", case.name);
        assert_eq!(import(&second.feed, &exported).new, exported.len() as u64, "{}", case.name);
        assert_eq!(without_cursors(rows(&second.feed)), expected, "{}", case.name);
        assert_eq!(without_cursors(second.rows()), expected, "{}", case.name);
    }
}

#[test]
fn a_call_that_was_deleted_can_come_back() {
    let scratch = Scratch::new();
    scratch.feed.start_sharing().unwrap();
    read_by_a_faulty_reader(&scratch, &responses([1, 2]), &responses([1]));
    scratch.scan();
    assert_eq!(scratch.rescan().len(), 1);
    let without = entries(&scratch.feed);
    scratch.append(TRANSCRIPT, responses([2]));
    scratch.scan();
    let with = entries(&scratch.feed);
    assert_eq!(with.len(), 2);
    for order in [[&without[..], &with], [&with, &without]] {
        assert_eq!(calls(&store_of(&order.concat())).len(), 2);
    }
}

#[test]
fn another_stores_deletion_holds_against_a_file_in_either_order() {
    let corrected = Scratch::new();
    corrected.feed.start_sharing().unwrap();
    read_by_a_faulty_reader(&corrected, &responses([1, 2]), &responses([1]));
    corrected.scan();
    corrected.rescan();
    for is_read_first in [true, false] {
        let faulty = Scratch::new();
        faulty.write(TRANSCRIPT, responses([1, 2]));
        if is_read_first {
            faulty.scan();
        }
        import(&faulty.feed, &entries(&corrected.feed));
        assert_eq!(faulty.refs(), ["m1"]);
    }
}

fn entry(name: &str, key: u64, likeness: Likeness, at_ms: u64) -> Entry {
    let revision = Revision { corrections: 0, at_ms };
    let identity = Identity { key, likeness, revision, basis: Basis::File, ..Identity::default() };
    Entry::Call(Call::new(name, T0, Labels::new("pi", "s")), identity)
}

#[test]
fn two_calls_with_one_key_stay_two_whichever_each_store_saw_first() {
    let [x, y] = [("x", 1), ("y", 2)].map(|(name, id)| entry(name, 7, Likeness::Original(id), 1));
    let both = [[x.clone(), y.clone()], [y, x]].map(|order| entries(&store_of(&order)));
    assert_eq!(both[0], both[1]);
    assert_eq!(calls(&store_of(&both.concat())).len(), 2);
}

#[test]
fn one_call_under_the_keys_of_two_readers_counts_once() {
    let [old, new] = [1, 2].map(|it| entry("a", it, Likeness::Exact, it));
    for order in [[old.clone(), new.clone()], [new.clone(), old]] {
        assert_eq!(entries(&store_of(&order)), std::slice::from_ref(&new));
    }
}

#[test]
fn a_forgotten_call_stays_forgotten_and_no_other_store_is_told() {
    let scratch = Scratch::new();
    scratch.write(TRANSCRIPT, responses([1, 2]));
    scratch.scan();
    let exported = entries(&scratch.feed);
    scratch.feed.forget(|call| call.step_ref == "m1").unwrap();
    assert_eq!(import(&scratch.feed, &exported).forgotten, 1);
    assert_eq!(entries(&scratch.feed), exported[1..]);
}

#[test]
fn changes_name_only_the_sessions_that_were_touched() {
    let feed = Feed::in_memory().unwrap();
    let call = |session| Call::new(session, T0, Labels::new("pi", session));
    feed.insert([call("a")]).unwrap();
    feed.start_sharing().unwrap();
    let start = feed.changes_after(None).unwrap().latest;
    feed.insert([call("b")]).unwrap();
    let changes = feed.changes_after(Some(start)).unwrap();
    assert_eq!(Vec::from_iter(changes.sessions.iter().map(|it| &it.session)), ["b"]);
    assert!(feed.changes_after(Some(changes.latest)).unwrap().sessions.is_empty());
}

fn parsed(tags: &str) -> Tags {
    tags.parse().unwrap()
}

#[test]
fn rules_tag_old_and_new_calls_and_leave_imported_ones() {
    let scratch = Scratch::new();
    scratch.write(TRANSCRIPT, responses([1]));
    scratch.scan();
    import(&scratch.feed, &[entry("a", 1, Likeness::Exact, 1)]);
    let rules = TagRules::for_all(parsed("user=ana,use=own"));
    let work = rules.clone().with_folder(scratch.path(".claude"), parsed("use=work"));
    scratch.feed.set_tag_rules(&work).unwrap();
    scratch.append(TRANSCRIPT, responses([2]));
    scratch.scan();
    assert_eq!(tags(&scratch.feed), ["use=work,user=ana", "use=work,user=ana", ""]);
    let before = entries(&scratch.feed);

    let by_project = rules.with_folder("/src", parsed("use=oss")).with_folder("/sr", parsed("a=b"));
    scratch.feed.set_tag_rules(&by_project).unwrap();
    let expected = ["use=oss,user=ana", "use=oss,user=ana", ""];
    assert_eq!(tags(&scratch.feed), expected);
    assert_eq!(tags(&store_of(&[entries(&scratch.feed), before].concat())), expected);
    scratch.feed.set_tag_rules(&TagRules::default()).unwrap();
    assert_eq!(tags(&scratch.feed), [""; 3]);
}

#[test]
fn an_imported_tag_outlives_a_scan_and_a_rescan() {
    let [theirs, ours] = [(); 2].map(|()| Scratch::new());
    for (scratch, tags) in [(&theirs, "user=ana"), (&ours, "use=work")] {
        scratch.write(TRANSCRIPT, responses([1]));
        scratch.feed.set_tag_rules(&TagRules::for_all(parsed(tags))).unwrap();
    }
    theirs.scan();
    import(&ours.feed, &entries(&theirs.feed));
    ours.scan();
    ours.rescan();
    assert_eq!(tags(&ours.feed), ["use=work,user=ana"]);
}
