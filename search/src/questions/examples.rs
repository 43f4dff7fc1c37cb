//! Small CFGs that show what a rule means.

use itertools::Itertools;
use spirv_bmc_model::{Block, Cfg, Env, Mode, Rule, RuleSet, Rulebook, Setting, Source, Vocabulary};

use crate::{Question, Scope, Search, Stopped};

#[derive(Clone, Debug)]
pub struct Examples<'r> {
    /// The search's own, in a mode in which the rule applies.
    pub scope: Scope,
    /// A smallest CFG that breaks the rule, alone if it can, with the other rules that it breaks.
    pub failing: Option<(Cfg, Vec<&'r Rule>)>,
    /// A smallest valid CFG with as many headers of each kind, and as many labels, as the failing one. Data has none.
    pub passing: Option<Cfg>,
}

impl Search {
    pub fn examples<'r>(&self, book: &mut Rulebook, rules: &'r RuleSet, rule: &Rule) -> Result<Examples<'r>, Stopped> {
        let modes = [self.scope.env.mode].into_iter().chain(Mode::ALL).map(|mode| Env { mode, ..self.scope.env });
        let clients =
            ["vulkan1.3 shader", "opencl2.2 kernel"].map(|text| text.parse::<Setting>().expect("it is well formed"));
        let mut envs = modes.chain(clients.map(Setting::env));
        let env = envs.find(|&env| rule.applies_in(book, env)).unwrap_or(self.scope.env);
        let search = self.in_env(env);

        let broken = Question::breaking(book, &[rule]);
        let others = rules.rules.iter().filter(|other| other.name != rule.name).collect_vec();
        let mut failing = None;
        if let Some((companions, _)) = search.forced_companions(book, &broken, &others)? {
            let question = Question::breaking_only(book, rules, &[&companions[..], &[rule]].concat());
            failing = search.smallest(book, &question)?.map(|cfg| (cfg, companions));
        }
        if self.scope.vocabulary == Vocabulary::Data {
            return Ok(Examples { passing: None, failing, scope: search.scope });
        }
        let total =
            |measure: fn(&Block) -> usize| failing.iter().flat_map(|(cfg, _)| cfg.blocks()).map(measure).sum::<usize>();
        let alike = format!(
            "#LoopHeader >= {} and #HeaderBlock >= {} and #SwitchBlock >= {} and #branch >= {}",
            total(|block| block.continue_target().iter().count()),
            total(|block| block.merge_block().iter().count()),
            total(|block| usize::from(block.ends_in_switch())),
            total(|block| block.labels().len()),
        );
        let shipped = book.spirv();
        let alike = book.formula(&shipped, Source::new("", &alike)).expect("the formula is well typed");
        let question = Question::valid(book, rules).and(book, [alike]);
        Ok(Examples { passing: search.smallest(book, &question)?, failing, scope: search.scope })
    }
}
