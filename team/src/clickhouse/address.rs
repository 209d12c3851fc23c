//! Where a database is.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use percent_encoding::percent_decode_str;
use ureq::http::Uri;

/// A server, a user and a database, as in `https://ana@host:8443/DATABASE`.
///
/// Without them, the port is ClickHouse's own (8443, or 8123 for `http`), the user `default` and
/// the database `stepfeed`.
///
/// ```
/// use stepfeed_team::clickhouse::Address;
///
/// let address: Address = "https://ana@clickhouse.example".parse()?;
/// assert_eq!(address.to_string(), "https://clickhouse.example:8443/stepfeed");
/// # Ok::<(), stepfeed_team::clickhouse::InvalidAddress>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub(super) is_encrypted: bool,
    host: String,
    port: u16,
    pub(super) user: String,
    /// Letters, digits, `_` and `-`, so it needs no escaping anywhere.
    pub(super) database: String,
}

/// Why a text is no address. It never quotes the text, which may hold a password.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidAddress {
    /// It is no HTTP or HTTPS URL.
    #[error(
        "the address must look like https://host:8443/DATABASE, or http://localhost:8123/DATABASE"
    )]
    NoUrl,
    /// It has a password, which process lists and shell histories would show.
    #[error("the address must not hold a password")]
    HasPassword,
    /// It has a query or a fragment.
    #[error("the address must end with the database's name, and have no ? or #")]
    HasQuery,
    /// The database's name has other characters than those allowed.
    #[error("the database's name can have only letters, digits, _ and -")]
    Database,
}

impl Address {
    pub(super) fn is_loopback(&self) -> bool {
        let address = self.host.trim_matches(['[', ']']).parse();
        self.host == "localhost" || address.is_ok_and(|it: IpAddr| it.is_loopback())
    }

    pub(super) fn server(&self) -> String {
        let scheme = if self.is_encrypted { "https" } else { "http" };
        format!("{scheme}://{}:{}", self.host, self.port)
    }
}

impl FromStr for Address {
    type Err = InvalidAddress;

    fn from_str(text: &str) -> Result<Self, InvalidAddress> {
        let (scheme, rest) = text.trim().split_once("://").ok_or(InvalidAddress::NoUrl)?;
        // The last `@`, so that no part of a password is taken for the host, whatever it holds.
        let (user, rest) = rest.rsplit_once('@').unwrap_or(("default", rest));
        if user.contains(':') {
            return Err(InvalidAddress::HasPassword);
        }
        if text.contains(['?', '#']) {
            return Err(InvalidAddress::HasQuery);
        }
        let is_encrypted = match scheme.to_ascii_lowercase().as_str() {
            "https" => true,
            "http" => false,
            _ => return Err(InvalidAddress::NoUrl),
        };
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let uri: Uri = format!("http://{authority}").parse().or(Err(InvalidAddress::NoUrl))?;
        let host = uri.host().filter(|it| !it.is_empty()).ok_or(InvalidAddress::NoUrl)?;
        let port = match uri.port_u16() {
            Some(port) => port,
            None if authority != host => return Err(InvalidAddress::NoUrl),
            None if is_encrypted => 8443,
            None => 8123,
        };
        let database =
            Some(path.trim_end_matches('/')).filter(|it| !it.is_empty()).unwrap_or("stepfeed");
        if !database.chars().all(|it| it.is_ascii_alphanumeric() || matches!(it, '_' | '-')) {
            return Err(InvalidAddress::Database);
        }
        Ok(Self {
            is_encrypted,
            host: host.to_ascii_lowercase(),
            port,
            user: percent_decode_str(user).decode_utf8_lossy().into_owned(),
            database: database.to_owned(),
        })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.server(), self.database)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_read_as_people_type_it() {
        for (text, shown, user, is_loopback) in [
            (" HTTP://LocalHost/ ", "http://localhost:8123/stepfeed", "default", true),
            ("http://[::1]:9/a-b/", "http://[::1]:9/a-b", "default", true),
            (
                "https://ana%40x.example@db.example:443/t",
                "https://db.example:443/t",
                "ana@x.example",
                false,
            ),
            ("http://127.0.0.1.example/t", "http://127.0.0.1.example:8123/t", "default", false),
            ("http://localhost@db.example", "http://db.example:8123/stepfeed", "localhost", false),
        ] {
            let address: Address = text.parse().unwrap();
            assert_eq!((&*address.to_string(), &*address.user), (shown, user));
            assert_eq!(address.is_loopback(), is_loopback, "{text}");
        }
    }

    #[test]
    fn a_near_miss_is_refused_with_its_cause() {
        for (text, expected) in [
            ("db.example:8443", InvalidAddress::NoUrl),
            ("tcp://db.example:9000", InvalidAddress::NoUrl),
            ("https://db.example:99999/t", InvalidAddress::NoUrl),
            ("https://", InvalidAddress::NoUrl),
            ("https://ana:p/a#s@s@db.example/t", InvalidAddress::HasPassword),
            ("https://db.example/?password=x", InvalidAddress::HasQuery),
            ("https://db.example/a`;DROP", InvalidAddress::Database),
            ("https://db.example/a/b", InvalidAddress::Database),
        ] {
            assert_eq!(text.parse::<Address>(), Err(expected), "{text}");
        }
    }
}
