//! Folders of results. One is marked as unfinished unless its results are those of one whole run.

use std::collections::HashSet;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use walkdir::WalkDir;

use super::files::{cannot_write, refuse_if_taken, write_file};
use crate::inputs::UNFINISHED;
use crate::terminal;

/// A folder that this run alone is writing to. If this is dropped, the mark stays.
pub struct ClaimedFolder {
    pub path: PathBuf,
    _locked_mark: File,
}

impl ClaimedFolder {
    pub fn claim(path: &Path) -> Result<ClaimedFolder> {
        let create_mark = |()| File::options().create(true).append(true).read(true).open(path.join(UNFINISHED));
        let mark = std::fs::create_dir_all(path).and_then(create_mark).with_context(|| cannot_write(path))?;
        // Some network file systems have no locks. The mark still shows a run that has not ended.
        if let Err(TryLockError::WouldBlock) = mark.try_lock() {
            bail!("another run is writing to {}", path.display());
        }
        Ok(ClaimedFolder { path: path.into(), _locked_mark: mark })
    }

    /// Removes the mark, unless the folder has a file that `is_left_over`. That gets paths within the folder.
    pub fn finish(self, is_left_over: impl Fn(&Path) -> bool) -> Result<()> {
        let mut files = WalkDir::new(&self.path).max_depth(2).into_iter().filter_map(Result::ok);
        match files.find(|file| file.path().strip_prefix(&self.path).is_ok_and(&is_left_over)) {
            Some(file) => terminal::say(format!(
                "note: {} is left from an earlier run, and perhaps more; remove those and then {UNFINISHED}, which marks the mix",
                file.path().display()
            )),
            None => std::fs::remove_file(self.path.join(UNFINISHED)).with_context(|| cannot_write(&self.path))?,
        }
        Ok(())
    }
}

/// All that one run writes into a folder.
pub struct FolderContents {
    /// Each has its path within the folder. The last one says that the others have been written.
    pub files: Vec<(PathBuf, Vec<u8>)>,
    /// Tells the paths at which such a run can write a result.
    pub is_result: fn(&Path) -> bool,
    /// If so, the folder stays marked.
    pub is_of_stopped_run: bool,
}

pub fn write_folder(folder: &Path, contents: &FolderContents, force: bool) -> Result<()> {
    let FolderContents { files, is_result, is_of_stopped_run } = contents;
    files.iter().try_for_each(|(name, _)| refuse_if_taken(&folder.join(name), force))?;
    let claimed = ClaimedFolder::claim(folder)?;
    if let Some(last) = files.last().map(|(name, _)| folder.join(name)).filter(|last| force && last.exists()) {
        std::fs::remove_file(&last).with_context(|| cannot_write(&last))?;
    }
    files.iter().try_for_each(|(name, bytes)| write_file(&folder.join(name), bytes, force))?;
    let written: HashSet<&Path> = files.iter().map(|(name, _)| name.as_path()).collect();
    if *is_of_stopped_run { Ok(()) } else { claimed.finish(|path| is_result(path) && !written.contains(path)) }
}
