//! `stepfeed serve`: the live feed and the web page.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::process::ExitCode;
use std::sync::mpsc;
use std::thread;

use anyhow::{Result, anyhow};
use stepfeed_feed::Following;
use stepfeed_server::{Config, Server, StartError};

use crate::context::Context;
use crate::live::{hold_no_spare_memory, on_interrupt};

enum Event {
    Imported(Result<(ExitCode, Following)>),
    Interrupted,
}

pub(super) fn run(context: Context, listen: SocketAddr) -> Result<ExitCode> {
    hold_no_spare_memory();
    context.check_named_paths()?;
    let (imported, events) = mpsc::channel();
    let interrupted = imported.clone();
    on_interrupt(move || _ = interrupted.send(Event::Interrupted))?;

    let config =
        Config { listen, analyst: context.analyst()?, importing: true, ..Config::default() };
    let server = Server::start(context.feed.clone(), config).map_err(|error| match error {
        StartError::InUse(_) => anyhow!("{error}; stop that, or use --listen 0 for a free port"),
        _ => error.into(),
    })?;
    writeln!(io::stdout(), "Serving at {}", server.url())?;

    // A signal must not wait for the import, which loses nothing by being cut short.
    let import = move || Ok((context.update()?, context.follow()?));
    thread::Builder::new().spawn(move || _ = imported.send(Event::Imported(import())))?;
    let Event::Imported(outcome) = events.recv()? else { return Ok(ExitCode::SUCCESS) };
    let (status, _following) = outcome?;
    server.finish_import();

    events.recv()?;
    drop(server);
    Ok(status)
}
