//! Each fault gives a clear message, and the next run ends right.

use std::fs;
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::machine::Machine;
use crate::relay::{Relay, Request};
use crate::server::{PASSWORD, Server, free_ports};

/// Three inserts.
const MANY_CALLS: usize = 32_000;

/// Runs a command that fails, while `interfere` handles its requests.
fn fails_while(machine: &Machine, words: &str, expected: &str, interfere: impl FnOnce() + Send) {
    std::thread::scope(|scope| {
        scope.spawn(interfere);
        machine.fails(words, expected);
    });
}

fn second_insert(relay: &Relay) -> Request {
    relay.until("INSERT").pass_on();
    relay.until("INSERT")
}

/// Returns how many calls the push sent.
fn ends_right(machine: &Machine, relay: Relay, server: &Server, calls: usize) -> usize {
    let url = relay.url();
    relay.step_aside();
    let sent = machine.run(&format!("push {url}"));
    assert_eq!(server.count("stepfeed_calls"), calls as u64);
    machine.assert_sums_of(server);
    sent.split(' ').nth(1).unwrap().replace(',', "").parse().unwrap()
}

#[test]
#[ignore = "needs clickhouse-server"]
fn a_push_that_is_killed_after_the_server_took_a_batch_goes_on() {
    let (machine, server) = (Machine::with_calls(MANY_CALLS), Server::start());
    let relay = Relay::to(server.port);
    let mut push = machine.command(&format!("push {}", relay.url())).spawn().unwrap();
    let unanswered = second_insert(&relay);
    unanswered.ask();
    push.kill().unwrap();
    push.wait().unwrap();

    let (taken, sent) =
        (server.count("stepfeed_calls"), ends_right(&machine, relay, &server, MANY_CALLS));
    assert!(sent < MANY_CALLS && sent + taken as usize > MANY_CALLS, "{taken} and {sent}");
}

#[test]
#[ignore = "needs clickhouse-server"]
fn a_server_that_is_killed_in_an_insert_gets_the_rest_later() {
    let (machine, mut server) = (Machine::with_calls(MANY_CALLS), Server::start());
    let relay = Relay::to(server.port);
    fails_while(&machine, &format!("push {}", relay.url()), "the connection broke", || {
        let request = second_insert(&relay);
        let _half_sent = request.begin(4 << 20);
        server.kill();
    });
    machine.fails(&format!("push {}", server.url("default")), "cannot connect");
    server.restart();
    assert!(ends_right(&machine, relay, &server, MANY_CALLS) < MANY_CALLS);
}

#[test]
#[ignore = "needs clickhouse-server"]
fn an_insert_that_fails_or_is_not_answered_is_sent_again() {
    let (machine, server) = (Machine::with_calls(300), Server::start());
    let relay = Relay::to(server.port);
    let push = format!("push {}", relay.url());
    let full = "Code: 243, e.displayText() = DB::Exception: Not enough free disk space to reserve: \
        0.00 B available, 1.00 MiB requested, e.what() = DB::Exception";
    let late = "Code: 241. DB::Exception: Memory limit exceeded. (MEMORY_LIMIT_EXCEEDED)\n";
    for (status, text, expected) in [
        (500, full, "the server's disk is full: Not enough free disk space"),
        (200, late, "failed with code 241: Memory limit exceeded"),
        (200, "<html>Welcome</html>", "not from ClickHouse"),
        (502, "Bad Gateway", "status 502"),
        (307, "", "status 307"),
    ] {
        fails_while(&machine, &push, expected, || relay.until("INSERT").answer(status, text));
    }
    let mut unanswered = None;
    fails_while(&machine, &format!("{push} --timeout 3"), "did not answer in time", || {
        unanswered = Some(relay.until("INSERT"));
    });
    assert_eq!(ends_right(&machine, relay, &server, 300), 300);
}

#[test]
#[ignore = "needs clickhouse-server"]
fn a_pull_that_fails_after_its_status_is_not_taken_for_whole() {
    let (machine, server) = (Machine::with_calls(8_000), Server::start());
    let (team, relay) = (Machine::empty(), Relay::to(server.port));
    team.fails(&format!("pull {}", server.url("default")), "nothing has been pushed");
    machine.run(&format!("push {}", server.url("default")));

    team.fails(&format!("pull {}", server.url("limited")), "code 396: Limit for result exceeded");
    assert!(!team.rows("daily").is_empty(), "the error came before the status");
    fails_while(&team, &format!("pull {}", relay.url()), "the connection broke", || {
        relay.until("SELECT *").pass_on();
        let calls = relay.until("SELECT *");
        let reply = calls.ask();
        calls.send(&reply[..reply.len() / 2]);
    });
    team.run(&format!("pull {}", server.url("reader")));
    team.assert_reports_as(&machine);
}

#[test]
#[ignore = "needs clickhouse-server"]
fn a_wrong_password_and_a_read_only_user_are_named() {
    let (mut machine, server) = (Machine::with_calls(50), Server::start());
    machine.fails(&format!("push {}", server.url("reader")), "read-only");

    let push = format!("push {}", server.url("ana"));
    machine.configure(&format!("clickhouse_password = '{PASSWORD}'"));
    machine.variables.push(("STEPFEED_CLICKHOUSE_PASSWORD", "hunter2".into()));
    assert!(!machine.fails(&push, "refused the user or the password").contains("hunter2"));
    machine.variables.clear();
    assert!(machine.run(&push).starts_with("Sent 50 calls"));
    machine.configure("");
    machine.fails(&format!("push --all {}", server.url("reader")), "read-only");
    assert_eq!(server.count("stepfeed_calls"), 50);
}

#[test]
#[ignore = "needs clickhouse-server and openssl"]
fn a_certificate_must_be_trusted_and_name_the_host() {
    let folder = TempDir::new().unwrap();
    let new = "req -x509 -newkey rsa:2048 -nodes -days 2";
    for words in [
        format!("{new} -subj /CN=authority -keyout authority.key -out authority.pem"),
        format!(
            "{new} -subj /CN=localhost -keyout server.key -out server.pem -CA authority.pem \
            -CAkey authority.key -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE"
        ),
    ] {
        let mut openssl = Command::new("openssl");
        openssl.args(words.split(' ')).current_dir(&folder).stderr(Stdio::null());
        assert!(openssl.status().unwrap().success());
    }
    let [http, tcp, https] = free_ports();
    let settings = format!(
        "<https_port>{https}</https_port><openSSL><server><certificateFile>server.pem</certificateFile>\
        <privateKeyFile>server.key</privateKeyFile><verificationMode>none</verificationMode></server></openSSL>"
    );
    let server = Server::start_in(folder, [http, tcp], &settings);
    let url = format!("https://ana@localhost:{https}/stepfeed");

    let [mut machine, mut team] = [Machine::with_calls(500), Machine::empty()];
    machine.fails(&format!("push {url}"), "UnknownIssuer");
    for it in [&mut machine, &mut team] {
        fs::copy(server.folder.path().join("authority.pem"), it.path("roots.pem")).unwrap();
        it.variables = vec![
            ("SSL_CERT_FILE", "roots.pem".into()),
            ("STEPFEED_CLICKHOUSE_PASSWORD", PASSWORD.into()),
        ];
    }
    machine.fails(&format!("push {}", url.replace("localhost", "127.0.0.1")), "not valid for name");
    machine.run(&format!("push {url}"));
    team.run(&format!("pull {url}"));
    team.assert_reports_as(&machine);
}
