//! Tells the form of a user's file, and reads it in pieces that threads can share.

use std::io;
use std::ops::Range;
use std::path::Path;

use spirv_bmc_model::{Source, SourceError, cfg_lines};

use super::amber::{is_amber, read_amber};
use super::assembly::read_assemblies;
use super::binary::is_binary;
use super::glslang::{self, GlslangListing};
use super::listing::Listing;
use super::overrides::Overrides;
use super::pasted::{arrays, fenced_assembly};
use super::piece_reader::{PieceReader, line_subject};
use super::subject::Subject;
use super::vkscript::{read_vkscript, starts_vkscript};

/// About how many bytes of a `.cfg` file make one piece.
const PIECE_BYTES: usize = 16 << 10;
const NOTATION_KEYWORDS: [&str; 10] =
    ["with", "sel", "loop", "br", "cond", "switch", "ret", "kill", "terminate", "unreachable"];
const NO_KNOWN_FORM: &str = "this is in none of the forms that can be read: a SPIR-V binary, SPIR-V assembly, \
    a listing of glslang, a C array, an Amber script (`#!amber`), a VkScript, or CFGs in the one-line notation";

#[derive(Clone, Debug, thiserror::Error)]
pub enum InputError {
    #[error(transparent)]
    Text(#[from] SourceError),
    #[error("{file}: at byte {offset}: {message}")]
    Binary { file: String, offset: usize, message: String },
    #[error("{file}: {message}")]
    File { file: String, message: String },
}

#[derive(Clone, Debug, Default)]
pub struct Contents {
    pub subjects: Vec<Result<Subject, InputError>>,
    pub modules: usize,
    /// How many of a script's shaders are not SPIR-V.
    pub passed_over: usize,
}

/// Part of a file that can be read without the rest.
pub enum Piece {
    Binary {
        file: String,
        bytes: Vec<u8>,
    },
    /// These bytes of a text.
    Assembly(Source, Range<usize>),
    Glslang(Source, Range<usize>),
    Amber(Source),
    VkScript(Source),
    /// Some whole lines of a file of CFGs.
    Lines(Source, Range<usize>),
    Unreadable(InputError),
}

/// The form that a file's extension promises.
#[derive(Clone, Copy, PartialEq, Eq)]
enum NamedForm {
    Binary,
    Assembly,
    Script,
    Notation,
}

fn named_form(file: &Path) -> Option<NamedForm> {
    Some(match &*file.extension()?.to_ascii_lowercase().to_string_lossy() {
        "spv" => NamedForm::Binary,
        "spvasm" => NamedForm::Assembly,
        "amber" | "vkscript" | "shader_test" => NamedForm::Script,
        "cfg" => NamedForm::Notation,
        _ => return None,
    })
}

/// Whether a file of this name, met in a folder, is one to read.
pub fn is_input_name(file: &Path) -> bool {
    named_form(file).is_some()
}

fn starts_assembly(line: &str) -> bool {
    let is_opcode = line.strip_prefix("Op").is_some_and(|name| name.starts_with(|c: char| c.is_ascii_uppercase()));
    is_opcode || line.starts_with([';', '%', '!', '…']) || line.starts_with("...")
}

/// One line that is a CFG shows the notation, and so does a first line that starts like one.
fn is_notation(source: &Source, first_line: &str) -> bool {
    let first_word = first_line.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    NOTATION_KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(first_word))
        || cfg_lines(source, 0..source.text.len()).any(|line| line.is_ok())
}

