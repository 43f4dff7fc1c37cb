//! The `@explain` tags of a rule, which say more about one place where it is broken.

use serde::{Deserialize, Serialize};

use super::book::Rulebook;
use super::context::Context;
use super::types::{Resolved, Sort};
use crate::logic::{TermId, Var};
use crate::syntax::ast::{Expr, ExprKind, Quantity};
use crate::{Source, syntax};

/// A sentence with sets of blocks in it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Explanation {
    /// The variables of the rule's outer `all`, which the sets may depend on, outermost first.
    pub variables: Vec<(String, Var)>,
    /// The words around the sets. There is one more of these.
    pub words: Vec<String>,
    pub sets: Vec<TermId>,
}

impl Rulebook {
    /// `context` has the rule's parameters. Each text has its sets between backticks.
    pub(super) fn explanations<'a>(
        &mut self,
        texts: &[String],
        body: &'a Expr,
        context: &mut Context<'a>,
    ) -> Resolved<Vec<Explanation>> {
        let formula = match &body.kind {
            ExprKind::Block(parts) if parts.len() == 1 => &parts[0],
            _ => body,
        };
        let variables = match &formula.kind {
            ExprKind::Quantified(Quantity::All, decls, _) => self.declare(decls, context)?,
            _ => Vec::new(),
        };
        let explanation = |text: &String| {
            let sets = text.split('`').skip(1).step_by(2).map(|set| self.set_of_blocks(set, context));
            Ok(Explanation {
                variables: variables.iter().map(|variable| (variable.name.into(), variable.var)).collect(),
                words: text.split('`').step_by(2).map(String::from).collect(),
                sets: sets.collect::<Resolved<_>>()?,
            })
        };
        texts.iter().map(explanation).collect()
    }

    fn set_of_blocks(&mut self, text: &str, outer: &Context) -> Resolved<TermId> {
        let source = Source::new(&format!("an @explain of {}", outer.source.name), text);
        let parsed = syntax::parse_formulas(&source)?;
        let mut context = Context { module: outer.module, source: &source, locals: outer.locals.clone() };
        let set = self.resolve_relation(&parsed[0], &mut context)?;
        if parsed.len() > 1 || set.columns[..] != [Sort::Block] {
            return Err(source.error(0..text.len(), "expected one set of blocks between the backticks"));
        }
        Ok(set.term)
    }
}
