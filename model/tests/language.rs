//! The rule language and the notation: what they mean, and what they say of bad text.

use itertools::Itertools;
use spirv_bmc_model::{
    BUILT_IN, Cfg, CommandKind, Digest, Env, Evaluator, RuleSet, Rulebook, Source, SourceError, cfg_lines,
};

const SWITCH: &str = "sel(3) switch 3 1 1 2 | br 2 | br 3 | ret";

fn load(book: &mut Rulebook, text: &str) -> Result<RuleSet, SourceError> {
    let theory = book.open(Source::new("mine.als", text), &|_| None)?;
    book.commands(&theory)?;
    book.rule_set("mine", &theory)
}

fn broken(text: &str, cfg: &str) -> Vec<String> {
    let mut book = Rulebook::default();
    let rules = load(&mut book, text).unwrap_or_else(|error| panic!("{error}"));
    Evaluator::new(&book, &cfg.parse().unwrap(), Env::default()).broken(&rules).into_iter().map(String::from).collect()
}

#[test]
fn formulas_mean_what_they_mean_in_alloy() {
    let truths = [
        // The arrows group to the right, so `one` counts pairs of an index and a block.
        "let b = EntryBlock | b -> 0 -> b + b -> 1 -> b not in b -> one (0 + 1) -> b",
        "let b = EntryBlock, s = 0 -> b + 2 -> b | s.rest = 1 -> b",
        "#Block = 4 and #branch = 6 and #branches = 5",
        "EntryBlock.branch[0] = EntryBlock.merge",
        "let s = EntryBlock.branch | s.rest.first = s[2] and s.butlast.last = s[1] and s.lastIdx = 3",
        "let s = EntryBlock.branch | s.idxOf[s[1]] = 1 and s.lastIdxOf[s[1]] = 2 and s.indsOf[s[1]] = 1 + 2",
        "let s = EntryBlock.branch | s.subseq[1, 2] = (0 + 1) -> s[1] and s.hasDups and not s.isEmpty",
        "7.add[7].add[7] = 21 and sub[1, 3] = -2 and 1 + 1 = 1 and (1 + 2) > 2",
        "no none or some none and some none",
        "some none implies some none implies some none",
        "some none implies some none else no none",
        "not some none and not no Block",
        "(some merge implies Block else none) = Block",
        "Block - Block + EntryBlock = EntryBlock",
        "dom[merge] = EntryBlock and ran[merge] = Block - branches.Block",
        "one b: Block | no b.branches",
        "no disj a, b: Block | a->b + b->a in ^branches",
        "merge in Block lone -> lone Block and not branches in Block -> lone Block",
        "EntryBlock.*branches = Block and EntryBlock not in EntryBlock.^branches",
        "~branches :> EntryBlock = ~(EntryBlock <: branches)",
        "#precedes = 6 and Block.precedes = Block - EntryBlock",
        "{ i: Int | i >= 0 and i < #Block } = EntryBlock.branch.inds",
        "EntryBlock.branch in seq Block and not (1 -> EntryBlock in seq Block) and not (0 -> this/Block in seq Block)",
        "shader and since_1_6 iff not maximal_reconvergence",
    ];
    for formula in truths {
        assert!(broken(&format!("open vocabulary pred Valid {{ {formula} }}"), SWITCH).is_empty(), "{formula}");
        assert!(!broken(&format!("open vocabulary pred Valid {{ not ({formula}) }}"), SWITCH).is_empty(), "{formula}");
    }
}

#[test]
fn declarations_and_facts_count_as_rules() {
    let text = "sig Block { branch: seq Block } {  #branch < 3 }  one sig EntryBlock in Block {}
        sig Exit in Block {}  fact { Exit = Block - branch.Block.Int }  fact one_exit { one Exit }
        let twice[r] = r.r  pred Valid {}";
    assert_eq!(broken(text, "br 1 | ret"), [""; 0]);
    assert_eq!(broken(text, "cond 1 2 | ret | ret"), ["one_exit"]);
    assert_eq!(broken(text, SWITCH), ["signatures"]);
}

