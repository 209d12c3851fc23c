//! The options that name a ClickHouse database, and what to try when it fails.

use std::time::Duration;

use anyhow::{Result, anyhow};
use stepfeed_team::clickhouse::{Address, Error, Extent, InvalidAddress, Server};

use super::plain;
use crate::args::usage_error;
use crate::context::Context;

const PASSWORD_VARIABLE: &str = "STEPFEED_CLICKHOUSE_PASSWORD";
const PASSWORD_HINT: &str =
    "put the password in STEPFEED_CLICKHOUSE_PASSWORD, or in clickhouse_password in the settings";

#[derive(Debug, clap::Args)]
pub(super) struct Remote {
    /// The database, as in https://USER@host:8443/DATABASE. The password is in
    /// STEPFEED_CLICKHOUSE_PASSWORD or the settings
    // Text, since clap would repeat a value that it refuses, and with it a password.
    url: String,
    /// Carry every record again, as after rows were deleted by hand
    #[arg(long)]
    all: bool,
    /// Give up when the server has been silent for this long
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
}

impl Remote {
    pub(super) fn address(&self) -> Result<Address> {
        self.url.parse().map_err(|error| match error {
            InvalidAddress::HasPassword => usage_error(format_args!("{error}; {PASSWORD_HINT}")),
            _ => usage_error(error),
        })
    }

    pub(super) fn extent(&self) -> Extent {
        if self.all { Extent::All } else { Extent::New }
    }

    pub(super) fn server(&self, context: &Context) -> Result<Server> {
        let variable = std::env::var(PASSWORD_VARIABLE).ok().filter(|it| !it.is_empty());
        let password = variable.as_deref().or(context.settings.clickhouse_password());
        // A secret that was saved with `echo` ends in a line break.
        let password = password.map(|it| it.trim_end_matches(['\r', '\n']));
        let address = self.address()?;
        let server = Server::new(address.clone(), password).map_err(|it| explain(it, &address))?;
        Ok(server.with_timeout(Duration::from_secs(self.timeout)))
    }
}

pub(super) fn explain(error: Error, address: &Address) -> anyhow::Error {
    let hint = match error {
        Error::Local(error) => return plain(error),
        Error::Login => {
            &format!("put the user in the address, as in https://USER@host, and {PASSWORD_HINT}")
        }
        Error::Untrusted(_) => {
            "for an authority of your own, name its certificate in SSL_CERT_FILE"
        }
        Error::Timeout => "run this again to go on, perhaps with a longer --timeout",
        Error::Broken(_) | Error::Full(_) => "run this again to go on, which doubles nothing",
        Error::NotClickHouse(_) => "its port is usually 8443 for https, and 8123 for http",
        _ => return anyhow!("{address}: {error}"),
    };
    anyhow!("{address}: {}; {hint}", error.to_string().trim_end_matches('.'))
}
