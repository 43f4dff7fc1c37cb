//! The instructions within a function's blocks, as the atoms of `values.als`.

use itertools::Itertools;
use rspirv::spirv::{ExecutionModel, Op};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_bmc_model::{Annex, Atom, BlockId, Property};

use super::body::{BlockSite, ModuleFacts};
use super::grammar::{self, Opcode};
use super::listing::{Id, Instruction, Place};

#[derive(Clone, Debug)]
pub struct Values {
    pub annex: Annex,
    /// For each atom, by its number, the instruction that it stands for.
    pub sites: Vec<BlockSite>,
}

/// Gathers the atoms of one function.
pub struct ValueReader<'a> {
    module: &'a ModuleFacts<'a>,
    atoms: Vec<(Atom, Vec<Property>)>,
    sites: Vec<BlockSite>,
    /// The defining block, the using block and whether the user is a phi. Uses that share these get one atom.
    seen_uses: FxHashSet<(BlockId, BlockId, bool)>,
    /// Equal phis get one atom.
    seen_phis: FxHashSet<Phi>,
}

/// All that the rules are told of an OpPhi.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Phi {
    home: BlockId,
    parents: Vec<BlockId>,
    /// Whether it also names a parent that is no block of the function.
    has_stray: bool,
    is_late: bool,
}

fn block_property(name: &str, block: BlockId) -> Property {
    Property::new(name, [Atom::Block(block)])
}

fn named_property(name: &str, value: &str) -> Property {
    Property::new(name, [Atom::Fixed(value.into())])
}

/// What `values.als` calls the stage.
fn stage_name(model: u32) -> &'static str {
    match ExecutionModel::from_u32(model) {
        Some(ExecutionModel::Fragment) => "Fragment",
        Some(ExecutionModel::AnyHitKHR) => "AnyHitKHR",
        Some(ExecutionModel::TaskEXT) => "TaskEXT",
        _ => "AnotherStage",
    }
}

impl<'a> ValueReader<'a> {
    pub fn new(module: &'a ModuleFacts<'a>) -> ValueReader<'a> {
        ValueReader {
            module,
            atoms: Vec::new(),
            sites: Vec::new(),
            seen_uses: FxHashSet::default(),
            seen_phis: FxHashSet::default(),
        }
    }

    /// `None` if there is nothing to judge.
    pub fn finish(self) -> Option<Values> {
        (!self.atoms.is_empty()).then(|| Values { annex: Annex::new(false, self.atoms), sites: self.sites })
    }

    fn add(&mut self, signature: &str, name: String, place: &Place, properties: Vec<Property>) {
        self.atoms.push((Atom::Numbered(signature.into(), self.sites.len() as u32), properties));
        self.sites.push(BlockSite { name, label: place.clone(), ending: place.clone() });
    }

    /// Adds the phis and the uses. Each block starts with its label.
    pub fn read_blocks(&mut self, blocks: &[&[Instruction]], numbers: &FxHashMap<Id, BlockId>) {
        let listing = self.module.listing;
        let numbered = || (0..).map(BlockId).zip(blocks);
        // For each value, its block and where its instruction starts.
        let mut definitions = FxHashMap::default();
        for (block, instructions) in numbered() {
            for instruction in &instructions[1..] {
                definitions.extend(listing.result(instruction).map(|id| (id, (block, instruction.operands.start))));
            }
        }
        for (block, instructions) in numbered() {
            let mut is_late = false;
            for instruction in &instructions[1..] {
                let Opcode::Known(op) = instruction.opcode else { continue };
                let operands = listing.operands(instruction);
                if op == Op::Phi {
                    let pairs = operands.iter().skip(2).tuples().map(|(&value, &parent)| (Id(value), Id(parent)));
                    let has_stray = pairs.clone().any(|(_, parent)| !numbers.contains_key(&parent));
                    let pairs = pairs.filter_map(|(value, parent)| Some((value, *numbers.get(&parent)?))).collect_vec();
                    let parents = pairs.iter().map(|&(_, parent)| parent).collect();
                    self.phi(instruction, Phi { home: block, parents, has_stray, is_late });
                    for (value, parent) in pairs {
                        let definer = definitions.get(&value).map(|&(definer, _)| definer).filter(|&own| own != parent);
                        definer.into_iter().for_each(|definer| self.operand(instruction, value, definer, parent));
                    }
                } else if !self.module.is_debug(instruction) {
                    is_late = true;
                    for value in grammar::id_operands(op, operands, |set| self.module.glsl_sets.contains(&set)) {
                        match definitions.get(&value) {
                            Some(&(definer, start)) if definer != block || start >= instruction.operands.start => {
                                self.operand(instruction, value, definer, block);
                            }
                            _ => {}
                        }
                    }
                }
            }
        }
    }

    fn phi(&mut self, instruction: &Instruction, phi: Phi) {
        if !self.seen_phis.insert(phi.clone()) {
            return;
        }
        let Phi { home, parents, has_stray, is_late } = phi;
        let mut properties = vec![block_property("home", home)];
        properties.extend(parents.iter().map(|&parent| block_property("parents", parent)));
        properties.extend(parents.iter().duplicates().map(|&parent| block_property("repeated", parent)));
        properties.extend(has_stray.then(|| Property::new("StrayPhi", [])));
        properties.extend(is_late.then(|| Property::new("LatePhi", [])));
        let name = self.module.listing.result(instruction).map(|result| self.module.listing.name(result));
        self.add("Phi", name.unwrap_or_default(), &instruction.place, properties);
    }

    fn operand(&mut self, instruction: &Instruction, value: Id, definer: BlockId, user: BlockId) {
        let is_phi = instruction.opcode == Opcode::Known(Op::Phi);
        if self.seen_uses.insert((definer, user, is_phi)) {
            let mut properties = vec![block_property("definer", definer), block_property("user", user)];
            properties.extend(is_phi.then(|| Property::new("PhiUse", [])));
            self.add("Use", format!("of {}", self.module.listing.name(value)), &instruction.place, properties);
        }
    }

    /// Adds the exits that belong to one stage. `models` are those of the entry points that reach the function.
    pub fn read_exits(&mut self, instructions: &[Instruction], models: &[u32]) {
        use Op::{EmitMeshTasksEXT, IgnoreIntersectionKHR, Kill, TerminateInvocation, TerminateRayKHR};
        for instruction in instructions {
            if let Opcode::Known(
                op @ (Kill | TerminateInvocation | IgnoreIntersectionKHR | TerminateRayKHR | EmitMeshTasksEXT),
            ) = instruction.opcode
            {
                let name = format!("Op{op:?}");
                let stages = models.iter().map(|&model| named_property("stages", stage_name(model)));
                let properties = stages.chain([named_property("opcode", &name)]).collect();
                self.add("Exit", name, &instruction.place, properties);
            }
        }
    }

    /// Adds some functions, each with its OpFunction and its callees.
    pub fn read_calls(&mut self, functions: &[(Id, &Instruction, &[Id])]) {
        let numbers: FxHashMap<_, _> = functions.iter().map(|&(id, ..)| id).zip(self.sites.len() as u32..).collect();
        for &(id, start, callees) in functions {
            let callees = callees.iter().filter_map(|callee| numbers.get(callee));
            let calls = callees.map(|&number| Property::new("calls", [Atom::Numbered("Function".into(), number)]));
            self.add("Function", self.module.listing.name(id), &start.place, calls.collect());
        }
    }
}
