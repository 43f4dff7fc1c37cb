//! One CFG as atoms and relations, with the graph theory of `vocabulary.als`.

use itertools::Itertools;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::own::OwnAtoms;
use super::relation::Relation;
use super::set::{AtomId, Run, Runs, Set};
use super::tree::{self, DominatorTree, Node};
use crate::logic::{Base, Schema, int_range};
use crate::{Annex, Block, BlockId, Cfg, Exit, Merge, Terminator};

/// Blocks are numbered in dominator-tree preorder, so that a construct is a few runs.
pub struct Universe<'a> {
    cfg: &'a Cfg,
    block_of: Vec<BlockId>,
    atom_of: Vec<AtomId>,
    own: OwnAtoms<'a>,
}

fn pairs(edges: &Relation) -> impl Iterator<Item = (Node, Node)> {
    edges.rows().flat_map(|(source, row)| row.set().atoms().map(move |target| (source as Node, target as Node)))
}

impl<'a> Universe<'a> {
    pub fn new(cfg: &'a Cfg, annex: Option<&'a Annex>, schema: &'a Schema) -> Self {
        let edges = cfg.iter().flat_map(|(id, block)| block.successors().map(move |next| (id.0, next.0)));
        let tree = DominatorTree::new(&tree::graph(cfg.block_count(), edges), BlockId::ENTRY.0);
        let mut block_of = tree.heavy_preorder().into_iter().map(BlockId).collect_vec();
        let mut atom_of = vec![-1; cfg.block_count()];
        block_of.iter().zip(0..).for_each(|(id, atom)| atom_of[id.index()] = atom);
        for id in cfg.ids() {
            if atom_of[id.index()] < 0 {
                atom_of[id.index()] = block_of.len() as AtomId;
                block_of.push(id);
            }
        }
        Universe { cfg, block_of, atom_of, own: OwnAtoms::new(schema, annex, cfg.block_count()) }
    }

