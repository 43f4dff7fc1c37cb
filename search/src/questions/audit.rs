//! How the rules of one set bear on each other.

use itertools::Itertools;
use spirv_bmc_model::logic::TermId;
use spirv_bmc_model::{Cfg, Evaluator, Rule, RuleSet, Rulebook};
use spirv_bmc_solver_glue::{Literal, Workload};

use crate::sat::{Extras, Models, Problem};
use crate::{Question, Search, Stopped};

/// What a scope shows of one rule.
#[derive(Clone, Debug)]
pub enum Standing<'r> {
    /// A smallest CFG that breaks this rule and no other.
    Independent(Cfg),
    /// No CFG in scope meets these rules and breaks this one, and none of them can be left out.
    /// Empty when nothing in scope breaks it.
    ImpliedBy(Vec<&'r Rule>),
}

/// Asks one question again and again, with different rules assumed to hold. A rule is known by its place in `rules`.
struct RepeatedQuestion<'a> {
    search: &'a Search,
    book: &'a Rulebook,
    question: &'a Question,
    rules: &'a [&'a Rule],
    /// For each size that has been needed so far: its solver, and the literal of each rule.
    solvers: Vec<(Models<'a>, Vec<Literal>)>,
}

enum Reply {
    Answer(Cfg),
    /// There is no answer, and these of the assumed rules are enough to show it.
    ExcludedBy(Vec<usize>),
}

impl RepeatedQuestion<'_> {
    fn ask(&mut self, assumed: &[usize]) -> Result<Reply, Stopped> {
        let formulas = self.rules.iter().map(|rule| rule.formula).collect_vec();
        let mut blamed = Vec::new();
        for (place, size) in self.search.scope.sizes().enumerate() {
            if place == self.solvers.len() {
                let problem = Problem::new(self.book, self.question, Extras::Assumable(&formulas), size, self.search)?;
                let mut models = Models::new(&problem, Workload::Deciding, self.search);
                let literals = problem.extras.iter().map(|&rule| models.extra(rule)).collect();
                self.solvers.push((models, literals));
            }
            let (models, literals) = &mut self.solvers[place];
            if models.solve(&assumed.iter().map(|&rule| literals[rule]).collect_vec())? {
                return Ok(Reply::Answer(models.last_cfg(&assumed.iter().map(|&rule| formulas[rule]).collect_vec())));
            }
            blamed.extend(assumed.iter().filter(|&&rule| models.blames(literals[rule])));
        }
        Ok(Reply::ExcludedBy(blamed.into_iter().sorted().dedup().collect()))
    }
}

impl Search {
    /// A minimal set of the other rules that must be broken to answer the question, and a CFG that
    /// breaks just those. `None` if the question has no answer in scope at all.
    pub fn forced_companions<'r>(
        &self,
        book: &Rulebook,
        question: &Question,
        others: &[&'r Rule],
    ) -> Result<Option<(Vec<&'r Rule>, Cfg)>, Stopped> {
        let mut repeated = RepeatedQuestion { search: self, book, question, rules: others, solvers: Vec::new() };
        let Reply::Answer(mut witness) = repeated.ask(&[])? else { return Ok(None) };
        let mut kept = Vec::new();
        let mut broken = Vec::new();
        for (place, &rule) in others.iter().enumerate() {
            kept.push(place);
            if Evaluator::new(book, &witness, self.scope.env).holds(rule.formula) {
                continue;
            }
            match repeated.ask(&kept)? {
                Reply::Answer(better) => witness = better,
                Reply::ExcludedBy(_) => {
                    kept.pop();
                    broken.push(rule);
                }
            }
        }
        Ok(Some((broken, witness)))
    }

    /// The same for a CFG that meets the constraints and breaks the `violated` rules of a rule set.
    pub fn companions_of<'r>(
        &self,
        book: &mut Rulebook,
        rules: &'r RuleSet,
        violated: &[&Rule],
        constraints: Vec<TermId>,
    ) -> Result<Option<(Vec<&'r Rule>, Cfg)>, Stopped> {
        let others =
            rules.rules.iter().filter(|rule| violated.iter().all(|broken| broken.name != rule.name)).collect_vec();
        let broken = Question::breaking(book, violated).and(book, constraints);
        self.forced_companions(book, &broken, &others)
    }

    /// Passes each rule's standing to `report`, in the order of the rule set.
    pub fn audit<'r>(
        &self,
        book: &mut Rulebook,
        rules: &'r RuleSet,
        mut report: impl FnMut(&'r Rule, Standing<'r>),
    ) -> Result<(), Stopped> {
        let tasks = rules.rules.iter().map(|rule| (rule, Question::breaking(book, &[rule]))).collect_vec();
        let book = &*book;
        self.each(
            tasks,
            |search, (rule, broken)| Ok((rule, search.standing(book, rules, rule, broken)?)),
            |(rule, standing)| report(rule, standing),
        )
    }

    fn standing<'r>(
        &self,
        book: &Rulebook,
        rules: &'r RuleSet,
        rule: &Rule,
        broken: Question,
    ) -> Result<Standing<'r>, Stopped> {
        let others = rules.rules.iter().filter(|other| other.name != rule.name).collect_vec();
        let broken_despite = |kept: &[&Rule]| {
            broken.clone().and(book, kept.iter().map(|rule| rule.formula)).labelled(format!("not-{}", rule.name))
        };
        let mut repeated =
            RepeatedQuestion { search: self, book, question: &broken, rules: &others, solvers: Vec::new() };
        let mut needed = match repeated.ask(&(0..others.len()).collect_vec())? {
            Reply::Answer(found) => {
                let smallest = self.at(found.size().0).smallest(book, &broken_despite(&others))?;
                return Ok(Standing::Independent(smallest.unwrap_or(found)));
            }
            Reply::ExcludedBy(blamed) => blamed,
        };
        // Later rules go first, so that the answer leans on the basic ones.
        for candidate in needed.clone().into_iter().rev() {
            let rest = needed.iter().copied().filter(|&other| other != candidate).collect_vec();
            if rest.len() < needed.len()
                && let Reply::ExcludedBy(blamed) = repeated.ask(&rest)?
            {
                needed = blamed;
            }
        }
        let needed = needed.into_iter().map(|place| others[place]).collect_vec();
        self.record_absence(book, &broken_despite(&needed))?;
        Ok(Standing::ImpliedBy(needed))
    }
}
