//! A user's whole file, with its functions mended.

use std::collections::VecDeque;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use spirv_bmc_model::{Env, Mending, Source};

use super::splice::Splice;
use crate::read::ReadError;
use crate::{ModuleCode, Subject};

const UTF_8_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Debug, thiserror::Error)]
pub enum MendError {
    #[error(
        "only a binary, or a text that holds whole modules as assembly, or CFGs, can be written again; make the edits by hand"
    )]
    NotWritable,
    #[error(transparent)]
    Module(#[from] ReadError),
}

pub struct MendedFile {
    pub bytes: Vec<u8>,
    /// Each module of the new file.
    pub modules: Vec<(ModuleCode, Env)>,
}

impl MendedFile {
    /// `functions` are all that were read from `original`, which has this name. One with no mending stays as it is.
    pub fn new(name: &str, original: &[u8], functions: &[(&Subject, Option<&Mending>)]) -> Result<Self, MendError> {
        let is_in_file = |subject: &Subject| match &subject.binary {
            Some(binary) => **binary == *original,
            None => subject.file == name,
        };
        let mut splices = Vec::new();
        let mut modules = Vec::new();
        let mut rest = functions;
        while let [(first, mending), ..] = rest {
            let mut count = 1;
            match &first.module {
                _ if !is_in_file(first) => return Err(MendError::NotWritable),
                Some(code) => {
                    let is_inside = |subject: &Subject| code.place().contains(&subject.sites[0].label.start);
                    count += rest[1..].iter().take_while(|(next, _)| next.module.is_none() && is_inside(next)).count();
                    let mendings = rest[..count].iter().filter_map(|&(subject, mending)| Some((subject, mending?)));
                    let mended = code.mended(&mendings.collect_vec())?;
                    splices.push(Splice { place: code.place(), bytes: mended.bytes().into() });
                    modules.push((mended, first.env));
                }
                None if first.function.is_some() => return Err(MendError::NotWritable),
                None => {
                    let place = first.sites[0].label.start..first.sites[first.sites.len() - 1].label.end;
                    splices
                        .extend(mending.map(|mending| Splice { place, bytes: mending.laid_out().notation().into() }));
                }
            }
            rest = &rest[count..];
        }
        let bytes = match functions.first().and_then(|(first, _)| first.source.as_ref()) {
            Some(source) => {
                as_saved(&Splice::applied(source.text.as_bytes(), 0..source.text.len(), splices), source, original)
            }
            None => Splice::applied(original, 0..original.len(), splices),
        };
        Ok(MendedFile { bytes, modules })
    }
}

/// Each with its end, which is CRLF, LF or CR.
fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.chunk_by(|&a, &b| a != b'\n' && (a != b'\r' || b == b'\n'))
}

/// The mended text, in which each line that was read has the bytes that it was read from.
/// Reading drops colour codes, and changes line ends and what is not UTF-8. UTF-16 becomes UTF-8.
fn as_saved(mended: &[u8], read: &Source, original: &[u8]) -> Vec<u8> {
    let transcoded = encoding_rs::UTF_8.decode(original);
    let original = if transcoded.1 == encoding_rs::UTF_8 { original } else { transcoded.0.as_bytes() };
    let unmarked = original.strip_prefix(UTF_8_MARK).unwrap_or(original);
    let mut spellings = FxHashMap::<_, VecDeque<_>>::default();
    for (line, saved) in lines(read.text.as_bytes()).zip(lines(unmarked)) {
        spellings.entry(line).or_default().push_back(saved);
    }
    let first_line = lines(unmarked).next().unwrap_or_default();
    let line_end = [&b"\r\n"[..], b"\r"].into_iter().find(|end| first_line.ends_with(end)).unwrap_or(b"\n");
    let mut bytes = original[..original.len() - unmarked.len()].to_vec();
    for line in lines(mended) {
        match (spellings.get_mut(line).and_then(VecDeque::pop_front), line.strip_suffix(b"\n")) {
            (Some(saved), _) => bytes.extend(saved),
            (None, Some(content)) => bytes.extend([content, line_end].concat()),
            (None, None) => bytes.extend(line),
        }
    }
    bytes
}
