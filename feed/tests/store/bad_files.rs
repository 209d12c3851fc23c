//! What the store keeps and reports when an agent's file is damaged.

use crate::support::{Scratch, TRANSCRIPT, lines, response, responses, zoo_task};

#[test]
fn every_fault_is_counted_though_few_are_listed() {
    let scratch = Scratch::new();
    scratch.write(TRANSCRIPT, "x\n".repeat(30));
    scratch.scan();
    scratch.append(TRANSCRIPT, format!("x\n{}", lines([response(1)])));
    assert_eq!(scratch.refs(), ["m1"]);
    let skipped = &scratch.feed.health().unwrap().skipped[0];
    assert_eq!((skipped.count, skipped.first.len()), (31, 20));
}

#[test]
fn a_refused_file_keeps_its_steps_and_stops_no_other() {
    let scratch = Scratch::new();
    let task = ".vscode-mock/global-storage/tasks/t1/ui_messages.json";
    scratch.write(task, zoo_task(&[(1, 10)]));
    let before = scratch.rows();

    let longer = zoo_task(&[(1, 99), (2, 20)]);
    scratch.write(task, &longer[..longer.len() - 9]);
    scratch
        .write(".local/share/opencode/opencode.db", "not a database, though long enough for one");
    scratch.write(TRANSCRIPT, responses([1]));
    assert_eq!(scratch.scan().refused.len(), 2);
    assert_eq!(scratch.scan().refused.len(), 2, "they are tried again");
    assert_eq!((scratch.rows().len(), &scratch.rows()[0]), (2, &before[0]));

    scratch.write(task, longer);
    let outputs: Vec<_> = scratch.rows().iter().map(|row| row.output).collect();
    assert_eq!(outputs, [Some(99), Some(20), Some(50)]);
}
