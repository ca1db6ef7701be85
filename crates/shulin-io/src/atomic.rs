//! Writes a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::error::{Error, Result};

/// Writes `bytes` as an [`AtomicFile`].
pub fn write_atomically(path: impl AsRef<Path>, bytes: &[u8]) -> Result<()> {
    let mut file = AtomicFile::create(&path)?;
    file.write_all(bytes).map_err(|cause| Error::writing(cause).in_file(path.as_ref()))?;
    file.commit()
}

/// A file that is written beside its path, and takes that place only when it is committed. A file
/// that was there keeps its permissions, and is untouched until then.
pub struct AtomicFile {
    file: File,
    path: PathBuf,
    /// The draft and its real destination. A device or pipe is written to, and not replaced.
    draft: Option<(TempPath, PathBuf)>,
}

impl AtomicFile {
    /// Starts the file. Dropping it removes what was written.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::start(path).map_err(|cause| Error::writing(cause).in_file(path))
    }

    fn start(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        let destination = match &existing {
            Some(own) if !own.is_file() => {
                return Ok(Self { file: File::create(path)?, path: path.into(), draft: None });
            }
            Some(own) if own.permissions().readonly() => {
                return Err(io::ErrorKind::PermissionDenied.into());
            }
            Some(_) => fs::canonicalize(path)?,
            None => std::path::absolute(path)?,
        };
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let folder = destination.parent().unwrap_or(&destination);
        let (file, draft) = builder.prefix(".shulin-").tempfile_in(folder)?.into_parts();
        existing.map_or(Ok(()), |existing| file.set_permissions(existing.permissions()))?;
        Ok(Self { file, path: path.into(), draft: Some((draft, destination)) })
    }

    /// The temporary file, for a program to remove if it is interrupted.
    pub fn draft(&self) -> Option<&Path> {
        self.draft.as_ref().map(|(draft, _)| &**draft)
    }

    /// Flushes the file to disk, and renames it into place.
    pub fn commit(self) -> Result<()> {
        let Some((draft, destination)) = self.draft else { return Ok(()) };
        let moved = self.file.sync_all().and_then(|()| Ok(draft.persist(destination)?));
        moved.map_err(|cause| Error::writing(cause).in_file(self.path))
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
