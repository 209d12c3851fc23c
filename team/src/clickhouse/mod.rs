//! Carrying records to and from ClickHouse, over its HTTP interface.
//!
//! ```no_run
//! use stepfeed_team::clickhouse::{Extent, Server};
//! use stepfeed_team::{Analyst, Exporter, Feed};
//!
//! let feed = Feed::open("store.db")?;
//! let server = Server::new("https://ana@clickhouse.example:8443/stepfeed".parse()?, Some("secret"))?;
//! let pushed = server.push(&Exporter::new(&feed, Analyst::default()), Extent::New, |_| {})?;
//! println!("sent {} calls", pushed.calls);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod address;
mod error;
mod pull;
mod push;
mod sent;
mod server;
mod tables;

pub use address::{Address, InvalidAddress};
pub use error::Error;
pub use pull::Pull;
pub use push::{Pushed, preview};
pub use server::{Extent, Server};
