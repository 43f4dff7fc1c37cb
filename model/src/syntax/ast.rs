//! The syntax tree of a rule file.

use crate::logic::{Binary, Unary};

/// Bytes of a source text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn range(self) -> std::ops::Range<usize> {
        self.start..self.end
    }

    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    pub text: Box<str>,
    pub span: Span,
}

impl Name {
    /// Without the module in front.
    pub fn plain(&self) -> &str {
        self.text.rsplit('/').next().unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    All,
    No,
    Some,
    Lone,
    One,
    Set,
    Seq,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparator {
    In,
    Equal,
    Less,
    Greater,
    AtMost,
    AtLeast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Infix {
    Or,
    Iff,
    Implies,
    And,
    Compare(Comparator),
    Relational(Binary),
    /// `++`
    Override,
    /// `m -> n`, with the multiplicity written on each side.
    Arrow(Quantity, Quantity),
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

impl Expr {
    pub fn name(name: &str, span: Span) -> Expr {
        Expr { kind: ExprKind::Name(name.into()), span }
    }

    /// Splits an application into its head and all of its arguments: `a.f[b][c]` is `f` with a, b and c.
    pub fn head_and_arguments(&self) -> (&Expr, Vec<&Expr>) {
        match &self.kind {
            ExprKind::Apply(head, arguments) => {
                let (head, mut all) = head.head_and_arguments();
                all.extend(arguments);
                (head, all)
            }
            ExprKind::Infix(Infix::Relational(Binary::Join), receiver, head) => (head, vec![receiver]),
            _ => (self, Vec::new()),
        }
    }
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Name(Box<str>),
    /// `@field`: the whole relation, even in an appended fact.
    WholeField(Box<str>),
    Number(i32),
    Not(Box<Expr>),
    Prefix(Unary, Box<Expr>),
    ReflexiveClosure(Box<Expr>),
    Multiplicity(Quantity, Box<Expr>),
    Infix(Infix, Box<Expr>, Box<Expr>),
    IfElse(Box<[Expr; 3]>),
    /// `head[arguments]`
    Apply(Box<Expr>, Vec<Expr>),
    Block(Vec<Expr>),
    Let(Vec<(Name, Expr)>, Box<Expr>),
    Quantified(Quantity, Vec<Decl>, Box<Expr>),
    Comprehension(Vec<Decl>, Box<Expr>),
    /// `sum x: set | number`
    Sum(Vec<Decl>, Box<Expr>),
    /// `disj[a, b]`
    Disjoint(Vec<Expr>),
}

/// `disj a, b: bound`
#[derive(Clone, Debug)]
pub struct Decl {
    pub disjoint: bool,
    pub names: Vec<Name>,
    pub bound: Expr,
}

#[derive(Clone, Debug)]
pub enum Parent {
    None,
    Extends(Name),
    In(Vec<Name>),
}

#[derive(Clone, Debug)]
pub struct Sig {
    pub names: Vec<Name>,
    pub is_abstract: bool,
    pub is_enum: bool,
    pub quantity: Quantity,
    pub parent: Parent,
    pub fields: Vec<Decl>,
    pub appended_fact: Option<Expr>,
}

impl Sig {
    /// `sig NAMES {}`
    pub fn bare(names: Vec<Name>) -> Sig {
        Sig {
            names,
            is_abstract: false,
            is_enum: false,
            quantity: Quantity::Set,
            parent: Parent::None,
            fields: Vec::new(),
            appended_fact: None,
        }
    }

    pub fn parents(&self) -> &[Name] {
        match &self.parent {
            Parent::None => &[],
            Parent::Extends(parent) => std::slice::from_ref(parent),
            Parent::In(parents) => parents,
        }
    }

    pub fn extends(&self, name: &str) -> bool {
        matches!(&self.parent, Parent::Extends(parent) if parent.plain() == name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefinitionKind {
    Pred,
    Fun,
    Let,
    Assert,
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub kind: DefinitionKind,
    pub name: Name,
    /// Each parameter with its declared bound, which those of a `let` lack.
    pub parameters: Vec<(Name, Option<Expr>)>,
    pub body: Expr,
    pub doc: Option<Span>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Fact {
    pub name: Option<Name>,
    pub body: Expr,
    pub doc: Option<Span>,
    pub span: Span,
}

/// `exactly 8 Block`, or with no name the overall bound.
#[derive(Clone, Debug)]
pub struct Bound {
    pub exactly: bool,
    pub count: usize,
    pub name: Option<Name>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct CommandParagraph {
    pub is_check: bool,
    pub label: Option<Name>,
    /// A block, or the name of a predicate or assertion.
    pub body: Expr,
    pub bounds: Vec<Bound>,
    pub expect: Option<bool>,
}

#[derive(Clone, Debug)]
pub struct ModuleParameter {
    pub name: Name,
    /// Whether the signature that is given for it gets an exact scope.
    pub exactly: bool,
}

#[derive(Clone, Debug)]
pub enum Paragraph {
    Module { path: Name, parameters: Vec<ModuleParameter>, doc: Option<Span> },
    Open { path: Name, arguments: Vec<Name>, alias: Option<Name> },
    Enum { name: Name, members: Vec<Name> },
    Sig(Sig),
    Fact(Fact),
    Definition(Definition),
    Command(CommandParagraph),
}
