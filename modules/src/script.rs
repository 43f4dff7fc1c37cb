//! Finds the SPIR-V shaders in Amber and VkScript scripts.

use std::ops::Range;

use itertools::Itertools;
use spirv_bmc_model::{Target, Version};

use crate::lift::{Module, Place, ReadError, fail};
use crate::{read_assembly, read_binary};

#[derive(Clone, Debug, Default)]
pub struct Script {
    pub shaders: Vec<Shader>,
    /// Shaders in GLSL, HLSL or OpenCL C, or in other files.
    pub passed_over: usize,
}

#[derive(Clone, Debug)]
pub struct Shader {
    /// The bytes of the line that declares it.
    pub declaration: Range<usize>,
    /// Whether the places in `module` are bytes of the script. They are not for a hexadecimal one.
    pub is_assembly: bool,
    pub module: Result<Module, ReadError>,
}

/// Each line's bytes, and its words before any comment.
fn lines(text: &str) -> impl Iterator<Item = (Place, &str)> {
    text.split_inclusive('\n').scan(0, |offset, line| {
        *offset += line.len();
        Some((*offset - line.len()..*offset, line.split('#').next().unwrap_or_default().trim()))
    })
}

fn is_amber(text: &str) -> bool {
    text.trim_start().starts_with("#!amber")
}

pub fn is_script(text: &str) -> bool {
    is_amber(text) || lines(text).find(|(_, line)| !line.is_empty()).is_some_and(|(_, line)| line.starts_with('['))
}

/// A shader that cannot be read does not hide the others.
pub fn read_script(text: &str) -> Result<Script, ReadError> {
    match lines(text).find(|(_, line)| !line.is_empty()) {
        _ if is_amber(text) => read_amber(text),
        Some((_, first)) if first.starts_with('[') => Ok(read_vkscript(text)),
        first => fail(
            &first.map_or(0..0, |(place, _)| place),
            "expected `#!amber` on the first line, or a VkScript `[section]`",
        ),
    }
}

fn read_amber(text: &str) -> Result<Script, ReadError> {
    let mut script = Script::default();
    let mut virtual_files = Vec::new();
    let mut lines = lines(text);
    while let Some((place, line)) = lines.next() {
        let mut body = || match lines.find(|(_, line)| *line == "END") {
            Some((end, _)) => Ok(place.end..end.start),
            None => fail(&place, "no END closes this"),
        };
        let words = line.split_whitespace().collect_vec();
        let (format, options) = match words[..] {
            ["VIRTUAL_FILE", ..] => {
                virtual_files.push((virtual_path(line), body()?));
                continue;
            }
            ["SHADER", _, _, "PASSTHROUGH", ..] => continue,
            [
                "SHADER",
                _,
                _,
                format @ ("SPIRV-ASM" | "SPIRV-HEX" | "SPIRV-BIN" | "GLSL" | "HLSL" | "OPENCL-C"),
                ref options @ ..,
            ] => (format, options),
            [keyword, ..] if keyword.eq_ignore_ascii_case("SHADER") => {
                return fail(
                    &place,
                    "expected `SHADER type name FORMAT`, with SHADER and a format such as SPIRV-ASM in capitals",
                );
            }
            _ => continue,
        };
        let option =
            |key: &str| options.iter().tuple_windows().find(|(name, _)| **name == key).map(|(_, value)| *value);
        let body = match (option("FILE"), option("VIRTUAL_FILE")) {
            (Some(_), _) => None,
            (_, Some(_)) => match virtual_files.iter().find(|(known, _)| *known == virtual_path(line)) {
                Some((_, body)) => Some(body.clone()),
                None => return fail(&place, "no VIRTUAL_FILE of this name stands above"),
            },
            _ => Some(body()?),
        };
        let version = match option("TARGET_ENV").map(str::parse::<Target>).transpose() {
            Ok(target) => target.map(Target::version),
            Err(expected) => return fail(&place, format!("unknown TARGET_ENV: {expected}")),
        };
        match (format, body) {
            ("SPIRV-ASM" | "SPIRV-HEX", Some(body)) => {
                script.shaders.push(shader(text, place, body, format == "SPIRV-ASM", version))
            }
            _ => script.passed_over += 1,
        }
    }
    Ok(script)
}

/// The word or the quoted string after `VIRTUAL_FILE`.
fn virtual_path(line: &str) -> Option<&str> {
    let rest = line.split_once("VIRTUAL_FILE")?.1.trim_start();
    rest.strip_prefix('"').map_or_else(|| rest.split_whitespace().next(), |quoted| quoted.split('"').next())
}

fn read_vkscript(text: &str) -> Script {
    let mut script = Script::default();
    let headers = lines(text)
        .filter(|(_, line)| line.starts_with('[') && line.contains(']'))
        .chain([(text.len()..text.len(), "")]);
    for ((place, header), (next, _)) in headers.tuple_windows() {
        let title = header[1..].split(']').next().unwrap_or_default().to_ascii_lowercase();
        match title.split_whitespace().collect_vec()[..] {
            [.., "shader", "spirv"] => {
                script.shaders.push(shader(text, place.clone(), place.end..next.start, true, None))
            }
            [.., "shader", "spirv", "hex"] => {
                script.shaders.push(shader(text, place.clone(), place.end..next.start, false, None))
            }
            [.., "shader", "passthrough"] => {}
            ref words => script.passed_over += usize::from(words.contains(&"shader")),
        }
    }
    script
}

fn shader(text: &str, declaration: Place, body: Place, is_assembly: bool, version: Option<Version>) -> Shader {
    let module = if is_assembly {
        // Amber assembles for SPIR-V 1.0 unless told otherwise, whatever the text's comments say.
        read_assembly(text, body).map(|module| Module { version: version.or(Some(Version { minor: 0 })), ..module })
    } else {
        let bytes: Result<Vec<u8>, _> =
            text[body].split_whitespace().map(|byte| u8::from_str_radix(byte.trim_start_matches("0x"), 16)).collect();
        let read = bytes
            .map_err(|_| "expected hexadecimal bytes".into())
            .and_then(|bytes| read_binary(&bytes).map_err(|error| format!("at byte {}: {error}", error.place.start)));
        read.or_else(|message: String| fail(&declaration, message))
    };
    Shader { declaration, is_assembly, module }
}
