//! Runs a workgroup as *tangles*, the sets of invocations that execute an instruction together.
//!
//! The steps follow SPV_KHR_maximal_reconvergence, revision 2, and each names the part of it that it
//! stands for. A tangle also knows whether the core specification promises that it is uniform.

use std::fmt::Write;

use itertools::Itertools;
use rspirv::binary::Disassemble;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Op, Word};

use super::definitions::Definitions;
use super::fault::Fault;
use super::memory::Memory;
use super::step::Machine;
use super::value::Value;
use crate::members::Members;

/// What the interpreter chooses where an OpSwitch leaves a choice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cases {
    /// All that go to one case execute it together, and so do those that fall into it from an earlier target.
    #[default]
    Together,
    /// Each value of the selector has a tangle of its own, which keeps to itself when it falls through.
    Apart,
}

/// Whether what the instruction does depends on which invocations execute it together.
pub fn is_tangled(instruction: &Instruction) -> bool {
    use Op::{ControlBarrier, GroupNonUniformBallot, GroupNonUniformBroadcastFirst};
    matches!(instruction.class.opcode, ControlBarrier | GroupNonUniformBallot | GroupNonUniformBroadcastFirst)
}

/// Whether the members of a tangle must all get to the instruction before any of them executes it.
fn is_shared(instruction: &Instruction) -> bool {
    is_tangled(instruction)
        || matches!(instruction.class.opcode, Op::SelectionMerge | Op::LoopMerge | Op::FunctionCall)
        || rspirv::grammar::reflect::is_block_terminator(instruction.class.opcode)
}

#[derive(Clone, Copy, Default)]
struct Tangle {
    members: Members,
    /// Whether the core specification promises that the whole workgroup is here.
    is_uniform: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum MeetingPlace {
    Label(Word),
    AfterCall,
}

/// A tangle that runs once everything above it on the stack has run.
struct Waiting {
    tangle: Tangle,
    /// Where others can still join it.
    meets_at: Option<MeetingPlace>,
    /// Whether that is the merge block of a construct that was entered uniformly.
    restores_uniformity: bool,
}

pub struct Workgroup<'a, 'm> {
    pub definitions: &'a Definitions<'m>,
    pub memory: &'a mut Memory,
    pub machines: Vec<Machine<'m>>,
    pub cases: Cases,
    /// Whether the module asks for maximal reconvergence.
    pub is_maximal: bool,
    /// That of its first invocation, for a trace.
    pub first_number: u32,
}

#[derive(Default)]
struct Stack(Vec<Waiting>);

impl Stack {
    fn meeting(&mut self, place: MeetingPlace) -> Option<&mut Waiting> {
        self.0.iter_mut().rev().find(|waiting| waiting.meets_at == Some(place))
    }

    fn open(&mut self, place: MeetingPlace, restores_uniformity: bool) {
        self.0.push(Waiting { tangle: Tangle::default(), meets_at: Some(place), restores_uniformity });
    }

