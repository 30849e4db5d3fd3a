//! Writes to standard output, or to a file that is either wholly replaced or left as it was.

use std::fs::{self, File, OpenOptions};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use llvm_context::ErrorKind;

use crate::failure::{Failure, shown};

/// As many links as Linux follows in one path.
const MAX_LINKS: usize = 40;

/// Lets `write` produce the output. No path, or `-`, means standard output.
pub fn write_to(
    path: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> llvm_context::Result<()>,
) -> Result<(), Failure> {
    let (name, outcome) = match path.filter(|path| *path != Path::new("-")) {
        None => ("standard output".to_owned(), write_and_flush(&mut io::stdout().lock(), write)),
        Some(path) => (shown(path), write_file(path, write)),
    };
    outcome.map_err(|cause| match cause.downcast::<llvm_context::Error>() {
        Ok(error) => Failure::Library(error),
        Err(cause) => Failure::Write { name, cause },
    })
}

/// Whether [`write_to`] would write to a terminal.
pub fn is_terminal(path: Option<&Path>) -> bool {
    let Some(path) = path.filter(|path| *path != Path::new("-")) else {
        return io::stdout().is_terminal();
    };
    // Only a device is opened to ask: closing a named pipe would end its reader's input.
    #[cfg(unix)]
    if !fs::metadata(path)
        .is_ok_and(|it| std::os::unix::fs::FileTypeExt::is_char_device(&it.file_type()))
    {
        return false;
    }
    OpenOptions::new().append(true).open(path).is_ok_and(|file| file.is_terminal())
}

fn write_and_flush(
    sink: &mut dyn Write,
    write: impl FnOnce(&mut dyn Write) -> llvm_context::Result<()>,
) -> io::Result<()> {
    write(sink).map_err(|error| match error.kind() {
        ErrorKind::Io(cause) => io::Error::new(cause.kind(), cause.to_string()),
        _ => io::Error::other(error),
    })?;
    sink.flush()
}

fn write_file(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> llvm_context::Result<()>,
) -> io::Result<()> {
    // Opening first refuses a folder or a read-only file, which a rename would not.
    let existing = match OpenOptions::new().append(true).open(path) {
        Ok(file) => Some(file),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let target = follow_links(path);
    let mut permissions = None;
    if let Some(mut file) = existing {
        let metadata = file.metadata()?;
        if !metadata.is_file() || target.is_none() {
            return write_and_flush(&mut file, write);
        }
        permissions = Some(metadata.permissions());
    }
    let target = target.as_deref().unwrap_or(path);
    let folder = target.parent().unwrap_or(Path::new(""));
    let mut draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    write_and_flush(draft.as_file_mut(), write)?;
    draft.persist(target)?;
    Ok(())
}

/// The file that a chain of symbolic links ends at, which need not exist. There is none if the
/// chain leads to an open descriptor, as `/dev/stdout` does: that is written where it is.
fn follow_links(path: &Path) -> Option<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if path.starts_with("/dev/fd") || path.starts_with("/proc") {
            return None;
        }
        let Ok(link) = fs::read_link(&path) else { break };
        path.set_file_name(link);
    }
    Some(path)
}
