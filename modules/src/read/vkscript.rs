//! Finds the shaders of a VkScript, which is a list of `[sections]`.

use itertools::Itertools;

use super::listing::{Place, fail};
use super::script::{DEFAULT_VERSION, Script, ScriptShader, ShaderCode, ShaderEncoding};

const STAGES: [&str; 6] =
    ["compute", "fragment", "geometry", "tessellation control", "tessellation evaluation", "vertex"];
const OTHER_SECTIONS: [&str; 6] = ["comment", "indices", "require", "test", "vertex data", "vertex shader passthrough"];

enum Section {
    Spirv(ShaderEncoding),
    Glsl,
    Other,
}

/// The section that this line opens, if it is one that Amber knows.
fn section(line: &str) -> Option<Section> {
    let title = line.trim().strip_prefix('[')?.split_once(']')?.0;
    let title = title.split_whitespace().join(" ").to_ascii_lowercase();
    if OTHER_SECTIONS.contains(&&*title) {
        return Some(Section::Other);
    }
    match title.split_once(" shader").filter(|(stage, _)| STAGES.contains(stage))?.1 {
        "" => Some(Section::Glsl),
        " spirv" => Some(Section::Spirv(ShaderEncoding::Assembly)),
        " spirv hex" => Some(Section::Spirv(ShaderEncoding::HexadecimalBytes)),
        _ => None,
    }
}

/// Whether a text that starts with this line, comments aside, is a VkScript.
pub fn starts_vkscript(line: &str) -> bool {
    section(line).is_some()
}

pub fn read_vkscript(text: &str) -> Script {
    let mut headers: Vec<Place> = Vec::new();
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        // Code may have an indented line that starts with a bracket.
        if line.starts_with('[') || section(line).is_some() {
            headers.push(offset..offset + line.trim_end().len());
        }
        offset += line.len();
    }
    headers.push(text.len()..text.len());

    let mut script = Script::default();
    for (header, next) in headers.into_iter().tuple_windows() {
        match section(&text[header.clone()]) {
            Some(Section::Spirv(encoding)) => {
                let start = text[header.end..].find('\n').map_or(text.len(), |length| header.end + length);
                let code = ShaderCode::Inline(start..next.start);
                script.shaders.push(Ok(ScriptShader { declaration: header, encoding, code, version: DEFAULT_VERSION }));
            }
            Some(Section::Glsl) => script.passed_over += 1,
            Some(Section::Other) => {}
            None => script.shaders.push(fail(&header, "Amber knows no such section, and it may hold a shader")),
        }
    }
    script
}
