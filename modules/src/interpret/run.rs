//! Runs every invocation of a dispatch.

use std::fmt::Write;

use itertools::{Itertools, iproduct};
use rspirv::binary::Disassemble;
use rspirv::dr::{self, Instruction};
use rspirv::spirv::{BuiltIn, Decoration, Op, StorageClass, Word};

use super::definitions::Definitions;
use super::fault::Fault;
use super::interface::{self, Position, decorated, lacks};
use super::memory::Memory;
use super::step::Machine;
use super::tangles::{Cases, Workgroup, is_tangled};
use super::value::Value;
use crate::dispatch::{Buffers, Dispatch, INPUT_BINDING, Launch, OUTPUT_BINDING};

/// An invocation may take this many steps for each word of its share of the output.
const STEPS_PER_WORD: usize = 1000;

/// Runs a valid module, and gives what its buffers hold at the end. `trace` gets a line for each step.
pub fn interpret(
    words: &[u32],
    dispatch: &Dispatch,
    cases: Cases,
    trace: Option<&mut String>,
) -> Result<Buffers, Fault> {
    interpret_module(&load(words)?, dispatch, cases, trace)
}

pub fn load(words: &[u32]) -> Result<dr::Module, Fault> {
    dr::load_words(words).map_err(|error| Fault::Unsupported(format!("this module ({error})")))
}

pub fn interpret_module(
    module: &dr::Module,
    dispatch: &Dispatch,
    cases: Cases,
    mut trace: Option<&mut String>,
) -> Result<Buffers, Fault> {
    let mut run = Running::new(module, dispatch)?;
    let zeros = vec![0; dispatch.input.len()];
    let input = run.bind(INPUT_BINDING, &dispatch.input)?;
    let output = run.bind(OUTPUT_BINDING, &zeros)?;
    let size = match dispatch.launch {
        Launch::Pixels { group } => [group, 1, 1],
        _ => interface::workgroup_size(module, &run.start.values)?,
    };
    let takes_turns = module.functions.iter().flat_map(dr::Function::all_inst_iter).any(is_tangled);
    let lasting_variables = run.memory.variables.len();
    let [width, height, depth] = dispatch.workgroup_grid();
    for (x, y, z) in iproduct!(0..width, 0..height, 0..depth) {
        run.memory.variables.truncate(lasting_variables);
        let mut first = run.start.clone();
        run.declare(&mut first, StorageClass::Workgroup)?;
        let positions = (0..size.iter().product()).map(|index| Position { workgroup: [x, y, z], size, index });
        let number = ((x * height + y) * depth + z) * size.iter().product::<u32>();
        if takes_turns {
            let machines = positions.map(|position| run.begin(first.clone(), position)).try_collect()?;
            let Running { definitions, memory, .. } = &mut run;
            let is_maximal = interface::reconverges_maximally(module);
            Workgroup { definitions, memory, machines, cases, is_maximal, first_number: number }
                .run(trace.as_deref_mut())?;
            continue;
        }
        for position in positions {
            if let Some(trace) = &mut trace {
                _ = writeln!(trace, "invocation {}", number + position.index);
            }
            first = run.begin(first, position)?;
            run.finish(&mut first, trace.as_deref_mut())?;
        }
    }
    let mut contents = |pointer: Option<Value>, initial: &[u32]| match pointer {
        Some(pointer) => run.memory.words(&pointer),
        None => Ok(initial.to_vec()),
    };
    Ok(Buffers { input: contents(input, &dispatch.input)?, output: contents(output, &zeros)? })
}

struct Running<'m> {
    module: &'m dr::Module,
    definitions: Definitions<'m>,
    main: &'m dr::Function,
    memory: Memory,
    built_ins: Vec<(Word, BuiltIn)>,
    /// A machine that holds the constants and the buffers.
    start: Machine<'m>,
}

impl<'m> Running<'m> {
    fn new(module: &'m dr::Module, dispatch: &Dispatch) -> Result<Running<'m>, Fault> {
        let definitions = Definitions::of(module);
        let main =
            *definitions.functions.get(&interface::entry_point(module)?).ok_or_else(|| lacks("its entry point"))?;
        let bound = module.header.as_ref().map_or(0, |header| header.bound as usize);
        let mut memory = Memory::default();
        let mut start = Machine {
            values: vec![Value::UNDEFINED; bound],
            stack: Vec::new(),
            is_helper: false,
            steps_left: dispatch.stride * STEPS_PER_WORD,
        };
        for global in module.types_global_values.iter().filter(|global| global.result_type.is_some()) {
            start.execute(&definitions, &mut memory, global)?;
        }
        let built_ins = interface::built_in_variables(module).collect();
        Ok(Running { module, definitions, main, memory, built_ins, start })
    }

    /// Fills the buffer at this binding, and gives a pointer to it. A compiler may have dropped an unused one.
    fn bind(&mut self, binding: u32, words: &[u32]) -> Result<Option<Value>, Fault> {
        let variable = decorated(self.module, Decoration::Binding, binding.into()).at_most_one();
        let Some(variable) = variable.map_err(|_| lacks("separate buffers"))? else { return Ok(None) };
        let pointer = self.start.value(variable);
        self.memory.bind(pointer, words).map(|()| Some(pointer.clone()))
    }

    /// Gives the machine fresh global variables of one storage class.
    fn declare(&mut self, machine: &mut Machine<'m>, class: StorageClass) -> Result<(), Fault> {
        let is_of_class =
            |global: &&Instruction| global.class.opcode == Op::Variable && global.operands[0] == class.into();
        let mut variables = self.module.types_global_values.iter().filter(is_of_class);
        variables.try_for_each(|variable| machine.execute(&self.definitions, &mut self.memory, variable))
    }

    /// Makes a machine of the workgroup ready to be the invocation at this position.
    fn begin(&mut self, mut machine: Machine<'m>, position: Position) -> Result<Machine<'m>, Fault> {
        self.declare(&mut machine, StorageClass::Private)?;
        for &(variable, built_in) in &self.built_ins {
            let value = position.built_in(built_in).ok_or_else(|| Fault::Unsupported("another built-in".into()))?;
            machine.values[variable as usize] = self.memory.allocate(value);
        }
        machine.is_helper = false;
        machine.steps_left = self.start.steps_left;
        machine.call(self.main, &[], None)?;
        Ok(machine)
    }

    /// Runs an invocation that has no dealings with any other.
    fn finish(&mut self, machine: &mut Machine<'m>, mut trace: Option<&mut String>) -> Result<(), Fault> {
        while let Some(instruction) = machine.fetch()? {
            let outcome = machine.execute(&self.definitions, &mut self.memory, instruction);
            if let Some(trace) = &mut trace {
                let result = instruction.result_id.map(|id| format!("  ; {}", machine.value(id)));
                _ = writeln!(trace, "  {}{}", instruction.disassemble(), result.unwrap_or_default());
            }
            outcome?;
        }
        Ok(())
    }
}
