//! Where the path of an output leads.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// Linux follows no longer chain of links.
const MOST_LINKS: usize = 40;

pub(super) enum Destination {
    /// Whatever standard output is connected to, with a copy of its descriptor. The copy shares
    /// the original's position in a file, so neither overwrites what the other wrote.
    StandardOutput(File),
    /// The same for standard error.
    StandardError(File),
    /// A pipe, a device, or another open descriptor. It is added to, and never replaced.
    Stream,
    /// A regular file, which may not exist yet, by a path that has no links.
    File(PathBuf),
}

impl Destination {
    pub fn of(path: &Path) -> io::Result<Self> {
        let existing = match fs::metadata(path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            other => Some(other?),
        };
        let names_a_folder = path.to_string_lossy().ends_with(std::path::is_separator);
        if names_a_folder || existing.as_ref().is_some_and(fs::Metadata::is_dir) {
            return Err(ErrorKind::IsADirectory.into());
        }
        let real = follow_links(path)?;
        #[cfg(unix)]
        if let Some(standard) = existing.as_ref().and_then(|file| Self::standard(file, &real)) {
            return Ok(standard);
        }
        if !is_descriptor(&real) && existing.as_ref().is_none_or(fs::Metadata::is_file) {
            return Ok(Self::File(real));
        }
        // The permissions of a descriptor's link tell whether it was opened for writing.
        match fs::symlink_metadata(&real)?.permissions().readonly() {
            true => Err(ErrorKind::PermissionDenied.into()),
            false => Ok(Self::Stream),
        }
    }

    /// Files are compared, and not only names, since `-o log >> log` must keep the log too.
    #[cfg(unix)]
    fn standard(file: &fs::Metadata, real: &Path) -> Option<Self> {
        use std::io::IsTerminal;
        use std::os::fd::{AsFd, BorrowedFd};
        use std::os::unix::fs::{FileTypeExt, MetadataExt};

        // On macOS a descriptor's name has the device number of /dev/fd, and not the file's.
        let copy_if_same = |descriptor: BorrowedFd, name: &str| {
            let copy = File::from(descriptor.try_clone_to_owned().ok()?);
            let open = copy.metadata().ok()?;
            let is_same =
                (open.dev(), open.ino()) == (file.dev(), file.ino()) || real == Path::new(name);
            // Any number of outputs may share a device such as /dev/null.
            let is_shared = open.file_type().is_char_device() && !copy.is_terminal();
            (is_same && !is_shared).then_some(copy)
        };
        copy_if_same(io::stdout().as_fd(), "/dev/fd/1")
            .map(Self::StandardOutput)
            .or_else(|| copy_if_same(io::stderr().as_fd(), "/dev/fd/2").map(Self::StandardError))
    }
}

/// Unlike [`fs::canonicalize`], this follows a link to a file that does not exist yet, and stops at
/// a descriptor, whose file belongs to whoever opened it.
pub(super) fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..=MOST_LINKS {
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(ErrorKind::IsADirectory)?;
        let folder = folder.canonicalize()?;
        let real = folder.join(name);
        match fs::read_link(&real) {
            Ok(target) if !is_descriptor(&real) => path = folder.join(target),
            _ => return Ok(real),
        }
    }
    Err(ErrorKind::InvalidInput.into())
}

/// The folder in `path` must have no links.
fn is_descriptor(path: &Path) -> bool {
    path.parent().is_some_and(|folder| {
        folder == Path::new("/dev/fd") || (folder.starts_with("/proc") && folder.ends_with("fd"))
    })
}
