//! A drawing as SVG.

use graphlay::svg::{
    self, BuiltinMarker, EdgeLabel, MarkerRef, NodeContent, Scene, SceneEdge, SceneNode, Stroke, TextAnchor, TextRun,
};
use graphlay::{Layout, Point};
use strum::IntoEnumIterator;

use super::layout::{TITLE_HEIGHT, title_place, width};
use super::picture::{Drawing, EdgeKind, TooLargeToDraw};

const LINE_HEIGHT: f64 = 17.0;
const BOX: svg::Shape = svg::Shape::Rect { corner_radius: 6.0 };

fn stroke(kind: EdgeKind) -> Stroke {
    let line = Stroke::new(kind.colour(), 1.5);
    match kind {
        EdgeKind::Branch => line,
        EdgeKind::Merge => line.dashed("7 4"),
        EdgeKind::Continue => line.dashed("2 3"),
        EdgeKind::BothPaths | EdgeKind::ExpectedPath => Stroke::new(kind.colour(), 3.0),
        EdgeKind::ActualPath => Stroke::new(kind.colour(), 3.0).dashed("9 2"),
    }
}

fn text(content: &str, size: f64, dy: f64) -> TextRun {
    TextRun::new(content).size(size).at(0.0, dy).color("#222222")
}

fn from_left(run: TextRun, dx: f64) -> NodeContent {
    NodeContent::Text(TextRun { anchor: TextAnchor::Start, dx, ..run })
}

fn arrow(kind: EdgeKind, points: Vec<Point>) -> SceneEdge {
    SceneEdge {
        points,
        stroke: stroke(kind),
        corner_radius: 6.0,
        marker_end: MarkerRef::builtin(BuiltinMarker::Arrow).colored(kind.colour()),
        ..SceneEdge::default()
    }
}

impl Drawing {
    pub fn svg(&self) -> Result<String, TooLargeToDraw> {
        let layout = self.lay_out()?;
        let mut scene = Scene { background: Some("#ffffff".into()), padding: 16.0, ..Scene::default() };
        scene.order = svg::DrawOrder::EdgesOverNodes;
        self.add_frames(&layout, &mut scene);
        self.add_blocks(&layout, &mut scene);
        self.add_edges(&layout, &mut scene);
        let measurer = svg::HeuristicMeasurer::new();
        self.add_legend(scene.bounds(&measurer), &mut scene);
        Ok(svg::render(&scene, &svg::Theme::default(), &measurer) + "\n")
    }

    fn add_frames(&self, layout: &Layout, scene: &mut Scene) {
        for (frame, place) in self.frames.iter().zip(&layout.nodes) {
            let size = svg::Size::new(place.size.width, place.size.height);
            let indent = title_place(&frame.title, place, layout).unwrap_or_default();
            let title = text(&frame.title, 11.0, 3.0 + (TITLE_HEIGHT - size.h) / 2.0).color("#5b6577");
            let title = from_left(title, indent + 5.0 - size.w / 2.0);
            scene.nodes.push(SceneNode {
                rect: svg::Rect::from_center(place.center, size),
                shape: BOX,
                fill: Some(frame.fill.into()),
                stroke: Some(Stroke::new("#aab2c0", 1.0)),
                content: vec![title],
                ..SceneNode::default()
            });
        }
    }

    fn add_blocks(&self, layout: &Layout, scene: &mut Scene) {
        for (node, place) in self.nodes.iter().zip(&layout.nodes[self.frames.len()..]) {
            let (fill, outline) = node.colours();
            let lines = [text(&node.name, 13.0, -7.0).weight(700.0), text(&node.detail, 11.0, 9.0)];
            scene.nodes.push(SceneNode {
                rect: svg::Rect::from_center(place.center, svg::Size::new(place.size.width, place.size.height)),
                shape: BOX,
                fill: Some(fill.into()),
                stroke: Some(Stroke::new(outline, if node.offends { 2.5 } else { 1.25 })),
                content: lines.map(NodeContent::Text).into(),
                ..SceneNode::default()
            });
        }
    }

    fn add_edges(&self, layout: &Layout, scene: &mut Scene) {
        for (edge, route) in self.edges.iter().zip(&layout.edges) {
            let label = (!edge.label.is_empty())
                .then(|| EdgeLabel::new(text(&edge.label, 11.0, 0.0), route.label_anchor).chip());
            let mut points = route.points.clone();
            if edge.target < edge.source {
                points.reverse();
            }
            scene.edges.push(SceneEdge { labels: label.into_iter().collect(), ..arrow(edge.kind, points) });
        }
    }

    /// Below the graph go a line for each kind of edge that it has, and then the caption.
    fn add_legend(&self, graph: svg::Rect, scene: &mut Scene) {
        let left = graph.max_x() - graph.size().w;
        let mut y = graph.max_y() + 8.0;
        let mut add_line = |scene: &mut Scene, run: TextRun, line: &str, indent: f64| {
            y += LINE_HEIGHT;
            let half_width = width(line) / 2.0;
            scene.nodes.push(SceneNode {
                rect: svg::Rect::from_center(Point::new(left + half_width, y), svg::Size::new(width(line), 1.0)),
                fill: Some("none".into()),
                stroke: Some(Stroke::new("none", 0.0)),
                content: vec![from_left(run, indent - half_width)],
                ..SceneNode::default()
            });
            y
        };
        for kind in EdgeKind::iter() {
            let name = kind.into();
            if self.edges.iter().any(|edge| edge.kind == kind) {
                let y = add_line(scene, text(name, 12.0, 0.0), name, 48.0);
                scene.edges.push(arrow(kind, vec![Point::new(left, y), Point::new(left + 40.0, y)]));
            }
        }
        for line in &self.caption {
            add_line(scene, text(line, 12.0, 0.0).color("#c81e1e"), line, 0.0);
        }
    }
}
