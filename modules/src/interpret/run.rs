//! Runs every invocation of a dispatch.

use std::fmt::Write;

use itertools::{Itertools, iproduct};
use rspirv::binary::Disassemble;
use rspirv::dr;
use rspirv::spirv::{Decoration, Word};

use super::definitions::Definitions;
use super::fault::Fault;
use super::interface::{INVOCATION_IDS, decorated, entry_point, lacks, workgroup_size};
use super::step::Machine;
use super::value::Value;
use crate::dispatch::{Dispatch, INPUT_BINDING, OUTPUT_BINDING};

/// An invocation may take this many steps for each word of its share of the output.
const STEPS_PER_WORD: usize = 1000;

/// Runs a valid module, and gives its output buffer. `trace` gets a line for each step.
pub fn interpret(words: &[u32], dispatch: &Dispatch, trace: Option<&mut String>) -> Result<Vec<u32>, Fault> {
    let module = dr::load_words(words).map_err(|error| Fault::Unsupported(format!("this module ({error})")))?;
    interpret_module(&module, dispatch, trace)
}

pub fn interpret_module(
    module: &dr::Module,
    dispatch: &Dispatch,
    mut trace: Option<&mut String>,
) -> Result<Vec<u32>, Fault> {
    let definitions = Definitions::of(module);
    let main = definitions.functions.get(&entry_point(module)?).ok_or_else(|| lacks("its entry point"))?;
    let bound = module.header.as_ref().map_or(0, |header| header.bound as usize);
    let mut machine = Machine { values: vec![Value::UNDEFINED; bound], memory: Vec::new(), stack: Vec::new() };
    for global in module.types_global_values.iter().filter(|global| global.result_type.is_some()) {
        machine.execute(&definitions, global)?;
    }
    let [width, height, depth] = workgroup_size(module, &machine.values)?;

    let zeros = vec![0; dispatch.input.len()];
    let input = bind_buffer(&mut machine, module, INPUT_BINDING, &dispatch.input)?;
    let output = bind_buffer(&mut machine, module, OUTPUT_BINDING, &zeros)?;
    // Only the buffers outlast an invocation.
    let global_count = machine.memory.len();
    let private = (0..global_count).filter(|&place| ![input, output].contains(&Some(place)));
    let private = private.map(|place| (place, machine.memory[place].clone())).collect_vec();
    let id_variables = INVOCATION_IDS.map(|built_in| {
        let variables = decorated(module, Decoration::BuiltIn, built_in.into());
        variables.filter_map(|variable| place_of(&machine, variable)).collect_vec()
    });

    for (group, z, y, x) in iproduct!(0..dispatch.workgroups, 0..depth, 0..height, 0..width) {
        machine.memory.truncate(global_count);
        for (place, initial) in &private {
            machine.memory[*place] = initial.clone();
        }
        let ids = [[group, 0, 0], [group * width + x, y, z], [x, y, z]];
        for (places, id) in id_variables.iter().zip(ids) {
            for &place in places {
                machine.memory[place] = Value::Composite(id.map(Value::from).into());
            }
        }
        if let Some(trace) = &mut trace {
            _ = writeln!(trace, "invocation {}", group * width + x);
        }
        machine.call(main, &[], None)?;
        run_invocation(&mut machine, &definitions, dispatch.stride * STEPS_PER_WORD, trace.as_deref_mut())?;
    }
    match output {
        Some(output) => machine.memory[output].leaves().into_iter().map(|word| word.scalar("output")).collect(),
        None => Ok(zeros),
    }
}

/// Where a global variable is in memory.
fn place_of(machine: &Machine, variable: Word) -> Option<usize> {
    if let Value::Pointer(place, _) = machine.values[variable as usize] { Some(place) } else { None }
}

/// Fills the buffer at this binding, and gives its place in memory. A compiler may have dropped an unused one.
fn bind_buffer(
    machine: &mut Machine,
    module: &dr::Module,
    binding: u32,
    words: &[u32],
) -> Result<Option<usize>, Fault> {
    let variable = decorated(module, Decoration::Binding, binding.into()).at_most_one();
    let variable = variable.map_err(|_| lacks("separate buffers"))?;
    let Some(place) = variable.and_then(|variable| place_of(machine, variable)) else { return Ok(None) };
    let buffer =
        |words: &[u32]| Value::Composite(vec![Value::Composite(words.iter().copied().map(Value::from).collect())]);
    if machine.memory[place] != buffer(&[]) {
        return Err(lacks("plain arrays for buffers"));
    }
    machine.memory[place] = buffer(words);
    Ok(Some(place))
}

fn run_invocation<'m>(
    machine: &mut Machine<'m>,
    definitions: &Definitions<'m>,
    step_limit: usize,
    mut trace: Option<&mut String>,
) -> Result<(), Fault> {
    for _ in 0..step_limit {
        let Some(instruction) = machine.fetch() else { return Ok(()) };
        let outcome = machine.execute(definitions, instruction);
        if let Some(trace) = &mut trace {
            let result = instruction.result_id.map(|id| format!("  ; {}", machine.values[id as usize]));
            _ = writeln!(trace, "  {}{}", instruction.disassemble(), result.unwrap_or_default());
        }
        outcome?;
    }
    Err(Fault::StepLimit)
}
