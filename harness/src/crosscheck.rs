//! Puts valid and invalid CFGs to validators, and groups the disagreements by cause.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::mpsc::{SyncSender, sync_channel};

use itertools::Itertools;
use spirv_bmc_model::logic::TermId;
use spirv_bmc_model::{Cfg, Evaluator, RuleSet, Rulebook};
use spirv_bmc_search::{Question, Sampling, Search, Stopped};

use crate::{HarnessError, Outcome, Validator, Verdict};

const BATCH: usize = 256;

/// The CFGs that break these rules and no others. With none, the valid ones.
pub type Class<'r> = &'r [&'r str];

/// What was put to the validators of one class at one number of blocks.
#[derive(Clone, Debug)]
pub struct Coverage<'r> {
    pub class: Class<'r>,
    pub blocks: usize,
    pub tried: usize,
    pub in_full: bool,
}

/// All disagreements of one validator that have one cause.
#[derive(Clone, Debug)]
pub struct Finding<'r> {
    pub validator: &'r str,
    pub class: Class<'r>,
    /// The smallest of them, and what the validator said of it.
    pub witness: Cfg,
    pub verdict: Verdict,
    pub count: usize,
}

#[derive(Clone, Debug)]
pub struct Survey<'r> {
    /// Smallest witness first.
    pub findings: Vec<Finding<'r>>,
    pub coverage: Vec<Coverage<'r>>,
    /// If so, `coverage` lacks the classes that were not finished.
    pub stopped: bool,
}

pub struct Crosscheck<'r> {
    pub rules: &'r RuleSet,
    /// The rules that each class breaks, in the order of the rule set.
    pub classes: &'r [Vec<&'r str>],
    /// Further formulas that each CFG must meet.
    pub constraints: Vec<TermId>,
    pub validators: &'r [Validator],
    /// How many CFGs of each invalid class to try at each size; `None` for all.
    pub cap: Option<usize>,
    pub seed: u64,
}

/// One CFG in each layout that is tried. Validators' verdicts can depend on the layout.
type Layouts = Vec<Cfg>;

struct Questions<'r> {
    class: Class<'r>,
    all: Question,
    /// Those that break the rule in one place only. A validator that misses some violations
    /// still rejects a CFG that has a further one.
    near_misses: Question,
}

type Findings<'r> = Mutex<BTreeMap<(usize, Class<'r>, Outcome, String), Finding<'r>>>;

impl<'r> Crosscheck<'r> {
    /// `progress` is told how many more CFGs have been judged.
    pub fn run(
        &self,
        book: &mut Rulebook,
        search: &Search,
        progress: impl Fn(usize) + Sync,
    ) -> Result<Survey<'r>, HarnessError> {
        let questions = self.classes.iter().map(|class| self.questions(book, class)).collect_vec();
        let search = &Search { stop: search.stop.inner(), ..search.clone() };
        let (submit, submitted) = sync_channel::<(Class, Vec<Layouts>)>(2 * search.jobs);
        let (submitted, findings, skipped) = (Mutex::new(submitted), Findings::default(), Mutex::new(Vec::new()));
        let judge = || {
            let mut sessions = self.validators.iter().map(Validator::session).collect_vec();
            let mut result = Ok(());
            // Batches are taken to the end, even after a stop, so that the search is never left waiting.
            for (class, cfgs) in
                std::iter::from_fn(|| submitted.lock().expect("nothing panics under this lock").recv().ok())
            {
                for (index, session) in sessions.iter_mut().enumerate().filter(|_| !search.stop.is_raised()) {
                    match session.judge(&cfgs.concat()) {
                        Ok(verdicts) => self.record(&findings, index, class, &cfgs, verdicts),
                        Err(error) => {
                            result = Err(error);
                            search.stop.raise();
                        }
                    }
                }
                if search.stop.is_raised() {
                    skipped.lock().expect("nothing panics under this lock").push((class, cfgs[0][0].block_count()));
                }
                progress(cfgs.len());
            }
            result
        };
        let mut coverage = Vec::new();
        std::thread::scope(|threads| {
            let judges = (0..search.jobs).map(|_| threads.spawn(judge)).collect_vec();
            let tasks = search.scope.blocks.clone().cartesian_product(&questions);
            coverage.extend(
                tasks.map_while(|(blocks, questions)| self.submit(book, &search.at(blocks), questions, &submit).ok()),
            );
            drop(submit);
            judges.into_iter().try_for_each(|judge| judge.join().expect("a judge does not panic"))
        })?;

