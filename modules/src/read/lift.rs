//! From the instructions of a module to its functions, each with the mode that it is judged in.

use std::ops::Range;

use itertools::Itertools;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use rspirv::spirv::{Capability, ExecutionMode, ExecutionModel, Op};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_bmc_model::{Mode, Version};

use super::body::{Body, ModuleFacts};
use super::grammar::{self, Opcode};
use super::listing::{Extent, Id, Instruction, Listing, ReadError, fail, string};
use super::positions::Positions;
use super::values::{ValueReader, Values};
use super::widths::IntegerWidths;

/// How many unknown instructions a function's verdict quotes.
pub const MAX_QUOTED: usize = 4;
pub const DEBUG_SETS: [&str; 3] = ["DebugInfo", "OpenCL.DebugInfo.", "NonSemantic.Shader.DebugInfo."];

#[derive(Clone, Debug)]
pub struct Module {
    /// `None` for assembly that does not say.
    pub version: Option<Version>,
    /// Shader or kernel.
    pub mode: Mode,
    /// The bytes of its instructions.
    pub place: Range<usize>,
    /// Those that have a body. One that cannot be read does not hide the others.
    pub functions: Vec<Result<Function, ReadError>>,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub body: Body,
    pub mode: Mode,
    /// The first few unknown instructions in or around it. They were assumed not to bear on control flow.
    pub unknown: Vec<String>,
    pub values: Option<Values>,
}

/// Where a function's instructions are in the listing, between OpFunction and OpFunctionEnd.
struct FunctionSpan {
    id: Id,
    inside: Range<usize>,
}

