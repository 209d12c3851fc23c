//! One file, or folder of small files, that holds calls.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

use crate::agents::Agent;
use crate::input::Input;
use crate::output::Output;
use crate::{Position, ReadError, ReadOptions, Reading, file};

/// Something that is read as a unit, and has a [`Position`] of its own.
#[derive(Clone, Debug)]
pub struct Source {
    /// Where it is.
    pub path: PathBuf,
    /// The agent that wrote it.
    pub harness: &'static str,
    /// Its size in bytes.
    pub size: u64,
    /// Equal stamps mean that there is nothing new to read.
    pub stamp: u64,
    /// When it or one of its side files was last written, in Unix milliseconds.
    pub modified_ms: u64,
    agent: &'static dyn Agent,
}

impl Source {
    pub(crate) fn new(
        agent: &'static dyn Agent,
        harness: &'static str,
        path: PathBuf,
        metadata: &Metadata,
    ) -> Result<Self, ReadError> {
        let Measure { size, stamp, modified_ms } = measure(agent, &path, metadata)?;
        Ok(Self { path, harness, size, stamp, modified_ms, agent })
    }

    /// Whether it has changed or gone since it was found.
    pub fn has_changed(&self) -> bool {
        let now =
            self.path.metadata().ok().and_then(|it| measure(self.agent, &self.path, &it).ok());
        now.is_none_or(|now| now.stamp != self.stamp)
    }

    /// Rises when the reader learns something new, so that what it has read is read again.
    pub fn reader_version(&self) -> u32 {
        self.agent.version()
    }

    /// Whether there may be anything to read beyond a position.
    pub fn needs_reading(&self, since: &Position, now_ms: u64) -> bool {
        since.stamp != Some(self.stamp)
            || since.reader_version != self.reader_version()
            || since.revisit_at_ms.is_some_and(|at| at <= now_ms)
    }

    /// Reads what is new since `from`, and passes it to `deliver` in one or more readings.
    ///
    /// Calls that were delivered before may come again, for instance after a rewrite. The last
    /// reading's position has a stamp.
    ///
    /// # Errors
    /// If the source as a whole cannot be read. The readings delivered so far still hold.
    pub fn read(
        &self,
        from: Option<Position>,
        options: ReadOptions,
        deliver: &mut dyn FnMut(Reading),
    ) -> Result<(), ReadError> {
        let mut output = Output::new(from, self.stamp, self.reader_version(), deliver);
        self.agent
            .read(&Input { path: &self.path, harness: self.harness, options }, &mut output)?;
        // The stamp is older than the read, so a write in between is noticed by the next scan.
        output.finish(self.stamp);
        Ok(())
    }
}

struct Measure {
    size: u64,
    stamp: u64,
    modified_ms: u64,
}

fn measure(agent: &dyn Agent, path: &Path, metadata: &Metadata) -> Result<Measure, ReadError> {
    let (mut size, mut stamp, mut modified_ms) = (0_u64, 0_u64, 0);
    let mut add = |metadata: &Metadata, stamp_of: fn(&Metadata) -> u64| {
        size = size.saturating_add(metadata.len());
        stamp = stamp.wrapping_add(stamp_of(metadata));
        modified_ms = modified_ms.max(file::modified_ms(metadata));
    };
    if metadata.is_dir() {
        path.read_dir()?
            .filter_map(|entry| entry.ok()?.metadata().ok())
            .for_each(|it| add(&it, file::stamp));
    } else if metadata.is_file() {
        add(metadata, file::stamp);
    } else {
        return Err(ReadError::NotAFile);
    }
    let side_files = agent.side_files(path);
    side_files
        .iter()
        .filter_map(|path| path.metadata().ok())
        .for_each(|it| add(&it, file::write_stamp));
    Ok(Measure { size, stamp, modified_ms })
}
