//! A drawing as SVG, laid out by graphlay.

use graphlay::svg::{
    self, BuiltinMarker, EdgeLabel, MarkerRef, NodeContent, Scene, SceneEdge, SceneNode, Stroke, TextAnchor, TextRun,
};
use graphlay::{Direction, GraphBuilder, Layout, LayoutOptions, NodeId, Point, Size};

use crate::drawing::{Drawing, EdgeKind};

const CHARACTER_WIDTH: f64 = 7.5;
const LINE_HEIGHT: f64 = 17.0;

fn width(text: &str) -> f64 {
    CHARACTER_WIDTH * text.chars().count() as f64
}

fn stroke(kind: EdgeKind) -> Stroke {
    let line = Stroke::new(kind.colour(), 1.5);
    match kind {
        EdgeKind::Branch => line,
        EdgeKind::Merge => line.dashed("7 4"),
        EdgeKind::Continue => line.dashed("2 3"),
    }
}

fn text(content: &str, size: f64, dy: f64) -> TextRun {
    TextRun::new(content).size(size).at(0.0, dy).color("#222222")
}

fn from_left(run: TextRun, dx: f64) -> NodeContent {
    NodeContent::Text(TextRun { anchor: TextAnchor::Start, dx, ..run })
}

impl Drawing {
    /// Frames first, then blocks.
    fn lay_out(&self) -> Layout {
        let mut graph = GraphBuilder::new();
        let frames = self.frames.iter().map(|frame| (Size::new(width(&frame.title) + 16.0, 1.0), frame.parent));
        let blocks = self
            .nodes
            .iter()
            .map(|node| (Size::new(width(&node.name).max(width(&node.detail)).max(40.0) + 20.0, 40.0), node.frame));
        for (size, frame) in frames.chain(blocks) {
            graph.add_node(graphlay::Node {
                size,
                parent: frame.map(|frame| NodeId(frame as u32)),
                ..Default::default()
            });
        }
        for edge in &self.edges {
            // A backward edge is laid out as a forward one, and turned round when it is drawn.
            let [source, target] = [edge.source.min(edge.target), edge.source.max(edge.target)]
                .map(|block| NodeId((self.frames.len() + block) as u32));
            let label_size = (!edge.label.is_empty()).then(|| Size::new(width(&edge.label), 12.0));
            graph.add_edge(graphlay::Edge { label_size, ..graphlay::Edge::new(source, target) });
        }
        let mut options = LayoutOptions { direction: Direction::TopBottom, ..LayoutOptions::layered_default() };
        let spacing = &mut options.spacing;
        (spacing.layer_gap, spacing.node_gap, spacing.dummy_gap, spacing.compound_padding) = (26.0, 24.0, 10.0, 8.0);
        graphlay::layout(&graph.build(), &options).expect("sizes are positive and frames nest")
    }

    pub fn svg(&self) -> String {
        let layout = self.lay_out();
        let rect = |index: usize| {
            svg::Rect::from_center(
                layout.nodes[index].center,
                svg::Size::new(layout.nodes[index].size.width, layout.nodes[index].size.height),
            )
        };
        let shape = svg::Shape::Rect { corner_radius: 6.0 };
        let mut scene = Scene { background: Some("#ffffff".into()), padding: 16.0, ..Scene::default() };
        let around_entry: Vec<_> =
            std::iter::successors(self.nodes[0].frame, |&frame| self.frames[frame].parent).collect();
        for (index, frame) in self.frames.iter().enumerate() {
            // No edge comes in above the entry block, so the layout has left no room for titles there.
            let room =
                around_entry.iter().position(|&own| own == index).map_or(0.0, |inner| LINE_HEIGHT * (inner + 1) as f64);
            let Point { x, y } = layout.nodes[index].center;
            let Size { width, height } = layout.nodes[index].size;
            let size = svg::Size::new(width, height + room);
            let title = from_left(text(&frame.title, 11.0, 11.0 - size.h / 2.0).color("#5b6577"), 6.0 - size.w / 2.0);
            let fill = Some(frame.fill.into());
            let stroke = Some(Stroke::new("#aab2c0", 1.0));
            scene.nodes.push(SceneNode {
                rect: svg::Rect::from_center(Point::new(x, y - room / 2.0), size),
                shape,
                fill,
                stroke,
                content: vec![title],
                ..SceneNode::default()
            });
        }
        for (index, node) in self.nodes.iter().enumerate() {
            let (fill, outline) = node.colours();
            let content = [text(&node.name, 13.0, -7.0).weight(700.0), text(&node.detail, 11.0, 9.0)]
                .map(NodeContent::Text)
                .into();
            let fill = Some(fill.into());
            let stroke = Some(Stroke::new(outline, if node.offends { 2.5 } else { 1.25 }));
            scene.nodes.push(SceneNode {
                rect: rect(self.frames.len() + index),
                shape,
                fill,
                stroke,
                content,
                ..SceneNode::default()
            });
        }
        let arrow = |kind: EdgeKind, points| SceneEdge {
            points,
            stroke: stroke(kind),
            corner_radius: 6.0,
            marker_end: MarkerRef::builtin(BuiltinMarker::Arrow).colored(kind.colour()),
            ..SceneEdge::default()
        };
        for (edge, route) in self.edges.iter().zip(&layout.edges) {
            let label = (!edge.label.is_empty())
                .then(|| EdgeLabel::new(text(&edge.label, 11.0, 0.0), route.label_anchor).chip());
            let mut points = route.points.clone();
            if edge.target < edge.source {
                points.reverse();
            }
            scene.edges.push(SceneEdge { labels: label.into_iter().collect(), ..arrow(edge.kind, points) });
        }

        let measurer = svg::HeuristicMeasurer::new();
        let bounds = scene.bounds(&measurer);
        let left = bounds.max_x() - bounds.size().w;
        let mut y = bounds.max_y() + 8.0;
        let key = [(EdgeKind::Branch, "branch"), (EdgeKind::Merge, "merge"), (EdgeKind::Continue, "continue")];
        let key = key
            .into_iter()
            .filter(|(kind, _)| self.edges.iter().any(|edge| edge.kind == *kind))
            .map(|(kind, name)| (Some(kind), name));
        for (kind, line) in key.chain(self.caption.iter().map(|line| (None, line.as_str()))) {
            y += LINE_HEIGHT;
            scene.edges.extend(kind.map(|kind| arrow(kind, vec![Point::new(left, y), Point::new(left + 40.0, y)])));
            let wide = width(line);
            let run = kind.map_or(from_left(text(line, 12.0, 0.0).color("#c81e1e"), -wide / 2.0), |_| {
                from_left(text(line, 12.0, 0.0), 48.0 - wide / 2.0)
            });
            let rect = svg::Rect::from_center(Point::new(left + wide / 2.0, y), svg::Size::new(wide, 1.0));
            scene.nodes.push(SceneNode {
                rect,
                fill: Some("none".into()),
                stroke: Some(Stroke::new("none", 0.0)),
                content: vec![run],
                ..SceneNode::default()
            });
        }
        scene.order = svg::DrawOrder::EdgesOverNodes;
        svg::render(&scene, &svg::Theme::default(), &measurer) + "\n"
    }
}
