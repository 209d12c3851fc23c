//! Finding the table and the view, and creating them.

use super::error::{ACCESS_DENIED, Error, Result};
use super::server::Server;
use crate::sql;

const LIST: &str = "SELECT toUnixTimestamp(now()), \
    toUInt32(maxIf(toUnixTimestamp(metadata_modification_time), name = 'stepfeed_records')), \
    countIf(name = 'stepfeed_calls') \
    FROM system.tables WHERE database = currentDatabase() FORMAT TabSeparated";

/// What the database has. Times are Unix seconds on the server's clock.
#[derive(Clone, Copy)]
pub(super) struct Tables {
    pub now: u64,
    /// When the table was created or last altered, which tells it from an earlier one of its name.
    pub stamp: u64,
    has_view: bool,
}

impl Server {
    /// [`Error::Missing`] if there is no table.
    pub(super) fn tables(&self) -> Result<Tables> {
        let reply = self.run(LIST)?;
        let numbers: Result<Vec<u64>, _> = reply.split_whitespace().map(str::parse).collect();
        match numbers.as_deref() {
            Ok([_, 0, _]) => Err(Error::Missing),
            Ok(&[now, stamp, views]) => Ok(Tables { now, stamp, has_view: views > 0 }),
            _ => Err(self.error_in(&format!("status 200; {reply}"))),
        }
    }

    /// Creates what is missing. Also returns whether the table is new.
    pub(super) fn create_tables(&self) -> Result<(Tables, bool)> {
        let (tables, is_new) = match self.tables() {
            Err(Error::Missing) => (self.create_table()?, true),
            found => (found?, false),
        };
        if !tables.has_view {
            match self.run(&sql::view("")) {
                // A user who may only insert cannot see that the view is there.
                Ok(_) | Err(Error::Server { code: ACCESS_DENIED, .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok((tables, is_new))
    }

    fn create_table(&self) -> Result<Tables> {
        // The table first, since a user may be allowed to create that and no database.
        if let Err(error) = self.run(&sql::table("")) {
            let Error::Missing = error else { return Err(error) };
            self.run_outside(&format!(
                "CREATE DATABASE IF NOT EXISTS `{}`",
                self.address.database
            ))?;
            self.run(&sql::table(""))?;
        }
        self.tables()
    }
}