        let findings = findings.into_inner().expect("nothing panics under this lock").into_values();
        let findings = findings.sorted_by_key(|finding| finding.witness.size()).collect_vec();
        for Finding { witness, class, .. } in &findings {
            let broken = Evaluator::new(book, witness, search.scope.env).broken(self.rules);
            assert_eq!(broken, *class, "the evaluator and the encoder disagree on {witness}");
        }
        // What was submitted shortly before a stop may not have been judged.
        let skipped = skipped.into_inner().expect("nothing panics under this lock");
        let planned = search.scope.blocks.clone().count() * questions.len();
        coverage.truncate(
            coverage.iter().take_while(|covered| !skipped.contains(&(covered.class, covered.blocks))).count(),
        );
        Ok(Survey { findings, stopped: coverage.len() < planned, coverage })
    }

    fn questions(&self, book: &mut Rulebook, class: Class<'r>) -> Questions<'r> {
        let all = Question::violating(book, self.rules, class).and(book, self.constraints.clone());
        let broken = class.iter().filter_map(|name| self.rules.rule(name));
        let nearly = broken.map(|rule| book.terms.nearly(rule.formula)).collect_vec();
        Questions { class, near_misses: all.clone().and(book, nearly), all }
    }

    fn submit(
        &self,
        book: &Rulebook,
        search: &Search,
        &Questions { class, ref all, ref near_misses }: &Questions<'r>,
        judges: &SyncSender<(Class<'r>, Vec<Layouts>)>,
    ) -> Result<Coverage<'r>, Stopped> {
        let (mut tried, vary_layout) = (0, all.allows_any_valid_layout(book));
        let mut submit = |cfgs: Vec<Cfg>| {
            tried += cfgs.len();
            let layouts = |cfg: Cfg| {
                let other = vary_layout.then(|| cfg.laid_out_breadth_first()).filter(|other| *other != cfg);
                [cfg].into_iter().chain(other).collect()
            };
            for batch in &cfgs.into_iter().map(layouts).chunks(BATCH) {
                judges.send((class, batch.collect())).expect("the judges outlive the search");
            }
            ControlFlow::Continue(())
        };
        let in_full = match self.cap.filter(|_| !class.is_empty()) {
            None => search.enumerate(book, all, |found| found.cfg(), submit)?.is_continue(),
            Some(cap) => {
                let sample = |question, count| {
                    search.sample(book, question, Sampling { count, seed: self.seed, uniform_up_to: cap })
                };
                let spread = sample(all, cap / 2)?;
                let (first, rest) = match spread.population.filter(|&population| population <= cap) {
                    // The solver chooses one layout for each graph, so those of near misses are preferred.
                    Some(_) if !vary_layout => (sample(near_misses, cap)?.cfgs, sample(all, cap)?.cfgs),
                    Some(_) if !spread.is_whole() => (sample(all, cap)?.cfgs, Vec::new()),
                    Some(_) => (spread.cfgs, Vec::new()),
                    None => (sample(near_misses, cap - cap / 2)?.cfgs, spread.cfgs),
                };
                let cfgs = first.into_iter().chain(rest).unique_by(Cfg::canonical).collect_vec();
                let in_full = spread.population == Some(cfgs.len());
                submit(cfgs).is_continue() && in_full
            }
        };
        Ok(Coverage { class, blocks: *search.scope.blocks.end(), tried, in_full })
    }

    fn record(
        &self,
        findings: &Findings<'r>,
        validator: usize,
        class: Class<'r>,
        cfgs: &[Layouts],
        verdicts: Vec<Verdict>,
    ) {
        let mut verdicts = verdicts.into_iter();
        let disagreements = cfgs.iter().flat_map(|layouts| {
            let judged = layouts.iter().zip(&mut verdicts).filter(|(_, verdict)| !verdict.agrees(class.is_empty()));
            judged.unique_by(|(_, verdict)| (verdict.outcome, verdict.cause())).collect_vec()
        });
        for (cfg, verdict) in disagreements {
            let key = (validator, class, verdict.outcome, verdict.cause());
            let new =
                Finding { validator: &self.validators[validator].name, class, witness: cfg.clone(), verdict, count: 0 };
            let mut findings = findings.lock().expect("nothing panics under this lock");
            let known = findings.entry(key).or_insert_with(|| new.clone());
            if (cfg.size(), cfg) < (known.witness.size(), &known.witness) {
                *known = Finding { count: known.count, ..new };
            }
            known.count += 1;
        }
    }
}
