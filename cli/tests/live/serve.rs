//! `stepfeed serve`, seen through curl.

use serde_json::Value;
use stepfeed_contract::{ReadReply, Success};

use crate::process::{Home, Process};

struct Served {
    process: Process,
    origin: String,
    token: String,
}

fn serve(home: &Home, args: &str) -> Served {
    let process = home.stepfeed(format!("serve --listen 0 {args}").trim());
    let line = process.out.line();
    let (origin, token) =
        line[line.find("http://127.0.0.1:").unwrap()..].split_once("/?token=").unwrap();
    Served { process, origin: origin.to_owned(), token: token.to_owned() }
}

impl Served {
    fn call(&self, home: &Home, method: &str) -> Process {
        let mut curl = home.command("curl");
        curl.args(["-sSN", "-D", "/dev/stderr", "--oauth2-bearer", &self.token]);
        curl.args(["-d", &format!(r#"{{"method":"{method}"}}"#), &format!("{}/rpc", self.origin)]);
        let curl = Process::start(&mut curl);
        assert_eq!(curl.err.line(), "HTTP/1.1 200 OK");
        curl
    }

    fn read(&self, home: &Home) -> ReadReply {
        let body = self.call(home, "usage.steps.read").out.line();
        serde_json::from_str::<Success<_>>(&body).unwrap().result
    }
}

#[test]
fn it_serves_what_agents_write_and_ends_cleanly_on_a_signal() {
    let home = Home::new();
    home.step("shop", "first", 0, 0, 100);
    let mut last = None;
    for (count, signal) in [(1, "INT"), (2, "TERM")] {
        let mut served = serve(&home, "");
        let page = served.read(&home);
        assert_eq!(page.rows.len(), count);
        let identity = (served.token.clone(), page.through);
        assert!(last.is_none_or(|last| last == identity), "a restart keeps tokens and cursors");

        let mut stream = served.call(&home, "usage.steps.subscribe");
        home.step("shop", signal, 0, 0, 100);
        let notice = stream.out.line();
        let through = served.read(&home).through;
        assert_eq!(notice, format!(r#"data: {{"through":"{through}"}}"#));

        assert_eq!(served.process.signal(signal).ending(), (Some(0), String::new()));
        assert_eq!(stream.ending().0, Some(0));
        last = Some((served.token.clone(), through));
    }
}

#[test]
fn another_process_commits_are_notified() {
    let home = Home::new();
    std::fs::create_dir(home.path("empty")).unwrap();
    // The store lies in the folder that is read, where looking at it must not drop its locks.
    let served = serve(&home, "empty --db empty/shared.db");
    let stream = served.call(&home, "usage.steps.subscribe");
    for count in 1..=2 {
        home.step("shop", &count.to_string(), 0, 0, 100);
        assert_eq!(home.stepfeed("steps --db empty/shared.db").ending().0, Some(0));
        while !stream.out.line().starts_with("data:") {}
        assert_eq!(served.read(&home).rows.len(), count);
    }
}

#[test]
fn a_trial_leaves_no_file() {
    let home = Home::new();
    let mut served = serve(&home, "--demo");
    assert!(!served.read(&home).rows.is_empty());
    assert_eq!(served.process.signal("INT").ending().0, Some(0));
    assert_eq!(home.path("").read_dir().unwrap().count(), 0);
}

#[test]
fn an_address_that_will_not_do_is_explained() {
    let home = Home::new();
    let served = serve(&home, "--demo");
    let taken = served.origin.replace("http://127.0.0.1", "localhost");
    for (address, status, hint) in
        [(&*taken, 1, "--listen 0"), ("0.0.0.0:0", 2, "loopback"), ("soon", 2, "127.0.0.1:8080")]
    {
        let ending = home.stepfeed(&format!("serve --demo --listen {address}")).ending();
        assert!(ending.0 == Some(status) && ending.1.contains(hint), "{ending:?}");
    }
}

#[test]
fn the_walk_through_in_the_manual_works() {
    let manual = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/serve.md");
    let manual = std::fs::read_to_string(manual).unwrap();
    let (_, section) = manual.split_once("## A walk-through").unwrap();
    let blocks = section.split("\n## ").next().unwrap().split("```sh\n").skip(1);
    let script: String = blocks.map(|block| block.split("```").next().unwrap()).collect();

    let home = Home::new();
    let binary = env!("CARGO_BIN_EXE_stepfeed");
    let script = script.replace("stepfeed serve", &format!("'{binary}' serve"));
    let mut shell = Process::start(home.command("sh").args(["-ec", &script]));
    assert_eq!(shell.ending(), (Some(0), String::new()));

    let parse = |line: String| serde_json::from_str(line.trim_start_matches("data: ")).ok();
    let answers: Vec<Value> = shell.out.rest().into_iter().filter_map(parse).collect();
    let [page, announced, notice, news, refusal] = &answers[..] else { panic!("{answers:?}") };
    assert_eq!(page["result"]["rows"].as_array().unwrap().len(), 1);
    assert_eq!(announced["result"], *notice);
    assert_eq!(news["result"]["rows"][0]["step_ref"], "run-1#plan#1");
    assert_eq!(refusal["code"], "range_too_large");
}

#[test]
fn its_breaks_are_the_records_of_the_command() {
    let home = Home::new();
    home.step("shop", "m1", 200, 0, 30_000);
    home.step("shop", "m2", 100, 0, 31_000);
    home.step("shop", "m3", 99, 2_000, 30_000);
    let served = serve(&home, "");
    let reply: Value =
        serde_json::from_str(&served.call(&home, "usage.cache.breaks").out.line()).unwrap();

    let printed = home.stepfeed("breaks --format ndjson").out.rest();
    let printed: Vec<Value> = printed.iter().map(|it| serde_json::from_str(it).unwrap()).collect();
    assert_eq!(printed.len(), 2);
    assert_eq!(reply["result"]["breaks"], Value::from(printed));
}
