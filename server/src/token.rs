//! The secret that stands for "the same user".

use std::fs::{self, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tempfile::NamedTempFile;

use crate::error::StartError;

const RANDOM_BYTES: usize = 16;

#[derive(Clone)]
pub(crate) struct Token(String);

impl Token {
    pub(crate) fn random() -> io::Result<Self> {
        let mut bytes = [0; RANDOM_BYTES];
        getrandom::fill(&mut bytes).map_err(io::Error::other)?;
        Ok(Self::from_bytes(&bytes))
    }

    /// A secret for one purpose, of up to 32 bytes, from which this one cannot be worked out.
    pub(crate) fn derive(&self, purpose: &str, bytes: usize) -> Self {
        Self::from_bytes(&Sha256::digest(format!("{purpose} {}", self.0))[..bytes])
    }

    fn from_bytes(bytes: &[u8]) -> Self {
        Self(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
    }

    /// A store's token. It outlasts the server, so that clients and open pages can reconnect.
    pub(crate) fn beside(store: &Path) -> Result<Self, StartError> {
        let mut path = store.as_os_str().to_owned();
        path.push(".token");
        let path = PathBuf::from(path);
        Self::load_or_create(&path).map_err(|source| StartError::Token { path, source })
    }

    fn load_or_create(path: &Path) -> io::Result<Self> {
        if !path.try_exists()? {
            match Self::new_temp_file(path)?.persist_noclobber(path) {
                // Another server was quicker, and both use its token.
                Err(failed) if failed.error.kind() == io::ErrorKind::AlreadyExists => {}
                result => _ = result?,
            }
        } else if !is_private(&path.metadata()?) {
            // Others may have read it.
            Self::new_temp_file(path)?.persist(path)?;
        }
        let text = fs::read_to_string(path)?;
        let text = text.trim();
        if text.len() != 2 * RANDOM_BYTES || !text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(io::Error::other("it holds no token; delete it to get a new one"));
        }
        Ok(Self(text.to_owned()))
    }

    /// A new token in a temporary file, which only its owner can read.
    fn new_temp_file(path: &Path) -> io::Result<NamedTempFile> {
        let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        writeln!(file, "{}", Self::random()?.0)?;
        file.as_file().sync_all()?;
        Ok(file)
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn is(&self, offered: &str) -> bool {
        self.0.as_bytes().ct_eq(offered.as_bytes()).into()
    }
}

#[cfg(unix)]
fn is_private(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o077 == 0
}

/// On Windows the file inherits the access list of the user's profile.
#[cfg(not(unix))]
fn is_private(_: &Metadata) -> bool {
    true
}
