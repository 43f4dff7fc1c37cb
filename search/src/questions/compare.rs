//! Where two rule sets differ.

use itertools::Itertools;
use spirv_bmc_model::logic::TermId;
use spirv_bmc_model::{Cfg, Env, Evaluator, RuleSet, Rulebook};

use crate::{Question, Search, Stopped};

/// One of the two rule sets that are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    A,
    B,
}

impl Side {
    pub const BOTH: [Side; 2] = [Side::A, Side::B];

    pub fn other(self) -> Side {
        if self == Side::A { Side::B } else { Side::A }
    }

    /// This side's one of a pair.
    pub fn of<T>(self, [a, b]: [T; 2]) -> T {
        if self == Side::A { a } else { b }
    }
}

/// A CFG that one of two rule sets allows and the other does not.
#[derive(Clone, Debug)]
pub struct Difference<'r> {
    pub cfg: Cfg,
    pub valid_in: Side,
    /// The rules of the other set for which this is a smallest witness.
    pub separated_by: Vec<&'r str>,
    /// All the rules of the other set that it breaks.
    pub broken: Vec<&'r str>,
}

impl<'r> Difference<'r> {
    /// How two rule sets differ on one CFG, if they do.
    pub fn on(book: &Rulebook, sets: [&'r RuleSet; 2], cfg: &Cfg, env: Env) -> Option<Self> {
        let mut evaluator = Evaluator::new(book, cfg, env);
        let [in_a, in_b] = sets.map(|set| evaluator.broken(set));
        let (valid_in, broken) = match (in_a.is_empty(), in_b.is_empty()) {
            (true, false) => (Side::A, in_b),
            (false, true) => (Side::B, in_a),
            _ => return None,
        };
        Some(Difference { cfg: cfg.clone(), valid_in, separated_by: broken.clone(), broken })
    }
}

#[derive(Clone, Debug)]
pub struct Comparison<'r> {
    /// Smallest first: one for each rule that forbids something which the other set allows.
    pub differences: Vec<Difference<'r>>,
    /// The number of blocks at which the search was stopped, and why, if it was.
    pub stopped_at: Option<(usize, Stopped)>,
}

/// A rule that only one of the sets has, and so may separate them.
struct Separator<'r> {
    /// The set that lacks it.
    valid_in: Side,
    rule: &'r str,
    question: Question,
}

impl Search {
    /// How many instances in scope only the first rule set allows, and how many only the second.
    pub fn count_differences(
        &self,
        book: &mut Rulebook,
        sets: [&RuleSet; 2],
        constraints: &[TermId],
    ) -> Result<[usize; 2], Stopped> {
        let [only_a, only_b] = Side::BOTH.map(|side| {
            let allowed = book.terms.and(side.other().of(sets).rules.iter().map(|rule| rule.formula));
            let forbidden = book.terms.not(allowed);
            let question = Question::valid(book, side.of(sets)).and(book, [&[forbidden], constraints].concat());
            self.count(book, &question)
        });
        Ok([only_a?, only_b?])
    }

    /// `starting` is told each number of blocks as the search gets to it.
    pub fn compare<'r>(
        &self,
        book: &mut Rulebook,
        sets: [&'r RuleSet; 2],
        constraints: &[TermId],
        mut starting: impl FnMut(usize),
    ) -> Comparison<'r> {
        let mut open = separators(book, sets, constraints);
        let book = &*book;
        let mut comparison = Comparison { differences: Vec::new(), stopped_at: None };
        for blocks in self.scope.blocks.clone() {
            starting(blocks);
            let searched = self.at(blocks).each(
                std::mem::take(&mut open),
                |search, separator| Ok((search.smallest(book, &separator.question)?, separator)),
                |(witness, separator)| match witness {
                    Some(cfg) => {
                        let found = Difference::on(book, sets, &cfg, self.scope.env).expect("a witness is confirmed");
                        comparison.add(found, &separator);
                    }
                    None => open.push(separator),
                },
            );
            if let Err(why) = searched {
                comparison.stopped_at = Some((blocks, why));
                break;
            }
        }
        comparison.differences.sort_by_key(|difference| difference.cfg.size());
        comparison
    }
}

fn separators<'r>(book: &mut Rulebook, sets: [&'r RuleSet; 2], constraints: &[TermId]) -> Vec<Separator<'r>> {
    let mut separators = Vec::new();
    for valid_in in Side::BOTH {
        let allowing = valid_in.of(sets);
        let valid = Question::valid(book, allowing).and(book, constraints.iter().copied());
        // A rule that both sets have is one term, and cannot separate them.
        for rule in valid_in.other().of(sets).rules.iter().filter(|rule| !allowing.formulas().contains(&rule.formula)) {
            let broken = book.terms.not(rule.formula);
            let question =
                valid.clone().and(book, [broken]).labelled(format!("valid-in-{valid_in:?}-not-{}", rule.name));
            separators.push(Separator { valid_in, rule: &rule.name, question });
        }
    }
    separators
}

impl<'r> Comparison<'r> {
    /// An earlier witness that is as small, and breaks this rule too, stands for both.
    fn add(&mut self, found: Difference<'r>, &Separator { valid_in, rule, .. }: &Separator<'r>) {
        let serves = |known: &&mut Difference| {
            known.valid_in == valid_in && known.broken.contains(&rule) && known.cfg.size() == found.cfg.size()
        };
        match self.differences.iter_mut().find(serves) {
            Some(known) => known.separated_by.push(rule),
            None => self.differences.push(Difference { separated_by: vec![rule], ..found }),
        }
    }
}
