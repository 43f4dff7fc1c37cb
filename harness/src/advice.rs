//! How a user's function can be made valid.

use itertools::Itertools;
use spirv_bmc_model::{BlockId, Edit, FormRule, Judge, Mending};
use spirv_bmc_modules::Subject;
use spirv_bmc_search::{Effort, Mender, Repair, Stop, Stopped};

/// One way to mend a function.
#[derive(Clone, Debug)]
pub struct Remedy {
    pub mending: Mending,
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug)]
pub enum Advice {
    /// The remedies are equally small, and the likeliest comes first. That of a valid function has no edit.
    Found { remedies: Vec<Remedy>, is_fewest: bool },
    /// There is none with this many new blocks or fewer.
    Impossible { new_blocks: usize },
    /// The search has given up, so there may be one.
    NotFound,
    /// The function breaks this rule, which no edit to merge instructions or to the layout can mend.
    OutOfReach { rule: String },
}

#[derive(Clone)]
pub struct Adviser<'a> {
    pub judge: &'a Judge,
    pub effort: Effort,
    pub max_new_blocks: usize,
    pub stop: Stop,
}

impl Advice {
    pub fn best(&self) -> Option<&Remedy> {
        if let Advice::Found { remedies, .. } = self { remedies.first() } else { None }
    }
}

impl<'a> Adviser<'a> {
    pub fn new(judge: &'a Judge, effort: Effort) -> Adviser<'a> {
        Adviser { judge, effort, max_new_blocks: Mender::DEFAULT_NEW_BLOCKS, stop: Stop::default() }
    }

    pub fn advise(&self, subject: &Subject) -> Result<Advice, Stopped> {
        if let Some(fault) = subject.faults.iter().find(|fault| fault.rule != FormRule::MergePlacement) {
            return Ok(Advice::OutOfReach { rule: fault.rule.name().into() });
        }
        let values = subject.values.iter();
        let of_values = values.flat_map(|own| self.judge.value_violations(&subject.cfg, &own.annex, subject.env));
        if let Some(rule) = of_values.map(|violation| violation.rule).find(|rule| !self.judge.reads_layout(rule)) {
            return Ok(Advice::OutOfReach { rule: rule.into() });
        }
        let mender = Mender {
            effort: self.effort,
            max_new_blocks: self.max_new_blocks,
            stop: self.stop.clone(),
            ..Mender::new(&subject.cfg, subject.env, self.judge.terms(), self.judge.rules())
        };
        Ok(match mender.repair()? {
            Repair::Found { mut mendings, is_fewest } => {
                // The search does not see values, and a block that it moves may have one that is needed earlier.
                mendings.retain(|mending| self.keeps_values_in_order(subject, mending));
                let remedies = mendings.into_iter().map(|mending| remedy(subject, mending));
                let remedies = remedies.min_set_by_key(|remedy| remedy.edits.len());
                let Some(Remedy { mending, edits }) = remedies.first() else { return Ok(Advice::NotFound) };
                // The search does not count the edits of misplaced merge instructions, which a larger mending may share.
                let needed = misplaced(subject).count().max(mending.edits(&subject.cfg).len());
                Advice::Found { is_fewest: is_fewest && edits.len() == needed, remedies }
            }
            Repair::Impossible { new_blocks } => Advice::Impossible { new_blocks },
            Repair::NotFound => Advice::NotFound,
        })
    }

    fn keeps_values_in_order(&self, subject: &Subject, mending: &Mending) -> bool {
        let Some(values) = &subject.values else { return true };
        let laid_out = mending.cfg.clone().with_annex(Some(values.annex.clone())).reordered(&mending.order);
        let violations = self.judge.value_violations(&laid_out, laid_out.annex().expect("it has one"), subject.env);
        violations.iter().all(|violation| !self.judge.reads_layout(violation.rule))
    }
}

/// The blocks whose merge instructions are misplaced.
fn misplaced(subject: &Subject) -> impl Iterator<Item = BlockId> {
    subject.faults.iter().map(|fault| fault.block).unique()
}

/// A misplaced merge instruction takes an edit too, though the CFG does not show it.
fn remedy(subject: &Subject, mending: Mending) -> Remedy {
    let mut edits = mending.edits(&subject.cfg);
    for block in misplaced(subject) {
        let merge = subject.cfg[block].merge;
        edits.extend((mending.cfg[block].merge == merge).then_some(Edit::SetMerge { block, from: merge, to: merge }));
    }
    Remedy { mending, edits }
}
