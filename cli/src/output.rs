//! Where results go.

use std::hash::BuildHasher;
use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};
use tempfile::NamedTempFile;

use crate::formats::Format;
use crate::inputs::Tally;
use crate::{Status, terminal};

/// The file that says what a run has found, and that it has ended.
pub const RESULTS: &str = "results.json";
/// An empty file that is in a folder of numbered results until they are those of one whole run.
const UNFINISHED: &str = "spirv-bmc.unfinished";

#[derive(Args)]
pub struct OutputOptions {
    /// Write into this folder, or to this file if it has an extension
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// Overwrite files that exist
    #[arg(long)]
    pub force: bool,
}

impl OutputOptions {
    /// The extension of the output, unless that is a folder.
    fn extension(&self) -> Option<&str> {
        let is_folder = |path: &&PathBuf| path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator);
        self.output
            .as_ref()
            .filter(|path| !is_folder(path))?
            .extension()?
            .to_str()
            .filter(|extension| extension.chars().all(char::is_alphabetic))
    }

    pub fn folder(&self) -> Option<PathBuf> {
        self.output.clone().filter(|_| self.extension().is_none())
    }

    /// The format that the name of the output file asks for.
    pub fn named_format(&self) -> Option<Format> {
        Format::value_variants()
            .iter()
            .copied()
            .find(|format| self.extension().is_some_and(|own| own.eq_ignore_ascii_case(&format.extension())))
    }

    /// The format asked for, else that of the output file, else the one for a folder or for standard output.
    /// Only findings can be a page, and they ask for it.
    pub fn format(&self, asked: Option<Format>, in_folder: Format, printed: Format) -> Format {
        asked.or(self.named_format().filter(|&named| named != Format::Html)).unwrap_or(if self.output.is_some() {
            in_folder
        } else {
            printed
        })
    }

    pub fn sink(&self, format: Format) -> Result<Sink> {
        let place = match (&self.output, self.named_format()) {
            (None, _) if format == Format::Spv && io::stdout().is_terminal() => {
                bail!("a binary is not for the terminal: add `-o PATH`")
            }
            (None, _) => Place::Printed(BufWriter::with_capacity(1 << 16, io::stdout().lock())),
            (Some(path), named)
                if self.extension().is_some()
                    && named != Some(format)
                    && !(format.is_stream() && named.is_none_or(Format::is_stream)) =>
            {
                bail!("{} is no name for a .{} file; for a folder, end it with /", path.display(), format.extension())
            }
            (Some(folder), None) if !format.is_stream() => Place::Folder(folder.clone()),
            (Some(path), _) => {
                let path = if self.extension().is_some() { path.clone() } else { stream_in(path, format) };
                Place::File(BufWriter::new(draft(&path, self.force)?), path)
            }
        };
        Ok(Sink { place, format, force: self.force, written: 0, digest: 0 })
    }
}

enum Place {
    Printed(BufWriter<StdoutLock<'static>>),
    File(BufWriter<NamedTempFile>, PathBuf),
    Folder(PathBuf),
}

/// Takes results one by one. A file gets its name only once it is whole.
pub struct Sink {
    place: Place,
    format: Format,
    force: bool,
    pub written: usize,
    /// See [`digest`].
    pub digest: u64,
}

impl Sink {
    pub fn put(&mut self, result: &[u8]) -> Result<()> {
        let joinable = self.format.is_stream()
            || matches!((&self.place, self.format), (Place::Printed(_), Format::Spvasm | Format::Dot));
        match &mut self.place {
            Place::Folder(folder) => {
                let path = numbered(folder, self.written, self.format);
                if self.written == 0 {
                    refuse_if_taken(&path, self.force)?;
                    write_file(&folder.join(UNFINISHED), &[], true)?;
                }
                write_file(&path, result, self.force)?;
            }
            _ if self.written > 0 && !joinable => bail!(
                "there are several results, and a .{} file holds one: write them to a folder with `-o DIR`",
                self.format.extension()
            ),
            Place::Printed(out) => out.write_all(result)?,
            Place::File(out, path) => out.write_all(result).with_context(|| cannot_write(path))?,
        }
        self.written += 1;
        self.digest = digest(self.digest, result);
        Ok(())
    }

    /// Lets a reader see what has been printed so far.
    pub fn flush(&mut self) -> Result<()> {
        if let Place::Printed(out) = &mut self.place {
            out.flush()?;
        }
        Ok(())
    }