impl Piece {
    /// The form comes from the file's name, or failing that from its first words.
    pub fn split(file: &str, bytes: Vec<u8>) -> Vec<Piece> {
        let unreadable =
            |message: &str| vec![Piece::Unreadable(InputError::File { file: file.into(), message: message.into() })];
        let named = named_form(Path::new(file));
        if bytes.is_empty() {
            return unreadable("the file is empty");
        }
        if is_binary(&bytes) || named == Some(NamedForm::Binary) {
            return vec![Piece::Binary { file: file.into(), bytes }];
        }
        let mut source = Source::decode(file, &bytes);
        if source.text.contains('\x1b') {
            source = Source::new(file, &anstream::adapter::strip_str(&source.text).to_string());
        }
        let whole = 0..source.text.len();
        let first_line = source.text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
        match (named, first_line) {
            _ if source.text.contains('\0') => unreadable(NO_KNOWN_FORM),
            (Some(NamedForm::Script) | None, _) if is_amber(&source.text) => vec![Piece::Amber(source)],
            (Some(NamedForm::Script) | None, Some(line)) if starts_vkscript(line) => vec![Piece::VkScript(source)],
            (Some(NamedForm::Script), _) => {
                unreadable("expected `#!amber` on the first line, or a VkScript `[section]`")
            }
            (Some(NamedForm::Assembly) | None, Some(line)) if starts_assembly(line) && !source.text.contains("```") => {
                vec![Piece::Assembly(source, whole)]
            }
            (Some(NamedForm::Assembly) | None, _) if let Some(pieces) = Piece::pasted(&source) => pieces,
            (Some(NamedForm::Assembly), _) => vec![Piece::Assembly(source, whole)],
            (None, Some(line)) if starts_assembly(line) => vec![Piece::Assembly(source, whole)],
            (_, None) => unreadable("the file holds no CFG"),
            (_, Some(line)) if is_notation(&source, line) => Piece::lines_of(&source),
            _ => unreadable(NO_KNOWN_FORM),
        }
    }

    /// The SPIR-V in a text that has other things too.
    fn pasted(source: &Source) -> Option<Vec<Piece>> {
        let text = &*source.text;
        let fenced =
            || fenced_assembly(text).into_iter().map(|inside| Piece::Assembly(source.clone(), inside)).collect();
        let listed = || glslang::listings(text).into_iter().map(|own| Piece::Glslang(source.clone(), own)).collect();
        let in_arrays =
            || arrays(text).into_iter().map(|bytes| Piece::Binary { file: source.name.to_string(), bytes }).collect();
        let finders: [&dyn Fn() -> Vec<Piece>; 3] = [&fenced, &listed, &in_arrays];
        finders.into_iter().map(|find| find()).find(|pieces| !pieces.is_empty())
    }

    fn lines_of(source: &Source) -> Vec<Piece> {
        let mut pieces = Vec::new();
        let mut start = 0;
        while start < source.text.len() {
            let end = source.lines_around(start..source.text.len().min(start + PIECE_BYTES)).end;
            pieces.push(Piece::Lines(source.clone(), start..end));
            start = end;
        }
        pieces
    }

    /// How much there is to read.
    pub fn byte_count(&self) -> usize {
        match self {
            Piece::Binary { bytes, .. } => bytes.len(),
            Piece::Amber(source) | Piece::VkScript(source) => source.text.len(),
            Piece::Assembly(_, bytes) | Piece::Glslang(_, bytes) | Piece::Lines(_, bytes) => bytes.len(),
            Piece::Unreadable(_) => 0,
        }
    }

    /// `read_file` supplies the files that a script names as its shaders.
    pub fn read(&self, overrides: Overrides, read_file: &dyn Fn(&Path) -> io::Result<Vec<u8>>) -> Contents {
        let mut reader = PieceReader { contents: Contents::default(), overrides, read_file };
        match self {
            Piece::Binary { file, bytes } => reader.binary(file, bytes),
            Piece::Assembly(source, bytes) => {
                for module in read_assemblies(&source.text, bytes.clone()) {
                    reader.text_module(module.map(Listing::completed), source);
                }
            }
            Piece::Glslang(source, bytes) => {
                reader.text_module(GlslangListing::new(&source.text, bytes.clone()).read(), source);
            }
            Piece::Amber(source) => reader.script(read_amber(&source.text), source),
            Piece::VkScript(source) => reader.script(read_vkscript(&source.text), source),
            Piece::Lines(source, bytes) => {
                let subjects = cfg_lines(source, bytes.clone()).map(|line| line_subject(line?, source, overrides));
                reader.contents.subjects.extend(subjects);
            }
            Piece::Unreadable(error) => reader.contents.subjects.push(Err(error.clone())),
        }
        reader.contents
    }
}
