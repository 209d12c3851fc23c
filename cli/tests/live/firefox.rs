//! One tab of headless Firefox, driven through its Marionette protocol.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::process::{Home, Process, eventually};

/// It picks a free port, and reaches no other host.
const SETTINGS: &str = r#"user_pref("marionette.port", 0);
user_pref("network.dns.forceResolve", "127.0.0.1");
user_pref("network.proxy.type", 0);"#;

pub(crate) struct Firefox {
    connection: BufReader<TcpStream>,
    _process: Process,
    _profile: Home,
}

impl Firefox {
    /// Starts the program that `FIREFOX` names, or else `firefox-esr`.
    pub(crate) fn start() -> Self {
        let (profile, program) = (Home::new(), std::env::var("FIREFOX"));
        std::fs::write(profile.path("user.js"), SETTINGS).unwrap();
        let mut command = profile.command(program.as_deref().unwrap_or("firefox-esr"));
        command
            .args(["--headless", "--marionette", "--no-remote", "--profile"])
            .arg(profile.path(""));
        let process = Process::start(&mut command);
        let port = eventually("Firefox listens", || {
            std::fs::read_to_string(profile.path("MarionetteActivePort"))
                .ok()?
                .trim()
                .parse::<u16>()
                .ok()
        });
        let connection = BufReader::new(TcpStream::connect(("127.0.0.1", port)).unwrap());
        let mut firefox = Self { connection, _process: process, _profile: profile };
        firefox.receive();
        firefox.call("WebDriver:NewSession", json!({}));
        firefox
    }

    /// A message is its length, a colon, and JSON.
    fn receive(&mut self) -> Value {
        let mut length = Vec::new();
        self.connection.read_until(b':', &mut length).unwrap();
        let length = String::from_utf8(length).unwrap().trim_end_matches(':').parse().unwrap();
        serde_json::from_reader(self.connection.by_ref().take(length)).unwrap()
    }

    /// The command's value. Null if it fails.
    fn call(&mut self, method: &str, params: Value) -> Value {
        let command = json!([0, 1, method, params]).to_string();
        write!(self.connection.get_mut(), "{}:{command}", command.len()).unwrap();
        self.receive()[3]["value"].take()
    }

    pub(crate) fn open(&mut self, url: &str) {
        self.call("WebDriver:Navigate", json!({"url": url}));
    }

    /// The value of a JavaScript expression, in which `$` finds an element. Null if it fails.
    pub(crate) fn eval(&mut self, code: &str) -> Value {
        let script =
            format!("const $ = selector => document.querySelector(selector); return ({code});");
        self.call("WebDriver:ExecuteScript", json!({"script": script, "args": []}))
    }

    #[track_caller]
    pub(crate) fn wait_until(&mut self, condition: &str) {
        eventually(condition, || (self.eval(&format!("!!({condition})")) == true).then_some(()));
    }

    #[track_caller]
    pub(crate) fn click(&mut self, selector: &str) {
        let found =
            self.call("WebDriver:FindElement", json!({"using": "css selector", "value": selector}));
        let id = found.as_object().and_then(|it| it.values().next()).unwrap();
        self.call("WebDriver:ElementClick", json!({"id": id}));
    }
}
