//! What the file system says about a file, and opening one whatever its compression.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use crate::ReadError;
use crate::sighting::key;

/// How every SQLite database begins.
pub(crate) const SQLITE_MAGIC: &[u8] = b"SQLite format 3\0";

/// Differs whenever a file's content may have changed.
pub(crate) fn stamp(metadata: &Metadata) -> u64 {
    key(&[], &[metadata.len(), modified_ns(metadata), inode(metadata), status_changed(metadata)])
}

/// Differs after a write, but not after a change of owner: as root, SQLite sets that of each WAL
/// that it opens.
pub(crate) fn write_stamp(metadata: &Metadata) -> u64 {
    key(&[], &[metadata.len(), modified_ns(metadata), inode(metadata)])
}

fn modified_ns(metadata: &Metadata) -> u64 {
    since_epoch(metadata.modified().unwrap_or(UNIX_EPOCH)).as_nanos() as u64
}

/// Differs when another file has taken this one's name.
#[cfg(not(windows))]
pub(crate) fn identity(_: &File, metadata: &Metadata) -> io::Result<u64> {
    Ok(inode(metadata))
}

/// The time of creation would not do: Windows hands it on to a file that takes the name.
#[cfg(windows)]
pub(crate) fn identity(file: &File, _: &Metadata) -> io::Result<u64> {
    Ok(winapi_util::file::information(file)?.file_index())
}

#[cfg(unix)]
fn inode(metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(metadata)
}

/// The nearest that is known without opening the file.
#[cfg(not(unix))]
fn inode(metadata: &Metadata) -> u64 {
    since_epoch(metadata.created().unwrap_or(UNIX_EPOCH)).as_nanos() as u64
}

/// Catches a rewrite that put the old modification time back.
#[cfg(unix)]
fn status_changed(metadata: &Metadata) -> u64 {
    use std::os::unix::fs::MetadataExt;
    metadata.ctime().wrapping_mul(1_000_000_000).wrapping_add(metadata.ctime_nsec()) as u64
}

#[cfg(not(unix))]
fn status_changed(_: &Metadata) -> u64 {
    0
}

pub(crate) fn modified_ms(metadata: &Metadata) -> u64 {
    since_epoch(metadata.modified().unwrap_or(UNIX_EPOCH)).as_millis() as u64
}

pub(crate) fn now_ms() -> u64 {
    since_epoch(SystemTime::now()).as_millis() as u64
}

fn since_epoch(time: SystemTime) -> std::time::Duration {
    time.duration_since(UNIX_EPOCH).unwrap_or_default()
}

/// Opens a regular file. Opening a pipe would wait for a writer.
pub(crate) fn open(path: &Path) -> Result<(File, Metadata), ReadError> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(ReadError::NotAFile);
    }
    Ok((File::open(path)?, metadata))
}

/// Reads at an offset, and leaves the file's own position as it was.
#[cfg(unix)]
pub(crate) fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<usize> {
    std::os::unix::fs::FileExt::read_at(file, bytes, offset)
}

#[cfg(not(unix))]
pub(crate) fn read_at(mut file: &File, bytes: &mut [u8], offset: u64) -> io::Result<usize> {
    use std::io::{Seek, SeekFrom};
    let position = file.stream_position()?;
    file.seek(SeekFrom::Start(offset))?;
    let length = file.read(bytes)?;
    file.seek(SeekFrom::Start(position))?;
    Ok(length)
}

/// The plain bytes of `file`, if its name says that it is compressed.
pub(crate) fn decompress<'a>(
    path: &Path,
    file: &'a File,
) -> io::Result<Option<Box<dyn Read + 'a>>> {
    let _ = file; // Unused when no reader with archives is built.
    match path.extension().and_then(|extension| extension.to_str()) {
        #[cfg(feature = "zstd")]
        Some("zst") => Ok(Some(Box::new(zstd::Decoder::new(file)?))),
        #[cfg(feature = "gzip")]
        Some("gz") => Ok(Some(Box::new(flate2::read::MultiGzDecoder::new(file)))),
        _ => Ok(None),
    }
}

/// The first `limit` plain bytes of a file.
pub(crate) fn head(path: &Path, limit: u64) -> Result<Vec<u8>, ReadError> {
    let (file, metadata) = open(path)?;
    let plain = decompress(path, &file)?.unwrap_or_else(|| Box::new(&file));
    let mut head = Vec::with_capacity(limit.min(metadata.len() + 1) as usize);
    plain.take(limit).read_to_end(&mut head)?;
    Ok(head)
}

/// The last component of a path, or `""` if it has none in Unicode.
pub(crate) fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// A file's name up to its first dot.
pub(crate) fn stem(path: &Path) -> &str {
    name(path).split('.').next().unwrap_or_default()
}

/// The path with something added to its name, as in `store.db-wal`.
pub(crate) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut path = path.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

/// The folder `levels` above a path.
pub(crate) fn ancestor(path: &Path, levels: usize) -> &Path {
    path.ancestors().nth(levels).unwrap_or(Path::new(""))
}
