//! The answers of one size, as a source that a sample draws from.

use std::collections::BinaryHeap;
use std::ops::ControlFlow;
use std::sync::Arc;

use spirv_bmc_encoder::{Input, Size};
use spirv_bmc_model::{Cfg, Digest};

use super::request::Sampling;
use crate::enumeration::{Spelled, digest_of};
use crate::growth::{Crop, Growers};
use crate::sat::{Extras, Problem};
use crate::tuning::GROW_SAMPLES_FROM_BLOCKS;
use crate::{Search, Stopped};

enum Reserve<'a> {
    /// As many as could be wanted, in random order, from a full listing.
    Listed(std::vec::IntoIter<Cfg>),
    /// The size has more answers than the whole sample needs.
    Steered {
        problem: Arc<Problem<'a>>,
        drawn: Vec<Vec<Input>>,
    },
    Grown(Crop),
}

pub struct Stratum<'a> {
    size: Size,
    reserve: Reserve<'a>,
    /// How many answers the size has, if all of them have been listed.
    pub population: Option<usize>,
    /// Why it supplies no more although it may have other answers.
    pub shortfall: Option<Stopped>,
}

impl<'a> Stratum<'a> {
    pub fn new(size: Size, sampling: Sampling, growers: &Growers<'a>) -> Result<Stratum<'a>, Stopped> {
        if size.blocks >= GROW_SAMPLES_FROM_BLOCKS {
            return Ok(Stratum {
                size,
                reserve: Reserve::Grown(Crop::new(size, sampling.seed)),
                population: None,
                shortfall: None,
            });
        }
        let problem = Problem::new(growers.book, growers.question, Extras::BlockKinds, size, growers.search)?;
        // With free choices the solver is asked for each answer, which makes a long listing too slow.
        let affordable = if problem.space.has_free_choices() { 2 * sampling.count + 1 } else { usize::MAX };
        let most = sampling.count.max(sampling.uniform_up_to.min(affordable));
        Ok(match list_lowest(&problem, growers.search, sampling, most)? {
            Some((drawn, population)) => Stratum {
                size,
                reserve: Reserve::Listed(drawn.into_iter()),
                population: Some(population),
                shortfall: None,
            },
            None => Stratum {
                size,
                reserve: Reserve::Steered { problem, drawn: Vec::new() },
                population: None,
                shortfall: None,
            },
        })
    }

    /// How many more answers it can supply, if there is a known end to them.
    pub fn known_rest(&self) -> Option<usize> {
        if let Reserve::Listed(rest) = &self.reserve { Some(rest.len()) } else { None }
    }

    /// Passes on `count` further answers, or as many as there are.
    pub fn draw(
        &mut self,
        count: usize,
        sampling: Sampling,
        growers: &mut Growers,
        take: &mut dyn FnMut(Cfg) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>, Stopped> {
        match &mut self.reserve {
            Reserve::Listed(rest) => Ok(rest.take(count).try_for_each(take)),
            Reserve::Steered { problem, drawn } => {
                let earlier = drawn.len();
                growers.search.steer(problem, drawn, earlier + count, sampling.seed)?;
                Ok(drawn[earlier..].iter().map(|inputs| problem.confirmed(inputs, &[])).try_for_each(take))
            }
            Reserve::Grown(crop) => {
                let earlier = crop.seen.len();
                let flow = crop.extend(growers, count, &mut *take)?;
                let missing = earlier + count - crop.seen.len();
                if missing == 0 || flow.is_break() {
                    return Ok(flow);
                }
                let (others, is_all) = match others_than(crop, self.size, sampling.count, growers) {
                    // Other sizes may still make up the sample.
                    Err(why @ Stopped::TooLarge { .. }) => {
                        self.shortfall = Some(why);
                        (Vec::new(), false)
                    }
                    others => others?,
                };
                self.population = is_all.then_some(crop.seen.len() + others.len());
                self.reserve = Reserve::Listed(others.into_iter());
                self.draw(missing, sampling, growers, take)
            }
        }
    }
}

/// The answers with the lowest seeded ranks, and how many there are in all. `None` if there are more than `most`.
fn list_lowest(
    problem: &Arc<Problem>,
    search: &Search,
    sampling: Sampling,
    most: usize,
) -> Result<Option<(Vec<Cfg>, usize)>, Stopped> {
    let mut lowest = BinaryHeap::new();
    let mut population = 0;
    let rank = |found: Spelled| (digest_of(Digest(sampling.seed), found.inputs), found.inputs.to_vec());
    let flow = search.enumerate_problem(problem, rank, |batch| {
        population += batch.len();
        for ranked in batch {
            if lowest.len() < sampling.count {
                lowest.push(ranked);
            } else if let Some(mut highest) = lowest.peek_mut().filter(|highest| ranked < **highest) {
                *highest = ranked;
            }
        }
        if population > most { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    let drawn = lowest.into_sorted_vec().into_iter().map(|(_, inputs)| problem.space.cfg(&inputs));
    Ok(flow.is_continue().then(|| (drawn.collect(), population)))
}

/// Up to `most` answers that the crop lacks, from the solver, and whether there are no others.
fn others_than(crop: &Crop, size: Size, most: usize, growers: &Growers) -> Result<(Vec<Cfg>, bool), Stopped> {
    let mut others = Vec::new();
    let if_new = |found: Spelled| Some(found.cfg()).filter(|cfg| !crop.has(cfg));
    let search = Search { ordered: true, ..growers.search.clone() };
    let flow = search.enumerate_size(growers.book, growers.question, size, if_new, |batch| {
        others.extend(batch.into_iter().flatten());
        if others.len() > most { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    others.truncate(most);
    Ok((others, flow.is_continue()))
}
