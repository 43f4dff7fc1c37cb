use spirv_bmc_solver_glue::{Certificate, Engine, Interrupted, Literal, Stop, Workload};

#[test]
fn answers_and_certificates_match_a_truth_table() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut seen = [0; 2];
    for _ in 0..100 {
        let mut literal = || random.i32(1..=10) * if random.bool() { 1 } else { -1 };
        let clauses: Vec<[Literal; 3]> = (0..50).map(|_| std::array::from_fn(|_| literal())).collect();
        let meets = |row: u32| {
            clauses.iter().all(|clause| clause.iter().any(|&literal| (row >> literal.abs() & 1 == 1) == (literal > 0)))
        };
        let satisfiable = (0..1 << 11).any(meets);
        seen[usize::from(satisfiable)] += 1;
        for engine in Engine::ALL {
            let mut solver = engine.solver(Workload::Deciding, &Stop::default());
            clauses.iter().for_each(|clause| solver.add_clause(clause));
            assert_eq!(solver.solve(&[]), Ok(satisfiable));
            assert!(!satisfiable || clauses.iter().all(|clause| clause.iter().any(|&literal| solver.holds(literal))));
            let certificate =
                engine.certify(&clauses.iter().map(|clause| &clause[..]).collect::<Vec<_>>(), &Stop::default());
            assert_eq!(certificate, Ok(if satisfiable { Certificate::Satisfiable } else { Certificate::Refuted }));
        }
    }
    assert!(seen.iter().all(|&count| count > 10), "{seen:?}");
}

#[test]
fn blames_assumptions_and_stops_when_told() {
    for engine in Engine::ALL {
        let stop = Stop::default();
        let mut solver = engine.solver(Workload::Enumerating, &stop.inner());
        solver.add_clause(&[-1, -2]);
        solver.add_clause(&[3, 4]);
        assert_eq!(solver.solve(&[3, 1, 2]), Ok(false));
        assert_eq!([1, 2, 3].map(|assumption| solver.blames(assumption)), [true, true, false]);
        stop.raise();
        assert_eq!(solver.solve(&[]), Err(Interrupted));
    }
}
