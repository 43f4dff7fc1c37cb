//! Dominator trees.

use petgraph::adj::{List, UnweightedList};
use petgraph::visit::{IntoNeighbors, NodeCount};

pub type Node = u32;
pub type Graph = UnweightedList<Node>;

pub fn graph(nodes: usize, edges: impl IntoIterator<Item = (Node, Node)>) -> Graph {
    let mut graph = List::with_capacity(nodes);
    (0..nodes).for_each(|_| _ = graph.add_node());
    edges.into_iter().for_each(|(source, target)| _ = graph.add_edge(source, target, ()));
    graph
}

/// The nodes that a root reaches, each with its immediate dominator.
pub struct DominatorTree {
    /// The root first, and each node after its dominators.
    pub nodes: Vec<Node>,
    /// By place in `nodes`. The root's is 0.
    pub parent: Vec<usize>,
}

impl DominatorTree {
    /// Lengauer and Tarjan's algorithm. petgraph's takes quadratic time on a loop with many breaks.
    pub fn new(graph: &Graph, root: Node) -> Self {
        const NONE: usize = usize::MAX;
        let mut place = vec![NONE; graph.node_count()];
        let mut nodes = Vec::new();
        let mut visitor = Vec::new();
        let mut edges = Vec::new();
        let mut stack = vec![(root, 0)];
        while let Some((node, from)) = stack.pop() {
            let own = &mut place[node as usize];
            if *own == NONE {
                *own = nodes.len();
                nodes.push(node);
                visitor.push(from);
                stack.extend(graph.neighbors(node).map(|next| (next, *own)));
            }
            edges.push((*own, from));
        }
        edges.sort_by_key(|&(target, _)| target);

        let count = nodes.len();
        let mut forest = Forest {
            semi: (0..count).collect(),
            ancestor: vec![None; count],
            lowest: (0..count).collect(),
            path: Vec::new(),
        };
        let mut parent = vec![0; count];
        // For each node, a linked list of those whose semidominator it is.
        let mut first_waiting = vec![None; count];
        let mut next_waiting = vec![None; count];
        for incoming in edges.chunk_by(|a, b| a.0 == b.0).skip(1).collect::<Vec<_>>().into_iter().rev() {
            let node = incoming[0].0;
            for &(_, source) in incoming {
                let lowest = forest.lowest_above(source);
                forest.semi[node] = forest.semi[node].min(forest.semi[lowest]);
            }
            next_waiting[node] = first_waiting[forest.semi[node]].replace(node);
            forest.ancestor[node] = Some(visitor[node]);
            for waiting in std::iter::successors(first_waiting[visitor[node]].take(), |&waiting| next_waiting[waiting])
            {
                let lowest = forest.lowest_above(waiting);
                parent[waiting] = if forest.semi[lowest] < forest.semi[waiting] { lowest } else { visitor[node] };
            }
        }
        for node in 1..count {
            if parent[node] != forest.semi[node] {
                parent[node] = parent[parent[node]];
            }
        }
        DominatorTree { nodes, parent }
    }

    /// The nodes in preorder, largest subtree first. In that order a node's descendants are one
    /// run, and its ancestors at most log n runs.
    pub fn heavy_preorder(&self) -> Vec<Node> {
        let count = self.nodes.len();
        let mut size = vec![1; count];
        let mut heaviest = vec![None; count];
        for node in (1..count).rev() {
            let parent = self.parent[node];
            size[parent] += size[node];
            if heaviest[parent].is_none_or(|other| size[node] > size[other]) {
                heaviest[parent] = Some(node);
            }
        }
        let mut order = vec![self.nodes[0]; count];
        // Light children fill their parent's run from its end.
        let mut start = vec![0; count];
        let mut free_end = vec![count; count];
        for node in 1..count {
            let parent = self.parent[node];
            if heaviest[parent] == Some(node) {
                start[node] = start[parent] + 1;
            } else {
                free_end[parent] -= size[node];
                start[node] = free_end[parent];
            }
            free_end[node] = start[node] + size[node];
            order[start[node]] = self.nodes[node];
        }
        order
    }
}

/// The part of the depth-first tree that has been processed, with compressed paths.
struct Forest {
    semi: Vec<usize>,
    ancestor: Vec<Option<usize>>,
    lowest: Vec<usize>,
    path: Vec<usize>,
}

impl Forest {
    /// The node with the lowest semidominator from this one up to, but not including, its root.
    fn lowest_above(&mut self, node: usize) -> usize {
        let mut top = node;
        while let Some(above) = self.ancestor[top].filter(|&above| self.ancestor[above].is_some()) {
            self.path.push(top);
            top = above;
        }
        while let Some(below) = self.path.pop() {
            if self.semi[self.lowest[top]] < self.semi[self.lowest[below]] {
                self.lowest[below] = self.lowest[top];
            }
            self.ancestor[below] = self.ancestor[top];
            top = below;
        }
        self.lowest[node]
    }
}
