//! Programs as Amber scripts.

use itertools::Itertools;
use spirv_bmc_model::Setting;

use super::needs::{Need, VulkanNeeds, is_fragment};
use super::vertex::vertex_shader;
use crate::dispatch::{Dispatch, INPUT_BINDING, OUTPUT_BINDING, Oracle, PIXEL_ROWS};
use crate::flesh::{Program, disassembly};
use crate::tangles::{Bounds, Tangles};

/// What a script asks of a device.
pub struct AmberNeeds {
    pub features: Vec<&'static str>,
    pub extensions: Vec<&'static str>,
}

impl Program {
    /// A script that runs the program and checks its output. If the program cannot end, the script runs nothing.
    pub fn amber(&self, setting: Setting, notes: &str) -> String {
        let notes = notes.lines().map(|line| format!("# {line}\n")).join("");
        let idle = Dispatch { stride: 1, input: vec![0], ..Dispatch::default() };
        let dispatch = self.dispatch.as_ref().unwrap_or(&idle);
        let version = setting.target.version();
        let stage = if is_fragment(&self.words) { "fragment" } else { "compute" };
        [
            format!("#!amber\n{notes}# {}\n\n", self.cfg),
            self.declarations(setting),
            format!("SHADER {stage} shader SPIRV-ASM TARGET_ENV {version}\n{}END\n\n", self.assembly()),
            buffers(dispatch),
            if is_fragment(&self.words) {
                graphics_pipeline(dispatch)
            } else {
                format!("PIPELINE compute pipeline\n{}", bindings())
            },
            match (&self.dispatch, &dispatch.oracle) {
                (None, _) => "# No path gets to a return, so this shader must never run.\n".into(),
                (_, Oracle::Ballots(tangles)) => judge(dispatch, tangles),
                (_, Oracle::Words { input }) => {
                    run(dispatch)
                        + &expectations("visited", dispatch, &dispatch.expected)
                        + &expectations("directions", dispatch, input)
                }
                (_, Oracle::Records) => run(dispatch) + &expectations("visited", dispatch, &dispatch.expected),
            },
        ]
        .concat()
    }

    pub fn amber_needs(&self, setting: Setting) -> AmberNeeds {
        let needs = Need::all_of(&self.words).unwrap_or_default();
        let mut features = needs.iter().filter_map(Need::amber_feature).collect_vec();
        if needs.is_superset(Need::Ballots | Need::FragmentStores) {
            features.push("SubgroupSupportedStages.fragment");
        }
        let extensions =
            VulkanNeeds::of(setting).extensions.into_iter().chain(needs.iter().filter_map(Need::extension));
        AmberNeeds { features, extensions: extensions.collect() }
    }

    /// AmberScript has no statement for a version of Vulkan, and no name for some features. Those are comments.
    fn declarations(&self, setting: Setting) -> String {
        let VulkanNeeds { minor, maximal_reconvergence, .. } = VulkanNeeds::of(setting);
        let AmberNeeds { features, extensions } = self.amber_needs(setting);
        let needs = Need::all_of(&self.words).unwrap_or_default();
        let unnamed = [
            (maximal_reconvergence, "shaderMaximalReconvergence"),
            (needs.contains(Need::Terminate), "shaderTerminateInvocation"),
            (needs.contains(Need::Demote), "shaderDemoteToHelperInvocation"),
        ];
        let mut lines =
            Vec::from_iter((minor > 0).then(|| format!("# Needs Vulkan 1.{minor}: run it with `amber -v 1.{minor}`.")));
        lines.extend(
            unnamed.iter().filter(|(is_needed, _)| *is_needed).map(|(_, name)| format!("# Needs the feature {name}.")),
        );
        lines.extend(extensions.iter().map(|extension| format!("DEVICE_EXTENSION {extension}")));
        lines.extend(features.iter().map(|feature| format!("DEVICE_FEATURE {feature}")));
        if lines.is_empty() { String::new() } else { lines.join("\n") + "\n\n" }
    }
}

