//! What the reports say of a verdict.

use spirv_bmc_model::{Env, Judge};
use spirv_bmc_modules::Subject;
use spirv_bmc_report::{Drawing, Painter, TooLargeToDraw, records};

fn subject(cfg: &str) -> Subject {
    Subject { file: "a.spv".into(), ..Subject::bare(cfg.parse().unwrap(), Env::default()) }
}

#[test]
fn a_diagnostic_names_the_rule_the_blocks_and_the_path() {
    let subject = subject("sel(3) cond 1 2 | sel(2) switch 2 | br 3 | ret");
    let text = Painter { colour: false }.verdict(&subject, &subject.verdict(&Judge::with_readings()), None);
    for part in
        ["error[header_dominates_merge]", "merge block 2", "reaches 2 without 1: 0 -> 2", "a.spv: invalid, breaks"]
    {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn an_assumption_shows_in_text_and_in_json() {
    let subject = Subject { unknown: vec!["OpNovelEXT".into()], ..subject("ret") };
    let judge = Judge::with_readings();
    let verdict = subject.verdict(&judge);
    assert!(Painter { colour: false }.verdict(&subject, &verdict, None).ends_with("being unknown: OpNovelEXT\n"));
    let expected = r#"{"file":"a.spv","line":null,"function":null,"cfg":"ret","valid":true,"violations":[],"contested_by":[],"not_applied":["reconvergent_predecessors"],"assumed":["OpNovelEXT"],"env":{"version":"spv1.6","mode":"shader"}}"#;
    assert_eq!(records::verdict(&subject, &verdict).trim_end(), expected);
}

#[test]
fn a_long_message_is_cut() {
    assert_eq!(Painter { colour: false }.error(&"é".repeat(100_000)).chars().count(), 1004);
}

#[test]
fn a_drawing_with_too_many_long_edges_is_refused() {
    let breaks: String = (3..303).map(|next| format!("cond {next} 304 | ")).collect();
    let subject = subject(&format!("br 1 | loop(304,303) br 2 | {breaks}br 303 | br 1 | ret"));
    let drawing = Drawing::new(&subject, Vec::new, &[]).unwrap();
    assert_eq!(drawing.svg().err(), Some(TooLargeToDraw::Edges));
    assert_eq!(drawing.dot().matches("-> b304").count(), 301);
}