#[test]
fn a_rule_set_extends_another() {
    let text = "open spirv pred no_switch { no SwitchBlock } pred Valid { spirv/Valid no_switch }";
    assert_eq!(broken(text, "sel(0) switch 1 | ret"), ["header_dominates_merge", "no_switch"]);
    assert_eq!(broken(&text.replace("no_switch", "unique_merge"), "sel(1) switch 1 | ret"), ["mine/unique_merge"]);
}

#[test]
fn commands_have_alloys_scopes() {
    let mut book = Rulebook::default();
    let text = "pred p[b: Block] {} assert a {} run p  x: run {} for 5 expect 0  check a for exactly 6 Block, 2 seq  run {} for 9 but 4 Block";
    let theory = book.open(Source::new("mine.als", text), &|_| None).unwrap();
    let commands = book.commands(&theory).unwrap();
    let scopes = commands
        .iter()
        .map(|command| (&*command.label, command.blocks.clone(), command.labels, command.expect))
        .collect_vec();
    assert_eq!(
        scopes,
        [("p", 1..=3, 4, None), ("x", 1..=5, 5, Some(false)), ("a", 6..=6, 2, None), ("run$4", 1..=4, 7, None)]
    );
    assert_eq!(commands[2].kind, CommandKind::Check);

    let text = "pred same[disj a, b: Block] { a = b } run same  run {} for 3 but exactly 4 LoopHeader";
    let theory = book.open(Source::new("mine.als", text), &|_| None).unwrap();
    let commands = book.commands(&theory).unwrap();
    assert!(!Evaluator::new(&book, &SWITCH.parse().unwrap(), Env::default()).holds(commands[0].formula));
    assert_eq!(commands[1].blocks, 1..=4);
}

#[test]
fn errors_point_at_the_text() {
    let deep = format!("pred Valid {{ {}", "(".repeat(5000));
    let table = [
        ("pred Valid { some blok }", "blok", "nothing named"),
        ("pred Valid { no none Block }", "Block", "expected a formula"),
        ("pred Valid { merge in Block }", "merge in Block", "cannot compare"),
        ("pred Valid { some Block.Block }", "Block.Block", "cannot join"),
        ("pred Valid { some 1 << 2 }", "<<", "use `mul` or `div`"),
        ("pred Valid { always some Block }", "always", "`util/ordering`"),
        ("open util/natural", "util/natural", "which has `seq` and util/boolean"),
        ("pred Valid { all s: set Block | no s }", "set Block", "not in the subset"),
        ("pred Valid { some (Block }", "}", "expected `)`"),
        ("pred p[b: Block] {} pred Valid { p[merge] }", "merge", "`b` of `p`"),
        ("pred p[b: Block] {} pred Valid { p }", "p", "takes 1 argument"),
        ("pred unused { some 1 + Block } pred Valid {}", "1 + Block", "cannot unite"),
        ("pred Valid { Valid }", "Valid", "in terms of itself"),
        ("pred Valid {} pred Valid {}", "Valid", "defined twice"),
        ("open util/ordering[Block] run { some first }", "Block", "the order of blocks is `precedes`"),
        ("open util/ordering", "util/ordering", "it takes 1 in brackets"),
        ("open spirv pred Vaild {}", "Vaild", "no `pred Valid` of its own"),
        ("open spirv pred block_order {} pred Valid { spirv/Valid }", "block_order", "does not replace the rule"),
        ("run { some i: Int | i > 7 } for 3 but 6 Int", "Int", "has 4 bits"),
        ("run {} for 0", "0", "at least one block"),
        ("open nowhere", "nowhere", "cannot open"),
        ("sig Block { next: Block } pred Valid {}", "next", "no module decides `next`"),
        ("sig Marked in Block {} pred Valid { some Marked }", "Marked", "no module decides `Marked`"),
        ("enum A { B } sig B {}", "B", "declared already"),
        ("sig A { f: A } sig B { f: B } run { some f }", "f", "the field of `A` or the field of `B`"),
        ("enum A { B } pred Valid { some B.merge }", "B.merge", "cannot join `B` and `Block -> Block`"),
        ("/* open", "/", "never ends"),
        ("", "", "needs one `pred Valid`"),
        (&deep, "(", "200 levels"),
    ];
    for (text, place, message) in table {
        let error = load(&mut Rulebook::default(), text).err().unwrap_or_else(|| panic!("{text} loads"));
        assert_eq!((&text[error.span.clone()], error.message.contains(message)), (place, true), "{error}");
    }
}

