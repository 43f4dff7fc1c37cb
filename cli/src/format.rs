//! The formats of results.

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Jsonl,
    Cfg,
    Spv,
    Spvasm,
    Dot,
    Svg,
    /// A program that checks itself, as an Amber script
    Amber,
    /// That program's steps in the interpreter
    Trace,
    /// That program as LLVM IR
    Ll,
    #[value(hide = true)]
    Html,
}

impl Format {
    /// The formats that `convert` writes a CFG in.
    pub const OF_CFGS: &[Format] = &[
        Format::Cfg,
        Format::Jsonl,
        Format::Spv,
        Format::Spvasm,
        Format::Dot,
        Format::Svg,
        Format::Amber,
        Format::Trace,
        Format::Ll,
    ];
    pub const OF_VERDICTS: &[Format] = &[Format::Text, Format::Jsonl, Format::Dot, Format::Svg];
    pub const OF_FINDINGS: &[Format] = &[Format::Text, Format::Jsonl, Format::Html];
    /// The formats of `audit`, `run` and `suite`.
    pub const OF_LISTS: &[Format] = &[Format::Text, Format::Jsonl];

    /// A parser of just these formats.
    pub fn among(formats: &[Format]) -> impl TypedValueParser<Value = Format> + use<> {
        let values =
            formats.iter().filter_map(Format::to_possible_value).map(|value| value.hide(false).help(None::<&str>));
        PossibleValuesParser::new(values).try_map(|name| Format::from_str(&name, true))
    }

    pub fn name(self) -> String {
        self.to_possible_value().expect("no format is skipped").get_name().into()
    }

    pub fn extension(self) -> String {
        if self == Format::Text { "txt".into() } else { self.name() }
    }

    pub fn kind(self) -> FormatKind {
        match self {
            Format::Text | Format::Jsonl | Format::Cfg => FormatKind::Lines,
            Format::Spv | Format::Spvasm => FormatKind::Skeleton,
            Format::Dot | Format::Svg => FormatKind::Drawing,
            Format::Amber | Format::Trace | Format::Ll => FormatKind::Program,
            Format::Html => FormatKind::Page,
        }
    }

    /// Whether many results make one file.
    pub fn is_stream(self) -> bool {
        self.kind() == FormatKind::Lines
    }

    pub fn is_drawing(self) -> bool {
        self.kind() == FormatKind::Drawing
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FormatKind {
    Lines,
    Skeleton,
    Drawing,
    Program,
    Page,
}
