//! The environment in which a function is judged.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use serde_with::{DeserializeFromStr, SerializeDisplay};

/// A SPIR-V version, 1.`minor`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    pub minor: u8,
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "spv1.{}", self.minor)
    }
}

/// Which rules a function has opted into.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mode {
    #[default]
    Shader,
    Kernel,
    MaximalReconvergence,
}

impl Mode {
    pub const ALL: [Mode; 3] = [Mode::Shader, Mode::Kernel, Mode::MaximalReconvergence];

    pub fn name(self) -> &'static str {
        match self {
            Mode::Shader => "shader",
            Mode::Kernel => "kernel",
            Mode::MaximalReconvergence => "maximal-reconvergence",
        }
    }
}

impl FromStr for Mode {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Mode::ALL.into_iter().find(|mode| mode.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| format!("expected one of {}", Mode::ALL.map(Mode::name).join(", ")))
    }
}

/// The API whose own rules hold beside those of the core specification.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Client {
    Vulkan,
    OpenCl,
}

impl Client {
    pub fn name(self) -> &'static str {
        match self {
            Client::Vulkan => "Vulkan",
            Client::OpenCl => "OpenCL",
        }
    }
}

/// All that the rules can ask about a function's surroundings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Env {
    pub version: Version,
    pub mode: Mode,
    pub client: Option<Client>,
}

impl Default for Env {
    fn default() -> Self {
        Env { version: Target::default().version(), mode: Mode::default(), client: None }
    }
}

impl fmt::Display for Env {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.version, self.mode.name())
    }
}

/// A target environment, as spirv-val names them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target {
    name: &'static str,
    minor: u8,
}

/// Each target with the newest SPIR-V version that it takes.
#[rustfmt::skip]
const TARGETS: [(&str, u8); 26] = [
    ("spv1.0", 0), ("spv1.1", 1), ("spv1.2", 2), ("spv1.3", 3), ("spv1.4", 4), ("spv1.5", 5), ("spv1.6", 6),
    ("vulkan1.0", 0), ("vulkan1.1", 3), ("vulkan1.1spv1.4", 4), ("vulkan1.2", 5), ("vulkan1.3", 6), ("vulkan1.4", 6),
    ("opencl1.2", 0), ("opencl2.0", 0), ("opencl2.1", 0), ("opencl2.2", 2),
    ("opencl1.2embedded", 0), ("opencl2.0embedded", 0), ("opencl2.1embedded", 0), ("opencl2.2embedded", 2),
    ("opengl4.0", 0), ("opengl4.1", 0), ("opengl4.2", 0), ("opengl4.3", 0), ("opengl4.5", 0),
];

impl Target {
    pub fn all() -> impl Iterator<Item = Target> {
        TARGETS.into_iter().map(|(name, minor)| Target { name, minor })
    }

    pub fn name(self) -> &'static str {
        self.name
    }

    pub fn version(self) -> Version {
        Version { minor: self.minor }
    }

    pub fn client(self) -> Option<Client> {
        let clients = [("vulkan", Client::Vulkan), ("opencl", Client::OpenCl)];
        clients.into_iter().find(|(start, _)| self.name.starts_with(start)).map(|(_, client)| client)
    }

    /// Whether the target has the capability and extension that this mode needs.
    pub fn supports(self, mode: Mode) -> bool {
        match self.name.trim_end_matches(|c: char| !c.is_alphabetic()) {
            "spv" => true,
            "opengl" => mode == Mode::Shader,
            // VK_KHR_shader_maximal_reconvergence depends on Vulkan 1.1.
            "vulkan" if self.minor == 0 => mode == Mode::Shader,
            name => name.starts_with("opencl") == (mode == Mode::Kernel),
        }
    }

    /// `kernel` for OpenCL, `shader` for all others.
    pub fn default_mode(self) -> Mode {
        if self.supports(Mode::Shader) { Mode::Shader } else { Mode::Kernel }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl Default for Target {
    fn default() -> Self {
        Target { name: "spv1.6", minor: 6 }
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Target::all().find(|target| target.name.eq_ignore_ascii_case(name));
        found.ok_or_else(|| format!("expected one of {}", Target::all().map(Target::name).join(", ")))
    }
}

/// What a module is emitted for, and validated under.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr)]
pub struct Setting {
    pub target: Target,
    pub mode: Mode,
}

impl Setting {
    pub fn env(self) -> Env {
        Env { version: self.target.version(), mode: self.mode, client: self.target.client() }
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.target, self.mode.name())
    }
}

impl FromStr for Setting {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (target, mode) = text.split_whitespace().collect_tuple().ok_or("expected a target and a mode")?;
        Ok(Setting { target: target.parse()?, mode: mode.parse()? })
    }
}
