//! Two ways in which agents save: appending lines, and replacing a file.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::corpus::json::Json;
use crate::corpus::pen::Pen;
use crate::corpus::session::Session;

/// A file of JSON lines. It leaves out what is on disk already.
pub(super) struct Lines<'a> {
    file: BufWriter<File>,
    pen: &'a Pen<'a>,
}

impl<'a> Lines<'a> {
    pub(super) fn open(path: &Path, pen: &'a Pen<'a>) -> io::Result<Self> {
        create_folder_of(path)?;
        let file = File::options().create(true).append(true).open(path)?;
        Ok(Self { file: BufWriter::with_capacity(1 << 18, file), pen })
    }

    pub(super) fn write(&mut self, record: &Json) -> io::Result<()> {
        if self.pen.is_writing() { writeln!(self.file, "{}", record.as_str()) } else { Ok(()) }
    }

    pub(super) fn close(self, session: &Session) -> io::Result<()> {
        backdate(&self.file.into_inner()?, session)
    }
}

/// Writes a file beside its place and renames it, so that readers never see half of it.
pub(super) fn replace(path: &Path, content: &str, session: &Session) -> io::Result<()> {
    create_folder_of(path)?;
    let draft = path.with_added_extension(format!("{:x}.tmp", session.id));
    let mut file = File::create(&draft)?;
    file.write_all(content.as_bytes())?;
    backdate(&file, session)?;
    drop(file);
    fs::rename(draft, path)
}

pub(super) fn create_folder_of(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

/// Dates a new file to its session's end. One that was appended to has changed just now.
fn backdate(file: &File, session: &Session) -> io::Result<()> {
    if session.written > 0 {
        return Ok(());
    }
    file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_millis(session.ended_ms()))
}
