//! What a Vulkan device must have to run the programs of one setting.

use spirv_bmc_model::{Mode, Setting};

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
