//! What is wrong with one function, if anything.

use itertools::Itertools;

use crate::{Atom, BlockId, Cfg, DominanceClaim, DominanceKind, Rule};

/// How many offences are kept for one rule.
pub(crate) const MAX_PLACES: usize = 8;

/// All that is known about one function.
#[derive(Clone, Debug, Default)]
pub struct Verdict<'a> {
    /// The rules of form first, then those of the rule set in its order. Root causes come first.
    pub violations: Vec<Violation<'a>>,
    /// The rules that do not hold in this environment at all.
    pub not_applied: Vec<&'a Rule>,
    /// The plausible readings that give the other verdict.
    pub contested_by: Vec<&'a str>,
}

impl Verdict<'_> {
    pub fn is_valid(&self) -> bool {
        self.violations.is_empty()
    }
}

/// One place where a rule is broken: the blocks that falsify it, each with the name of its variable.
pub type Offence<'a> = Vec<(&'a str, BlockId)>;

/// The same with all of its atoms, whether or not they are blocks.
pub type Culprits<'a> = Vec<(&'a str, Atom)>;

/// A broken rule.
#[derive(Clone, Debug)]
pub struct Violation<'a> {
    pub rule: &'a str,
    pub summary: &'a str,
    pub section: &'a str,
    /// The first few in layout order. There are none if the rule has no outer `all` over blocks.
    pub offences: Vec<Offence<'a>>,
    /// Of those first few, the ones that have an atom which is no block.
    pub culprits: Vec<Culprits<'a>>,
    pub has_more_offences: bool,
    pub bypasses: Vec<Bypass>,
    /// Only a [`crate::Judge`] gives these.
    pub notes: Vec<Note<'a>>,
}

/// What a rule file says about one offence.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Note<'a> {
    /// The words before, between and after the sets.
    pub words: &'a [String],
    pub sets: Vec<Vec<BlockId>>,
}

impl<'a> Violation<'a> {
    pub(crate) fn new(rule: &'a str, summary: &'a str, section: &'a str, mut offences: Vec<Offence<'a>>) -> Self {
        let has_more_offences = offences.len() > MAX_PLACES;
        offences.truncate(MAX_PLACES);
        Violation {
            rule,
            summary,
            section,
            offences,
            culprits: Vec::new(),
            has_more_offences,
            bypasses: Vec::new(),
            notes: Vec::new(),
        }
    }

    pub(crate) fn of_culprits(rule: &'a Rule, mut culprits: Vec<Culprits<'a>>) -> Self {
        let has_more_offences = culprits.len() > MAX_PLACES;
        culprits.truncate(MAX_PLACES);
        let as_block =
            |(name, atom): &(&'a str, Atom)| if let Atom::Block(block) = atom { Some((*name, *block)) } else { None };
        let offences = culprits.iter().map(|own| own.iter().filter_map(as_block).collect_vec());
        let offences = offences.filter(|offence| !offence.is_empty()).collect();
        culprits.retain(|own| own.iter().any(|culprit| as_block(culprit).is_none()));
        Violation { culprits, has_more_offences, ..Violation::new(&rule.name, &rule.summary, &rule.section, offences) }
    }

    /// The blocks of all offences, each once.
    pub fn blocks(&self) -> Vec<BlockId> {
        self.offences.iter().flatten().map(|&(_, block)| block).unique().collect()
    }
}

/// A path that shows that a block does not dominate, or post-dominate, another.
#[derive(Clone, Debug)]
pub struct Bypass {
    pub kind: DominanceKind,
    /// The block that should lie on the path.
    pub avoided: BlockId,
    /// From the entry to the other block, or for post-dominance from that block to an exit.
    pub path: Vec<BlockId>,
}

impl Bypass {
    pub(crate) fn of(cfg: &Cfg, claim: &DominanceClaim, offence: &Offence) -> Option<Bypass> {
        let value = |variable: &str| offence.iter().find(|(name, _)| *name == variable).map(|&(_, block)| block);
        let avoided = value(&claim.dominator)?;
        let other = value(&claim.dominated)?;
        let path = match claim.kind {
            DominanceKind::Dominance => cfg.path_avoiding(BlockId::ENTRY, avoided, |block| block == other),
            DominanceKind::PostDominance => cfg.path_avoiding(other, avoided, |block| cfg[block].labels().is_empty()),
        };
        Some(Bypass { kind: claim.kind, avoided, path: path? })
    }
}
