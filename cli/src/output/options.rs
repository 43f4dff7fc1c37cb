//! What the user says of the output.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use super::files::{RESULTS, results_path};
use super::sink::{Sink, stream_in};
use crate::format::Format;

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

    /// Where the results of a run go, so that `merge` finds them once the output exists.
    pub fn results_path(&self) -> Option<PathBuf> {
        self.folder().map(|folder| folder.join(RESULTS)).or(self.output.as_deref().map(results_path))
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
        let Some(path) = &self.output else {
            ensure!(
                format != Format::Spv || !io::stdout().is_terminal(),
                "a binary is not for the terminal: add `-o PATH`"
            );
            return Ok(Sink::printing(format));
        };
        if self.extension().is_some() {
            let named = self.named_format();
            ensure!(
                named == Some(format) || format.is_stream() && named.is_none_or(Format::is_stream),
                "{} is no name for a .{} file; for a folder, end it with /",
                path.display(),
                format.extension()
            );
            Sink::to_file(path.clone(), format, self.force)
        } else if format.is_stream() {
            Sink::to_file(stream_in(path, format), format, self.force)
        } else {
            Ok(Sink::to_folder(path.clone(), format, self.force))
        }
    }
}
