//! Gathers what one page on two rule sets shows.

use anyhow::Result;
use spirv_bmc_model::{Cfg, Env, Evaluator, RuleSet, Rulebook, Vocabulary};
use spirv_bmc_modules::Subject;
use spirv_bmc_report::Drawing;
use spirv_bmc_report::comparison::{ComparisonPage, DrawnDifference};

use super::searched::by_search;
use super::{CompareArguments, on_files};
use crate::format::Format;
use crate::options::{certification, conclude};
use crate::status::Status;
use crate::{inputs, terminal};

/// The changed verdicts are counted up to these sizes. One more can take minutes.
const COUNTED_BLOCKS: usize = 6;
const COUNTED_INSTRUCTIONS: usize = 3;

pub fn write(
    arguments: &CompareArguments,
    book: &mut Rulebook,
    sets: [&RuleSet; 2],
    names: [&str; 2],
) -> Result<Status> {
    let mut sink = arguments.output.sink(Format::Html)?;
    let searched = by_search(arguments, book, sets)?;
    let search = &searched.search;
    let mut conclusions = searched.conclusions(names);
    conclusions.iter().for_each(terminal::say);

    let mut outcome = searched.comparison.stopped_at.clone().map_or(Ok(()), |(_, why)| Err(why));
    conclusions.extend(certification(search, &outcome));
    let largest = if search.scope.vocabulary == Vocabulary::Data { COUNTED_INSTRUCTIONS } else { COUNTED_BLOCKS };
    let mut counts = Vec::new();
    let counting = searched.covered().filter(|&size| size <= largest).try_for_each(|size| {
        counts.push((size, search.at(size).count_differences(book, sets, &searched.constraints.formulas)?));
        Ok(())
    });
    outcome = outcome.and(counting);
    conclusions.extend(outcome.as_ref().err().map(ToString::to_string));

    let mut changed = Vec::new();
    let keep = |difference, subject| {
        changed.push((difference, subject));
        Ok(())
    };
    let read = (!arguments.on.is_empty()).then(|| on_files(arguments, book, sets, keep)).transpose()?;
    let real = read.as_ref().map(|read| (inputs::describe(read), changed));
    let differences = searched.comparison.differences.iter().zip(&searched.responses);
    let witnesses = differences.map(|(difference, responses)| DrawnDifference {
        difference,
        responses,
        drawings: sets.map(|set| drawing(book, set, &difference.cfg, search.scope.env)),
    });
    let page = ComparisonPage { sets, names, conclusions, witnesses: witnesses.collect(), counts, real };
    sink.put(page.html().as_bytes())?;
    match &read {
        _ if outcome.is_err() => sink.finish_early()?,
        Some(read) => sink.finish_after(read)?,
        None => sink.finish()?,
    }
    let status = read.as_ref().map_or(Status::Done, inputs::status);
    Ok(status.max(searched.status).max(conclude(search, outcome)?))
}

/// With the rule set's own constructs. A module of data has no drawing.
fn drawing(book: &Rulebook, set: &RuleSet, cfg: &Cfg, env: Env) -> Option<String> {
    if cfg.lone_annex().is_some() {
        return None;
    }
    let violations = Evaluator::new(book, cfg, env).violations(&set.rules);
    Drawing::new(&Subject::bare(cfg.clone(), env), || set.regions(book, cfg), &violations).ok()?.svg().ok()
}
