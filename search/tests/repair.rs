//! The fewest edits, held against a search that tries every valid CFG.

mod common;

use std::collections::HashMap;

use common::{all, search};
use fastrand::Rng;
use itertools::Itertools;
use spirv_bmc_model::{Block, BlockId, Cfg, Env, Evaluator, Judge, Merge, Terminator};
use spirv_bmc_search::{Mender, Question, Repair, Rulebook};

/// The terminators, with the targets of each switch sorted. No edit but a new block changes these.
fn paths(cfg: &Cfg) -> Vec<Terminator> {
    let sorted = |block: &Block| {
        let mut block = block.clone();
        if block.ends_in_switch() {
            block.labels_mut()[1..].sort();
        }
        block.terminator
    };
    cfg.blocks().iter().map(sorted).collect()
}

fn orders(cfg: &Cfg) -> Vec<Vec<BlockId>> {
    cfg.ids().permutations(cfg.block_count()).filter(|order| order[0] == BlockId::ENTRY).collect()
}

/// How many blocks must be moved to sort them.
fn moves(order: &[BlockId]) -> usize {
    order.len() - order.iter().powerset().filter(|kept| kept.is_sorted()).map(|kept| kept.len()).max().unwrap()
}

/// Each valid CFG under each numbering, with the moves that lay it out, by its paths.
fn valid_by_paths(book: &mut Rulebook) -> HashMap<Vec<Terminator>, Vec<(Cfg, usize)>> {
    let spirv = book.spirv();
    let valid = Question::valid(book, &spirv);
    let mut table = HashMap::<_, Vec<_>>::new();
    for cfg in all(&search(1..=4, 2, 0), book, &valid) {
        let layouts = orders(&cfg).into_iter().map(|order| cfg.reordered(&order));
        for laid_out in layouts.filter(|own| Evaluator::new(book, own, Env::default()).is_valid(&spirv)) {
            for order in orders(&laid_out) {
                let renumbered = laid_out.reordered(&order);
                table.entry(paths(&renumbered)).or_default().push((renumbered, moves(&order)));
            }
        }
    }
    table
}

fn with_random_merges(cfg: &Cfg, random: &mut Rng) -> Cfg {
    let mut any_merge = |block: &Block| {
        let [merge, continue_target] = [(); 2].map(|()| BlockId::from_index(random.usize(..cfg.block_count())));
        let merges = [Merge::None, block.merge, Merge::Selection { merge }, Merge::Loop { merge, continue_target }];
        Block { merge: merges[random.usize(..merges.len())], ..block.clone() }
    };
    let changed = Cfg::new(cfg.blocks().iter().map(&mut any_merge).collect()).unwrap();
    changed.reordered(&random.choice(orders(cfg)).unwrap())
}

#[test]
fn no_valid_cfg_is_fewer_edits_away() {
    let book = &mut Rulebook::default();
    let table = valid_by_paths(book);
    let any_graph = book.built_in("irreducible").unwrap();
    let any_graph = Question::valid(book, &any_graph);
    let mut graphs = all(&search(1..=4, 0, 0), book, &any_graph);
    graphs.retain(|cfg| !cfg.blocks().iter().any(Block::ends_in_switch));
    // Few graphs with switches have any repair, so those start from valid CFGs.
    let is_live = |cfg: &&Cfg| cfg.unstructured().block_count() == cfg.block_count();
    graphs.extend(table.values().flatten().map(|(cfg, _)| cfg).filter(is_live).map(Cfg::canonical).sorted().dedup());

    let judge = Judge::with_readings();
    let random = &mut Rng::with_seed(0);
    random.shuffle(&mut graphs);
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(400, |rounds| rounds.parse().unwrap());
    let mut counts = HashMap::<_, usize>::new();
    for (round, graph) in graphs.iter().cycle().take(rounds).enumerate() {
        let is_bare = round / graphs.len() == 1;
        let cfg = if is_bare { graph.unstructured() } else { with_random_merges(graph, random) };
        let distance = |(valid, moves): &(Cfg, usize)| {
            let pairs = || valid.blocks().iter().zip(cfg.blocks());
            moves
                + pairs().filter(|(a, b)| a.merge != b.merge).count()
                + pairs().filter(|(a, b)| a.labels() != b.labels()).count()
        };
        let expected = table.get(&paths(&cfg)).and_then(|valid| valid.iter().map(distance).min());
        let mender = Mender { max_new_blocks: 0, ..Mender::new(&cfg, Env::default(), judge.terms(), judge.rules()) };
        let found = match mender.repair().unwrap() {
            Repair::Found { mendings, is_fewest: true } => {
                assert!(mendings.iter().all(|own| judge.judge(&own.laid_out(), Env::default()).is_valid()), "{cfg}");
                Some(mendings.iter().map(|own| own.edits(&cfg).len()).all_equal_value().unwrap())
            }
            Repair::Impossible { new_blocks: 0 } => None,
            undecided => panic!("{cfg}: {undecided:?}"),
        };
        assert_eq!(found, expected, "{cfg}");
        *counts.entry(found).or_default() += 1;
    }
    println!("{} graphs; cases by edits: {:?}", graphs.len(), counts.iter().sorted().collect_vec());
    assert!([None, Some(1), Some(2), Some(3)].iter().all(|edits| counts.contains_key(edits)), "{counts:?}");
}
