//! One call in several files, and several calls under one name.

use serde_json::json;

use crate::support::{Scratch, T0, TRANSCRIPT, lines, response, without_cursors, zoo_task};

const ROO: &str =
    ".config/Code/User/globalStorage/rooveterinaryinc.roo-cline/tasks/t1/ui_messages.json";
const ZOO: &str =
    ".config/Code/User/globalStorage/zoocodeorganization.zoo-code/tasks/t1/ui_messages.json";

/// Scans after each file, in both orders, and checks that the order does not matter.
fn in_both_orders(mut files: [(&str, String); 2]) -> Scratch {
    let read = |files: &[(&str, String)]| {
        let scratch = Scratch::new();
        for (path, content) in files {
            scratch.write(path, content);
            scratch.scan();
        }
        scratch
    };
    let forwards = read(&files);
    files.reverse();
    let backwards = read(&files);
    assert_eq!(without_cursors(forwards.rows()), without_cursors(backwards.rows()));
    backwards
}

#[test]
fn a_roo_task_copied_into_zoo_counts_once() {
    let scratch =
        in_both_orders([(ROO, zoo_task(&[(1, 10)])), (ZOO, zoo_task(&[(1, 10), (2, 20)]))]);
    let harnesses: Vec<_> = scratch.rows().into_iter().map(|row| row.harness).collect();
    assert_eq!(harnesses, ["roo-code", "zoo-code"]);
    assert_eq!(scratch.feed.health().unwrap().conflicts, []);
}

#[test]
fn of_two_sources_that_disagree_one_is_kept_and_the_conflict_recorded() {
    let scratch = in_both_orders([(ROO, zoo_task(&[(1, 10)])), (ZOO, zoo_task(&[(1, 11)]))]);
    assert_eq!(Vec::from_iter(scratch.rows().iter().map(|row| row.output)), [Some(10)]);
    let [conflict] = &scratch.feed.health().unwrap().conflicts[..] else { panic!("one conflict") };
    assert!(conflict.kept.as_ref().unwrap().contains("roo-cline"));
    assert!(conflict.other.as_ref().unwrap().contains("zoo-code"));
}

#[test]
fn two_requests_of_one_millisecond_are_two_steps() {
    let scratch = Scratch::new();
    scratch.write(ZOO, zoo_task(&[(1, 10), (1, 20)]));
    assert_eq!(scratch.rows().len(), 2);
}

#[test]
fn the_earliest_call_keeps_an_id_that_a_relay_repeats() {
    let named_m0 = |number, second: u64| {
        let mut record = response(number);
        (record["message"]["id"], record["timestamp"]) = (json!("m0"), json!(T0 + second));
        record
    };
    let scratch = in_both_orders([
        (TRANSCRIPT, lines([named_m0(1, 1), named_m0(3, 3)])),
        (".claude/projects/shop/s2.jsonl", lines([named_m0(2, 2)])),
    ]);
    assert_eq!(
        scratch.refs(),
        ["m0".to_owned(), format!("m0:{}", T0 + 2), format!("m0:{}", T0 + 3)]
    );

    scratch.append(TRANSCRIPT, lines([named_m0(4, 3)]));
    let refs = std::collections::BTreeSet::from_iter(scratch.refs());
    assert_eq!(refs.len(), 4, "even the time is the same");
}

#[test]
fn the_original_has_the_call_and_the_last_block_has_its_output() {
    let mut provisional = response(1);
    provisional["message"]["usage"]["output_tokens"] = json!(1);
    let mut copy = response(1);
    (copy["sessionId"], copy["timestamp"]) = (json!("fork"), json!(T0 + 9_000));
    copy["message"]["stop_reason"] = json!("end_turn");

    let scratch = in_both_orders([
        (TRANSCRIPT, lines([provisional])),
        (".claude/projects/shop/fork.jsonl", lines([copy])),
    ]);
    let [row] = &scratch.rows()[..] else { panic!("one row") };
    assert_eq!((&*row.session, row.occurred_at_ms), ("s1", T0 + 1_000));
    assert_eq!((row.output, row.finish.as_deref()), (Some(50), Some("end_turn")));
}
