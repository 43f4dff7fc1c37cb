//! Tells the form of a user's file, and reads it in pieces that threads can share.

use std::io;
use std::ops::Range;
use std::path::{Component, Path};

use spirv_bmc_model::{Cfg, CfgLine, Env, FormFault, Source, SourceError, Target, Vocabulary, cfg_lines};

use super::amber::{is_amber, read_amber};
use super::assembly::{read_assemblies, read_assembly};
use super::binary::{binary_listing, is_binary};
use super::body::BlockSite;
use super::data::{LiftedData, lift_data};
use super::lift::lift;
use super::listing::{Listing, Place, ReadError};
use super::script::{Script, ScriptShader, ShaderCode, ShaderEncoding};
use super::subject::{ModuleCode, Overrides, Subject};
use super::vkscript::{read_vkscript, starts_vkscript};
use crate::data::DataModule;

/// About how many bytes of a `.cfg` file make one piece.
const PIECE_BYTES: usize = 16 << 10;
const NOTATION_KEYWORDS: [&str; 10] =
    ["with", "sel", "loop", "br", "cond", "switch", "ret", "kill", "terminate", "unreachable"];
const NO_KNOWN_FORM: &str = "this is in none of the forms that can be read: a SPIR-V binary, SPIR-V assembly, \
    an Amber script (`#!amber`), a VkScript, or CFGs in the one-line notation";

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
    Assembly(Source),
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
    is_opcode || line.starts_with([';', '%', '!'])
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
        let source = Source::decode(file, &bytes);
        let first_line = source.text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
        match (named, first_line) {
            _ if source.text.contains('\0') => unreadable(NO_KNOWN_FORM),
            (Some(NamedForm::Script) | None, _) if is_amber(&source.text) => vec![Piece::Amber(source)],
            (Some(NamedForm::Script) | None, Some(line)) if starts_vkscript(line) => vec![Piece::VkScript(source)],
            (Some(NamedForm::Script), _) => {
                unreadable("expected `#!amber` on the first line, or a VkScript `[section]`")
            }
            (Some(NamedForm::Assembly), _) => vec![Piece::Assembly(source)],
            (None, Some(line)) if starts_assembly(line) => vec![Piece::Assembly(source)],
            (_, None) => unreadable("the file holds no CFG"),
            (_, Some(line)) if is_notation(&source, line) => Piece::lines_of(&source),
            _ => unreadable(NO_KNOWN_FORM),
        }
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
            Piece::Assembly(source) | Piece::Amber(source) | Piece::VkScript(source) => source.text.len(),
            Piece::Lines(_, bytes) => bytes.len(),
            Piece::Unreadable(_) => 0,
        }
    }

    /// `read_file` supplies the files that a script names as its shaders.
    pub fn read(&self, overrides: Overrides, read_file: &dyn Fn(&Path) -> io::Result<Vec<u8>>) -> Contents {
        let mut reader = PieceReader { contents: Contents::default(), overrides, read_file };
        match self {
            Piece::Binary { file, bytes } => reader.binary(file, bytes),
            Piece::Assembly(source) => {
                read_assemblies(&source.text).into_iter().for_each(|module| reader.text_module(module, source));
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

fn line_subject(CfgLine { cfg, spans }: CfgLine, source: &Source, overrides: Overrides) -> Result<Subject, InputError> {
    let objection = match (cfg.lone_annex(), overrides.vocabulary) {
        (Some(annex), Vocabulary::Data) => DataModule::of(annex).err(),
        (None, Vocabulary::Data) => Some("this is a CFG, and the rules are about data".into()),
        (Some(_), _) => Some("this has no blocks; only `check`, `compare`, `crosscheck` and `reduce` take data, with `--rules spirv-data`".into()),
        (None, _) => None,
    };
    if let Some(message) = objection {
        return Err(source.error(spans[0].clone(), message).into());
    }
    let site = |span: Place| BlockSite { name: String::new(), label: span.clone(), ending: span };
    Ok(Subject {
        file: source.name.to_string(),
        source: Some(source.clone()),
        sites: spans.into_iter().map(site).collect(),
        faults: FormFault::in_cfg(&cfg),
        ..Subject::bare(cfg, overrides.env())
    })
}

/// What the places of a module point into.
enum ModuleOrigin<'a> {
    Binary(&'a [u8]),
    Text(&'a Source),
}

struct PieceReader<'a> {
    contents: Contents,
    overrides: Overrides,
    read_file: &'a dyn Fn(&Path) -> io::Result<Vec<u8>>,
}

impl PieceReader<'_> {
    fn binary(&mut self, file: &str, bytes: &[u8]) {
        let locate = |error: ReadError| InputError::Binary {
            file: file.into(),
            offset: error.place.start,
            message: error.message,
        };
        self.module(binary_listing(bytes), file, ModuleOrigin::Binary(bytes), &locate);
    }

    fn text_module(&mut self, module: Result<Listing, ReadError>, source: &Source) {
        self.module(module, &source.name, ModuleOrigin::Text(source), &|error| {
            source.error(error.place, error.message).into()
        });
    }

    fn script(&mut self, script: Script, source: &Source) {
        self.contents.passed_over = script.passed_over;
        for shader in script.shaders {
            match shader {
                Ok(shader) => self.shader(&shader, source),
                Err(error) => self.refuse(source, &error.place, error.message),
            }
        }
    }

    fn shader(&mut self, shader: &ScriptShader, script: &Source) {
        let path = match &shader.code {
            ShaderCode::Inline(code) => return self.shader_text(shader, script, script, code.clone()),
            ShaderCode::File(path) => Path::new(path),
        };
        // Errors quote what they read, so a stranger's script must not name just any file.
        if !path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return self.refuse(
                script,
                &shader.declaration,
                "a shader's FILE is read only in or below the script's folder",
            );
        }
        let path = Path::new(&*script.name).parent().unwrap_or(Path::new("")).join(path);
        let file = path.to_string_lossy();
        match (self.read_file)(&path) {
            Ok(bytes) if shader.encoding == ShaderEncoding::Binary => self.binary(&file, &bytes),
            Ok(bytes) => {
                let source = Source::decode(&file, &bytes);
                self.shader_text(shader, script, &source, 0..source.text.len());
            }
            Err(error) => self.refuse(script, &shader.declaration, format!("cannot read {file}: {error}")),
        }
    }

    /// Reads a shader of `script` whose code is at these bytes of `source`.
    fn shader_text(&mut self, shader: &ScriptShader, script: &Source, source: &Source, code: Place) {
        if shader.encoding == ShaderEncoding::Assembly {
            let module = read_assembly(&source.text, code);
            return self.text_module(module.map(|module| Listing { version: Some(shader.version), ..module }), source);
        }
        let byte = |word: &str| u8::from_str_radix(word.trim_start_matches("0x").trim_start_matches("0X"), 16).ok();
        let bytes: Option<Vec<u8>> = source.text[code].split_whitespace().map(byte).collect();
        let Some(bytes) = bytes.filter(|_| shader.encoding == ShaderEncoding::HexadecimalBytes) else {
            return self.refuse(script, &shader.declaration, "expected hexadecimal bytes, or for SPIRV-BIN a FILE");
        };
        let locate = |error: ReadError| {
            script.error(shader.declaration.clone(), format!("at byte {}: {error}", error.place.start)).into()
        };
        self.module(binary_listing(&bytes), &script.name, ModuleOrigin::Binary(&bytes), &locate);
    }

    fn refuse(&mut self, source: &Source, place: &Place, message: impl Into<String>) {
        self.contents.subjects.push(Err(source.error(place.clone(), message).into()));
    }

    /// `locate` gives an error its place in the file.
    fn module(
        &mut self,
        listing: Result<Listing, ReadError>,
        file: &str,
        origin: ModuleOrigin,
        locate: &dyn Fn(ReadError) -> InputError,
    ) {
        let (module, listing) = match listing.and_then(|listing| Ok((lift(&listing)?, listing))) {
            Ok(both) => both,
            Err(error) => return self.contents.subjects.push(Err(locate(error))),
        };
        self.contents.modules += 1;
        let version = self.overrides.target.map(Target::version).or(module.version).unwrap_or(Env::default().version);
        let (source, code) = match origin {
            ModuleOrigin::Binary(bytes) => (None, ModuleCode::Binary(bytes.into())),
            ModuleOrigin::Text(source) => (Some(source), ModuleCode::Assembly(source.clone(), module.place)),
        };
        let env = |mode| Env {
            version,
            mode: self.overrides.mode.unwrap_or(mode),
            client: self.overrides.target.and_then(Target::client),
        };
        if self.overrides.vocabulary == Vocabulary::Data {
            let LiftedData { module: data, sites, unjudged } = lift_data(&listing);
            let bare = Subject::bare(Cfg::of_annex(data.annex()), env(module.mode));
            let subject = Subject {
                file: file.into(),
                source: source.cloned(),
                sites,
                unknown: unjudged,
                module: Some(code),
                ..bare
            };
            return self.contents.subjects.push(Ok(subject));
        }
        let mut code = Some(code);
        for function in module.functions {
            self.contents.subjects.push(function.map_err(locate).map(|function| Subject {
                file: file.into(),
                function: Some(function.name),
                cfg: function.body.cfg,
                env: env(function.mode),
                source: source.cloned(),
                sites: function.body.sites,
                faults: function.body.faults,
                unknown: function.unknown,
                module: code.take(),
            }));
        }
    }
}
