//! What the commands that keep running share: following files, and being told to stop.

use std::future::pending;
use std::sync::{Arc, Mutex};
use std::{io, process, thread};

use anyhow::{Context as _, Result};
use stepfeed_feed::{FollowOptions, Following};

use crate::context::Context;
use crate::output::note;

impl Context {
    /// A named folder may be empty for now, but one that is not there is a slip of the hand.
    pub(crate) fn check_named_paths(&self) -> Result<()> {
        for root in self.stores.roots().iter().filter(|root| root.harness().is_none()) {
            root.path.metadata().with_context(|| root.path.display().to_string())?;
        }
        Ok(())
    }

    /// Keeps the store up to date after an `update`, which has reported what is refused by now.
    pub(crate) fn follow(&self) -> Result<Following> {
        let (home, named, settings) =
            (self.home.clone(), self.stores.clone(), self.settings.clone());
        let discover =
            move || home.as_ref().map_or_else(|| named.clone(), |it| settings.stores(it));
        let options = FollowOptions { read: self.read_options, ..FollowOptions::default() };
        let warn = |trouble| note(format_args!("warning: {trouble}"));
        Ok(self.feed.follow(discover, options, warn)?.0)
    }
}

/// Makes the allocator give freed memory back at once. It would otherwise wait for later
/// allocations to prompt it, and an idle process makes none.
pub(crate) fn hold_no_spare_memory() {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
}

/// Dropping this drops what `stop` holds, so that no store is left open on the signals' thread.
pub(crate) struct Interrupt<Stop>(Arc<Mutex<Option<Stop>>>);

impl<Stop> Drop for Interrupt<Stop> {
    fn drop(&mut self) {
        // The lock is held for as long as `stop` runs.
        drop(self.0.lock().map(|mut stop| stop.take()));
    }
}

/// From now on the first Ctrl-C, SIGTERM or closing of the terminal calls `stop`. A later Ctrl-C or
/// SIGTERM ends the process. A later SIGHUP does not, as a closing terminal often sends two.
pub(crate) fn on_interrupt<Stop: FnOnce() + Send + 'static>(
    stop: Stop,
) -> io::Result<Interrupt<Stop>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let inside = runtime.enter();
    #[cfg(unix)]
    let (mut interrupt, mut terminate, hangup) = {
        use tokio::signal::unix::{SignalKind, signal};
        let hangup = (!ignores_hangup()).then(|| signal(SignalKind::hangup())).transpose()?;
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?, hangup)
    };
    #[cfg(windows)]
    let (mut interrupt, mut terminate, hangup) = {
        use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
        (ctrl_c()?, ctrl_break()?, Some(ctrl_close()?))
    };
    drop(inside);

    let mut interrupted = async move || {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    };
    let hung_up = async move {
        match hangup {
            Some(mut hangup) => hangup.recv().await,
            None => pending().await,
        }
    };
    let stop = Arc::new(Mutex::new(Some(stop)));
    let guard = Interrupt(stop.clone());
    thread::Builder::new().spawn(move || {
        runtime.block_on(async {
            tokio::select! {
                () = interrupted() => {}
                _ = hung_up => {}
            }
        });
        drop(stop.lock().map(|mut stop| stop.take().map(|stop| stop())));
        runtime.block_on(interrupted());
        process::exit(1);
    })?;
    Ok(guard)
}

/// Whether the process was started with SIGHUP ignored, as by `nohup`, which a handler would undo.
/// Asking the system takes `unsafe`, but a child inherits the setting, and so survives the signal.
#[cfg(unix)]
fn ignores_hangup() -> bool {
    let child = process::Command::new("/bin/sh").args(["-c", "kill -s HUP $$"]).status();
    child.is_ok_and(|status| status.success())
}
