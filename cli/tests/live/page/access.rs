//! Getting in, staying in, and what other servers get to see.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};

use serde_json::json;

use super::*;
use crate::firefox::Firefox;

/// Another web server on this machine, whose page has a link. Gives its port, and each line that it is sent.
fn other_server(link: &str) -> (u16, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (port, (sender, lines)) = (listener.local_addr().unwrap().port(), mpsc::channel());
    let page = format!("<a id=link href='{link}'>stepfeed</a>");
    let answer = format!(
        "HTTP/1.0 200 OK\r\nContent-Type: text/html\r\nContent-Length: {}\r\n\r\n{page}",
        page.len()
    );
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let (sender, answer) = (sender.clone(), answer.clone());
            // A browser opens spare connections, and sends nothing on them.
            std::thread::spawn(move || {
                let head = BufReader::new(&stream).lines().map_while(Result::ok);
                head.take_while(|line| !line.is_empty()).for_each(|line| _ = sender.send(line));
                let _ = stream.write_all(answer.as_bytes());
            });
        }
    });
    (port, lines)
}

fn assert_no_secret_in(lines: &Receiver<String>, served: &Served, root: &str) {
    let (seen, token) =
        (lines.try_iter().collect::<Vec<_>>().join("\n"), served.link.split('=').nth(1).unwrap());
    assert!(seen.contains("GET /breaks ") && !seen.to_lowercase().contains("cookie:"), "{seen}");
    assert!(!seen.contains(token) && !seen.contains(root), "{seen}");
}

#[test]
#[ignore = "needs Chromium"]
fn the_link_works_from_another_site_and_other_servers_get_nothing() {
    let (_turn, home) = (take_turn(), Home::new());
    let (served, mut browser) = (serve(&home, "--demo"), Browser::start());
    let (port, lines) = other_server(&served.link);
    browser.open(&format!("http://localhost:{port}/"));
    browser.wait_until("$('#link')");
    browser.follow("#link");
    browser.wait_until(&format!("$('#headline') && {IS_LIVE}"));
    assert_eq!(browser.eval("location.search"), "", "the token leaves the address bar");

    let root = browser.eval("$('header').dataset.root");
    browser.eval(&format!("location.assign('http://127.0.0.1:{port}/breaks')"));
    browser.wait_until("$('#link')");
    assert_eq!(browser.eval("document.cookie + localStorage.length"), "0");
    assert_no_secret_in(&lines, &served, root.as_str().unwrap());
}

#[test]
#[ignore = "needs Firefox"]
fn the_link_and_a_saved_file_work_in_firefox() {
    let (_turn, home) = (take_turn(), Home::new());
    write_steps(&home, 1..=450);
    let (served, mut firefox) = (serve(&home, ""), Firefox::start());
    let (port, lines) = other_server(&served.link);
    firefox.open(&format!("http://localhost:{port}/"));
    firefox.click("#link");
    firefox.wait_until(&format!("$('#headline') && {IS_LIVE}"));
    write_steps(&home, 451..=451);
    firefox.wait_until("$('hgroup').textContent.includes('451 steps')");
    let root = firefox.eval("$('header').dataset.root");
    firefox.open(&format!("http://127.0.0.1:{port}/breaks"));
    assert_no_secret_in(&lines, &served, root.as_str().unwrap());

    firefox.open(&home.save("session shop"));
    assert_eq!(firefox.eval("document.querySelectorAll('tr[id^=step-]').length"), 451);
    assert_eq!(
        firefox.eval("getComputedStyle($('.card')).borderRadius"),
        "10px",
        "its style applies"
    );
    firefox.click("#breaks tbody a");
    firefox.wait_until("$('tr.broken:target')?.getBoundingClientRect().top < innerHeight");
    firefox.open(&home.save("report"));
    assert!(
        firefox.eval("$('#trend .spent path').getBoundingClientRect().height").as_f64()
            > Some(50.0)
    );
}

#[test]
#[ignore = "needs Chromium"]
fn a_missing_or_old_token_and_a_wrong_address_are_explained() {
    let (_turn, home) = (take_turn(), Home::new());
    let (mut served, mut browser) = (serve(&home, "--demo"), Browser::start());
    let is_locked = "$('h1')?.textContent == 'Open the link that stepfeed printed'";
    for address in ["/", "/?token=0123456789abcdef0123456789abcdef"] {
        browser.open(&format!("{}{address}", served.origin));
        browser.wait_until(&format!("{is_locked} && location.href.endsWith({address:?})"));
    }
    browser.open(&served.link);
    browser.wait_until(IS_LIVE);
    // Once the link has been opened, an address can be typed without its root.
    for (address, heading) in [("/nowhere", "Nothing at this address"), ("/breaks", "Cache breaks")]
    {
        browser.open(&format!("{}{address}", served.origin));
        browser.wait_until(&format!("$('h1')?.textContent == {heading:?}"));
    }

    // A store in memory has a new token at each start.
    served.process.signal("TERM").ending();
    let _again =
        serve(&home, &format!("--demo --listen {}", browser.eval("Number(location.port)")));
    browser.wait_until(&format!("{is_locked} && $('#connection').className == 'locked'"));
}

#[test]
#[ignore = "needs Chromium"]
fn everything_but_the_updates_works_without_scripts() {
    let (_turn, home) = (take_turn(), Home::new());
    let (served, mut browser) = (serve(&home, "--demo"), Browser::start());
    browser.call("Emulation.setScriptExecutionDisabled", json!({"value": true}));
    browser.open(&served.link);
    browser.wait_until("$('#headline') && document.readyState == 'complete'");
    assert!(browser.text("#connection").starts_with("as of "));
    browser.click("#filters summary");
    browser.type_in("[name=harness]", "codex");
    browser.follow(".fields button");
    browser.follow("#recent tbody a");
    assert_eq!(browser.text("#facts dd"), "codex");
}