#[test]
fn the_notation_reads_as_people_type_it() {
    let clean = "br 1 | loop(4,3) cond 2 4 | sel(3) switch 3 3 | kill | terminate | unreachable | ret";
    assert_eq!(clean.parse::<Cfg>().unwrap().notation(), clean);
    let typed = "\u{feff}# note\r\n# old line end\r  BR 1|Loop ( 4, 3 )cond\t2  4 | sel(3) switch 3 3 |kill| terminate | unreachable | RET # end\r\n";
    let utf16 = typed.encode_utf16().flat_map(u16::to_le_bytes).collect_vec();
    for bytes in [typed.as_bytes(), &utf16] {
        let source = Source::decode("typed.cfg", bytes);
        assert_eq!(
            cfg_lines(&source, 0..source.text.len()).map(|line| line.unwrap().cfg.notation()).collect_vec(),
            [clean]
        );
    }
    for (text, message) in [
        ("br 2 | ret", "no block 2"),
        ("cond 0", "block number"),
        ("ret |", "terminator"),
        ("br 0 0", "`|`"),
        ("loop(0) br 0", "`,`"),
    ] {
        assert!(text.parse::<Cfg>().unwrap_err().message.contains(message), "{text}");
    }
}

/// `FUZZ_ROUNDS` lengthens the run.
#[test]
fn garbled_text_gives_an_error_in_place_or_a_verdict() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut garble = |text: &str| {
        let mut words = text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_').collect_vec();
        for _ in 0..random.usize(1..3) {
            let from = random.usize(..words.len());
            let to = random.usize(..words.len());
            words[to] = random.choice([words[from], words[from], "", "é", "99999999999 ", "-", "["]).unwrap();
        }
        words.concat()
    };
    let cfg = SWITCH.parse().unwrap();
    let mut outcomes = [0; 2];
    for shipped in
        BUILT_IN.iter().cycle().take(std::env::var("FUZZ_ROUNDS").map_or(1500, |rounds| rounds.parse().unwrap()))
    {
        let mut book = Rulebook::default();
        let judged = load(&mut book, &garble(shipped.text))
            .map(|rules| drop(Evaluator::new(&book, &cfg, Env::default()).violations(&rules.rules)));
        let parsed = garble(SWITCH).parse::<Cfg>().map(|cfg| assert_eq!(cfg.notation().parse::<Cfg>().unwrap(), cfg));
        for result in [judged, parsed] {
            outcomes[usize::from(result.is_ok())] += 1;
            assert!(result.err().is_none_or(|error| error.source_text.text.get(error.span).is_some()));
        }
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}

#[test]
fn a_definition_without_effect_is_refused() {
    let idle = [
        "open spirv pred no_switch { no SwitchBlock } pred Valid { spirv/Valid }",
        "open spirv pred no_switch { no SwitchBlock } pred Valid { spirv/Valid } run {}",
        "open spirv fun back_edges: Block -> Block { none -> none } pred Valid { spirv/Valid }",
    ];
    for text in idle {
        let error = load(&mut Rulebook::default(), text).err().unwrap_or_else(|| panic!("{text} loads"));
        assert!(["no_switch", "back_edges"].contains(&&text[error.span.clone()]), "{error}");
    }
    let text = "open spirv pred no_switch { no SwitchBlock } pred Valid { spirv/Valid } run no_switch";
    assert_eq!(broken(text, SWITCH), [""; 0]);
}

#[test]
fn exact_scopes_of_children_add_up() {
    let mut book = Rulebook::default();
    let text = "run {} for 3 but exactly 2 LoopHeader, exactly 3 SelectionHeader";
    let theory = book.open(Source::new("mine.als", text), &|_| None).unwrap();
    assert_eq!(*book.commands(&theory).unwrap()[0].blocks.end(), 5);
}

