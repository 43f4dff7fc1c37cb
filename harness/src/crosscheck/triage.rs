//! Why a validator and the rules disagree on a module.

use itertools::Itertools;
use spirv_bmc_model::{BUILT_IN, Cfg, Evaluator, Lineage, RuleSet, Rulebook, Setting, Vocabulary};
use spirv_bmc_modules::SpecimenKind;

use crate::survey::{Blame, Cause, Suspicion, Witness};
use crate::{Outcome, Response, ToolId};

const CONTROL_FLOW_WORDS: [&str; 12] = [
    "block",
    "branch",
    "construct",
    "merge",
    "loop",
    "switch",
    "selection",
    "continue",
    "dominat",
    "label",
    "predecessor",
    "control flow",
];
const MODULE_WORDS: [&str; 12] = [
    "capabilit",
    "extension",
    "execution mode",
    "entry point",
    "entrypoint",
    "decorat",
    "memory model",
    "addressing",
    "type",
    "operand",
    "version",
    "defined",
];

/// Whether a rejection is for something other than control flow. Messages on data cannot be told apart like this.
fn blames_emitter(response: &Response, cfg: &Cfg) -> bool {
    let message = response.message.to_lowercase();
    let has = |words: [&str; 12]| words.iter().any(|word| message.contains(word));
    cfg.lone_annex().is_none() && response.outcome == Outcome::Reject && !has(CONTROL_FLOW_WORDS) && has(MODULE_WORDS)
}

/// Whether a validator gives the verdict of the rules, and on a CFG for the sake of control flow.
pub fn is_right(response: &Response, cfg: &Cfg, is_valid: bool) -> bool {
    response.agrees(is_valid) && !blames_emitter(response, cfg)
}

pub struct Triage<'r> {
    rules: &'r RuleSet,
    /// `spirv`, and the other plausible readings; or the shipped rule sets of data.
    readings: Vec<RuleSet>,
    /// The rule set `spirv-val`, which is about control flow only.
    model: Option<RuleSet>,
    setting: Setting,
}

impl<'r> Triage<'r> {
    pub fn new(book: &mut Rulebook, rules: &'r RuleSet, setting: Setting) -> Self {
        if rules.theory.vocabulary() == Vocabulary::Data {
            let of_data = BUILT_IN.iter().filter(|shipped| shipped.lineage == Lineage::Data);
            return Triage {
                rules,
                readings: of_data.filter_map(|shipped| book.built_in(shipped.name)).collect(),
                model: None,
                setting,
            };
        }
        Triage { rules, readings: book.plausible_readings(), model: book.built_in("spirv-val"), setting }
    }

    /// The places of the wrong ones among these responses to a CFG, each with what is wrong.
    pub fn suspicions(
        &self,
        book: &Rulebook,
        cfg: &Cfg,
        is_valid: bool,
        responses: &[(&ToolId, &Response)],
    ) -> Vec<(usize, Suspicion)> {
        let mut evaluator = Evaluator::new(book, cfg, self.setting.env());
        let broken = evaluator.broken(self.rules).into_iter().map(String::from).collect_vec();
        assert!(broken.is_empty() == is_valid, "the evaluator and the encoder disagree on {cfg}");
        let mut suspicions = Vec::new();
        for (place, &(tool, response)) in
            responses.iter().enumerate().filter(|(_, (_, own))| !is_right(own, cfg, is_valid))
        {
            let is_verdict = is_right(response, cfg, !is_valid);
            let agreeing =
                self.readings.iter().filter(|reading| is_verdict && response.agrees(evaluator.is_valid(reading)));
            let readings = agreeing.map(|reading| reading.name.clone()).collect_vec();
            let blame = match readings.first() {
                Some(reading) => Blame::Reading(reading.clone()),
                None if blames_emitter(response, cfg) => Blame::Emitter,
                None => Blame::Tool,
            };
            let others = responses.iter().filter(|(other, _)| *other != tool);
            let others = others.map(|&(other, response)| (other.clone(), response.outcome)).collect_vec();
            let cause = Cause {
                tool: tool.clone(),
                outcome: response.outcome,
                detail: response.pattern(),
                blame,
                is_unlike_model: is_verdict
                    && self.model.as_ref().is_some_and(|model| !response.agrees(evaluator.is_valid(model))),
                is_unshared: others.iter().any(|(_, outcome)| *outcome != response.outcome),
                origin: None,
                ingredients: None,
            };
            // To accept is to miss each broken rule.
            let causes = match response.outcome {
                Outcome::Accept => broken.iter().map(|rule| Cause { detail: rule.clone(), ..cause.clone() }).collect(),
                _ => vec![cause],
            };
            let witness = Witness {
                cfg: cfg.clone(),
                setting: self.setting,
                kind: SpecimenKind::Skeleton,
                broken: broken.clone(),
                message: response.message.clone(),
                readings,
                others,
                passes: Vec::new(),
                paths: None,
                structurizing: None,
            };
            suspicions.push((place, Suspicion { causes, witness }));
        }
        suspicions
    }
}
