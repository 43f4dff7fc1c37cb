//! What a user asks `crosscheck` to try.

use spirv_bmc_model::logic::TermId;
use spirv_bmc_model::{Cfg, Env, Setting};

/// Settings on both sides of each version at which a rule changes, in each family of targets.
pub fn all_settings() -> [Setting; 11] {
    let settings = [
        "spv1.6 shader",
        "spv1.0 shader",
        "spv1.5 shader",
        "vulkan1.0 shader",
        "vulkan1.3 shader",
        "vulkan1.1 maximal-reconvergence",
        "vulkan1.3 maximal-reconvergence",
        "spv1.0 kernel",
        "spv1.6 kernel",
        "opencl1.2 kernel",
        "opencl2.2 kernel",
    ];
    settings.map(|text| text.parse().expect("it is well formed"))
}

#[derive(Clone, Debug)]
pub struct GivenCfg {
    pub cfg: Cfg,
    /// The only environment in which to try it. `None` for every one.
    pub env: Option<Env>,
}

#[derive(Clone, Debug, Default)]
pub struct CasePlan {
    /// If there are any, these and their mutants are tried, and the scope is not.
    pub given: Vec<GivenCfg>,
    /// If there are any, only the CFGs that break just these rules are tried.
    pub violated: Vec<String>,
    /// Further formulas that each CFG of the scope must meet.
    pub constraints: Vec<TermId>,
    /// How many valid CFGs to try at each size. `None` for all.
    pub sample: Option<usize>,
    /// How many CFGs that break one rule to try, for each rule and size. `None` for all.
    pub cap: Option<usize>,
    /// Each combination of up to this many broken rules is tried. `None` leaves it to the number of blocks.
    pub combine: Option<usize>,
    /// How many mutants to make at each size, or of each given CFG.
    pub mutants: usize,
    pub seed: u64,
}

impl CasePlan {
    pub const DEFAULT_CAP: usize = 500;
}