#[test]
fn definitions_that_double_at_each_step_are_answered_or_refused_at_once() {
    let chain = |step: fn(usize) -> String| (1..=40).map(step).join("\n");
    let conjunctions = chain(|level| format!("pred p{level} {{ p{0} and p{0} }}", level - 1));
    assert_eq!(broken(&format!("pred p0 {{ no LoopHeader }} {conjunctions} pred Valid {{ p40 }}"), SWITCH), [""; 0]);
    let calls =
        chain(|level| format!("pred p{level}[s: set Block] {{ p{0}[s.merge] and p{0}[s.branches] }}", level - 1));
    let text = format!("pred p0[s: set Block] {{ some s }} {calls} pred Valid {{ p40[Block] }}");
    assert!(load(&mut Rulebook::default(), &text).is_err());
}

#[test]
fn digests_keep_their_values() {
    // The first is XXH3's published value for no input.
    assert_eq!(Digest::of(b"").to_string(), "2d06800538d394c2");
    assert_eq!(SWITCH.parse::<Cfg>().unwrap().digest().to_string(), "22dd17bfa4768f05");
}

#[test]
fn everyday_alloy_means_what_it_means_in_alloy() {
    let declarations = "open util/relation  open util/graph[Block]  open util/boolean
        enum Size { Small, Medium, Large }
        sig Exit in Block {}  fact { all b: Block | b in Exit iff no b.branch }
        pred Block.leads_to[other: Block] { other in this.branch.elems }
        fun edges: Block -> Block { { a, b: Block | a.leads_to[b] } }";
    let truths = [
        "#Size = 3 and Small.next = Medium and last = Large and lt[Small, Large] and max[Small + Medium] = Medium",
        "#univ = 9 and Size + Block + Bool = univ and Small in Small.iden",
        "(edges ++ EntryBlock -> EntryBlock)[EntryBlock] = EntryBlock and #(edges ++ EntryBlock -> EntryBlock) = 3",
        "(sum b: Block | #b.branch) = 6 and (sum a, b: Block | 1) = 16 and sum[1 + 2] = 3",
        "disj[EntryBlock, Exit, none] and not disj[Block, Exit] and one Exit",
        "mul[3, -2] = -6 and div[7, 2] = 3 and rem[-7, 2] = -1 and negate[2] = -2 and signum[-5] = -1 and 3.next = 4",
        "acyclic[edges, Block] and irreflexive[edges] and not transitive[edges] and not functional[edges, Block]",
        "dag[edges] and not tree[edges] and roots[edges] = EntryBlock and leaves[edges] = Exit and rootedAt[edges, EntryBlock]",
        "And[True, False] = False and Or[True, False] = True and Xor[True, True] = False and isTrue[Not[False]]",
    ];
    for truth in truths {
        let judged = |formula: String| {
            let text = format!("{declarations} pred Valid {{ {formula} and some edges }}");
            broken(&text, SWITCH)
        };
        assert_eq!(judged(format!("({truth})")), [""; 0], "{truth}");
        assert_eq!(judged(format!("not ({truth})")), ["Valid"], "{truth}");
    }
}

#[test]
fn an_annex_reads_as_people_type_it() {
    let clean = "br 1 | ret with Block$1{Marked} Path$0{stops=0->Block$0+1->Block$1} Path$1 Start{at=Path$0 cost=-2}";
    let typed = "br 1|ret WITH Start { cost = -2 at=Path$0 }  Path$1 {} Path$0{ stops = 1 -> Block$1 + 0->Block$0 } Block$1{Marked}";
    assert_eq!(typed.parse::<Cfg>().unwrap().notation(), clean);
    for (text, message) in
        [("ret with Block$1{Marked}", "no Block$1"), ("with A$0{f=A$1}", "no A$1"), ("with A$0{f=}", "an atom")]
    {
        assert!(text.parse::<Cfg>().unwrap_err().message.contains(message), "{text}");
    }
}
