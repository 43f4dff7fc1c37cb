//! Formats, and where results go.

use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use spirv_bmc_model::{RegionFinder, Violation};
use spirv_bmc_modules::{Skeleton, Subject};
use spirv_bmc_report::{Drawing, records};
use tempfile::NamedTempFile;

use crate::inputs::Tally;
use crate::options::EnvOptions;
use crate::{Status, terminal};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Jsonl,
    Cfg,
    Spv,
    Spvasm,
    Dot,
    Svg,
}

impl Format {
    /// A parser of just these formats.
    pub fn among(names: &'static [&'static str]) -> impl TypedValueParser<Value = Format> {
        PossibleValuesParser::new(names).try_map(|name| Format::from_str(&name, true))
    }

    fn extension(self) -> String {
        if self == Format::Text {
            "txt".into()
        } else {
            self.to_possible_value().expect("no format is hidden").get_name().into()
        }
    }

    /// Whether many results make one file.
    pub fn is_stream(self) -> bool {
        matches!(self, Format::Text | Format::Jsonl | Format::Cfg)
    }

    pub fn is_drawing(self) -> bool {
        matches!(self, Format::Dot | Format::Svg)
    }
}

/// Writes CFGs in one format.
pub struct Writer {
    pub format: Format,
    env: EnvOptions,
    regions: Option<RegionFinder>,
}

impl Writer {
    pub fn new(format: Format, env: EnvOptions) -> Writer {
        Writer { format, env, regions: format.is_drawing().then(RegionFinder::default) }
    }

    /// A drawing marks the violations.
    pub fn write(&self, subject: &Subject, violations: &[Violation]) -> Result<Vec<u8>> {
        let Subject { cfg, env, .. } = subject;
        let skeleton = || Skeleton::new(cfg, self.env.target(*env), env.mode);
        let drawing =
            || Drawing::new(subject, || self.regions.iter().flat_map(|finder| finder.find(cfg)).collect(), violations);
        Ok(match self.format {
            Format::Text | Format::Cfg => (cfg.notation() + "\n").into(),
            Format::Jsonl => records::cfg(cfg, *env).into(),
            Format::Spv => skeleton()?.bytes(),
            Format::Spvasm => skeleton()?.assembly().into(),
            Format::Dot => drawing()?.dot().into(),
            Format::Svg => drawing()?.svg().into(),
        })
    }
}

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

    /// The format that the name of the output file asks for.
    fn named_format(&self) -> Option<Format> {
        Format::value_variants()
            .iter()
            .copied()
            .find(|format| self.extension().is_some_and(|own| own.eq_ignore_ascii_case(&format.extension())))
    }

    /// The format asked for, else that of the output file, else the one for a folder or for standard output.
    pub fn format(&self, asked: Option<Format>, in_folder: Format, printed: Format) -> Format {
        asked.or(self.named_format()).unwrap_or(if self.output.is_some() { in_folder } else { printed })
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
                let path = if self.extension().is_some() {
                    path.clone()
                } else {
                    path.join(format!("results.{}", format.extension()))
                };
                Place::File(BufWriter::new(draft(&path, self.force)?), path)
            }
        };
        Ok(Sink { place, format, force: self.force, written: 0 })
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
}

impl Sink {
    pub fn put(&mut self, result: &[u8]) -> Result<()> {
        let joinable = self.format.is_stream()
            || matches!((&self.place, self.format), (Place::Printed(_), Format::Spvasm | Format::Dot));
        match &mut self.place {
            Place::Folder(folder) => write_file(&numbered(folder, self.written, self.format), result, self.force)?,
            _ if self.written > 0 && !joinable => bail!(
                "there are several results, and a .{} file holds one: write them to a folder with `-o DIR`",
                self.format.extension()
            ),
            Place::Printed(out) => out.write_all(result)?,
            Place::File(out, path) => out.write_all(result).with_context(|| cannot_write(path))?,
        }
        self.written += 1;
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
            Place::Folder(folder) => note_if_stale(&numbered(&folder, self.written, self.format)),
            Place::Printed(_) => {}
        }
        Ok(())
    }
}

fn numbered(folder: &Path, earlier: usize, format: Format) -> PathBuf {
    folder.join(format!("{:06}.{}", earlier + 1, format.extension()))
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

/// A temporary file beside `path`.
fn draft(path: &Path, force: bool) -> Result<NamedTempFile> {
    if !force && path.exists() {
        bail!("{} exists, and is left as it is", path.display());
    }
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