    /// Non-reconvergence: a tangle joins others only at a place that is open. Anywhere else it goes on alone.
    /// Escapes: one that goes to an outer place is missing at every place that was opened since.
    fn send(&mut self, tangle: Tangle, place: MeetingPlace) {
        match self.meeting(place) {
            Some(Waiting { tangle: met, .. }) => *met = Tangle { members: met.members | tangle.members, ..tangle },
            None if place == MeetingPlace::AfterCall => {}
            None => self.0.push(Waiting { tangle, meets_at: None, restores_uniformity: false }),
        }
    }
}

fn ids(instruction: &Instruction) -> impl DoubleEndedIterator<Item = Word> {
    instruction.operands.iter().filter_map(Operand::id_ref_any)
}

impl<'m> Workgroup<'_, 'm> {
    pub fn run(&mut self, mut trace: Option<&mut String>) -> Result<(), Fault> {
        let too_many = || Fault::Unsupported("ballots or barriers in a workgroup of over 64".into());
        let everyone = Members::first(self.machines.len()).ok_or_else(too_many)?;
        // Initial state: the entry point starts converged.
        let first = Tangle { members: everyone, is_uniform: true };
        let mut stack = Stack(vec![Waiting { tangle: first, meets_at: None, restores_uniformity: false }]);
        while let Some(Waiting { mut tangle, restores_uniformity, .. }) = stack.0.pop() {
            let Some(leader) = tangle.members.iter().next() else { continue };
            tangle.is_uniform |= restores_uniformity && tangle.members == everyone;
            if let Some(trace) = &mut trace {
                let numbers = tangle.members.iter().map(|member| self.first_number as usize + member).format(" ");
                _ = writeln!(trace, "%{}: tangle {numbers}", self.machines[leader].label().unwrap_or_default());
            }
            loop {
                let instruction = self.advance(tangle)?;
                self.execute(tangle, instruction)?;
                if let Some(trace) = &mut trace {
                    _ = writeln!(trace, "  {}", instruction.disassemble());
                }
                if !self.goes_on(tangle, instruction, &mut stack) {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Runs each member, one after another, up to the next instruction that they share.
    fn advance(&mut self, tangle: Tangle) -> Result<&'m Instruction, Fault> {
        let mut shared = None;
        for member in tangle.members.iter() {
            let machine = &mut self.machines[member];
            shared = loop {
                match machine.fetch()? {
                    Some(own) if !is_shared(own) => machine.execute(self.definitions, self.memory, own)?,
                    other => break other,
                }
            };
        }
        shared.ok_or_else(|| Fault::Unsupported("a block without a terminator".into()))
    }

    fn execute(&mut self, tangle: Tangle, instruction: &Instruction) -> Result<(), Fault> {
        let operand = |member: usize| self.machines[member].value(ids(instruction).next_back().unwrap_or_default());
        let result = match instruction.class.opcode {
            Op::ControlBarrier => return if tangle.is_uniform { Ok(()) } else { Err(Fault::NotUniform("a barrier")) },
            _ if !is_tangled(instruction) => {
                let mut members = tangle.members.iter();
                return members
                    .try_for_each(|member| self.machines[member].execute(self.definitions, self.memory, instruction));
            }
            _ if !tangle.is_uniform && !self.is_maximal => return Err(Fault::NotUniform("a subgroup operation")),
            Op::GroupNonUniformBallot => {
                let mut votes = 0u64;
                for member in tangle.members.iter() {
                    votes |= operand(member).scalar("a vote")? << member;
                }
                Value::vector([votes as u32, (votes >> 32) as u32, 0, 0])
            }
            _ => operand(tangle.members.iter().next().expect("a tangle that runs has members")).clone(),
        };
        for (member, id) in tangle.members.iter().cartesian_product(instruction.result_id) {
            self.machines[member].values[id as usize] = result.clone();
        }
        Ok(())
    }

    /// Notes what an instruction that has just been executed does to the tangle, and says whether that simply goes on.
    fn goes_on(&self, tangle: Tangle, instruction: &Instruction, stack: &mut Stack) -> bool {
        let mut labels = ids(instruction).map(MeetingPlace::Label);
        match instruction.class.opcode {
            // Reconvergence: those that execute a selection's header together meet at its merge block.
            Op::SelectionMerge => labels.for_each(|merge| stack.open(merge, tangle.is_uniform)),
            Op::LoopMerge => {
                let (merge, continue_target) = labels.next_tuple().expect("a loop has both");
                // Reconvergence: those that enter a loop together meet at its merge block, whenever they leave.
                if stack.meeting(merge).is_none() {
                    stack.open(merge, tangle.is_uniform);
                }
                // Reconvergence: those that begin an iteration together meet at its continue target.
                stack.open(continue_target, false);
            }
            // Reconvergence: those that make a call together meet after it, however they return.
            Op::FunctionCall => stack.open(MeetingPlace::AfterCall, false),
            Op::Return | Op::ReturnValue => stack.send(tangle, MeetingPlace::AfterCall),
            // Reconvergence: those that execute a switch together may meet at any of its cases.
            Op::Switch if self.cases == Cases::Together => {
                for case in labels.skip(1).collect_vec().into_iter().rev() {
                    if stack.meeting(case).is_none() {
                        stack.open(case, false);
                    }
                }
                self.diverge(tangle, None, stack);
            }
            // Divergence: a switch keeps together at least those with the same selector.
            Op::Switch => self.diverge(tangle, ids(instruction).next(), stack),
            // Divergence: a conditional branch parts those that take one label from those that take the other.
            Op::Branch | Op::BranchConditional => self.diverge(tangle, None, stack),
            // Escapes: an invocation that is terminated is sent nowhere. One that is demoted stays in its tangle.
            _ => {}
        }
        !rspirv::grammar::reflect::is_block_terminator(instruction.class.opcode)
    }

    /// Sends the members on to the blocks that they have entered, in one tangle for each block and value of `selector`.
    fn diverge(&self, tangle: Tangle, selector: Option<Word>, stack: &mut Stack) {
        let label = |member: usize| self.machines[member].label().expect("it has just entered a block");
        let way = |member: usize| (label(member), selector.map(|id| self.machines[member].value(id)));
        let mut rest = tangle.members;
        while let Some(last) = rest.iter().last() {
            let members: Members = rest.iter().filter(|&member| way(member) == way(last)).collect();
            rest = rest - members;
            let is_uniform = tangle.is_uniform && members == tangle.members;
            stack.send(Tangle { members, is_uniform }, MeetingPlace::Label(label(last)));
        }
    }
}
