//! Takes the results of a run one by one.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Stdout, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use spirv_bmc_harness::{CfgFiles, InputCount};

use super::files::{cannot_write, copy_to, draft, refuse_if_taken, write_file};
use super::folder::ClaimedFolder;
use crate::format::Format;
use crate::terminal;

const BUFFER_BYTES: usize = 1 << 16;

enum Destination {
    Printed(BufWriter<Stdout>),
    File {
        draft: BufWriter<File>,
        path: PathBuf,
    },
    /// One numbered file for each result. The folder is claimed when the first one comes.
    Folder {
        path: PathBuf,
        claim: Option<ClaimedFolder>,
    },
}

pub struct Sink {
    destination: Destination,
    format: Format,
    force: bool,
    pub written: CfgFiles,
}

impl Sink {
    fn new(destination: Destination, format: Format, force: bool) -> Sink {
        Sink { destination, format, force, written: CfgFiles::empty(format.name()) }
    }

    pub(super) fn printing(format: Format) -> Sink {
        Sink::new(Destination::Printed(BufWriter::with_capacity(BUFFER_BYTES, io::stdout())), format, false)
    }

    pub(super) fn to_file(path: PathBuf, format: Format, force: bool) -> Result<Sink> {
        let draft = BufWriter::with_capacity(BUFFER_BYTES, draft(&path, force)?);
        Ok(Sink::new(Destination::File { draft, path }, format, force))
    }

    pub(super) fn to_folder(path: PathBuf, format: Format, force: bool) -> Sink {
        Sink::new(Destination::Folder { path, claim: None }, format, force)
    }

    pub fn put(&mut self, result: &[u8]) -> Result<()> {
        let is_printed = matches!(self.destination, Destination::Printed(_));
        let takes_several =
            self.format.is_stream() || is_printed && matches!(self.format, Format::Spvasm | Format::Dot);
        match &mut self.destination {
            Destination::Folder { path, claim } => {
                let file = numbered(path, self.written.count + 1, self.format);
                if claim.is_none() {
                    refuse_if_taken(&file, self.force)?;
                    *claim = Some(ClaimedFolder::claim(path)?);
                }
                write_file(&file, result, self.force)?;
            }
            _ if self.written.count > 0 && !takes_several => bail!(
                "there are several results, and a .{} file holds one: write them to a folder with `-o DIR`",
                self.format.extension()
            ),
            Destination::Printed(out) => out.write_all(result)?,
            Destination::File { draft, path } => draft.write_all(result).with_context(|| cannot_write(path))?,
        }
        self.written.add(result);
        Ok(())
    }

    /// Lets a reader see what has been printed so far.
    pub fn flush(&mut self) -> Result<()> {
        if let Destination::Printed(out) = &mut self.destination {
            out.flush()?;
        }
        Ok(())
    }

    /// Finishes a run over a user's files. If it has read nothing, it writes nothing. If it could not read
    /// everything, its results replace no file.
    pub fn finish_after(self, read: &InputCount) -> Result<()> {
        if read.subjects == 0 || read.unreadable > 0 && self.written.count == 0 {
            return Ok(());
        }
        match &self.destination {
            Destination::File { path, .. } if read.unreadable > 0 && path.exists() => {
                bail!("{} is left as it is, since some input could not be read", path.display())
            }
            _ => self.finish(),
        }
    }

    /// Keeps what a stopped run has written. A folder stays marked as unfinished, and no file is replaced.
    pub fn finish_early(mut self) -> Result<()> {
        match &self.destination {
            Destination::File { path, .. } if self.written.count > 0 && !path.exists() => self.finish(),
            _ => self.flush(),
        }
    }

    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        let count = self.written.count;
        match self.destination {
            Destination::Printed(_) => Ok(()),
            Destination::File { draft, path } if count > 0 || self.format.is_stream() => {
                let mut draft =
                    draft.into_inner().map_err(io::IntoInnerError::into_error).with_context(|| cannot_write(&path))?;
                draft.rewind()?;
                copy_to(&path, draft, self.force)
            }
            Destination::File { path, .. } => {
                if path.exists() {
                    terminal::say(format!("note: {} is left from an earlier run", path.display()));
                }
                Ok(())
            }
            Destination::Folder { path, claim } => {
                let has_earlier_run = self.force && numbered(&path, 1, self.format).exists();
                let claim =
                    claim.map(Ok).or_else(|| has_earlier_run.then(|| ClaimedFolder::claim(&path))).transpose()?;
                claim.map_or(Ok(()), |claim| {
                    claim.finish(|file| number_of(file, self.format).is_some_and(|number| number > count))
                })
            }
        }
    }
}

/// The file of the result with this number, counted from 1.
fn numbered(folder: &Path, number: usize, format: Format) -> PathBuf {
    folder.join(format!("{number:06}.{}", format.extension()))
}

/// The number of the result, if this path within a folder is that of one.
fn number_of(file: &Path, format: Format) -> Option<usize> {
    let number = file.file_stem()?.to_str()?.parse().ok()?;
    (numbered(Path::new(""), number, format) == file).then_some(number)
}

pub(super) fn stream_in(folder: &Path, format: Format) -> PathBuf {
    folder.join(format!("results.{}", format.extension()))
}

/// The files of a finished output of `count` results.
pub fn files_of(output: &Path, format: Format, count: usize) -> Vec<PathBuf> {
    match (output.is_dir(), format.is_stream()) {
        _ if count == 0 => Vec::new(),
        (true, true) => vec![stream_in(output, format)],
        (true, false) => (1..=count)
            .map(|number| numbered(output, number, format))
            .take_while_inclusive(|file| file.exists())
            .collect(),
        (false, _) => vec![output.into()],
    }
}