    /// Where some input could not be read, the results replace no file.
    pub fn finish_after(self, inputs: &Tally) -> Result<()> {
        match inputs.status() {
            Status::Done => self.finish(),
            _ if self.written == 0 => Ok(()),
            _ => Sink { force: false, ..self }.finish(),
        }
    }

    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        match self.place {
            Place::File(out, path) if self.written > 0 || self.format.is_stream() => publish(
                out.into_inner().map_err(io::IntoInnerError::into_error).with_context(|| cannot_write(&path))?,
                &path,
                self.force,
            )?,
            Place::File(_, stale) => note_if_stale(&stale),
            Place::Folder(folder) => {
                let next = numbered(&folder, self.written, self.format);
                if self.written > 0 && !next.exists() {
                    std::fs::remove_file(folder.join(UNFINISHED)).with_context(|| cannot_write(&folder))?;
                }
                note_if_stale(&next);
            }
            Place::Printed(_) => {}
        }
        Ok(())
    }
}

fn numbered(folder: &Path, earlier: usize, format: Format) -> PathBuf {
    folder.join(format!("{:06}.{}", earlier + 1, format.extension()))
}

fn stream_in(folder: &Path, format: Format) -> PathBuf {
    folder.join(format!("results.{}", format.extension()))
}

/// The files of a finished output of `count` results.
pub fn files_of(output: &Path, format: Format, count: usize) -> impl Iterator<Item = PathBuf> {
    let files = if output.is_dir() && !format.is_stream() { count } else { count.min(1) };
    (0..files).map(move |earlier| match (output.is_dir(), format.is_stream()) {
        (true, true) => stream_in(output, format),
        (true, false) => numbered(output, earlier, format),
        (false, _) => output.into(),
    })
}

/// That of some results and one more. Their order does not matter.
pub fn digest(so_far: u64, result: &[u8]) -> u64 {
    so_far.wrapping_add(rustc_hash::FxBuildHasher.hash_one(result))
}

/// In an output that is a folder, and beside one that is a file.
pub fn results_path(output: &Path) -> PathBuf {
    match output.extension().filter(|_| !output.is_dir()) {
        Some(extension) => output.with_extension(format!("{}.{RESULTS}", extension.display())),
        None => output.join(RESULTS),
    }
}

fn note_if_stale(path: &Path) {
    if path.exists() {
        terminal::say(format!("note: {}, and any file numbered after it, is left from an earlier run", path.display()));
    }
}

/// Prints one result at once.
pub fn print(text: &str) -> Result<()> {
    Ok(io::stdout().write_all(text.as_bytes())?)
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn refuse_if_taken(path: &Path, force: bool) -> Result<()> {
    anyhow::ensure!(
        force || !path.exists(),
        "{} exists, and is left as it is; --force would overwrite it",
        path.display()
    );
    Ok(())
}

/// A temporary file beside `path`.
pub fn draft(path: &Path, force: bool) -> Result<NamedTempFile> {
    refuse_if_taken(path, force)?;
    let folder = path.parent().unwrap_or(Path::new(""));
    let create = || tempfile::Builder::new().suffix(".part").make_in(folder, |draft| std::fs::File::create_new(draft));
    create().or_else(|_| std::fs::create_dir_all(folder).and_then(|()| create())).with_context(|| cannot_write(path))
}

fn publish(draft: NamedTempFile, path: &Path, force: bool) -> Result<()> {
    if force { draft.persist(path) } else { draft.persist_noclobber(path) }
        .map(drop)
        .with_context(|| cannot_write(path))
}

pub fn write_file(path: &Path, contents: &[u8], force: bool) -> Result<()> {
    let mut file = draft(path, force)?;
    file.write_all(contents).with_context(|| cannot_write(path))?;
    publish(file, path, force)
}

/// The last file says that the folder is whole, so an older one is removed before any other is written.
pub fn write_folder(folder: &Path, files: Vec<(PathBuf, Vec<u8>)>, force: bool) -> Result<()> {
    files.iter().try_for_each(|(name, _)| refuse_if_taken(&folder.join(name), force))?;
    if let Some(seal) = files.last().map(|(name, _)| folder.join(name)).filter(|seal| seal.exists()) {
        std::fs::remove_file(&seal).with_context(|| cannot_write(&seal))?;
        terminal::say(format!(
            "note: what an earlier run wrote in {} under other names is still there",
            folder.display()
        ));
    }
    files.iter().try_for_each(|(name, contents)| write_file(&folder.join(name), contents, force))
}
