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
    #[value(hide = true)]
    Html,
}

impl Format {
    /// A parser of just these formats.
    pub fn among(names: &'static [&'static str]) -> impl TypedValueParser<Value = Format> {
        PossibleValuesParser::new(names).try_map(|name| Format::from_str(&name, true))
    }

    pub fn name(self) -> String {
        self.to_possible_value().expect("no format is skipped").get_name().into()
    }

    pub fn extension(self) -> String {
        if self == Format::Text { "txt".into() } else { self.name() }
    }

    /// Whether many results make one file.
    pub fn is_stream(self) -> bool {
        matches!(self, Format::Text | Format::Jsonl | Format::Cfg)
    }

    pub fn is_drawing(self) -> bool {
        matches!(self, Format::Dot | Format::Svg)
    }
}
