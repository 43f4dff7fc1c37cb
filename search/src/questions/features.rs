//! The features that a conformance suite should cover, as a rule file tags them.

use itertools::Itertools;
use spirv_bmc_model::logic::TermId;
use spirv_bmc_model::{Cfg, Env, Evaluator, Expression, Rulebook, Source, SourceError, Tagged, Theory};

/// How many constructs deep an exit is sought.
const MAX_NESTING: usize = 3;

/// Something that a conformance suite should have a test for.
#[derive(Clone, Debug)]
pub struct Feature {
    /// A form, such as `single_block_loop`; or an exit and its whole nesting, such as `break_from_loop_selection`.
    pub name: String,
    /// Holds if the CFG has the feature.
    pub present: TermId,
    /// Holds if the feature lies on a path from the entry to a return.
    pub executed: TermId,
    /// Whether only the versions before 1.6 allow it.
    pub is_withdrawn: bool,
}

/// A kind of block in which a suite should have each ingredient of programs.
#[derive(Clone, Debug)]
pub struct Place {
    pub name: String,
    /// Pairs each such block with itself.
    pub blocks: TermId,
}

impl Place {
    /// Those of a module that is, or opens, `features.als`.
    pub fn all_in(book: &mut Rulebook, theory: &Theory) -> Result<Vec<Place>, SourceError> {
        let tagged_places = book.tagged(theory, "@place")?;
        let place = |tagged: Tagged| {
            let blocks = book
                .block_relation(theory, &tagged.name)
                .ok_or_else(|| tagged.error("a place must be a relation from blocks to blocks"))?;
            Ok(Place { name: tagged.name.trim_start_matches("place_").into(), blocks })
        };
        tagged_places.into_iter().map(place).collect()
    }
}

impl Feature {
    /// The shipped `features.als`.
    pub fn shipped_theory(book: &mut Rulebook) -> Theory {
        book.open(Source::new("suite.als", "open features"), &|_| None).expect("`features` is well formed")
    }

    /// Those of the shipped `features.als`.
    pub fn shipped(book: &mut Rulebook) -> Vec<Feature> {
        let theory = Feature::shipped_theory(book);
        Feature::all_in(book, &theory).expect("`features` is well formed")
    }

    /// Those of a module that is, or opens, `features.als`: the tagged forms, then each exit from each nesting.
    pub fn all_in(book: &mut Rulebook, theory: &Theory) -> Result<Vec<Feature>, SourceError> {
        let mut features = Vec::new();
        for form in book.tagged(theory, "@feature")? {
            let is_withdrawn = match &*form.argument {
                "" => false,
                "before 1.6" => true,
                _ => return Err(form.error("expected `@feature` alone, or `@feature before 1.6`")),
            };
            if features.iter().any(|earlier: &Feature| earlier.name == form.name) {
                return Err(form.error("another feature has this name"));
            }
            features
                .push(Feature { is_withdrawn, ..Feature::of(book, theory, form.name.clone(), &form, &form.value)? });
        }
        let constructs = book.tagged(theory, "@nesting")?;
        let exits = book.tagged(theory, "@exit")?;
        for depth in 1..=MAX_NESTING {
            for nesting in itertools::repeat_n(&constructs, depth).multi_cartesian_product() {
                let mut blocks = book.apply(theory, "outermost", &[])?;
                for construct in &nesting {
                    blocks = book.apply(theory, "inside", &[&blocks, &construct.value])?;
                }
                let nesting = nesting.iter().map(|construct| &*construct.argument).collect_vec();
                for exit in &exits {
                    if let Some(name) = exit_name(exit, &nesting)? {
                        let relation = book.apply(theory, "exit_from", &[&blocks, &exit.value])?;
                        features.push(Feature::of(book, theory, name, exit, &relation)?);
                    }
                }
            }
        }
        Ok(features)
    }

    fn of(
        book: &mut Rulebook,
        theory: &Theory,
        name: String,
        origin: &Tagged,
        relation: &Expression,
    ) -> Result<Feature, SourceError> {
        let mut formula = |predicate: &str| {
            let applied = book.apply(theory, predicate, &[relation]).map_err(|error| origin.error(error.message))?;
            applied.as_formula().ok_or_else(|| origin.error(format!("`{predicate}` must be a predicate")))
        };
        Ok(Feature { name, present: formula("present")?, executed: formula("executed")?, is_withdrawn: false })
    }

    /// The places in `features` of those that the CFG has.
    pub fn present_in(features: &[Feature], book: &Rulebook, cfg: &Cfg) -> Vec<usize> {
        let mut evaluator = Evaluator::new(book, cfg, Env::default());
        features.iter().positions(|feature| evaluator.holds(feature.present)).collect()
    }
}

/// The name of an exit from this nesting, outermost construct first. `None` if it cannot be taken from there.
fn exit_name(exit: &Tagged, nesting: &[&str]) -> Result<Option<String>, SourceError> {
    let (name, is_possible) = match exit.argument.split_whitespace().collect_vec()[..] {
        [name] => (name, true),
        [name, "from", "innermost", construct] => (name, nesting.last() == Some(&construct)),
        [name, "from", "any", construct] => (name, nesting.contains(&construct)),
        _ => {
            return Err(
                exit.error("expected `@exit NAME`, and then perhaps `from innermost NESTING` or `from any NESTING`")
            );
        }
    };
    Ok(is_possible.then(|| format!("{name}_from_{}", nesting.join("_"))))
}
