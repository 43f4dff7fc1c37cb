//! A whole run of programs through tools.

use std::ops::ControlFlow;

use spirv_bmc_model::{Cfg, RuleSet, Rulebook};
use spirv_bmc_search::parallel::Submit;
use spirv_bmc_search::{Question, Sampling, Search, Stopped};

use super::shrink::Shrinker;
use super::test::{Test, Variety};
use super::tester::Tester;
use crate::survey::{Recorder, Survey};
use crate::threads::share_work;
use crate::{HarnessError, Tool, Validator};

/// Where the tests come from.
pub enum TestSource<'a> {
    Given(Vec<Test>),
    /// The answers to a question, or a sample of so many of them, each in one variant a round.
    /// Every answer must be valid.
    Answers {
        question: &'a Question,
        sample: Option<usize>,
        variety: Variety<'a>,
    },
}

pub struct Campaign<'a> {
    pub rules: &'a RuleSet,
    pub tools: &'a [Tool],
    /// Judges each program, and what compilers make of it. Its setting is that of the programs.
    pub validator: &'a Validator,
}

impl Campaign<'_> {
    /// Runs the shard's part of the tests. `progress` is told of each program.
    pub fn run(
        &self,
        book: &mut Rulebook,
        search: &Search,
        source: TestSource,
        progress: impl Fn() + Sync,
    ) -> Result<Survey, HarnessError> {
        let readings = book.plausible_readings();
        let reducible = self.rules.is_unstructured().then(|| book.built_in("unstructured")).flatten();
        let book = &*book;
        let recorder = Recorder::default();
        let new_tester = || Tester::new(book, &readings, reducible.as_ref(), self.tools, self.validator);
        share_work(
            search,
            new_tester,
            |tester, test| tester.run(test, &recorder, &search.stop, &progress),
            |search, submit| Ok(source.submit_all(book, search, submit)?),
        )?;
        let shrinker = Shrinker { book, rules: self.rules, stop: &search.stop };
        recorder.into_survey(search, new_tester, |tester, cause, found| shrinker.shrink(cause, found, tester))
    }
}

impl TestSource<'_> {
    fn submit_all(self, book: &Rulebook, search: &Search, submit: &mut Submit<Test>) -> Result<(), Stopped> {
        match self {
            TestSource::Given(tests) => {
                Ok(tests.into_iter().filter(|test| search.shard.holds(|| test.digest())).try_for_each(submit)?)
            }
            TestSource::Answers { question, sample, variety } => {
                let mut take = |cfgs: Vec<Cfg>| {
                    let mut tests = cfgs.into_iter().map(|cfg| Test::of_generated(cfg, variety, search.scope.env.mode));
                    tests.try_for_each(&mut *submit).map_or(ControlFlow::Break(()), ControlFlow::Continue)
                };
                match sample {
                    Some(count) => search
                        .sample_each(book, question, Sampling::of(count, variety.seed), |cfg| take(vec![cfg]))
                        .map(drop),
                    None => search.enumerate(book, question, |found| found.cfg(), take).map(drop),
                }
            }
        }
    }
}
