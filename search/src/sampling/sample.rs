//! Shares a sample among the sizes of a scope.

use std::ops::ControlFlow;

use spirv_bmc_model::{Cfg, Rulebook};

use super::request::Sampling;
use super::stratum::Stratum;
use crate::growth::Growers;
use crate::{Question, Search, Stopped};

#[derive(Clone, Debug)]
pub struct Sample {
    pub cfgs: Vec<Cfg>,
    /// How many answers the scope has, if each size was listed.
    pub population: Option<usize>,
    /// Whether the shards' samples together are every answer.
    pub is_whole: bool,
}

/// What is known once a sample has been passed on. The fields are those of [`Sample`].
#[derive(Clone, Copy, Debug)]
pub struct SampleEnd {
    pub population: Option<usize>,
    pub is_whole: bool,
}

impl Search {
    /// Distinct answers, shared equally among the sizes that have enough.
    pub fn sample(&self, book: &Rulebook, question: &Question, sampling: Sampling) -> Result<Sample, Stopped> {
        let mut cfgs = Vec::new();
        let SampleEnd { population, is_whole } = self.sample_each(book, question, sampling, |cfg| {
            cfgs.push(cfg);
            ControlFlow::Continue(())
        })?;
        Ok(Sample { cfgs, population, is_whole })
    }

    /// The same, but each answer is passed on as soon as it is made. `consume` may break off the sample.
    pub fn sample_each(
        &self,
        book: &Rulebook,
        question: &Question,
        sampling: Sampling,
        mut consume: impl FnMut(Cfg) -> ControlFlow<()>,
    ) -> Result<SampleEnd, Stopped> {
        let whole = self.whole();
        let mut growers = Growers::new(book, question, &whole);
        let mut strata = Vec::<Stratum>::new();
        for size in self.scope.sizes() {
            // Sizes grow, so after one has too many answers to list there is no use in trying as hard.
            let is_hopeless = strata.last().is_some_and(|stratum| stratum.population.is_none());
            let uniform_up_to = if is_hopeless { 0 } else { sampling.uniform_up_to };
            strata.push(Stratum::new(size, Sampling { uniform_up_to, ..sampling }, &growers)?);
        }
        let mut drawn = 0;
        // What a size cannot supply is shared among the others in a further round.
        while drawn < sampling.count && strata.iter().any(|stratum| stratum.known_rest() != Some(0)) {
            let shares = shares(sampling.count - drawn, &strata);
            let take = &mut |cfg: Cfg| {
                drawn += 1;
                if self.shard.holds(|| cfg.digest()) { consume(cfg) } else { ControlFlow::Continue(()) }
            };
            for (stratum, share) in strata.iter_mut().zip(shares).filter(|&(_, share)| share > 0) {
                if stratum.draw(share, sampling, &mut growers, take)?.is_break() {
                    return Ok(SampleEnd { population: None, is_whole: false });
                }
            }
        }
        if let Some(why) =
            strata.iter().find_map(|stratum| stratum.shortfall.clone()).filter(|_| drawn < sampling.count)
        {
            return Err(why);
        }
        let population = strata.iter().map(|stratum| stratum.population).sum();
        Ok(SampleEnd { population, is_whole: population == Some(drawn) })
    }
}

/// Equal shares of `count`, but none larger than what its size is known to have left.
fn shares(count: usize, strata: &[Stratum]) -> Vec<usize> {
    let mut shares = vec![0; strata.len()];
    let mut open: Vec<_> = (0..strata.len()).collect();
    let mut rest = count;
    while let Some(place) =
        open.iter().position(|&own| strata[own].known_rest().is_some_and(|known| known <= rest / open.len()))
    {
        let own = open.remove(place);
        shares[own] = strata[own].known_rest().unwrap_or(0);
        rest -= shares[own];
    }
    // The remainder is spread over the whole range of sizes.
    let due = |sizes: usize| (rest as u128 * sizes as u128 / open.len() as u128) as usize;
    for (place, &own) in open.iter().enumerate() {
        shares[own] = due(place + 1) - due(place);
    }
    shares
}
