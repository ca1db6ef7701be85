//! Writes a file whole or not at all.

mod destination;

use std::fs::{self, File};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use destination::{Destination, follow_links};
use tempfile::{NamedTempFile, TempPath};

use crate::error::{Error, Result};

/// Writes `bytes` as an [`AtomicFile`].
pub fn write_atomically(path: impl AsRef<Path>, bytes: &[u8]) -> Result<()> {
    let mut file = AtomicFile::create(&path)?;
    file.write_all(bytes).map_err(|cause| Error::writing(cause).in_file(path.as_ref()))?;
    file.commit()
}

/// A file that is written beside its path, and takes that place only when it is committed. A file
/// that was there keeps its permissions, and is untouched until then. Symbolic links are followed.
///
/// A pipe, a device, or an open descriptor such as `/dev/stdout` is added to instead.
pub struct AtomicFile {
    file: File,
    path: PathBuf,
    /// The draft and its real destination, unless the output is added to.
    draft: Option<(TempPath, PathBuf)>,
}

impl AtomicFile {
    /// Starts the file. Dropping it removes what was written.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::start(path).map_err(|error| error.in_file(path))
    }

    fn start(path: &Path) -> Result<Self> {
        let (file, draft) = match Destination::of(path).map_err(Error::writing)? {
            Destination::StandardOutput(file) | Destination::StandardError(file) => (file, None),
            Destination::Stream => {
                (File::options().append(true).open(path).map_err(Error::writing)?, None)
            }
            Destination::File(real) => {
                let (file, draft) = draft_for(&real)?.into_parts();
                (file, Some((draft, real)))
            }
        };
        Ok(Self { file, path: path.into(), draft })
    }

    /// Finds out whether the path can be written, and leaves it as it is. Returns where it leads,
    /// which is the same for two names of one output.
    pub fn check(path: impl AsRef<Path>) -> Result<PathBuf> {
        let path = path.as_ref();
        let check = || match Destination::of(path).map_err(Error::writing)? {
            Destination::File(real) => draft_for(&real).map(|_| real),
            // A pipe is not opened, since its reader would take the closing for the end.
            _ => path.canonicalize().or_else(|_| follow_links(path)).map_err(Error::writing),
        };
        check().map_err(|error| error.in_file(path))
    }

    /// Whether what is written to the path would go where standard output goes.
    pub fn is_standard_output(path: impl AsRef<Path>) -> bool {
        matches!(Destination::of(path.as_ref()), Ok(Destination::StandardOutput(_)))
    }

    /// Whether what is written to the path is added to it, as it is to a pipe.
    pub fn is_stream(path: impl AsRef<Path>) -> bool {
        !matches!(Destination::of(path.as_ref()), Ok(Destination::File(_)) | Err(_))
    }

    /// Whether this is written to a terminal.
    pub fn is_terminal(&self) -> bool {
        self.file.is_terminal()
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

/// An empty file beside `destination`, which may be renamed to it.
fn draft_for(destination: &Path) -> Result<NamedTempFile> {
    let existing = fs::metadata(destination).ok();
    if let Some(existing) = &existing {
        // Renaming needs no right to the file itself, so that is asked for here. The system lets
        // root open a file that is marked read-only.
        let opened = match existing.permissions().readonly() {
            true => Err(ErrorKind::PermissionDenied.into()),
            false => File::options().write(true).open(destination),
        };
        let remedy = "change its permissions, or choose another name";
        opened.map_err(|cause| refusal(cause, "the file is read-only", remedy))?;
    }
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let folder = destination.parent().unwrap_or(destination);
    let draft = builder.prefix(".shulin-").tempfile_in(folder).map_err(|cause| {
        let remedy = "choose a folder that may be written and has room; \
                      an output is made beside its place, and then renamed";
        refusal(cause, "no file can be made in its folder", remedy)
    })?;
    if let Some(existing) = existing {
        #[cfg(unix)]
        take_over(draft.as_file(), &existing, folder).map_err(|cause| {
            refusal(cause, "only its owner may replace it in this folder", "choose another name")
        })?;
        draft.as_file().set_permissions(existing.permissions()).map_err(Error::writing)?;
    }
    Ok(draft)
}

/// Gives a draft the group and owner of the file that it will replace, as far as the system allows.
#[cfg(unix)]
fn take_over(draft: &File, existing: &fs::Metadata, folder: &Path) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};

    /// In a folder with this bit, such as /tmp, only root and the two owners may replace a file.
    const STICKY: u32 = 0o1000;

    let (folder, user) = (fs::metadata(folder)?, draft.metadata()?.uid());
    if folder.mode() & STICKY != 0 && ![0, folder.uid(), existing.uid()].contains(&user) {
        return Err(ErrorKind::PermissionDenied.into());
    }
    // A member of the group may set it, but only root may set the owner.
    let _ = fchown(draft, None, Some(existing.gid()));
    let _ = fchown(draft, Some(existing.uid()), None);
    Ok(())
}

fn refusal(cause: io::Error, reason: &str, remedy: &str) -> Error {
    let problem = format!("cannot write it: {reason} ({})", cause.kind());
    Error { cause: Some(cause), ..Error::new(problem, remedy) }
}
