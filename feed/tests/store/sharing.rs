//! Several processes on one store, interrupted imports, and backups.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc;
use std::time::Duration;

use stepfeed_contract::{RefusalCode, StepRow};
use stepfeed_feed::{Error, Feed, Waiting};
use stepfeed_harnesses::ReadOptions;

use crate::support::{STORE, Scratch, TRANSCRIPT, follow, open, responses, rows, scan, with_store};

fn hold_the_write_lock(scratch: &Scratch) -> rusqlite::Connection {
    let holder = rusqlite::Connection::open(scratch.path(STORE)).unwrap();
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    holder
}

#[test]
fn a_reader_answers_from_the_last_commit_while_the_lock_is_held() {
    let (scratch, store) = with_store();
    scratch.append(TRANSCRIPT, responses([4]));
    let _holder = hold_the_write_lock(&scratch);
    let feed = Feed::open_with(store, Waiting::at_most(Duration::ZERO)).unwrap();
    let outcome = feed.scan(scratch.stores().find(), ReadOptions::default(), |_| {});
    assert!(matches!(outcome, Err(Error::Busy)));
    assert_eq!(rows(&feed).len(), 3);
}

#[test]
fn dropping_the_feed_leaves_one_whole_file_whoever_still_holds_a_part_of_it() {
    let scratch = Scratch::new();
    // So many calls are moved into the file in the background.
    scratch.write(TRANSCRIPT, responses(0..6_000));
    let feed = open(&scratch.path(STORE));
    scan(&feed, &scratch.stores());
    let _drain = feed.drain();
    drop(feed);
    assert!(!scratch.path(format!("{STORE}-wal")).exists());
    assert_eq!(rows(&open(&scratch.path(STORE))).len(), 6_000);
}

#[test]
fn a_writer_says_that_it_waits() {
    let (scratch, store) = with_store();
    scratch.append(TRANSCRIPT, responses([4]));
    let holder = hold_the_write_lock(&scratch);
    let (notify, notices) = mpsc::channel();
    let waiting = Waiting::default().with_notice(move || notify.send(()).unwrap());
    let feed = Feed::open_with(store, waiting).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| scan(&feed, &scratch.stores()));
        notices.recv().unwrap();
        drop(holder);
    });
    assert_eq!(rows(&feed).len(), 4);
}

#[test]
fn an_import_that_is_cut_off_again_and_again_gets_there() {
    let scratch = Scratch::new();
    for file in 0..8 {
        scratch.write(
            format!(".claude/projects/p/{file}.jsonl"),
            responses(file * 300..(file + 1) * 300),
        );
    }
    let is_cut_off = || {
        let feed = open(&scratch.path(STORE)).with_first_commit_after(Duration::ZERO);
        let mut sources = 0;
        let cut_off = |_| {
            sources += 1;
            if sources == 4 {
                resume_unwind(Box::new(()));
            }
        };
        catch_unwind(AssertUnwindSafe(|| {
            feed.scan(scratch.stores().find(), ReadOptions::default(), cut_off)
        }))
        .is_err()
    };
    let cuts = (0..8).take_while(|_| is_cut_off()).count();
    assert!((1..8).contains(&cuts), "{cuts}");
    assert_eq!(rows(&open(&scratch.path(STORE))).len(), 2_400);
}

#[test]
fn a_paused_listing_blocks_nobody_and_repeats_no_row() {
    let scratch = Scratch::on_disk();
    scratch.write(TRANSCRIPT, responses((1..=400).map(|it| 4 * it)));
    scratch.scan();
    let other = Feed::open_with(scratch.path(STORE), Waiting::at_most(Duration::ZERO)).unwrap();
    let mut times = Vec::new();
    let visit = |row: StepRow| {
        if times.len() == 10 {
            // Late calls split the chunks that are yet to be listed.
            let late = (1..=400).flat_map(|it| [4 * it - 1, 4 * it - 2]);
            scratch.write(".claude/projects/shop/late.jsonl", responses(late));
            scan(&other, &scratch.stores());
            assert_eq!(other.forget(|call| call.step_ref == "m1600")?, 1);
            assert!(fs::metadata(scratch.path(format!("{STORE}-wal")))?.len() < 50_000);
        }
        times.push(row.occurred_at_ms);
        Ok::<_, Error>(())
    };
    scratch.feed.for_each_row(|_| true, |_| true, visit).unwrap();
    assert!(times.is_sorted_by(|earlier, later| earlier < later));
    assert_eq!(times.iter().filter(|&at_ms| at_ms % 4_000 == 0).count(), 399);
}

#[test]
fn after_a_restore_an_old_cursor_is_refused_or_still_right() {
    let (scratch, store) = with_store();
    let before_backup = open(&store).through().unwrap();
    let backup = fs::read(&store).unwrap();
    scratch.append(TRANSCRIPT, responses([4]));
    scan(&open(&store), &scratch.stores());
    let after_backup = open(&store).through().unwrap();

    fs::write(&store, backup).unwrap();
    scratch.write(TRANSCRIPT, responses([5, 6, 7]));
    let feed = open(&store);
    assert_eq!(follow(&feed, Some(&after_backup)), Err(RefusalCode::InvalidRequest));
    scan(&feed, &scratch.stores());
    assert_eq!(follow(&feed, Some(&after_backup)), Err(RefusalCode::InvalidRequest));
    assert_eq!(follow(&feed, Some(&before_backup)).unwrap(), ["m5", "m6", "m7"]);
}
