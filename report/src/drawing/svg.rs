//! A drawing as SVG, laid out by graphlay.

use graphlay::svg::{
    self, BuiltinMarker, EdgeLabel, MarkerRef, NodeContent, Scene, SceneEdge, SceneNode, Stroke, TextAnchor, TextRun,
};
use graphlay::{
    Direction, Effort, EffortBudget, GraphBuilder, Layout, LayoutError, LayoutOptions, NodeId, Point, RoutingStyle,
    Size,
};
use itertools::Itertools;

use super::picture::{Drawing, EdgeKind, TooLargeToDraw};

const CHARACTER_WIDTH: f64 = 7.5;
const LINE_HEIGHT: f64 = 17.0;
const BOX: svg::Shape = svg::Shape::Rect { corner_radius: 6.0 };
/// With more edges than this, the search for fewer crossings and right-angled routes takes seconds, and is left out.
const CAREFUL_UP_TO_EDGES: usize = 150;
const LEAST_EFFORT: EffortBudget = EffortBudget {
    order_seeds: 1,
    order_sweeps: 2,
    exhaustive_layer_max: 0,
    sifting_rounds: 0,
    pullin_rounds: 0,
    kick_patience: 0,
};
/// An edge has a waypoint in each layer that it passes. This many take about two seconds.
const MAX_WAYPOINTS: usize = 20_000;
/// The time also grows with the cube of the number of edges from one block. This many take about three seconds.
const MAX_FAN_OUT: usize = 210;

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
    /// Frames first, then blocks.
    fn lay_out(&self) -> Result<Layout, TooLargeToDraw> {
        let fan_outs = self.edges.iter().counts_by(|edge| edge.source);
        if fan_outs.values().map(|edges| edges.pow(3)).sum::<usize>() > MAX_FAN_OUT.pow(3) {
            return Err(TooLargeToDraw::Edges);
        }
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
        options.spacing.layer_gap = 26.0;
        options.spacing.node_gap = 24.0;
        options.spacing.dummy_gap = 10.0;
        options.spacing.compound_padding = 8.0;
        options.limits.max_dummies = Some(MAX_WAYPOINTS);
        if self.edges.len() > CAREFUL_UP_TO_EDGES {
            options.effort = Effort::Custom(LEAST_EFFORT);
            options.routing.style = RoutingStyle::Diagonal;
        }
        match graphlay::layout(&graph.build(), &options) {
            Err(LayoutError::TooLarge { .. }) => Err(TooLargeToDraw::Edges),
            layout => Ok(layout.expect("sizes are positive and frames nest")),
        }
    }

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
            scene.nodes.push(SceneNode {
                rect: svg::Rect::from_center(Point::new(x, y - room / 2.0), size),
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
        for (kind, name) in [(EdgeKind::Branch, "branch"), (EdgeKind::Merge, "merge"), (EdgeKind::Continue, "continue")]
        {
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
