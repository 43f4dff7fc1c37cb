//! Where two rule sets differ.

use itertools::Itertools;
use spirv_bmc_model::logic::TermId;
use spirv_bmc_model::{Cfg, Env, Evaluator, RuleSet, Rulebook};
use spirv_bmc_solver_glue::Stopped;

use crate::{Question, Search, parallel};

/// A CFG that one of two rule sets allows and the other does not.
#[derive(Clone, Debug)]
pub struct Difference<'r> {
    pub cfg: Cfg,
    /// Which of the two allows it: 0 or 1.
    pub valid_in: usize,
    /// The rules of the other set for which this is a smallest witness.
    pub separated_by: Vec<&'r str>,
    /// All the rules of the other set that it breaks.
    pub broken: Vec<&'r str>,
}

impl<'r> Difference<'r> {
    /// How two rule sets differ on one CFG, if they do.
    pub fn on(book: &Rulebook, sets: [&'r RuleSet; 2], cfg: &Cfg, env: Env) -> Option<Self> {
        let mut evaluator = Evaluator::new(book, cfg, env);
        let broken = sets.map(|set| evaluator.broken(set));
        let valid_in = broken.iter().positions(Vec::is_empty).exactly_one().ok()?;
        let broken = broken[1 - valid_in].clone();
        Some(Difference { cfg: cfg.clone(), valid_in, separated_by: broken.clone(), broken })
    }
}

#[derive(Clone, Debug)]
pub struct Comparison<'r> {
    /// Smallest first: one for each rule that forbids something which the other set allows.
    pub differences: Vec<Difference<'r>>,
    /// The number of blocks at which the search was stopped, if it was.
    pub stopped_at: Option<usize>,
}

impl Search {
    /// `starting` is told each number of blocks as the search gets to it.
    pub fn compare<'r>(
        &self,
        book: &mut Rulebook,
        sets: [&'r RuleSet; 2],
        constraints: &[TermId],
        mut starting: impl FnMut(usize),
    ) -> Comparison<'r> {
        let mut open = Vec::new();
        for (valid_in, allowing, forbidding) in [(0, sets[0], sets[1]), (1, sets[1], sets[0])] {
            let valid = Question::valid(book, allowing).and(book, constraints.iter().copied());
            // A rule that both sets have is one term, and cannot separate them.
            for rule in
                forbidding.rules.iter().filter(|rule| allowing.rules.iter().all(|own| own.formula != rule.formula))
            {
                let broken = book.terms.not(rule.formula);
                let label = format!("valid-in-{}-not-{}", ["A", "B"][valid_in], rule.name);
                open.push((valid_in, rule.name.as_str(), valid.clone().and(book, [broken]).labelled(label)));
            }
        }
        let book = &*book;
        let mut differences: Vec<Difference> = Vec::new();
        let stopped_at = self.scope.blocks.clone().find(|&blocks| {
            starting(blocks);
            let tasks = std::mem::take(&mut open);
            let searched = parallel::each(
                &self.at(blocks),
                tasks,
                |search, task| Ok((search.smallest(book, &task.2)?, task)),
                |(witness, task)| {
                    let Some(cfg) = witness else { return open.push(task) };
                    let (valid_in, rule, _) = task;
                    let shows = |found: &Difference| found.valid_in == valid_in && found.broken.contains(&rule);
                    let Some(confirmed) = Difference::on(book, sets, &cfg, self.scope.env).filter(shows) else {
                        panic!("the evaluator and the encoder disagree on {cfg}");
                    };
                    match differences.iter_mut().find(|known| shows(known) && known.cfg.size() == cfg.size()) {
                        Some(known) => known.separated_by.push(rule),
                        None => differences.push(Difference { separated_by: vec![rule], ..confirmed }),
                    }
                },
            );
            searched == Err(Stopped)
        });
        Comparison {
            differences: differences.into_iter().sorted_by_key(|difference| difference.cfg.size()).collect(),
            stopped_at,
        }
    }
}
