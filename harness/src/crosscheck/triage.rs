//! Why a validator and the rules disagree on a module.

use itertools::Itertools;
use spirv_bmc_model::{Cfg, Evaluator, RuleSet, Rulebook, Setting};

use crate::{Blame, Cause, Outcome, Validator, Verdict, Witness};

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

/// Whether a rejection is for something other than control flow.
pub fn blames_emitter(verdict: &Verdict) -> bool {
    let message = verdict.message.to_lowercase();
    let has = |words: [&str; 12]| words.iter().any(|word| message.contains(word));
    verdict.outcome == Outcome::Reject && !has(CONTROL_FLOW_WORDS) && has(MODULE_WORDS)
}

pub struct Triage<'r> {
    rules: &'r RuleSet,
    /// `spirv`, and the other plausible readings.
    readings: Vec<RuleSet>,
    model: RuleSet,
    setting: Setting,
}

impl<'r> Triage<'r> {
    pub fn new(book: &mut Rulebook, rules: &'r RuleSet, setting: Setting) -> Self {
        let readings = book.plausible_readings();
        Triage { rules, readings, model: book.built_in("spirv-val").expect("it is shipped"), setting }
    }

    /// What is wrong with these verdicts on a CFG, one from each validator. To accept is to miss each broken rule.
    pub fn causes(&self, book: &Rulebook, cfg: &Cfg, verdicts: &[(&Validator, &Verdict)]) -> Vec<(Cause, Witness)> {
        let mut evaluator = Evaluator::new(book, cfg, self.setting.env());
        let broken = evaluator.broken(self.rules).into_iter().map(String::from).collect_vec();
        let mut causes = Vec::new();
        for &(validator, verdict) in
            verdicts.iter().filter(|(_, verdict)| !verdict.agrees(broken.is_empty()) || blames_emitter(verdict))
        {
            let is_judgement = matches!(verdict.outcome, Outcome::Accept | Outcome::Reject) && !blames_emitter(verdict);
            let readings =
                self.readings.iter().filter(|reading| is_judgement && verdict.agrees(evaluator.is_valid(reading)));
            let readings = readings.map(|reading| reading.name.clone()).collect_vec();
            let blame = match readings.first() {
                Some(reading) => Blame::Reading(reading.clone()),
                None if blames_emitter(verdict) => Blame::Emitter,
                None => Blame::Tool,
            };
            let others = verdicts.iter().filter(|(other, _)| other.name != validator.name);
            let others = others.map(|(other, verdict)| (other.name.clone(), verdict.outcome)).collect_vec();
            let cause = Cause {
                tool: validator.name.clone(),
                outcome: verdict.outcome,
                detail: verdict.cause(),
                blame,
                is_unlike_model: is_judgement && !verdict.agrees(evaluator.is_valid(&self.model)),
                is_unshared: others.iter().any(|(_, outcome)| *outcome != verdict.outcome),
            };
            let setting = self.setting;
            let message = verdict.message.clone();
            let witness = Witness {
                cfg: cfg.clone(),
                setting,
                fleshing: None,
                broken: broken.clone(),
                message,
                readings,
                others,
            };
            let details = if verdict.outcome == Outcome::Accept { broken.clone() } else { vec![verdict.cause()] };
            causes.extend(details.into_iter().map(|detail| (Cause { detail, ..cause.clone() }, witness.clone())));
        }
        causes
    }
}
