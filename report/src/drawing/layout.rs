//! Where the parts of a drawing go. graphlay does the work.

use graphlay::{
    Direction, Effort, EffortBudget, GraphBuilder, Layout, LayoutError, LayoutOptions, NodeId, Placement, RoutingStyle,
    Size,
};
use itertools::Itertools;

use super::picture::{Drawing, TooLargeToDraw};

const CHARACTER_WIDTH: f64 = 7.5;
/// A frame has its title in a strip of this height along its top.
pub(super) const TITLE_HEIGHT: f64 = 14.0;
/// How often frames are widened to make room for their titles.
const WIDENINGS: usize = 4;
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

pub(super) fn width(text: &str) -> f64 {
    CHARACTER_WIDTH * text.chars().count() as f64
}

/// With a margin on either side.
fn title_width(title: &str) -> f64 {
    0.85 * width(title) + 10.0
}

/// The parts of a frame's top strip that no edge crosses, from left to right, each as its indent and its width.
fn gaps(frame: &Placement, layout: &Layout) -> Vec<(f64, f64)> {
    let left = frame.center.x - frame.size.width / 2.0;
    let top = frame.center.y - frame.size.height / 2.0;
    let segments = layout.edges.iter().flat_map(|route| route.points.array_windows());
    let crossings = segments
        .filter(|[a, b]| a.y.max(b.y) > top && a.y.min(b.y) < top + TITLE_HEIGHT + 4.0)
        .map(|[a, b]| [a.x.min(b.x), a.x.max(b.x)].map(|x| (x - left).clamp(0.0, frame.size.width)))
        .sorted_by(|a, b| a[0].total_cmp(&b[0]));
    let mut free_from = 0.0;
    let mut gaps = Vec::new();
    for [start, end] in crossings.chain([[frame.size.width; 2]]) {
        gaps.push((free_from, (start - free_from).max(0.0)));
        free_from = end.max(free_from);
    }
    gaps
}

/// The least indent at which no edge crosses the title, if there is one.
pub(super) fn title_place(title: &str, frame: &Placement, layout: &Layout) -> Option<f64> {
    gaps(frame, layout).into_iter().find(|&(_, width)| width >= title_width(title)).map(|(indent, _)| indent)
}

impl Drawing {
    /// Frames first, then blocks. Unless the drawing is large, each frame is widened until its title has a place.
    pub(super) fn lay_out(&self) -> Result<Layout, TooLargeToDraw> {
        let mut widths = self.frames.iter().map(|frame| title_width(&frame.title)).collect_vec();
        let mut layout = self.lay_out_once(&widths)?;
        for _ in (0..WIDENINGS).filter(|_| self.edges.len() <= CAREFUL_UP_TO_EDGES) {
            let mut is_crowded = false;
            for ((frame, place), width) in self.frames.iter().zip(&layout.nodes).zip(&mut widths) {
                if title_place(&frame.title, place, &layout).is_none() {
                    let gaps = gaps(place, &layout);
                    let at_side = gaps[0].1.max(gaps[gaps.len() - 1].1);
                    // A frame grows on both sides.
                    *width = place.size.width + 2.0 * (title_width(&frame.title) - at_side + 1.0);
                    is_crowded = true;
                }
            }
            if !is_crowded {
                break;
            }
            layout = self.lay_out_once(&widths)?;
        }
        Ok(layout)
    }

    fn lay_out_once(&self, frame_widths: &[f64]) -> Result<Layout, TooLargeToDraw> {
        let fan_outs = self.edges.iter().counts_by(|edge| edge.source);
        if fan_outs.values().map(|edges| edges.pow(3)).sum::<usize>() > MAX_FAN_OUT.pow(3) {
            return Err(TooLargeToDraw::Edges);
        }
        let mut graph = GraphBuilder::new();
        let frames = self.frames.iter().zip(frame_widths).map(|(frame, &width)| (Size::new(width, 1.0), frame.parent));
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
        options.spacing.compound_header = TITLE_HEIGHT;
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
}

#[cfg(test)]
mod tests {
    use spirv_bmc_model::{Env, RegionFinder};
    use spirv_bmc_modules::Subject;
    use spirv_bmc_search::{Scope, Search};

    use super::*;

    #[test]
    fn no_edge_crosses_a_title() {
        let finder = RegionFinder::default();
        let search = Search::over(Scope { blocks: 4..=4, switch_targets: 2, ..Scope::default() });
        let drawn = search.for_each_valid(|cfg| {
            let subject = Subject::bare(cfg, Env::default());
            let drawing = Drawing::new(&subject, || finder.find(&subject.cfg), &[]).unwrap();
            let layout = drawing.lay_out().unwrap();
            for (frame, place) in drawing.frames.iter().zip(&layout.nodes) {
                assert!(title_place(&frame.title, place, &layout).is_some(), "{}: {}", subject.cfg, frame.title);
            }
        });
        assert_eq!(drawn.unwrap(), 943);
    }
}
