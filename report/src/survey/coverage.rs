//! What a run has tried, as tables and as one sentence.

use itertools::Itertools;
use spirv_bmc_harness::{Activity, CaseClass, Coverage, Review, Survey, TrialCount, TrialResult, TrialSubject};
use spirv_bmc_model::Vocabulary;
use spirv_bmc_search::Shard;

use crate::words::{self, counted, only_if, tool_name};

const SAMPLE_NOTE: &str = "A number with + is a sample of its class; any other number is its whole class.";

/// Each row starts with its name.
pub(super) struct Table {
    pub headings: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

fn table_of_cfgs(rows: &[&Coverage], vocabulary: Vocabulary) -> Table {
    let sizes = rows.iter().map(|row| row.group.blocks).sorted().dedup().collect_vec();
    let instances = if vocabulary == Vocabulary::Data { "Modules" } else { "CFGs" };
    let title = format!(
        "{instances} tried{}, {}",
        only_if(sizes != [None], format!(" by {}s", vocabulary.unit())),
        rows[0].group.setting
    );
    let size_headings = sizes.iter().map(|size| size.map(|blocks| blocks.to_string()).unwrap_or_default());
    let class_row = |class: &[&Coverage]| {
        let cell = |size: &Option<usize>| match class.iter().find(|row| row.group.blocks == *size) {
            Some(row) => format!("{}{}", row.tried, only_if(!row.in_full, "+")),
            None => String::new(),
        };
        [class[0].group.class.name()].into_iter().chain(sizes.iter().map(cell)).collect()
    };
    Table {
        headings: [title].into_iter().chain(size_headings).collect(),
        rows: rows.chunk_by(|a, b| a.group.class == b.group.class).map(class_row).collect(),
    }
}

fn table_of_trials(rows: &[TrialCount]) -> Table {
    let row = |TrialCount { tool, result, count, .. }: &TrialCount| {
        let result = match result {
            TrialResult::Passed => "passed".into(),
            TrialResult::Compiled if rows[0].subject == TrialSubject::Modules => "compiled, and not run".into(),
            TrialResult::Compiled => "compiled, with nothing to run".into(),
            TrialResult::Failed => "failed".into(),
            TrialResult::Flaky => "flaky".into(),
            TrialResult::Unsupported(what) => format!("unsupported ({what})"),
            TrialResult::Lacking(what) => format!("skipped, as it lacks {what}"),
            TrialResult::NotMade(why) => format!("skipped, as {why}"),
            TrialResult::Rejected => "skipped, as the validator rejects them".into(),
            TrialResult::Damaged => "skipped, as they do not give their stored output".into(),
            TrialResult::NotStarted(why) => format!("skipped, as the tool did not start ({why})"),
        };
        vec![format!("{}: {result}", tool_name(tool)), count.to_string()]
    };
    let subject = match rows[0].subject {
        TrialSubject::Programs => "Programs",
        TrialSubject::ContestedPrograms => "Programs that the rules allow and the validator rejects",
        TrialSubject::Modules => "The given modules themselves",
    };
    Table {
        headings: vec![format!("{subject}, {}", rows[0].setting), String::new()],
        rows: rows.iter().map(row).collect(),
    }
}

/// One table for each setting.
pub(super) fn tables(Review { survey, query, .. }: &Review) -> Vec<Table> {
    let cfgs = survey.coverage.iter().filter(|row| row.group.class != CaseClass::Programs).collect_vec();
    let of_cfgs = cfgs
        .chunk_by(|a, b| a.group.setting == b.group.setting)
        .map(|rows| table_of_cfgs(rows, query.scope.vocabulary()));
    of_cfgs
        .chain(survey.trials.chunk_by(|a, b| (a.setting, a.subject) == (b.setting, b.subject)).map(table_of_trials))
        .collect()
}

/// What goes below the tables.
pub(super) fn footnote(survey: &Survey) -> String {
    if survey.trials.is_empty() {
        only_if(!survey.coverage.is_empty(), SAMPLE_NOTE)
    } else {
        only_if(survey.execution.blocks > 0, format!("In all, {}.", words::execution(survey.execution)))
    }
}

pub fn coverage(review: &Review) -> String {
    let text = |Table { headings, rows }: Table| {
        let rows = [&headings].into_iter().chain(&rows).collect_vec();
        let width = rows.iter().map(|row| row[0].chars().count()).max().unwrap_or(0);
        // The digits line up whether or not a + follows them.
        let cell = |cell: &String| if cell.ends_with('+') { format!("{cell:>10}") } else { format!("{cell:>9} ") };
        let line = |row: &&Vec<String>| format!("{:<width$}{}", row[0], row[1..].iter().map(cell).join(""));
        rows.iter().map(|row| line(row).trim_end().to_string() + "\n").join("")
    };
    tables(review).into_iter().map(text).chain([footnote(review.survey)]).join("\n")
}

pub fn summary(Review { survey, query, shard, shown, .. }: &Review) -> String {
    let kinds = counted(shown.len(), "kind");
    let tools = query.tools.iter().map(tool_name).join(" or ");
    let found = match query.command {
        Activity::Test => format!("{kinds} of failure of {tools}, in {}", counted(survey.judged(), "trial")),
        _ => format!(
            "{kinds} of disagreement between {} and {tools}, among {} tried",
            query.rule_set,
            counted(survey.judged(), query.scope.vocabulary().instance())
        ),
    };
    let flaky: usize = survey.flaky.iter().map(|finding| finding.count).sum();
    let caveats = [
        only_if(*shard != Shard::WHOLE, format!(", shard {shard}")),
        only_if(flaky > 0, format!("; {} did not repeat", counted(flaky, "failure"))),
        only_if(survey.unjudged() > 0, format!("; {} more were skipped or unsupported", survey.unjudged())),
        only_if(survey.lacks_input, "; some input was unreadable or damaged"),
        only_if(survey.lacks_tool, "; some tool could not be used"),
        only_if(survey.stopped, "; stopped before the scope was covered"),
    ];
    format!("{found} within {}{}", words::scope(query), caveats.concat())
}
