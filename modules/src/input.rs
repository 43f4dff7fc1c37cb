//! A user's file of any format, as the functions to be judged.

use std::ops::Range;
use std::path::Path;

use spirv_bmc_model::{BlockId, Cfg, CfgLine, Env, Mode, Source, SourceError, Target, Version, cfg_lines};

use crate::{
    BlockSite, Breach, Limit, Module, ReadError, is_binary, is_script, read_assembly, read_binary, read_script,
};

/// About how many bytes of a `.cfg` file make one piece of work.
const PIECE: usize = 16 << 10;

#[derive(Clone, Debug, thiserror::Error)]
pub enum InputError {
    #[error(transparent)]
    Text(#[from] SourceError),
    #[error("{file}: at byte {offset}: {message}")]
    Binary { file: String, offset: usize, message: String },
    #[error("{file}: {message}")]
    File { file: String, message: String },
}

/// What the user says of the environment.
#[derive(Clone, Copy, Debug, Default)]
pub struct Overrides {
    pub target: Option<Target>,
    pub mode: Option<Mode>,
}

impl Overrides {
    /// For a CFG that comes with no module.
    pub fn env(self) -> Env {
        let target = self.target.unwrap_or_default();
        Env { version: target.version(), mode: self.mode.unwrap_or(target.default_mode()) }
    }
}

/// One function, or one line of a `.cfg` file.
#[derive(Clone, Debug)]
pub struct Subject {
    pub file: String,
    /// `None` in a `.cfg` file.
    pub function: Option<String>,
    pub cfg: Cfg,
    pub env: Env,
    /// The text that `sites` point into. A binary has none.
    pub source: Option<Source>,
    pub sites: Vec<BlockSite>,
    pub breaches: Vec<Breach>,
}

impl Subject {
    /// A CFG that stands in no file.
    pub fn bare(cfg: Cfg, env: Env) -> Subject {
        Subject { file: String::new(), function: None, cfg, env, source: None, sites: Vec::new(), breaches: Vec::new() }
    }

    /// Its id or name in a module, else its number.
    pub fn block_name(&self, block: BlockId) -> String {
        if self.function.is_some() { self.sites[block.index()].name.clone() } else { block.to_string() }
    }

    /// The line of its first block.
    pub fn line(&self) -> Option<usize> {
        Some(self.source.as_ref()?.line_of(self.sites[0].label.start))
    }

    /// Whether it nests so deep that evaluating the rules could take too long.
    pub fn is_too_deep(&self) -> bool {
        self.breaches.iter().any(|breach| breach.limit == Limit::NESTING_DEPTH)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Contents {
    pub subjects: Vec<Result<Subject, InputError>>,
    pub modules: usize,
    /// A script's shaders that are not SPIR-V, or not in the script.
    pub passed_over: usize,
}

/// Part of a file that can be read without the rest.
pub enum Piece {
    Binary { file: String, bytes: Vec<u8> },
    Assembly(Source),
    Script(Source),
    Lines(Source, Range<usize>),
    Unreadable(InputError),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Binary,
    Assembly,
    Script,
    Notation,
}

fn named_format(file: &Path) -> Option<Format> {
    Some(match &*file.extension()?.to_ascii_lowercase().to_string_lossy() {
        "spv" => Format::Binary,
        "spvasm" => Format::Assembly,
        "amber" | "vkscript" | "shader_test" => Format::Script,
        "cfg" => Format::Notation,
        _ => return None,
    })
}

/// Whether a file of this name, met in a folder, is one to read.
pub fn is_input_name(file: &Path) -> bool {
    named_format(file).is_some()
}

impl Piece {
    /// The format comes from the file's name, or failing that from its first words.
    pub fn split(file: &str, bytes: Vec<u8>) -> Vec<Piece> {
        let unreadable =
            |message: &str| vec![Piece::Unreadable(InputError::File { file: file.into(), message: message.into() })];
        let named = named_format(Path::new(file));
        if bytes.is_empty() {
            return unreadable("the file is empty");
        }
        if is_binary(&bytes) || named == Some(Format::Binary) {
            return vec![Piece::Binary { file: file.into(), bytes }];
        }
        let source = Source::decode(file, &bytes);
        let first_line = source.text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
        match (named, first_line) {
            _ if source.text.contains('\0') => unreadable("this is neither text nor a SPIR-V binary"),
            (Some(Format::Script), _) => vec![Piece::Script(source)],
            (None, _) if is_script(&source.text) => vec![Piece::Script(source)],
            (Some(Format::Assembly), _) => vec![Piece::Assembly(source)],
            (None, Some(line)) if line.starts_with([';', '%']) || line.starts_with("Op") => {
                vec![Piece::Assembly(source)]
            }
            (_, None) => unreadable("the file holds no CFG"),
            _ => {
                let mut pieces = Vec::new();
                let mut start = 0;
                while start < source.text.len() {
                    let end = source.lines_around(start..source.text.len().min(start + PIECE)).end;
                    pieces.push(Piece::Lines(source.clone(), start..end));
                    start = end;
                }
                pieces
            }
        }
    }

    pub fn read(&self, overrides: Overrides) -> Contents {
        let mut contents = Contents::default();
        let placed = |source: &Source, error: ReadError| InputError::Text(source.error(error.place, error.message));
        match self {
            Piece::Binary { file, bytes } => {
                let module = read_binary(bytes).map_err(|error| InputError::Binary {
                    file: file.clone(),
                    offset: error.place.start,
                    message: error.message,
                });
                contents.add(module, file, None, overrides);
            }
            Piece::Assembly(source) => {
                let module = read_assembly(&source.text, 0..source.text.len()).map_err(|error| placed(source, error));
                contents.add(module, &source.name, Some(source), overrides);
            }
            Piece::Script(source) => match read_script(&source.text) {
                Ok(script) => {
                    contents.passed_over = script.passed_over;
                    for shader in script.shaders {
                        let module = shader.module.map_err(|error| placed(source, error));
                        contents.add(module, &source.name, shader.is_assembly.then_some(source), overrides);
                    }
                }
                Err(error) => contents.subjects.push(Err(placed(source, error))),
            },
            Piece::Lines(source, bytes) => contents.subjects.extend(cfg_lines(source, bytes.clone()).map(|line| {
                let CfgLine { cfg, spans } = line?;
                Ok(Subject {
                    file: source.name.to_string(),
                    source: Some(source.clone()),
                    sites: spans
                        .into_iter()
                        .map(|span| BlockSite { name: String::new(), label: span.clone(), ending: span })
                        .collect(),
                    breaches: Limit::breaches(&cfg, &[]),
                    ..Subject::bare(cfg, overrides.env())
                })
            })),
            Piece::Unreadable(error) => contents.subjects.push(Err(error.clone())),
        }
        contents
    }
}

impl Contents {
    fn add(&mut self, module: Result<Module, InputError>, file: &str, source: Option<&Source>, overrides: Overrides) {
        let module = match module {
            Ok(module) => module,
            Err(error) => return self.subjects.push(Err(error)),
        };
        self.modules += 1;
        let version: Version =
            overrides.target.map(Target::version).or(module.version).unwrap_or(Env::default().version);
        self.subjects.extend(module.functions.into_iter().map(|function| {
            Ok(Subject {
                file: file.into(),
                function: Some(function.name),
                env: Env { version, mode: overrides.mode.unwrap_or(function.mode) },
                source: source.cloned(),
                sites: function.sites,
                breaches: Limit::breaches(&function.cfg, &function.repeated_literals),
                cfg: function.cfg,
            })
        }));
    }
}
