//! Closing the terminal of `serve` or `watch`.

use crate::process::{Home, Process};

const STORE: &str = ".local/share/stepfeed/store.db";

fn wait_for_import(home: &Home, process: &Process, command: &str) {
    if command == "watch" {
        return assert!(process.err.line().starts_with("Watching"));
    }
    let line = process.out.line();
    let (origin, token) = line[line.find("http://").unwrap()..].split_once("/?token=").unwrap();
    let answer = home.command("curl").args(["-sf", "--oauth2-bearer", token, origin]).output();
    assert!(answer.unwrap().status.success());
}

#[test]
fn after_a_hangup_the_stores_one_file_holds_every_step() {
    for command in ["serve --listen 0", "watch"] {
        let home = Home::new();
        (0..3).for_each(|number| home.step("shop", &number.to_string(), 0, 0, 100));
        let mut process = home.stepfeed(command);
        wait_for_import(&home, &process, command);
        // The shell sends one, and the kernel another.
        assert_eq!(process.signal("HUP").signal("HUP").ending(), (Some(0), String::new()));

        assert!(!home.path(&format!("{STORE}-wal")).exists(), "{command}");
        std::fs::copy(home.path(STORE), home.path("copy.db")).unwrap();
        std::fs::create_dir(home.path("empty")).unwrap();
        let steps = home.stepfeed("steps --db copy.db --home empty --format ndjson");
        assert_eq!(steps.out.rest().len(), 3, "{command}");
    }
}

#[test]
fn under_nohup_a_hangup_is_still_ignored() {
    let home = Home::new();
    let arguments = [env!("CARGO_BIN_EXE_stepfeed"), "watch", "--format", "ndjson"];
    let mut watch = Process::start(home.command("nohup").args(arguments));
    wait_for_import(&home, &watch, "watch");
    watch.signal("HUP");
    home.step("shop", "later", 0, 0, 100);
    assert!(watch.out.line().contains("later"));
}
