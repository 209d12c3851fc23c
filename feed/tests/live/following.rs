//! Files, folders and stores that change or appear. Unless a test is about sweeps, there are none.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant, SystemTime};

use serde_json::json;
use stepfeed_feed::{Feed, FollowOptions, Following, Trouble};
use stepfeed_harnesses::{Home, Stores};
use tempfile::TempDir;

use crate::PATIENCE;

const TRANSCRIPT: &str = ".claude/projects/shop/s.jsonl";

struct Followed {
    _following: Following,
    feed: Arc<Feed>,
    troubles: Receiver<Trouble>,
}

fn no_sweeps() -> FollowOptions {
    FollowOptions { sweep_interval: Duration::MAX, ..FollowOptions::default() }
}

fn quick_sweeps() -> FollowOptions {
    FollowOptions { sweep_interval: Duration::from_millis(10), ..FollowOptions::default() }
}

fn follow(home: &TempDir, options: FollowOptions) -> Followed {
    let home = Home::at(home);
    Followed::new(Feed::in_memory().unwrap(), move || Stores::discover(&home), options)
}

impl Followed {
    fn new(
        feed: Feed,
        stores: impl Fn() -> Stores + Send + 'static,
        options: FollowOptions,
    ) -> Self {
        let (feed, (report, troubles)) = (Arc::new(feed), mpsc::channel());
        let (_following, _) = feed.follow(stores, options, move |it| _ = report.send(it)).unwrap();
        Self { _following, feed, troubles }
    }

    fn steps(&self) -> u64 {
        self.feed.list_sessions().unwrap().iter().map(|session| session.steps).sum()
    }

    #[track_caller]
    fn reaches(&self, expected: u64) {
        let started = Instant::now();
        while self.steps() < expected && started.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(2));
        }
        assert_eq!(self.steps(), expected);
    }
}

fn append(home: impl AsRef<Path>, below: &str, text: impl AsRef<[u8]>) -> PathBuf {
    let path = home.as_ref().join(below);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut file = File::options().append(true).create(true).open(&path).unwrap();
    file.write_all(text.as_ref()).unwrap();
    path
}

fn response(number: u64) -> String {
    let usage = json!({"input_tokens": 3, "output_tokens": 50});
    let message = json!({"id": format!("m{number}"), "model": "claude", "usage": usage});
    let record = json!({
        "type": "assistant", "isSidechain": false, "sessionId": "s", "message": message,
        "timestamp": "2027-01-02T00:00:00Z",
    });
    format!("{record}\n")
}

fn cases() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../harnesses/tests/cases")
}

fn copy_tree(from: &Path, to: &Path) {
    for entry in walkdir::WalkDir::new(from).into_iter().map(Result::unwrap) {
        if entry.file_type().is_file() {
            let below = entry.path().strip_prefix(from).unwrap().to_str().unwrap();
            append(to, below, fs::read(entry.path()).unwrap());
        }
    }
}

/// A write through a link in another folder raises no notification, as on macOS one to an open file.
#[test]
fn an_append_that_is_not_notified_is_read() {
    let (home, elsewhere) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    for number in 0..200 {
        let old = append(&home, &format!(".claude/projects/old/{number}.jsonl"), "");
        File::options()
            .write(true)
            .open(old)
            .unwrap()
            .set_modified(SystemTime::UNIX_EPOCH)
            .unwrap();
    }
    let transcript = append(&home, TRANSCRIPT, response(1));
    fs::hard_link(transcript, elsewhere.path().join("link")).unwrap();
    let followed = follow(&home, no_sweeps());
    for number in [2, 3] {
        append(&elsewhere, "link", response(number));
        followed.reaches(number);
    }
}

#[test]
fn appends_new_files_and_new_folders_are_read() {
    let home = TempDir::new().unwrap();
    append(&home, TRANSCRIPT, response(1));
    let followed = follow(&home, no_sweeps());
    followed.reaches(1);
    let places = [TRANSCRIPT, ".claude/projects/shop/t.jsonl", ".claude/projects/a/b/c/d/u.jsonl"];
    for (count, place) in (2..).zip([places, places].concat()) {
        let line = response(count);
        let (start, end) = line.split_at(40);
        append(&home, place, start);
        append(&home, place, end);
        followed.reaches(count);
    }
}

#[test]
fn every_agents_store_is_found_when_it_appears() {
    let homes = cases().read_dir().unwrap().map(|entry| entry.unwrap().path().join("home"));
    for case in homes.filter(|home| home.is_dir()) {
        let (home, staged) = (TempDir::new().unwrap(), TempDir::new().unwrap());
        let followed = follow(&home, no_sweeps());
        copy_tree(&case, staged.path());
        for entry in staged.path().read_dir().unwrap().map(Result::unwrap) {
            fs::rename(entry.path(), home.path().join(entry.file_name())).unwrap();
        }
        followed.reaches(follow(&home, no_sweeps()).steps());
    }
}

