//! The SPIR-V shaders of a test script, in either of Amber's two languages.

use spirv_bmc_model::Version;

use super::listing::{Place, ReadError};

#[derive(Clone, Debug, Default)]
pub struct Script {
    /// A shader that cannot be made out does not hide the others.
    pub shaders: Vec<Result<ScriptShader, ReadError>>,
    /// How many shaders are in GLSL, HLSL or OpenCL C.
    pub passed_over: usize,
}

#[derive(Clone, Debug)]
pub struct ScriptShader {
    /// The bytes of the script that declare it.
    pub declaration: Place,
    pub encoding: ShaderEncoding,
    pub code: ShaderCode,
    /// What assembly is assembled for, whatever its comments say.
    pub version: Version,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShaderEncoding {
    Assembly,
    HexadecimalBytes,
    Binary,
}

#[derive(Clone, Debug)]
pub enum ShaderCode {
    /// At these bytes of the script.
    Inline(Place),
    /// In the file of this path.
    File(String),
}

/// What Amber assembles for unless it is told otherwise.
pub const DEFAULT_VERSION: Version = Version { minor: 0 };
