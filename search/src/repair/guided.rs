//! The evaluator's search, which follows the edits that bring a CFG closest to being valid.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use spirv_bmc_model::{BlockId, Edit, Evaluator, Mending};

use super::mender::{Effort, Mender};
use super::proposal::Proposal;
use super::proposer::{Complaints, Proposer};
use crate::Stopped;
use crate::tuning::{
    EDIT_WEIGHT, EVALUATION_OVERHEAD, GLANCE_WORK, MAX_ALTERNATIVES, PROPOSALS_PER_TURN, REPAIR_WORK, SINGLE_EDITS,
    SMALL_REPAIR_EVALUATIONS, SOLVED_REPAIR_BLOCKS, TURN_WEIGHT,
};

/// An invalid mending from which the search can go on.
struct Waypoint {
    mending: Mending,
    /// How far it is from being valid.
    distance: f64,
    /// Those that are still to be tried. `None` before its first turn.
    proposals: Option<std::vec::IntoIter<Proposal>>,
}

/// One part of the search, with its own share of the work.
struct Descent<'a> {
    mender: &'a Mender<'a>,
    evaluations_left: usize,
}

impl Mender<'_> {
    /// Equally small mendings, or none.
    pub(super) fn guided(&self) -> Result<Vec<Mending>, Stopped> {
        if self.descent().evaluations_left == 0 {
            return Ok(Vec::new());
        }
        let original = Mending::of(self.original);
        let wanted = if self.effort == Effort::Glance { 1 } else { MAX_ALTERNATIVES };
        let single = self.descent().finishing(&original, SINGLE_EDITS, wanted, |_| true)?;
        if !single.is_empty() {
            return Ok(single);
        }
        for adds_blocks in [false, true].into_iter().filter(|&adds_blocks| !adds_blocks || self.max_new_blocks > 0) {
            if let Some(found) = self.descent().run(adds_blocks)? {
                let found = self.descent().shrunk(found)?;
                return self.descent().with_alternatives(found, wanted);
            }
        }
        Ok(Vec::new())
    }

    fn descent(&self) -> Descent<'_> {
        let blocks = self.original.block_count();
        let evaluations_left = match self.effort {
            Effort::Glance => GLANCE_WORK / (blocks + EVALUATION_OVERHEAD),
            Effort::Thorough if blocks <= SOLVED_REPAIR_BLOCKS / 2 => SMALL_REPAIR_EVALUATIONS * blocks,
            Effort::Thorough => REPAIR_WORK / (blocks + EVALUATION_OVERHEAD),
        };
        Descent { mender: self, evaluations_left }
    }

    fn distance(&self, mending: &Mending) -> f64 {
        let cfg = mending.laid_out();
        let mut evaluator = Evaluator::over(self.terms, &cfg, self.env);
        self.rules.iter().map(|rule| evaluator.distance(rule.formula)).sum()
    }

    fn proposals(&self, mending: &Mending, adds_blocks: bool) -> Vec<Proposal> {
        let cfg = mending.laid_out();
        let mut evaluator = Evaluator::over(self.terms, &cfg, self.env);
        let mut complaints = Complaints::default();
        for rule in self.rules {
            let list = if self.terms[rule.formula].reads_layout {
                &mut complaints.of_layout
            } else {
                &mut complaints.of_graph
            };
            for violation in evaluator.violations(std::slice::from_ref(rule)) {
                let blocks =
                    |offence: &Vec<(_, BlockId)>| offence.iter().map(|own| mending.order[own.1.index()]).collect();
                list.extend(violation.offences.iter().map(blocks).pad_using(1, |_| Vec::new()));
            }
        }
        let has_room = mending.new_blocks().len() < self.max_new_blocks;
        Proposer::new(mending).proposals(&complaints, adds_blocks && has_room)
    }

    /// The mending without an edit to a merge instruction.
    fn undone(&self, mending: &Mending, edit: &Edit) -> Option<Mending> {
        let &Edit::SetMerge { block, from, .. } = edit else { return None };
        Some(mending.with_block(block, |own| own.merge = from))
    }
}

