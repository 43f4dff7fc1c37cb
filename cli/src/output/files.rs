//! Single files.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::signals;

/// The file that says what a run has found, and that it has ended.
pub const RESULTS: &str = "results.json";

/// Where the results of a finished run are: in an output that is a folder, and beside one that is a file.
pub fn results_path(output: &Path) -> PathBuf {
    match output.extension().filter(|_| !output.is_dir()) {
        Some(extension) => output.with_extension(format!("{}.{RESULTS}", extension.display())),
        None => output.join(RESULTS),
    }
}

/// Prints one result at once.
pub fn print(text: &str) -> Result<()> {
    Ok(io::stdout().write_all(text.as_bytes())?)
}

pub fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

pub fn refuse_if_taken(path: &Path, force: bool) -> Result<()> {
    ensure!(force || !path.exists(), "{} exists, and is left as it is; --force would overwrite it", path.display());
    ensure!(!path.exists() || path.is_file(), "{} is no ordinary file, and is left as it is", path.display());
    Ok(())
}

/// Whether two paths, whose folders exist, name one file.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    let resolved = |path: &Path| {
        let path = std::path::absolute(path).ok()?;
        path.canonicalize().ok().or_else(|| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?)))
    };
    resolved(a).is_some_and(|a| Some(a) == resolved(b))
}

/// The folder of a file, which is made if need be.
fn made_folder(path: &Path) -> io::Result<&Path> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    if !folder.is_dir() {
        std::fs::create_dir_all(folder)?;
    }
    Ok(folder)
}

/// A file without a name, beside `path`. It vanishes however the program ends.
pub fn draft(path: &Path, force: bool) -> Result<File> {
    refuse_if_taken(path, force)?;
    made_folder(path).and_then(tempfile::tempfile_in).with_context(|| cannot_write(path))
}

/// Call it before a run that a bad output would waste.
pub fn refuse_unless_writable(path: &Path, force: bool) -> Result<()> {
    draft(path, force).map(drop)
}

pub fn write_file(path: &Path, contents: &[u8], force: bool) -> Result<()> {
    copy_to(path, contents, force)
}

/// Writes under a temporary name, and then renames.
pub fn copy_to(path: &Path, mut contents: impl Read, force: bool) -> Result<()> {
    refuse_if_taken(path, force)?;
    // To overwrite a link is to overwrite the file that it leads to.
    let path = &if force && path.is_symlink() {
        path.canonicalize().with_context(|| cannot_write(path))?
    } else {
        path.into()
    };
    let _guard = signals::defer_exit();
    let mut copy = || {
        // The usual temporary file could be read only by its owner.
        let mut part =
            tempfile::Builder::new().suffix(".part").make_in(made_folder(path)?, |part| File::create_new(part))?;
        io::copy(&mut contents, part.as_file_mut())?;
        if force {
            part.persist(path)?
        } else {
            part.persist_noclobber(path)?
        };
        io::Result::Ok(())
    };
    copy().with_context(|| cannot_write(path))
}
