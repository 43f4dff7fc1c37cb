//! A drawing in Graphviz's language.

use itertools::Itertools;

use super::picture::{Drawing, EdgeKind};

/// Graphviz reads escapes and entities inside quotes.
fn quoted<'a>(lines: impl IntoIterator<Item = &'a String>) -> String {
    let escaped = |line: &String| line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", lines.into_iter().map(escaped).join("\\n"))
}

impl Drawing {
    pub fn dot(&self) -> String {
        let mut lines = vec!["digraph cfg {".into(), "  node [shape=box, style=\"rounded,filled\"]".into()];
        lines.push(format!("  label={}", quoted(&self.caption)));
        self.dot_frame(None, &mut lines);
        lines.extend(self.edges.iter().map(|edge| {
            let style = match edge.kind {
                EdgeKind::Branch => "solid",
                EdgeKind::Merge => "dashed",
                EdgeKind::Continue => "dotted",
                EdgeKind::BothPaths | EdgeKind::ExpectedPath | EdgeKind::ActualPath => "bold",
            };
            format!(
                "  b{} -> b{} [style={style}, color=\"{}\", label={}]",
                edge.source,
                edge.target,
                edge.kind.colour(),
                quoted([&edge.label])
            )
        }));
        lines.join("\n") + "\n}\n"
    }

    fn dot_frame(&self, frame: Option<usize>, lines: &mut Vec<String>) {
        for (index, node) in self.nodes.iter().enumerate().filter(|(_, node)| node.frame == frame) {
            let (fill, outline) = node.colours();
            lines.push(format!(
                "  b{index} [label={}, fillcolor=\"{fill}\", color=\"{outline}\"]",
                quoted([&node.name, &node.detail])
            ));
        }
        for (index, inner) in self.frames.iter().enumerate().filter(|(_, inner)| inner.parent == frame) {
            lines.push(format!(
                "  subgraph cluster_{index} {{ label={} style=filled fillcolor=\"{}\"",
                quoted([&inner.title]),
                inner.fill
            ));
            self.dot_frame(Some(index), lines);
            lines.push("  }".into());
        }
    }
}