impl Descent<'_> {
    /// Whether the work allows one more evaluation, which is then counted.
    fn spend(&mut self) -> Result<bool, Stopped> {
        self.mender.stop.check()?;
        let has_some = self.evaluations_left > 0;
        self.evaluations_left -= usize::from(has_some);
        Ok(has_some)
    }

    /// The first valid mendings that one of the first few suitable proposals makes of this one.
    fn finishing(
        &mut self,
        mending: &Mending,
        tries: usize,
        wanted: usize,
        suits: impl Fn(&Proposal) -> bool,
    ) -> Result<Vec<Mending>, Stopped> {
        let mut found = Vec::new();
        if !self.spend()? {
            return Ok(found);
        }
        let proposals = self.mender.proposals(mending, false).into_iter().filter(suits).take(tries);
        let mut last_try = tries;
        for (tried, next) in proposals.filter_map(|proposal| proposal.applied(mending)).enumerate() {
            if found.len() == wanted || tried > last_try || !self.spend()? {
                break;
            }
            if !found.contains(&next) && self.mender.is_valid(&next) {
                found.push(next);
                // Alternatives are worth only a little more work.
                last_try = last_try.min(tried + tries / MAX_ALTERNATIVES);
            }
        }
        Ok(found)
    }

    /// Gives turns to the waypoints that are closest to being valid, and have had the fewest edits and turns.
    fn run(&mut self, adds_blocks: bool) -> Result<Option<Mending>, Stopped> {
        let mender = self.mender;
        let rank = |score: f64| Reverse((1000.0 * score) as u64);
        let mending = Mending::of(mender.original);
        let mut waypoints = vec![Waypoint { distance: mender.distance(&mending), mending, proposals: None }];
        let mut queue = BinaryHeap::from([(rank(waypoints[0].distance), Reverse(0))]);
        let mut seen = FxHashSet::default();
        while let Some((Reverse(own_rank), Reverse(place))) = queue.pop() {
            let Waypoint { mending, distance, proposals } = &mut waypoints[place];
            let proposals = proposals.get_or_insert_with(|| mender.proposals(mending, adds_blocks).into_iter());
            let mut closer = Vec::new();
            for next in proposals.take(PROPOSALS_PER_TURN).filter_map(|proposal| proposal.applied(mending)) {
                if !self.spend()? {
                    return Ok(None);
                }
                if !seen.insert(next.cfg.digest().and_words(next.order.iter().map(|block| block.0))) {
                    continue;
                }
                match mender.distance(&next) {
                    0.0 => return Ok(Some(next)),
                    own if own <= *distance + EDIT_WEIGHT => {
                        closer.push(Waypoint { mending: next, distance: own, proposals: None })
                    }
                    _ => {}
                }
            }
            if proposals.len() > 0 {
                queue.push((rank(own_rank as f64 / 1000.0 + TURN_WEIGHT), Reverse(place)));
            }
            for waypoint in closer {
                let edits = mender.cost(&waypoint.mending).edits as f64;
                queue.push((rank(waypoint.distance + EDIT_WEIGHT * edits), Reverse(waypoints.len())));
                waypoints.push(waypoint);
            }
        }
        Ok(None)
    }

    /// Leaves out the edits that are not needed, and puts one in place of two where that will do.
    fn shrunk(&mut self, mending: Mending) -> Result<Mending, Stopped> {
        let mender = self.mender;
        let edits = mending.edits(mender.original);
        for undone in edits.iter().filter_map(|edit| mender.undone(&mending, edit)) {
            if self.spend()? && mender.is_valid(&undone) {
                return self.shrunk(undone);
            }
        }
        for [first, second] in edits.iter().array_combinations() {
            let Some(undone) = mender.undone(&mending, first).and_then(|own| mender.undone(&own, second)) else {
                continue;
            };
            if let Some(smaller) = self.finishing(&undone, PROPOSALS_PER_TURN, 1, |_| true)?.pop() {
                return self.shrunk(smaller);
            }
        }
        Ok(mending)
    }

    /// The mending, and those that give one of its blocks another merge instruction.
    fn with_alternatives(&mut self, mending: Mending, wanted: usize) -> Result<Vec<Mending>, Stopped> {
        let mut found = vec![mending.clone()];
        for edit in mending.edits(self.mender.original) {
            let Some(undone) = self.mender.undone(&mending, &edit).filter(|_| found.len() < wanted) else { continue };
            let is_rival = |own: &Proposal| matches!(*own, Proposal::SetMerge(block, _) if block == edit.block());
            found.extend(self.finishing(&undone, PROPOSALS_PER_TURN, wanted, is_rival)?);
        }
        Ok(found)
    }
}
