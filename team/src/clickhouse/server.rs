//! Requests to ClickHouse's HTTP interface.

use std::fmt;
use std::io::{Read, Write};
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use ureq::Agent;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use super::address::Address;
use super::error::{Error, Result, excerpt, of_reading, of_transport};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
/// Enough for any error, and for a list of tables.
pub(super) const SHORT_REPLY_BYTES: u64 = 64 << 10;

/// Which records are carried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Those that are new or changed since this store last did so with this database.
    New,
    /// All of them, as is needed after rows were deleted on the server.
    All,
}

/// A ClickHouse database, and the way to it. It follows no redirect.
pub struct Server {
    pub(super) address: Address,
    password: String,
    timeout: Duration,
    agent: Agent,
}

impl Server {
    /// Makes no connection yet. Certificates are checked against the system's roots.
    ///
    /// # Errors
    /// If the password would leave this machine unencrypted.
    pub fn new(address: Address, password: Option<&str>) -> Result<Self> {
        let password = password.unwrap_or_default().to_owned();
        if !(password.is_empty() || address.is_encrypted || address.is_loopback()) {
            return Err(Error::Unencrypted);
        }
        let mut config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .user_agent(concat!("stepfeed/", env!("CARGO_PKG_VERSION")));
        if address.is_loopback() {
            // A proxy from the environment would carry the password off this machine.
            config = config.proxy(None);
        }
        if address.is_encrypted {
            config = config.tls_config(tls());
        }
        Ok(Self { address, password, timeout: DEFAULT_TIMEOUT, agent: config.build().new_agent() })
    }

    /// Sets how long the server may be silent: a minute by default, and a day at most.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout: timeout.min(Duration::from_secs(86_400)), ..self }
    }

    /// Runs a statement in the database, and returns its short result.
    pub(super) fn run(&self, statement: &str) -> Result<String> {
        self.short_result(self.stream(statement)?)
    }

    /// Runs a statement for which the database need not exist.
    pub(super) fn run_outside(&self, statement: &str) -> Result<String> {
        self.short_result(self.request(&[], statement.as_bytes(), false)?)
    }

    /// The result may end in an error, since the status is sent before it is complete.
    pub(super) fn stream(&self, query: &str) -> Result<Box<dyn Read>> {
        self.request(&[("database", &self.address.database)], query.as_bytes(), false)
    }

    /// Makes the body of an insert. Compressing pays only where there is a network.
    pub(super) fn pack(&self, rows: Vec<u8>) -> std::io::Result<Vec<u8>> {
        if !self.compresses() {
            return Ok(rows);
        }
        let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
        packed.write_all(&rows)?;
        packed.finish()
    }

    fn compresses(&self) -> bool {
        self.address.is_encrypted || !self.address.is_loopback()
    }

    /// The rows are data in the body, and never a part of the statement.
    pub(super) fn insert(&self, statement: &str, packed_rows: &[u8]) -> Result<()> {
        let parameters = [
            ("database", &*self.address.database),
            ("query", statement),
            // A cluster would otherwise answer before its shards have the rows.
            ("insert_distributed_sync", "1"),
        ];
        match self.short_result(self.request(&parameters, packed_rows, self.compresses())?)?.trim()
        {
            "" => Ok(()),
            other => Err(self.error_in(other)),
        }
    }

    fn request(
        &self,
        parameters: &[(&str, &str)],
        body: &[u8],
        is_packed: bool,
    ) -> Result<Box<dyn Read>> {
        let login = BASE64_STANDARD.encode(format!("{}:{}", self.address.user, self.password));
        let mut request = (self.agent.post(self.address.server() + "/"))
            .query_pairs(parameters.iter().copied())
            .header("Authorization", format!("Basic {login}"))
            .header("Accept-Encoding", if self.compresses() { "gzip" } else { "identity" });
        if is_packed {
            request = request.header("Content-Encoding", "gzip");
        }
        let timeout = Some(self.timeout);
        let request = request.config().timeout_resolve(timeout).timeout_connect(timeout);
        let request = request.timeout_per_read(timeout).timeout_per_write(timeout).build();

        let (head, body) = request.send(body).map_err(of_transport)?.into_parts();
        let reply: Box<dyn Read> = match head.headers.get("Content-Encoding") {
            Some(encoding) if encoding == "gzip" => {
                Box::new(MultiGzDecoder::new(body.into_reader()))
            }
            _ => Box::new(body.into_reader()),
        };
        if head.status.is_success() {
            return Ok(reply);
        }
        Err(match self.short_result(reply) {
            Err(error) => error,
            Ok(_) if head.status == 401 => Error::Login,
            Ok(text) => self.error_in(&format!("status {}; {text}", head.status)),
        })
    }

    fn short_result(&self, reply: impl Read) -> Result<String> {
        let mut bytes = Vec::new();
        let outcome = reply.take(SHORT_REPLY_BYTES).read_to_end(&mut bytes);
        let text = String::from_utf8_lossy(&bytes).into_owned();
        match Error::in_reply(&text) {
            Some(_) => Err(self.error_in(&text)),
            None => outcome.map(|_| text).map_err(of_reading),
        }
    }

    /// The error for a text that came in the place of a result.
    pub(super) fn error_in(&self, text: &str) -> Error {
        let without_password = |text: String| match self.password.as_str() {
            "" => text,
            password => text.replace(password, "***"),
        };
        // The code is read first, since a short password could be a part of its words.
        match (Error::in_reply(text), without_password(text.to_owned())) {
            (Some(error @ (Error::Login | Error::Missing)), _) => error,
            (_, text) => {
                Error::in_reply(&text).unwrap_or_else(|| Error::NotClickHouse(excerpt(&text)))
            }
        }
    }
}

#[allow(
    deprecated,
    reason = "ring has no post-quantum key exchange, but builds far faster than aws-lc"
)]
fn tls() -> TlsConfig {
    let roots = rustls_native_certs::load_native_certs().certs;
    let roots = Vec::from_iter(roots.iter().map(|root| Certificate::from_der(root).to_owned()));
    TlsConfig::builder()
        .root_certs(RootCerts::new_with_certs(&roots))
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .build()
}

impl fmt::Debug for Server {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Server").field("address", &self.address).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_neither_sent_in_the_clear_nor_repeated() {
        let new = |url: &str, password| Server::new(url.parse().unwrap(), password);
        assert!(matches!(new("http://db.example", Some("hunter2")), Err(Error::Unencrypted)));
        assert!(new("http://db.example", None).is_ok());

        let server = new("http://localhost", Some("hunter2")).unwrap();
        for reply in ["no hunter2 here", "Code: 62. DB::Exception: Syntax error at hunter2"] {
            let shown = format!("{} {server:?}", server.error_in(reply));
            assert!(shown.contains("***") && !shown.contains("hunter2"), "{shown}");
        }
    }
}