/// What one pass over a module finds.
#[derive(Default)]
struct Declarations<'a> {
    /// `None` stands for one that the grammar lacks.
    capabilities: Vec<(Option<Capability>, &'a Instruction)>,
    has_memory_model: bool,
    entry_points: FxHashMap<Id, &'a Instruction>,
    /// Each entry point with its execution model.
    models: Vec<(Id, u32)>,
    maximally_reconverging: Vec<Id>,
    debug_sets: FxHashSet<Id>,
    glsl_sets: FxHashSet<Id>,
    positions: Positions,
    widths: IntegerWidths,
    defined: FxHashSet<Id>,
    /// Entry points and callees, each with the instruction that names it.
    needed: Vec<(Id, &'a Instruction)>,
    callees: FxHashMap<Id, Vec<Id>>,
    /// The unknown instructions and execution modes outside the functions.
    unknown: Vec<&'a Instruction>,
    functions: Vec<FunctionSpan>,
    open_function: Option<FunctionSpan>,
}

pub fn lift(listing: &Listing) -> Result<Module, ReadError> {
    let mut declared = Declarations::default();
    for (index, instruction) in listing.instructions.iter().enumerate() {
        declared.define_result(listing, instruction)?;
        declared.note(listing, index, instruction)?;
    }
    declared.refuse_if_cut_short(listing)?;
    let is_shader = declared.is_shader();
    let reconverging: FxHashSet<_> = declared.reached_from(&declared.maximally_reconverging).into_iter().collect();
    let models = declared.reaching_models();
    // The rules are told only of these, or each entry point would get a copy of the whole call graph.
    let bottomless = declared.bottomless_functions();
    let starts = declared.functions.iter().map(|span| (span.id, &listing.instructions[span.inside.start - 1]));
    let starts: FxHashMap<_, _> = starts.collect();

    let Declarations { widths, debug_sets, glsl_sets, positions, .. } = &declared;
    let module = ModuleFacts { listing, widths, debug_sets, glsl_sets, positions };
    let read = |&FunctionSpan { id, ref inside }: &FunctionSpan| {
        let inside = &listing.instructions[inside.clone()];
        let mut values = ValueReader::new(&module);
        let Some(body) = module.body(id, inside, &mut values)? else {
            let Some(entry_point) = declared.entry_points.get(&id) else { return Ok(None) };
            return fail(&entry_point.place, format!("the entry point {} has no blocks", listing.name(id)));
        };
        let mode = match (is_shader, reconverging.contains(&id)) {
            (false, _) => Mode::Kernel,
            (true, true) => Mode::MaximalReconvergence,
            (true, false) => Mode::Shader,
        };
        let unknown = inside.iter().filter(|found| found.opcode.is_unknown()).chain(declared.unknown.iter().copied());
        let unknown = unknown.take(MAX_QUOTED).map(|instruction| listing.quote(instruction)).collect();
        values.read_exits(inside, models.get(&id).map_or(&[], Vec::as_slice));
        if declared.entry_points.contains_key(&id) && bottomless.contains(&id) {
            let called = |own: Id| Some((own, *starts.get(&own)?, declared.callees_of(own)));
            let reached = declared.reached_from(&[id]).into_iter().filter(|own| bottomless.contains(own));
            values.read_calls(&reached.filter_map(called).collect_vec());
        }
        let values = values.finish().filter(|_| listing.extent == Extent::Whole);
        Ok(Some(Function { name: listing.name(id), body, mode, unknown, values }))
    };
    let functions = declared.functions.iter().map(read).filter_map(Result::transpose).collect();
    let ends = listing.instructions.first().zip(listing.instructions.last());
    let place = ends.map_or(0..0, |(first, last)| first.place.start..last.place.end);
    Ok(Module { version: listing.version, mode: if is_shader { Mode::Shader } else { Mode::Kernel }, place, functions })
}

impl<'a> Declarations<'a> {
    fn define_result(&mut self, listing: &Listing, instruction: &Instruction) -> Result<(), ReadError> {
        let operands = listing.operands(instruction);
        self.widths.note(instruction.opcode, operands);
        let Opcode::Known(op) = instruction.opcode else { return Ok(()) };
        let Some(position) = grammar::result_position(op) else { return Ok(()) };
        let Some(&result) = operands.get(position) else { return listing.wrong_operands(instruction) };
        if !self.defined.insert(Id(result)) {
            return fail(&instruction.place, format!("{} is defined twice", listing.name(Id(result))));
        }
        Ok(())
    }

    /// `index` is the instruction's place in the listing.
    fn note(&mut self, listing: &Listing, index: usize, instruction: &'a Instruction) -> Result<(), ReadError> {
        let place = &instruction.place;
        let Opcode::Known(op) = instruction.opcode else {
            self.unknown.extend(self.open_function.is_none().then_some(instruction));
            return Ok(());
        };
        match (op, listing.operands(instruction), &mut self.open_function) {
            (Op::Function, &[_, id, _, _], None) => {
                self.open_function = Some(FunctionSpan { id: Id(id), inside: index + 1..index + 1 });
            }
            (Op::Function, _, Some(open)) => {
                return fail(place, format!("function {} has no OpFunctionEnd before this one", listing.name(open.id)));
            }
            (Op::FunctionEnd, _, Some(open)) => {
                open.inside.end = index;
                self.functions.extend(self.open_function.take());
            }
            (Op::FunctionCall, &[_, _, callee, ..], Some(open)) => {
                self.callees.entry(open.id).or_default().push(Id(callee));
                self.needed.push((Id(callee), instruction));
            }
            (Op::Function, _, None) | (Op::FunctionCall, _, Some(_)) => return listing.wrong_operands(instruction),
            (Op::FunctionEnd | Op::FunctionCall | Op::FunctionParameter | Op::Label, _, None)
            | (Op::SelectionMerge | Op::LoopMerge, _, None) => return stray(instruction),
            (_, _, None) if rspirv::grammar::reflect::is_block_terminator(op) => return stray(instruction),
            (Op::Capability | Op::MemoryModel | Op::EntryPoint | Op::ExecutionMode, _, Some(_)) => {
                return fail(place, "this instruction belongs before the functions, but stands in one");
            }
            (_, operands, _) => self.note_module_level(listing, op, operands, instruction)?,
        }
        Ok(())
    }

    fn note_module_level(
        &mut self,
        listing: &Listing,
        op: Op,
        operands: &[u32],
        instruction: &'a Instruction,
    ) -> Result<(), ReadError> {
        if self.open_function.is_none() {
            self.positions.note(op, operands);
        }
        match (op, operands) {
            (Op::Capability, &[number]) => self.capabilities.push((Capability::from_u32(number), instruction)),
            (Op::MemoryModel, _) if self.has_memory_model => {
                return fail(&instruction.place, "a module has one OpMemoryModel, and this is a second");
            }
            (Op::MemoryModel, [_, _]) => self.has_memory_model = true,
            (Op::EntryPoint, &[model, function, ..]) => {
                self.models.push((Id(function), model));
                self.entry_points.insert(Id(function), instruction);
                self.needed.push((Id(function), instruction));
            }
            (Op::ExecutionMode, &[entry_point, mode, ..]) => match ExecutionMode::from_u32(mode) {
                Some(ExecutionMode::MaximallyReconvergesKHR) => {
                    self.maximally_reconverging.push(Id(entry_point));
                    self.needed.push((Id(entry_point), instruction));
                }
                Some(_) => {}
                None => self.unknown.push(instruction),
            },
            (Op::ExtInstImport, [set, name @ ..]) => {
                let name = string(name);
                self.glsl_sets.extend((name == "GLSL.std.450").then_some(Id(*set)));
                self.debug_sets.extend(DEBUG_SETS.iter().any(|start| name.starts_with(start)).then_some(Id(*set)));
            }
            (Op::Capability | Op::MemoryModel | Op::EntryPoint | Op::ExecutionMode, _) => {
                return listing.wrong_operands(instruction);
            }
            _ => {}
        }
        Ok(())
    }

    fn refuse_if_cut_short(&self, listing: &Listing) -> Result<(), ReadError> {
        if let Some(open) = &self.open_function {
            let start = &listing.instructions[open.inside.start - 1];
            return fail(&start.place, format!("the module ends inside function {}", listing.name(open.id)));
        }
        let functions: FxHashSet<_> = self.functions.iter().map(|function| function.id).collect();
        let missing = self.needed.iter().find(|(id, _)| !functions.contains(id));
        let Some((id, user)) = missing.filter(|_| listing.extent == Extent::Whole) else { return Ok(()) };
        fail(&user.place, format!("the module lacks its entry point or callee {}; is it cut short?", listing.name(*id)))
    }

    /// Whether the rules for the Shader capability apply. Where an unknown capability could change the
    /// answer, the verdict will quote it.
    fn is_shader(&mut self) -> bool {
        let known = || self.capabilities.iter().filter_map(|(capability, _)| *capability);
        // A fragment of a module declares nothing, and gets the stricter rules.
        if self.capabilities.is_empty() || known().any(grammar::implies_shader) {
            return true;
        }
        let unknown: Vec<_> = self.capabilities.iter().filter(|(capability, _)| capability.is_none()).collect();
        let is_shader = !unknown.is_empty() && !known().any(|capability| capability == Capability::Kernel);
        self.unknown.splice(..0, unknown.into_iter().map(|(_, instruction)| *instruction));
        is_shader
    }

    fn callees_of(&self, function: Id) -> &[Id] {
        self.callees.get(&function).map_or(&[], Vec::as_slice)
    }

    /// These functions and all that their calls lead to, each once.
    fn reached_from(&self, functions: &[Id]) -> Vec<Id> {
        let mut seen = FxHashSet::default();
        let mut found = Vec::new();
        let mut waiting = functions.to_vec();
        while let Some(function) = waiting.pop() {
            if seen.insert(function) {
                found.push(function);
                waiting.extend(self.callees_of(function));
            }
        }
        found
    }

    /// The functions from which calls can go on without end.
    fn bottomless_functions(&self) -> FxHashSet<Id> {
        let calls = self.callees.iter().flat_map(|(caller, callees)| callees.iter().map(|callee| (caller.0, callee.0)));
        let mut found = FxHashSet::default();
        // Each group of functions that call each other comes after the groups that it calls.
        for group in kosaraju_scc(&DiGraphMap::<_, ()>::from_edges(calls)) {
            let first = Id(group[0]);
            if group.len() > 1 || self.callees_of(first).iter().any(|callee| *callee == first || found.contains(callee))
            {
                found.extend(group.into_iter().map(Id));
            }
        }
        found
    }

    /// For each function, the execution models of the entry points that reach it, less those that the grammar lacks.
    fn reaching_models(&self) -> FxHashMap<Id, Vec<u32>> {
        let known = self.models.iter().filter(|&&(_, model)| ExecutionModel::from_u32(model).is_some());
        let mut reaching = FxHashMap::<_, Vec<_>>::default();
        for (model, entry_points) in known.map(|&(entry_point, model)| (model, entry_point)).into_group_map() {
            self.reached_from(&entry_points).into_iter().for_each(|id| reaching.entry(id).or_default().push(model));
        }
        reaching
    }
}

fn stray(instruction: &Instruction) -> Result<(), ReadError> {
    fail(&instruction.place, "this instruction belongs in a function, but stands outside of one")
}
