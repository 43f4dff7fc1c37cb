//! What a search looks for.

use spirv_bmc_model::logic::TermId;
use spirv_bmc_model::{Cfg, Env, Evaluator, Rule, RuleSet, Rulebook, UnknownRule};

/// Formulas that must all hold of a CFG.
#[derive(Clone, Debug)]
pub struct Question {
    demands: Vec<TermId>,
    /// The shipped `block_order`, which the default layout meets on every graph.
    default_order: TermId,
    pub(crate) label: String,
}

impl Question {
    /// The CFGs of which each of these formulas holds.
    pub fn all_of(book: &mut Rulebook, formulas: impl IntoIterator<Item = TermId>) -> Question {
        let default_order = book.spirv().rule("block_order").expect("`spirv` has this rule").formula;
        Question { demands: Vec::new(), default_order, label: "question".into() }.and(book, formulas)
    }

    pub fn valid(book: &mut Rulebook, rules: &RuleSet) -> Question {
        Question::all_of(book, rules.formulas())
    }

    /// The CFGs that break the named rules and no others.
    pub fn violating(book: &mut Rulebook, rules: &RuleSet, names: &[&str]) -> Result<Question, UnknownRule> {
        Ok(Question::breaking_only(book, rules, &rules.find_all(names)?))
    }

    /// The same for rules that have been looked up in `rules`.
    pub fn breaking_only(book: &mut Rulebook, rules: &RuleSet, broken: &[&Rule]) -> Question {
        let is_broken = |rule: &Rule| broken.iter().any(|other| other.name == rule.name);
        let demand = |rule: &Rule| if is_broken(rule) { book.terms.not(rule.formula) } else { rule.formula };
        let demands: Vec<_> = rules.rules.iter().map(demand).collect();
        Question::all_of(book, demands)
    }

    /// The CFGs that break these rules, whatever else they do.
    pub fn breaking(book: &mut Rulebook, rules: &[&Rule]) -> Question {
        let broken: Vec<_> = rules.iter().map(|rule| book.terms.not(rule.formula)).collect();
        Question::all_of(book, broken)
    }

    /// The graphs that break some rule although they are laid out as the rules demand.
    pub fn invalid(book: &mut Rulebook, rules: &RuleSet) -> Question {
        let (of_layout, of_graph): (Vec<_>, Vec<_>) =
            rules.rules.iter().map(|rule| rule.formula).partition(|&rule| book.terms[rule].reads_layout);
        let valid = book.terms.and(of_graph);
        let invalid = book.terms.not(valid);
        Question::all_of(book, of_layout.into_iter().chain([invalid]))
    }

    pub fn and(mut self, book: &Rulebook, formulas: impl IntoIterator<Item = TermId>) -> Question {
        self.demands.extend(formulas.into_iter().flat_map(|formula| book.terms.conjuncts(formula)));
        self
    }

    /// Names the question for a [`crate::CnfObserver`].
    pub fn labelled(self, label: String) -> Question {
        Question { label, ..self }
    }

    /// The same question with these demands in place of its own.
    pub(crate) fn with_demands(&self, demands: impl IntoIterator<Item = TermId>) -> Question {
        Question { demands: demands.into_iter().collect(), ..self.clone() }
    }

    pub fn demands(&self) -> &[TermId] {
        &self.demands
    }

    pub fn is_answered_by(&self, book: &Rulebook, cfg: &Cfg, env: Env) -> bool {
        let mut evaluator = Evaluator::new(book, cfg, env);
        self.demands.iter().all(|&demand| evaluator.holds(demand))
    }

    /// Whether an answer stays one whichever instructions its exits are.
    pub fn allows_any_exits(&self, book: &Rulebook) -> bool {
        !self.demands.iter().any(|&demand| book.terms[demand].reads_exits)
    }

    /// Whether an answer stays one in every layout that has dominators first.
    pub fn allows_any_valid_layout(&self, book: &Rulebook) -> bool {
        !self.demands.iter().any(|&demand| self.needs_layout(book, demand))
    }

    /// Whether the solver must choose the layout for the sake of this formula, if it is demanded.
    pub(crate) fn needs_layout(&self, book: &Rulebook, formula: TermId) -> bool {
        book.terms[formula].reads_layout && formula != self.default_order
    }
}
