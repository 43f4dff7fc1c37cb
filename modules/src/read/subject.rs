//! One function or CFG that is to be judged, and where it came from.

use std::ops::Range;
use std::sync::Arc;

use spirv_bmc_model::{Atom, BlockId, Cfg, Env, FormFault, FormRule, Judge, Source, Verdict};

use super::body::BlockSite;
use super::positions::SourcePosition;
use super::values::Values;
use crate::new_block_name;

/// A whole module, as the user gave it.
#[derive(Clone, Debug)]
pub enum ModuleCode {
    Binary(Arc<[u8]>),
    /// These bytes of a text.
    Assembly(Source, Range<usize>),
}

/// One function, or for data one module, or one line of a `.cfg` file.
#[derive(Clone, Debug)]
pub struct Subject {
    pub file: String,
    /// `None` in a `.cfg` file.
    pub function: Option<String>,
    pub cfg: Cfg,
    pub env: Env,
    /// The text that `sites` point into. A binary has none.
    pub source: Option<Source>,
    /// One for each block, or for data each instruction.
    pub sites: Vec<BlockSite>,
    pub faults: Vec<FormFault>,
    /// Unknown instructions that were assumed not to bear on control flow. For data, what is not judged.
    pub unknown: Vec<String>,
    /// What had to be assumed of a fragment.
    pub assumed: Vec<String>,
    /// The binary that `sites` point into.
    pub binary: Option<Arc<[u8]>>,
    /// For each block of a function, where the shader's source has its end.
    pub positions: Vec<Option<SourcePosition>>,
    pub values: Option<Values>,
    /// Only the first function of a whole module has this.
    pub module: Option<ModuleCode>,
}

impl Subject {
    /// A CFG that stands in no file.
    pub fn bare(cfg: Cfg, env: Env) -> Subject {
        Subject {
            file: String::new(),
            function: None,
            cfg,
            env,
            source: None,
            sites: Vec::new(),
            faults: Vec::new(),
            unknown: Vec::new(),
            assumed: Vec::new(),
            binary: None,
            positions: Vec::new(),
            values: None,
            module: None,
        }
    }

    pub fn verdict<'a>(&'a self, judge: &'a Judge) -> Verdict<'a> {
        judge.judge_function(&self.cfg, self.env, &self.faults, self.values.as_ref().map(|values| &values.annex))
    }

    pub fn breaks(&self, rule: FormRule) -> bool {
        self.faults.iter().any(|fault| fault.rule == rule)
    }

    /// Its id or name in a module, else its number. A block that a repair adds has a name too.
    pub fn block_name(&self, block: BlockId) -> String {
        match (&self.function, self.sites.get(block.index())) {
            (Some(_), Some(site)) => site.name.clone(),
            (Some(_), None) => new_block_name(block.index() - self.sites.len()),
            (None, _) => block.to_string(),
        }
    }

    /// Where an instruction is, in a module.
    pub fn site_of(&self, atom: &Atom) -> Option<&BlockSite> {
        let &Atom::Numbered(_, place) = atom else { return None };
        match &self.values {
            Some(values) => values.sites.get(place as usize),
            None => self.sites.get(place as usize).filter(|_| self.module.is_some()),
        }
    }

    pub fn atom_name(&self, atom: &Atom) -> String {
        match *atom {
            Atom::Block(block) => self.block_name(block),
            _ => self.site_of(atom).map_or_else(|| atom.to_string(), |site| site.name.clone()),
        }
    }

    /// The line of its first block.
    pub fn line(&self) -> Option<usize> {
        Some(self.source.as_ref()?.line_of(self.sites.first()?.label.start))
    }
}