fn data(name: &str, dispatch: &Dispatch, words: &[u32]) -> String {
    let rows = words.chunks(dispatch.stride).map(|row| row.iter().join(" ")).join("\n");
    format!("BUFFER {name} DATA_TYPE uint32 STD430 DATA\n{rows}\nEND\n")
}

fn buffers(dispatch: &Dispatch) -> String {
    let size = dispatch.input.len();
    format!(
        "{}BUFFER visited DATA_TYPE uint32 STD430 SIZE {size} FILL 0\n\n",
        data("directions", dispatch, &dispatch.input)
    )
}

fn binding(buffer: &str, number: u32) -> String {
    format!("  BIND BUFFER {buffer} AS storage DESCRIPTOR_SET 0 BINDING {number}\n")
}

/// The end of the program's pipeline.
fn bindings() -> String {
    format!("  ATTACH shader\n{}{}END\n\n", binding("directions", INPUT_BINDING), binding("visited", OUTPUT_BINDING))
}

fn graphics_pipeline(dispatch: &Dispatch) -> String {
    format!(
        "SHADER vertex triangle SPIRV-ASM\n{}END\n\nBUFFER pixels FORMAT B8G8R8A8_UNORM\n\n\
         PIPELINE graphics pipeline\n  FRAMEBUFFER_SIZE {} {PIXEL_ROWS}\n  \
         BIND BUFFER pixels AS color LOCATION 0\n  ATTACH triangle\n{}",
        disassembly(&vertex_shader()),
        dispatch.pixel_columns().unwrap_or(PIXEL_ROWS),
        bindings()
    )
}

fn run(dispatch: &Dispatch) -> String {
    match dispatch.pixel_columns() {
        Some(columns) => format!("RUN pipeline DRAW_RECT POS 0 0 SIZE {columns} {PIXEL_ROWS}\n"),
        None => format!("RUN pipeline {}\n", dispatch.workgroup_grid().iter().join(" ")),
    }
}

fn expectations(buffer: &str, dispatch: &Dispatch, words: &[u32]) -> String {
    let expectation = |(invocation, row): (usize, &[u32])| {
        let byte_offset = 4 * invocation * dispatch.stride;
        format!("EXPECT {buffer} IDX {byte_offset} EQ {}\n", row.iter().join(" "))
    };
    words.chunks(dispatch.stride).enumerate().map(expectation).join("")
}

/// Runs the program, and then a second shader that holds each ballot against its bounds, under whatever layout the device has.
fn judge(dispatch: &Dispatch, tangles: &Tangles) -> String {
    let row = |bounds: Vec<Bounds>| {
        bounds.into_iter().flat_map(|own| [own.must.0 as u32, own.may.0 as u32]).pad_using(dispatch.stride, |_| 0)
    };
    let bounds = tangles.bounds().into_iter().flat_map(row).collect_vec();
    let forbidden_strays = if dispatch.pixel_columns().is_some() { 0 } else { u32::MAX };
    let shader = include_str!("judge.spvasm")
        .replace("{stride}", &dispatch.stride.to_string())
        .replace("{group}", &tangles.group.to_string())
        .replace("{forbidden_strays}", &forbidden_strays.to_string());
    [
        format!("SHADER compute judge SPIRV-ASM\n{shader}END\n\n"),
        "# For each visit: the invocations that must be in its ballot if they share its subgroup, and those that may.\n".into(),
        data("bounds", dispatch, &bounds),
        format!("BUFFER judged DATA_TYPE uint32 STD430 SIZE {} FILL 0\n\n", bounds.len()),
        format!("PIPELINE compute judging\n  ATTACH judge\n{}{}{}END\n\n", binding("bounds", 0), binding("visited", 1), binding("judged", 2)),
        run(dispatch),
        format!("RUN judging {} {} 1\n", dispatch.stride / 2, tangles.walks.len()),
        expectations("judged", dispatch, &dispatch.expected),
    ]
    .concat()
}
