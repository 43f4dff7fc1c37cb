//! What a Vulkan device must have to run the programs of one setting, and what one program needs beyond that.

use enumset::{EnumSet, EnumSetType};
use rspirv::spirv::{ExecutionModel, Op};
use spirv_bmc_model::{Mode, Setting};

use crate::read::{operands_of_each, requirements};

/// Something that a device may lack, and a tool may not know.
#[derive(Debug, Hash, PartialOrd, Ord, EnumSetType, strum::Display)]
pub enum Need {
    #[strum(to_string = "8-bit integers")]
    Int8,
    #[strum(to_string = "16-bit integers")]
    Int16,
    #[strum(to_string = "64-bit integers")]
    Int64,
    #[strum(to_string = "stores from fragments")]
    FragmentStores,
    #[strum(to_string = "OpTerminateInvocation")]
    Terminate,
    #[strum(to_string = "OpDemoteToHelperInvocation")]
    Demote,
    #[strum(to_string = "ballots")]
    Ballots,
}

impl Need {
    /// The needs of a module, or else a capability or an extension of it that no program has.
    pub fn all_of(words: &[u32]) -> Result<EnumSet<Need>, String> {
        let mut needs = EnumSet::empty();
        for name in requirements(words) {
            needs.extend(match &*name {
                "Int8" => Some(Need::Int8),
                "Int16" => Some(Need::Int16),
                "Int64" => Some(Need::Int64),
                "DemoteToHelperInvocation" => Some(Need::Demote),
                "GroupNonUniform" | "GroupNonUniformBallot" => Some(Need::Ballots),
                "Shader" | "Matrix" => None,
                "SPV_KHR_maximal_reconvergence"
                | "SPV_KHR_terminate_invocation"
                | "SPV_EXT_demote_to_helper_invocation" => None,
                _ => return Err(name),
            });
        }
        if operands_of_each(words, Op::TerminateInvocation).next().is_some() {
            needs |= Need::Terminate;
        }
        if is_fragment(words) {
            needs |= Need::FragmentStores;
        }
        Ok(needs)
    }

    /// The device extension that brings it, if it is not in Vulkan 1.0 or in the setting.
    pub fn extension(self) -> Option<&'static str> {
        match self {
            Need::Int8 => Some("VK_KHR_shader_float16_int8"),
            Need::Terminate => Some("VK_KHR_shader_terminate_invocation"),
            Need::Demote => Some("VK_EXT_shader_demote_to_helper_invocation"),
            Need::Int16 | Need::Int64 | Need::FragmentStores | Need::Ballots => None,
        }
    }

    /// Amber's name for its feature, where it has one.
    pub fn amber_feature(self) -> Option<&'static str> {
        match self {
            Need::Int8 => Some("Float16Int8Features.shaderInt8"),
            Need::Int16 => Some("shaderInt16"),
            Need::Int64 => Some("shaderInt64"),
            Need::FragmentStores => Some("fragmentStoresAndAtomics"),
            Need::Ballots => Some("SubgroupSupportedOperations.ballot"),
            Need::Terminate | Need::Demote => None,
        }
    }
}

/// Whether a module has an entry point for the fragment stage.
pub fn is_fragment(words: &[u32]) -> bool {
    operands_of_each(words, Op::EntryPoint).any(|operands| operands.first() == Some(&(ExecutionModel::Fragment as u32)))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VulkanNeeds {
    /// The device has at least Vulkan 1.`minor`.
    pub minor: u32,
    pub extensions: Vec<&'static str>,
    /// Whether the feature `shaderMaximalReconvergence` must be on.
    pub maximal_reconvergence: bool,
}

impl VulkanNeeds {
    pub fn of(Setting { target, mode }: Setting) -> VulkanNeeds {
        let mut extensions = Vec::new();
        let mut minor = match (target.name(), target.version().minor) {
            ("vulkan1.4", _) => 4,
            ("vulkan1.1spv1.4", _) => {
                extensions.extend(["VK_KHR_spirv_1_4", "VK_KHR_shader_float_controls"]);
                1
            }
            (_, 0) => 0,
            (_, 1..=3) => 1,
            (_, 4 | 5) => 2,
            _ => 3,
        };
        let maximal_reconvergence = mode == Mode::MaximalReconvergence;
        if maximal_reconvergence {
            extensions.push("VK_KHR_shader_maximal_reconvergence");
            minor = minor.max(1);
        }
        VulkanNeeds { minor, extensions, maximal_reconvergence }
    }
}
