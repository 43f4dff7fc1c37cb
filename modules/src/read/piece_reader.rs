//! Turns the modules, scripts and lines of a piece into subjects.

use std::io;
use std::path::{Component, Path};

use spirv_bmc_model::{Cfg, CfgLine, Env, FormFault, Source, Target, Vocabulary};

use super::assembly::read_assembly;
use super::binary::binary_listing;
use super::body::BlockSite;
use super::data::{LiftedData, lift_data};
use super::lift::lift;
use super::listing::{Extent, Listing, Place, ReadError};
use super::overrides::Overrides;
use super::piece::{Contents, InputError};
use super::script::{Script, ScriptShader, ShaderCode, ShaderEncoding};
use super::subject::{ModuleCode, Subject};
use crate::data::DataModule;

pub fn line_subject(
    CfgLine { cfg, spans }: CfgLine,
    source: &Source,
    overrides: Overrides,
) -> Result<Subject, InputError> {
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

pub struct PieceReader<'a> {
    pub contents: Contents,
    pub overrides: Overrides,
    pub read_file: &'a dyn Fn(&Path) -> io::Result<Vec<u8>>,
}

impl PieceReader<'_> {
    pub fn binary(&mut self, file: &str, bytes: &[u8]) {
        let locate = |error: ReadError| InputError::Binary {
            file: file.into(),
            offset: error.place.start,
            message: error.message,
        };
        self.module(binary_listing(bytes), file, ModuleOrigin::Binary(bytes), &locate);
    }

    pub fn text_module(&mut self, module: Result<Listing, ReadError>, source: &Source) {
        self.module(module, &source.name, ModuleOrigin::Text(source), &|error| {
            source.error(error.place, error.message).into()
        });
    }

    pub fn script(&mut self, script: Script, source: &Source) {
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
        let binary = if let ModuleCode::Binary(bytes) = &code { Some(bytes.clone()) } else { None };
        let env = |mode| Env {
            version,
            mode: self.overrides.mode.unwrap_or(mode),
            client: self.overrides.target.and_then(Target::client),
        };
        if self.overrides.vocabulary == Vocabulary::Data {
            if listing.extent != Extent::Whole {
                let message = "the rules on data need a whole module, as a binary or as assembly".into();
                return self.contents.subjects.push(Err(InputError::File { file: file.into(), message }));
            }
            let LiftedData { module: data, sites, unjudged } = lift_data(&listing);
            let bare = Subject::bare(Cfg::of_annex(data.annex()), env(module.mode));
            let subject = Subject {
                file: file.into(),
                source: source.cloned(),
                sites,
                unknown: unjudged,
                binary,
                module: Some(code),
                ..bare
            };
            return self.contents.subjects.push(Ok(subject));
        }
        let mut code = (listing.extent == Extent::Whole).then_some(code);
        let assumed = if let Extent::ControlFlow { assumed } = listing.extent { assumed } else { Vec::new() };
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
                assumed: assumed.clone(),
                binary: binary.clone(),
                positions: function.body.positions,
                values: function.values,
                module: code.take(),
            }));
        }
    }
}
