//! Reachability and dominance as circuits of cubic size, exact on every graph.
//!
//! All of it is Warshall's step: once a node is *eliminated*, each edge into it is continued
//! along each edge out of it, so an edge stands for a path through eliminated nodes alone.

use std::ops::Range;

use crate::{Bit, Circuit};

/// Edges, by source and target.
pub type Grid = Vec<Vec<Bit>>;

fn eliminate(grid: &mut Grid, node: usize, rows: impl IntoIterator<Item = usize>, circuit: &mut Circuit) {
    let onward = grid[node].clone();
    for row in rows.into_iter().filter(|&row| row != node) {
        let into = grid[row][node];
        for (target, &out) in onward.iter().enumerate().filter(|&(target, _)| target != node) {
            let through = circuit.and(into, out);
            grid[row][target] = circuit.or(grid[row][target], through);
        }
    }
}

pub fn closure(mut grid: Grid, circuit: &mut Circuit) -> Grid {
    let count = grid.len();
    (0..count).rev().for_each(|node| eliminate(&mut grid, node, 0..count, circuit));
    grid
}

/// For each node `a`, the nodes that a path from `starts` reaches without meeting `a`.
pub fn reached_avoiding(mut grid: Grid, starts: Vec<Bit>, circuit: &mut Circuit) -> Grid {
    /// Every node outside `left` is eliminated. Each half is solved with the other eliminated too.
    fn solve(grid: Grid, left: Range<usize>, found: &mut Grid, circuit: &mut Circuit) {
        let start_row = grid.len() - 1;
        if left.len() == 1 {
            found.push(grid[start_row].clone());
            found[left.start][left.start] = Bit::FALSE;
            return;
        }
        let middle = left.start.midpoint(left.end);
        for (kept, dropped) in [(left.start..middle, middle..left.end), (middle..left.end, left.start..middle)] {
            let mut grid = grid.clone();
            for node in dropped.clone().rev() {
                eliminate(&mut grid, node, kept.clone().chain(dropped.start..node).chain([start_row]), circuit);
            }
            solve(grid, kept, found, circuit);
        }
    }
    let count = grid.len();
    let mut found = Vec::new();
    grid.push(starts);
    solve(grid, 0..count, &mut found, circuit);
    found
}

/// `start.^edges`, which needs no row of an eliminated node.
pub fn reached_from(mut grid: Grid, start: &[Bit], circuit: &mut Circuit) -> Vec<Bit> {
    let count = grid.len();
    let first_step = (0..count).map(|target| {
        let steps: Vec<_> = (0..count).map(|source| circuit.and(start[source], grid[source][target])).collect();
        circuit.any(steps)
    });
    grid.push(first_step.collect());
    (0..count).rev().for_each(|node| eliminate(&mut grid, node, (0..node).chain([count]), circuit));
    grid.swap_remove(count)
}

/// Dominance from node 0.
pub fn dominance(grid: Grid, circuit: &mut Circuit) -> Grid {
    let entry: Vec<_> = (0..grid.len()).map(|node| Bit::from(node == 0)).collect();
    let mut reached = reached_from(grid.clone(), &entry, circuit);
    reached[0] = Bit::TRUE;
    let avoiding = reached_avoiding(grid, entry, circuit);
    avoiding
        .iter()
        .map(|row| row.iter().zip(&reached).map(|(&around, &reached)| circuit.and(reached, !around)).collect())
        .collect()
}

/// Dominance where the first `reachable` nodes are the reachable ones, and each of them has an edge
/// from a lower one. Then all nodes below `a` are reached without `a`, and `a` dominates none of them.
pub fn dominance_when_numbered(mut grid: Grid, reachable: usize, circuit: &mut Circuit) -> Grid {
    let mut dominates = vec![vec![Bit::FALSE; grid.len()]; grid.len()];
    for a in (0..reachable).rev() {
        dominates[a][a] = Bit::TRUE;
        for b in a + 1..reachable {
            dominates[a][b] = !circuit.any(grid[..a].iter().map(|row| row[b]));
        }
        eliminate(&mut grid, a, 0..a, circuit);
    }
    dominates
}

/// Whether there is a cycle: some node is the lowest of one.
pub fn has_cycle(mut grid: Grid, circuit: &mut Circuit) -> Bit {
    (0..grid.len()).rev().for_each(|node| eliminate(&mut grid, node, 0..node, circuit));
    circuit.any(grid.iter().enumerate().map(|(node, row)| row[node]))
}