    pub fn cfg(&self) -> &'a Cfg {
        self.cfg
    }

    pub fn block(&self, atom: AtomId) -> BlockId {
        self.block_of[atom as usize]
    }

    pub fn atom(&self, block: BlockId) -> AtomId {
        self.atom_of[block.index()]
    }

    /// What an atom that is no integer is called.
    pub fn name(&self, atom: AtomId) -> crate::Atom {
        self.own.name(atom).unwrap_or_else(|| crate::Atom::Block(self.block(atom)))
    }

    fn count(&self) -> usize {
        self.block_of.len()
    }

    fn single(&self, id: BlockId) -> Relation {
        Set::single(self.atom_of[id.index()]).into()
    }

    fn blocks(&self) -> impl Iterator<Item = (AtomId, &'a Block)> {
        self.block_of.iter().enumerate().map(|(atom, &id)| (atom as AtomId, &self.cfg[id]))
    }

    fn those(&self, test: impl Fn(&Block) -> bool) -> Set {
        self.blocks().filter(|(_, block)| test(block)).map(|(atom, _)| atom).collect()
    }

    pub fn base(&self, base: Base) -> Relation {
        let operand = |pick: fn(&Block) -> Option<BlockId>| {
            Relation::from_rows(self.blocks().filter_map(|(atom, block)| Some((atom, self.single(pick(block)?)))))
        };
        match base {
            Base::Sig(_) | Base::Own(_) | Base::Before(_) => self.own.base(base, &self.atom_of),
            _ if base != Base::Int && self.cfg.lone_annex().is_some() => Relation::EMPTY,
            Base::Block => Set::range(0, self.count() as AtomId).into(),
            Base::EntryBlock => Set::single(0).into(),
            Base::LoopHeader => self.those(|block| matches!(block.merge, Merge::Loop { .. })).into(),
            Base::SelectionHeader => self.those(|block| matches!(block.merge, Merge::Selection { .. })).into(),
            Base::EndsInSwitch => self.those(Block::ends_in_switch).into(),
            Base::EndsInReturn => self.those(|block| block.terminator == Terminator::Exit(Exit::Return)).into(),
            Base::Merge => operand(Block::merge_block),
            Base::Continue => operand(Block::continue_target),
            Base::Branch => Relation::from_rows(self.blocks().map(|(atom, block)| {
                (
                    atom,
                    Relation::from_rows(
                        block.labels().iter().enumerate().map(|(place, &label)| (place as AtomId, self.single(label))),
                    ),
                )
            })),
            Base::Iden => Relation::from_rows(self.blocks().map(|(atom, _)| (atom, Set::single(atom).into()))),
            Base::Int => {
                let range = int_range(self.cfg.blocks().iter().map(|block| block.labels().len()).max().unwrap_or(0));
                Set::range(range.start, range.end).into()
            }
            Base::Precedes => {
                let mut rows = vec![Set::Empty; self.count()];
                let mut later = Set::Empty;
                for &atom in self.atom_of.iter().rev() {
                    rows[atom as usize] = later.clone();
                    later = later.union(&Set::single(atom));
                }
                dense(rows)
            }
        }
    }

    /// `edges in precedes`, without building `precedes`, which can be quadratic in size.
    pub fn all_go_forward(&self, edges: &Relation) -> bool {
        let block = |node: Node| self.block_of.get(node as usize);
        pairs(edges).all(|(source, target)| block(source).zip(block(target)).is_some_and(|(from, to)| from < to))
    }

    /// `start.^edges`
    pub fn reached(&self, start: &Set, edges: &Relation) -> Set {
        let mut seen = vec![false; self.own.end()];
        let mut stack = start.atoms().collect_vec();
        while let Some(atom) = stack.pop() {
            stack.extend(
                edges.successors(atom).atoms().filter(|&next| !std::mem::replace(&mut seen[next as usize], true)),
            );
        }
        seen.iter().positions(|&seen| seen).map(|atom| atom as AtomId).collect()
    }

    fn tree(&self, edges: &Relation) -> DominatorTree {
        DominatorTree::new(&tree::graph(self.count(), pairs(edges)), 0)
    }

    pub fn dominance(&self, edges: &Relation) -> Relation {
        dense(self.descendants(&self.tree(edges)))
    }

    pub fn immediate_dominance(&self, edges: &Relation) -> Relation {
        let tree = self.tree(edges);
        let mut children = vec![Runs::new(); self.count()];
        for (&node, &parent) in tree.nodes.iter().zip(&tree.parent).skip(1) {
            children[tree.nodes[parent] as usize].push(Run { start: node as AtomId, end: node as AtomId + 1 });
        }
        dense(children.into_iter().map(Set::from_runs))
    }

    pub fn post_dominance(&self, edges: &Relation) -> Relation {
        let end = self.count() as Node;
        let exits = self.those(|block| block.labels().is_empty());
        let reversed =
            pairs(edges).map(|(source, target)| (target, source)).chain(exits.atoms().map(|exit| (end, exit as Node)));
        let tree = DominatorTree::new(&tree::graph(self.count() + 1, reversed), end);
        let exiting: Set = tree.nodes.iter().map(|&node| node as AtomId).collect();
        let endless = Set::range(0, end as AtomId).difference(&exiting);
        dense(self.descendants(&tree).iter().map(|row| row.union(&endless)))
    }

    /// For each block, itself and the blocks below it in the tree.
    fn descendants(&self, tree: &DominatorTree) -> Vec<Set> {
        let mut rows = vec![Set::Empty; self.count()];
        let mut below = vec![Runs::new(); tree.nodes.len()];
        for (place, &node) in tree.nodes.iter().enumerate().rev().filter(|&(_, &node)| (node as usize) < self.count()) {
            let mut runs = std::mem::take(&mut below[place]);
            runs.push(Run { start: node as AtomId, end: node as AtomId + 1 });
            rows[node as usize] = Set::from_runs(runs);
            below[tree.parent[place]].extend(rows[node as usize].runs());
        }
        rows
    }

    pub fn on_cycles(&self, edges: &Relation) -> Set {
        let graph = DiGraph::<(), ()>::from_edges(pairs(edges));
        let cyclic =
            kosaraju_scc(&graph).into_iter().filter(|part| part.len() > 1 || graph.contains_edge(part[0], part[0]));
        cyclic.flatten().map(|node| node.index() as AtomId).collect()
    }
}

/// From a row for each block.
fn dense(rows: impl IntoIterator<Item = Set>) -> Relation {
    Relation::from_rows(rows.into_iter().enumerate().map(|(atom, row)| (atom as AtomId, row.into())))
}
