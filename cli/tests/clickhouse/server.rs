//! A ClickHouse server with a folder and ports of its own.

use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

/// That of the user `ana`.
pub(crate) const PASSWORD: &str = r#"s3cret: "ü" @/#"#;

pub(crate) struct Server {
    pub(crate) folder: TempDir,
    pub(crate) port: u16,
    process: Option<Child>,
}

pub(crate) fn free_ports<const COUNT: usize>() -> [u16; COUNT] {
    let listeners = [(); COUNT].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    listeners.each_ref().map(|it| it.local_addr().unwrap().port())
}

impl Server {
    pub(crate) fn start() -> Self {
        Self::start_in(TempDir::new().unwrap(), free_ports(), "")
    }

    pub(crate) fn start_in(folder: TempDir, [http, tcp]: [u16; 2], more_settings: &str) -> Self {
        let config = include_str!("config.xml").replace("<!-- more -->", more_settings);
        let config = config.replace("{http}", &http.to_string()).replace("{tcp}", &tcp.to_string());
        fs::write(folder.path().join("config.xml"), config).unwrap();
        let mut server = Self { folder, port: http, process: None };
        server.restart();
        server
    }

    pub(crate) fn restart(&mut self) {
        self.kill();
        let (folder, started) = (self.folder.path(), Instant::now());
        let log = File::create(folder.join("log")).unwrap();
        let mut command = Command::new("/usr/sbin/clickhouse-server");
        command.arg("--config-file=config.xml").current_dir(folder).env("HOME", folder);
        command.stdout(log.try_clone().unwrap()).stderr(log);
        self.process = Some(command.spawn().expect("install Debian's clickhouse-server"));
        while TcpStream::connect(("127.0.0.1", self.port)).is_err() {
            assert!(
                started.elapsed().as_secs() < 90,
                "{:?}",
                fs::read_to_string(folder.join("log"))
            );
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    pub(crate) fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }

    pub(crate) fn url(&self, user: &str) -> String {
        format!("http://{user}@127.0.0.1:{}/stepfeed", self.port)
    }

    /// Runs statements in the database `stepfeed`, and returns the last one's result.
    pub(crate) fn run(&self, statements: &str) -> String {
        let post = |database: &str, statement: &str| {
            let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
            let numbers = "output_format_json_quote_64bit_integers=0";
            let url = format!("http://127.0.0.1:{}/?database={database}&{numbers}", self.port);
            let mut reply = config.build().new_agent().post(url).send(statement).unwrap();
            let text = reply.body_mut().read_to_string().unwrap();
            assert!(reply.status().is_success(), "{statement}: {text}");
            text
        };
        post("default", "CREATE DATABASE IF NOT EXISTS stepfeed");
        let statements = statements.split_inclusive(";\n").filter(|it| !it.trim().is_empty());
        statements.fold(String::new(), |_, statement| post("stepfeed", statement))
    }

    pub(crate) fn rows(&self, query: &str) -> Vec<Value> {
        let query = query.trim().trim_end_matches(';');
        let lines = self.run(&format!("{query} FORMAT JSONEachRow"));
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub(crate) fn count(&self, table: &str) -> u64 {
        self.run(&format!("SELECT count() FROM {table}")).trim().parse().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}
