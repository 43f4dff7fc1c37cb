//! Writes one function of a program.
//!
//! An invocation has a *cursor*, which starts at its share of the two buffers. Each block writes a record to the
//! output there, reads the input there if it has a choice, and moves on. A callee takes the cursor, and returns it.

use itertools::Itertools;
use rspirv::spirv::{FunctionControl, Op, StorageClass, Word};
use spirv_bmc_model::BlockId;

use super::ingredients::ballots::Ballots;
use super::ingredients::calls::Cell;
use super::ingredients::counted::Counters;
use super::ingredients::site::{Payload, Site};
use super::ingredients::{hints, lines, payloads, steering};
use super::plan::FunctionPlan;
use super::shader::Shader;
use super::variant::Ingredient;
use crate::dispatch::{MARK_BITS, mark};
use crate::write::code::Code;
use crate::write::frame::{Ending, IN_ORDER, end_block, label};

struct FunctionWriter<'a> {
    shader: &'a Shader<'a>,
    plan: &'a FunctionPlan,
    /// For each block, the id of the cursor once the block has moved it on.
    cursor_after: Vec<Word>,
    /// `None` if the cursor is kept in OpPhi.
    cursor_variable: Option<Word>,
    cell: Cell,
    counters: Counters,
    payloads: Vec<Box<dyn Payload>>,
    ballots: Option<Ballots>,
}

pub fn write_function(shader: &Shader, plan: &FunctionPlan, code: &mut Code) {
    let parameters = begin_function(shader, plan, code);
    code.builder.begin_block(Some(label(plan.site(BlockId::ENTRY)))).expect(IN_ORDER);
    // Each of these may declare variables, which must come before all else.
    let mut writer = FunctionWriter {
        shader,
        plan,
        cursor_after: plan.cfg.ids().map(|_| code.id()).collect(),
        cursor_variable: (!shader.has(Ingredient::Phi)).then(|| code.local(code.uint)),
        cell: Cell::new(plan, parameters.map(|[_, cell]| cell), code),
        counters: Counters::new(plan, code),
        payloads: payloads(shader, plan, code),
        ballots: None,
    };
    writer.ballots = shader.has(Ingredient::Ballots).then(|| Ballots::begin(shader, plan, code));
    let first_cursor = parameters.map_or_else(|| shader.first_word(code), |[cursor, _]| cursor);

    let edges = plan.cfg.iter().flat_map(|(id, block)| block.labels().iter().map(move |&target| (target, id)));
    let predecessors = edges.unique().into_group_map();
    for block in plan.cfg.ids() {
        if block != BlockId::ENTRY {
            code.builder.begin_block(Some(label(plan.site(block)))).expect(IN_ORDER);
        }
        let sources = predecessors.get(&block).map_or(&[][..], Vec::as_slice);
        writer.block(Site { shader, plan, block, sources }, first_cursor, code);
    }
    code.builder.end_function().expect(IN_ORDER);
}

/// Gives a callee's parameters: the cursor, and a pointer to its caller's cell.
fn begin_function(shader: &Shader, plan: &FunctionPlan, code: &mut Code) -> Option<[Word; 2]> {
    let parameter_types =
        (!plan.is_entry_point()).then(|| [code.uint, code.pointer(StorageClass::Function, code.uint)]);
    let result_type = if plan.is_entry_point() { code.builder.type_void() } else { code.uint };
    let signature = code.builder.type_function(result_type, parameter_types.into_iter().flatten());
    let id = shader.ids[plan.dice.function];
    code.builder.begin_function(result_type, Some(id), FunctionControl::NONE, signature).expect(IN_ORDER);
    parameter_types.map(|types| types.map(|of_type| code.builder.function_parameter(of_type).expect(IN_ORDER)))
}

impl FunctionWriter<'_> {
    fn block(&mut self, site: Site, first_cursor: Word, code: &mut Code) {
        let Site { block, sources, .. } = site;
        let own = &self.plan.blocks[block.index()];
        let cursor_phi = (self.cursor_variable.is_none() && !sources.is_empty())
            .then(|| site.phi(code, None, code.uint, |_, source| self.cursor_after[source.index()]));
        self.counters.phis(site, code);
        self.payloads.iter_mut().for_each(|payload| payload.phis(site, code));
        lines::mark_start(site, code);

        let mut cursor = match (cursor_phi, self.cursor_variable) {
            _ if block == BlockId::ENTRY => first_cursor,
            (Some(phi), _) => phi,
            (None, Some(variable)) => code.load(variable),
            (None, None) => code.number(0),
        };
        let mut terms = Vec::from_iter(self.counters.term(site, code));
        terms.extend(self.cell.term(site, code));
        let counter = self.counters.innermost(site);
        for payload in &mut self.payloads {
            terms.extend(payload.term(site, [cursor, counter.unwrap_or(cursor)], code));
        }
        let moved = self.cursor_after[block.index()];
        let step = code.number(self.shader.crowd.step_words() as u32);
        if own.is_quiet {
            code.define(moved, Op::CopyObject, code.uint, &[cursor]);
        } else {
            self.record(site, cursor, terms, code);
            if let Some(callee) = own.callee {
                let next = code.compute(Op::IAdd, &[cursor, step]);
                cursor = code.compute(Op::FunctionCall, &[self.shader.ids[callee], next, self.cell.for_callees()]);
                let left_behind = code.load(self.cell.for_callees());
                self.record(site, cursor, vec![left_behind], code);
            }
            code.define(moved, Op::IAdd, code.uint, &[cursor, step]);
            self.cursor_variable.into_iter().for_each(|variable| code.store(variable, moved));
        }
        if own.demotes {
            code.effect(Op::DemoteToHelperInvocation, Vec::new());
        }
        self.end(site, cursor, code);
    }

    /// Writes the block's mark at the cursor, with the sum of the terms above it.
    fn record(&mut self, site: Site, cursor: Word, terms: Vec<Word>, code: &mut Code) {
        let place = self.shader.word(code, self.shader.output, cursor);
        let own_mark = mark(self.plan.site(site.block));
        let record = match terms.into_iter().reduce(|sum, term| code.compute(Op::IAdd, &[sum, term])) {
            Some(sum) => {
                let raised = code.compute_with(Op::ShiftLeftLogical, sum, MARK_BITS);
                code.compute_with(Op::BitwiseOr, raised, own_mark)
            }
            None => code.number(own_mark),
        };
        code.store(place, record);
        if let Some(ballots) = &self.ballots {
            ballots.record(self.shader, cursor, code);
        }
    }

    fn end(&mut self, site: Site, cursor: Word, code: &mut Code) {
        let counted = self.counters.condition(site, code);
        let (steering, literals) =
            if counted.is_some() { (counted, Vec::new()) } else { steering::write(site, cursor, code) };
        lines::mark_end(site, code);
        let (selection_control, loop_control) = hints::controls(site);
        let ending = Ending {
            first_site: self.plan.first_site,
            steering,
            literals,
            selection_control,
            loop_control,
            returned: (!self.plan.is_entry_point()).then(|| self.cursor_after[site.block.index()]),
        };
        end_block(&mut code.builder, &self.plan.cfg[site.block], ending).expect(IN_ORDER);
    }
}
