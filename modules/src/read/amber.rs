//! Finds the shaders of an AmberScript, and splits it into words as Amber does.

use rustc_hash::FxHashMap;
use spirv_bmc_model::{Target, Version};

use super::listing::{Place, ReadError, fail};
use super::script::{DEFAULT_VERSION, Script, ScriptShader, ShaderCode, ShaderEncoding};

const RAY_TRACING_STAGES: [&str; 6] = ["ray_generation", "any_hit", "closest_hit", "miss", "intersection", "callable"];
const RAY_TRACING_VERSION: Version = Version { minor: 4 };
const OTHER_LANGUAGES: [&str; 3] = ["GLSL", "HLSL", "OPENCL-C"];
const SHADER_FORM: &str = "expected `SHADER type name FORMAT`, with SHADER and a format such as SPIRV-ASM in capitals";

pub fn is_amber(text: &str) -> bool {
    text.trim_start().starts_with("#!amber")
}

/// An error after which the statements cannot be told apart ends the script, and is its last shader.
pub fn read_amber(text: &str) -> Script {
    let mut reader = ScriptReader { text, position: 0, virtual_files: FxHashMap::default(), script: Script::default() };
    while reader.position < text.len() {
        if let Err(error) = reader.statement() {
            reader.script.shaders.push(Err(error));
            break;
        }
    }
    reader.script
}

fn encoding_of(format: &str) -> Option<ShaderEncoding> {
    match &*format.to_ascii_uppercase() {
        "SPIRV-ASM" => Some(ShaderEncoding::Assembly),
        "SPIRV-HEX" => Some(ShaderEncoding::HexadecimalBytes),
        "SPIRV-BIN" => Some(ShaderEncoding::Binary),
        _ => None,
    }
}

/// Amber takes these spellings of a virtual path for the same.
fn canonical(path: &str) -> String {
    let path = path.replace('\\', "/");
    path.strip_prefix("./").unwrap_or(&path).into()
}

struct ScriptReader<'a> {
    text: &'a str,
    position: usize,
    virtual_files: FxHashMap<String, Place>,
    script: Script,
}

impl ScriptReader<'_> {
    fn statement(&mut self) -> Result<(), ReadError> {
        let start = self.position;
        let words = self.line();
        let place = start..start + self.text[start..self.position].trim_end().len();
        match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["VIRTUAL_FILE", path] => {
                let body = self.body(&place)?;
                self.virtual_files.insert(canonical(path), body);
            }
            ["VIRTUAL_FILE", ..] => return fail(&place, "expected `VIRTUAL_FILE path`"),
            ["SHADER", _, _, "PASSTHROUGH"] => {}
            ["SHADER", stage, name, format, ref options @ ..] => self.shader(place, stage, name, format, options)?,
            [first, ..] if first.eq_ignore_ascii_case("SHADER") => return fail(&place, SHADER_FORM),
            // A shader whose SHADER is misspelled must not go unseen.
            ref words if words.iter().any(|word| encoding_of(word).is_some()) => return fail(&place, SHADER_FORM),
            _ => {}
        }
        Ok(())
    }

    fn shader(
        &mut self,
        place: Place,
        stage: &str,
        name: &str,
        format: &str,
        options: &[&str],
    ) -> Result<(), ReadError> {
        let encoding = encoding_of(format);
        if encoding.is_none() && !OTHER_LANGUAGES.contains(&format) {
            return fail(&place, SHADER_FORM);
        }
        let (target, options) = match options {
            ["TARGET_ENV", target, rest @ ..] => (Some(target), rest),
            rest => (None, rest),
        };
        let code = match *options {
            [] => {
                let body = self.body(&place)?;
                self.virtual_files.insert(format!("embedded-shaders/{name}"), body.clone());
                Ok(ShaderCode::Inline(body))
            }
            ["FILE", path] => Ok(ShaderCode::File(path.into())),
            ["VIRTUAL_FILE", path] => match self.virtual_files.get(&canonical(path)) {
                Some(body) => Ok(ShaderCode::Inline(body.clone())),
                None => fail(&place, "no VIRTUAL_FILE of this name stands above"),
            },
            _ => return fail(&place, "expected TARGET_ENV, then FILE or VIRTUAL_FILE, or else the end of the line"),
        };
        let version = match target.map(|target| target.parse::<Target>()) {
            Some(Ok(target)) => Ok(target.version()),
            Some(Err(expected)) => fail(&place, format!("unknown TARGET_ENV: {expected}")),
            None if options.is_empty() && RAY_TRACING_STAGES.contains(&stage) => Ok(RAY_TRACING_VERSION),
            None => Ok(DEFAULT_VERSION),
        };
        match encoding {
            Some(encoding) => {
                let shader =
                    code.and_then(|code| Ok(ScriptShader { declaration: place, encoding, code, version: version? }));
                self.script.shaders.push(shader);
            }
            None => self.script.passed_over += 1,
        }
        Ok(())
    }

    /// The text up to the next `END`, wherever on a line that stands, and even within a word.
    fn body(&mut self, declaration: &Place) -> Result<Place, ReadError> {
        let start = self.position;
        let Some(length) = self.text[start..].find("END") else { return fail(declaration, "no END closes this") };
        let body = start..start + length;
        let declares_spirv = |line: &str| {
            line.trim_start().starts_with("SHADER ") && line.split_whitespace().any(|word| encoding_of(word).is_some())
        };
        if self.text[body.clone()].lines().any(declares_spirv) {
            return fail(declaration, "no END closes this before the next SHADER");
        }
        self.position = body.end;
        if self.line() != ["END"] {
            return fail(
                &(body.end..body.end + "END".len()),
                "Amber ends a text at its first END, so this must end its line",
            );
        }
        Ok(body)
    }

    /// The words up to the end of the line, less any comment. A `\` alone at the end continues the line.
    fn line(&mut self) -> Vec<String> {
        let mut words = Vec::new();
        loop {
            let rest = self.text[self.position..].trim_start_matches(|c: char| c.is_whitespace() && c != '\n');
            self.position = self.text.len() - rest.len();
            match rest.chars().next() {
                None => return words,
                Some('\n') => {
                    self.position += 1;
                    return words;
                }
                Some('#') => self.position += rest.find('\n').unwrap_or(rest.len()),
                Some('"') => words.push(self.quoted()),
                Some('\\') if rest[1..].starts_with('\n') => self.position += 2,
                Some(_) => {
                    let word = rest.split(char::is_whitespace).next().unwrap_or_default();
                    self.position += word.len();
                    words.push(word.into());
                }
            }
        }
    }

    /// The string that starts here. It may span lines.
    fn quoted(&mut self) -> String {
        let mut word = String::new();
        let mut chars = self.text[self.position + 1..].chars();
        while let Some(c) = chars.next().filter(|&c| c != '"') {
            word.extend(if c == '\\' { chars.next().map(unescaped) } else { Some(c) });
        }
        self.position = self.text.len() - chars.as_str().len();
        word
    }
}

fn unescaped(after_backslash: char) -> char {
    match after_backslash {
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        other => other,
    }
}