#[test]
fn a_store_that_is_only_listed_once_it_exists_is_found() {
    let home = TempDir::new().unwrap();
    fs::create_dir_all(home.path().join(".omp/profiles")).unwrap();
    let followed = follow(&home, no_sweeps());
    let message = json!({"role": "assistant", "usage": {"input": 5, "output": 5}});
    let at = "2027-01-02T00:00:00Z";
    let header = json!({"type": "session", "version": 3, "id": "s", "timestamp": at});
    let entry = json!({"type": "message", "id": "a", "timestamp": at, "message": message});
    append(&home, ".omp/profiles/work/agent/sessions/p/s.jsonl", format!("{header}\n{entry}\n"));
    followed.reaches(1);
}

#[test]
fn a_folder_that_is_replaced_is_watched_again() {
    let home = TempDir::new().unwrap();
    let followed = follow(&home, no_sweeps());
    let mut numbers = 1..;
    for folder in [".claude/projects/shop", ".claude/projects", ".claude"] {
        for is_renamed in [false, true] {
            for number in numbers.by_ref().take(2) {
                append(&home, TRANSCRIPT, response(number));
                followed.reaches(number);
            }
            let (folder, aside) = (home.path().join(folder), format!("aside-{}", numbers.start));
            match is_renamed {
                true => fs::rename(folder, home.path().join(aside)).unwrap(),
                false => fs::remove_dir_all(folder).unwrap(),
            }
        }
    }
    append(&home, TRANSCRIPT, response(13));
    followed.reaches(13);
}

#[test]
fn a_named_file_is_followed_beside_the_store() {
    let folder = TempDir::new().unwrap();
    let file = append(&folder, "s.jsonl", response(1));
    let feed = Feed::open(folder.path().join("store.db")).unwrap();
    let followed = Followed::new(feed, move || Stores::named([&file]), no_sweeps());
    append(&folder, "s.jsonl", response(2));
    followed.reaches(2);
    fs::rename(append(&folder, "draft", response(3)), folder.path().join("s.jsonl")).unwrap();
    followed.reaches(3);
}

#[test]
fn a_source_that_asks_to_be_revisited_is() {
    let home = TempDir::new().unwrap();
    let tokens = json!({"input": 5, "output": 5, "cache": {"read": 0, "write": 0}});
    let unfinished = json!({
        "id": "msg_1", "sessionID": "ses_1", "role": "assistant", "tokens": tokens,
        "time": {"created": 1_700_000_000_000_u64},
    });
    let storage = home.path().join(".local/share/opencode/storage");
    append(&storage, "session/p/ses_1.json", r#"{"time":{"created":1700000000000}}"#);
    let message = append(&storage, "message/ses_1/msg_1.json", unfinished.to_string());
    // An unfinished call counts once it has been left alone for an hour.
    let almost = SystemTime::now() - Duration::from_secs(3_599);
    File::options().write(true).open(message).unwrap().set_modified(almost).unwrap();
    follow(&home, no_sweeps()).reaches(1);
}

#[cfg(unix)]
#[test]
fn a_sweep_finds_what_raises_no_notification() {
    let (home, elsewhere) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let target = append(&elsewhere, "s.jsonl", response(1));
    fs::create_dir_all(home.path().join(".claude/projects/shop")).unwrap();
    std::os::unix::fs::symlink(target, home.path().join(TRANSCRIPT)).unwrap();
    let followed = follow(&home, quick_sweeps());
    append(&elsewhere, "s.jsonl", response(2));
    followed.reaches(2);
}

#[cfg(target_os = "linux")]
#[test]
fn when_watches_run_out_sweeps_take_over() {
    let home = TempDir::new().unwrap();
    append(&home, TRANSCRIPT, response(1));
    let followed = follow(&home, FollowOptions { max_watches: 0, ..no_sweeps() });
    append(&home, TRANSCRIPT, response(2));
    followed.reaches(2);
    assert!(matches!(Vec::from_iter(followed.troubles.try_iter())[..], [Trouble::Unwatched(_)]));
}

#[test]
fn a_refused_file_is_reported_once_and_stops_nothing() {
    let home = TempDir::new().unwrap();
    let followed = follow(&home, quick_sweeps());
    let task = append(&home, ".vscode-mock/global-storage/tasks/1/ui_messages.json", "{}");
    let Trouble::Refused(refused) = followed.troubles.recv_timeout(PATIENCE).unwrap() else {
        panic!("another trouble came first");
    };
    assert_eq!(refused.path, task);
    // A new store causes a sweep.
    append(&home, TRANSCRIPT, response(1));
    followed.reaches(1);
    assert!(followed.troubles.try_recv().is_err());
}
