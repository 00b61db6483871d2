//! Deciding which queries to make about a changed file.
//!
//! Every query for a definition comes with one for the definition of the symbol's type. [`QueryPlan::Changes`] follows
//! thirteen rules:
//!
//! | Rule | Edit | Query |
//! |---|---|---|
//! | 1 | An import is added. | its references |
//! | 2 | A type is newly used. | its definition |
//! | 3 | A type is added. | its references |
//! | 4 | A type's supertypes change. | their definitions, and the type's references |
//! | 5 | A type is renamed or deleted. | a text search for the old name |
//! | 6, 7 | A call is added, or its arguments change. | the function's definition |
//! | 8, 9 | A function is added, or its signature changes. | its references |
//! | 10 | A variable is newly used. | its definition |
//! | 11 | A variable is declared. | its references |
//! | 12 | A variable's value changes. | its definition and references |
//! | 13 | A variable is given a string. | a text search for the string |

use std::collections::HashSet;
use std::mem::{Discriminant, discriminant};
use std::ops::Range;

use precedent_diff::{FileChange, Hunk};

use super::mentions::{self, Mention, Role};
use super::results::LookupKind::{self, Definition, References, Search, TypeDefinition};

/// The policy for choosing what to ask a language server (`context.semantic_plan`).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum QueryPlan {
    /// Asks for the definition and the references of every name on an added line.
    Exhaustive,
    /// Asks for the definition of every name on an added line.
    Definitions,
    /// Asks for the references to every name on an added line.
    References,
    /// Asks what each kind of edit calls for, such as the references to a function whose signature changes.
    Changes,
}

/// A changed file with the queries to make about it.
pub(super) struct PlannedFile<'a> {
    pub(super) path: &'a str,
    /// The whole file after the change.
    pub(super) text: String,
    pub(super) queries: Vec<Query>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Query {
    pub(super) kind: LookupKind,
    pub(super) symbol: String,
    /// The symbol's row in the new file, counted from 0.
    pub(super) row: usize,
    /// The symbol's offset within its row, in bytes.
    pub(super) column: usize,
}

/// Returns the queries for `change`, given the whole file before and after it.
pub(super) fn queries(plan: QueryPlan, change: &FileChange, old_text: &str, new_text: &str) -> Vec<Query> {
    let old_tree = precedent_syntax::parse(&change.path, old_text);
    let new_tree = precedent_syntax::parse(&change.path, new_text);
    let mut queries = Queries::default();
    for hunk in &change.hunks {
        let new =
            HunkSide::new(hunk, hunk.new_start().0, '+', |rows| mentions::find(new_tree.as_ref(), new_text, rows));
        match plan {
            QueryPlan::Exhaustive => queries.ask_about_added_names(&[Definition, References], &new),
            QueryPlan::Definitions => queries.ask_about_added_names(&[Definition], &new),
            QueryPlan::References => queries.ask_about_added_names(&[References], &new),
            QueryPlan::Changes => {
                let old = HunkSide::new(hunk, hunk.old_start().0, '-', |rows| {
                    mentions::find(old_tree.as_ref(), old_text, rows)
                });
                queries.ask_about_changed_mentions(&old, &new);
                queries.ask_about_removed_mentions(&old, &new);
            }
        }
    }
    queries.0
}

/// The old or the new side of a hunk. Rows are counted from 0.
struct HunkSide {
    first_row: usize,
    /// The rows that only this side has.
    changed_rows: HashSet<usize>,
    mentions: Vec<Mention>,
}

impl HunkSide {
    /// Builds the side that starts at `first_line`, and whose changed lines are marked with `marker`.
    fn new(hunk: &Hunk, first_line: u32, marker: char, mentions_in: impl Fn(&Range<usize>) -> Vec<Mention>) -> Self {
        let first_row = (first_line as usize).saturating_sub(1);
        let mut end_row = first_row;
        let mut changed_rows = HashSet::new();
        for line in hunk.lines().filter(|line| [marker, ' '].contains(&line.place.marker())) {
            if line.place.marker() == marker {
                changed_rows.insert(end_row);
            }
            end_row += 1;
        }
        Self { first_row, changed_rows, mentions: mentions_in(&(first_row..end_row)) }
    }

    fn identities(&self) -> HashSet<Identity<'_>> {
        self.mentions.iter().map(identity).collect()
    }

    /// Returns what a mention must share with one on the other side to count as unchanged.
    ///
    /// The detail matters because a call or a signature on an unchanged line may go on over lines that did change.
    fn fingerprint<'a>(&self, mention: &'a Mention) -> (Identity<'a>, &'a str, bool) {
        (identity(mention), &mention.detail, self.changed_rows.contains(&mention.row))
    }
}

/// A name and its kind of role. Mentions that share these are the same thing before and after the change.
type Identity<'a> = (&'a str, Discriminant<Role>);

fn identity(mention: &Mention) -> Identity<'_> {
    (&mention.name, discriminant(&mention.role))
}

#[derive(Default)]
struct Queries(Vec<Query>);

impl Queries {
    fn ask(&mut self, kinds: &[LookupKind], mention: &Mention) {
        let query = |kind| Query { kind, symbol: mention.name.clone(), row: mention.row, column: mention.column };
        self.0.extend(kinds.iter().copied().map(query));
        if kinds.contains(&Definition) {
            self.0.push(query(TypeDefinition));
        }
    }

    fn ask_about_added_names(&mut self, kinds: &[LookupKind], new: &HunkSide) {
        for mention in &new.mentions {
            if new.changed_rows.contains(&mention.row) && mention.role != Role::Literal {
                self.ask(kinds, mention);
            }
        }
    }

    /// Applies the rules for mentions that are new, or whose details have changed.
    fn ask_about_changed_mentions(&mut self, old: &HunkSide, new: &HunkSide) {
        let old_fingerprints: HashSet<_> = old.mentions.iter().map(|mention| old.fingerprint(mention)).collect();
        let old_identities = old.identities();
        for mention in new.mentions.iter().filter(|mention| !old_fingerprints.contains(&new.fingerprint(mention))) {
            let existed = old_identities.contains(&identity(mention));
            self.ask(kinds_for(&mention.role, existed), mention);
            if let Role::Supertype { subtype } = &mention.role {
                self.ask(&[References], subtype);
            }
        }
    }

    /// Applies rule 5, and rule 4 for a supertype that is dropped.
    fn ask_about_removed_mentions(&mut self, old: &HunkSide, new: &HunkSide) {
        let new_identities = new.identities();
        for removed in old.mentions.iter().filter(|mention| !new_identities.contains(&identity(mention))) {
            match &removed.role {
                Role::TypeDefinition => {
                    self.0.push(Query { kind: Search, symbol: removed.name.clone(), row: new.first_row, column: 0 });
                }
                Role::Supertype { subtype } => {
                    for mention in new.mentions.iter().filter(|mention| identity(mention) == identity(subtype)) {
                        self.ask(&[References], mention);
                    }
                }
                _ => {}
            }
        }
    }
}

/// Returns the queries that the rules make about a mention that is new, or that `existed` with other details.
fn kinds_for(role: &Role, existed: bool) -> &'static [LookupKind] {
    match role {
        // Rules 1, 3, 8 and 9.
        Role::Import | Role::TypeDefinition | Role::FunctionDefinition => &[References],
        // Rules 2, 4, 6, 7 and 10.
        Role::TypeUse | Role::Supertype { .. } | Role::Call | Role::Use => &[Definition],
        // Rule 11.
        Role::Declaration if !existed => &[References],
        // Rule 12.
        Role::Declaration | Role::Assignment => &[Definition, References],
        // Rule 13.
        Role::Literal => &[Search],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Describes the queries for `hunk`, which is a whole file as a diff.
    ///
    /// Type definitions are left out, because one comes with each definition.
    fn planned(plan: QueryPlan, path: &str, hunk: &str) -> String {
        let without = |marker| -> String {
            hunk.lines().filter(|line| !line.starts_with(marker)).map(|line| format!("{}\n", &line[1..])).collect()
        };
        let old = without('+');
        let new = without('-');
        let header = format!("@@ -1,{} +1,{} @@", old.lines().count(), new.lines().count());
        let diff = format!("--- a/{path}\n+++ b/{path}\n{header}\n{hunk}\n");
        let queries = queries(plan, &precedent_diff::parse(diff.as_bytes()).unwrap().files[0], &old, &new);

        let count = |kind| queries.iter().filter(|query| query.kind == kind).count();
        assert_eq!(count(Definition), count(TypeDefinition));
        let mut described: Vec<_> = queries
            .iter()
            .filter(|query| query.kind != TypeDefinition)
            .map(|query| format!("{:?} {}", query.kind, query.symbol))
            .collect();
        described.dedup();
        described.join(", ")
    }

    #[test]
    fn the_exhaustive_plan_asks_about_every_name_on_an_added_line() {
        let hunk = " func f() {\n-\ts.add(l)\n+\tif ok { s.add(\"x y\") }\n }";
        assert_eq!(planned(QueryPlan::Definitions, "a.go", hunk), "Definition ok, Definition s, Definition add");
        assert_eq!(planned(QueryPlan::Exhaustive, "a.rb", "+größe(2)"), "Definition größe, References größe");
    }

    #[test]
    fn each_of_the_thirteen_rules_asks_its_own_question() {
        let in_function = |body: &str| format!(" func f() {{\n{body}\n }}");
        for (rule, hunk, expected) in [
            (1, " import (\n+\t\"net/http\"\n )".to_owned(), "References net/http"),
            (2, "-var a Old\n+var a New".into(), "Definition New"),
            (3, "+type T struct{}".into(), "References T"),
            (4, " type T struct {\n+\tBase\n }".into(), "Definition Base, References T"),
            (5, "-type Old struct{}\n+type New struct{}".into(), "References New, Search Old"),
            (6, in_function("+\tg()"), "Definition g"),
            (7, in_function(" \tg(\n-\t\t1,\n+\t\t2,\n \t)"), "Definition g"),
            (8, "+func g() {}".into(), "References g"),
            (9, "-func g(a int) {}\n+func g(a ...int) {}".into(), "References g"),
            (10, in_function("-\treturn a\n+\treturn a + b"), "Definition b"),
            (11, in_function("+\tn := 1"), "References n"),
            (12, "-const n = 1\n+const n = 2".into(), "Definition n, References n"),
            (13, in_function("+\tmode = \"strict\""), "Definition mode, References mode, Search strict"),
        ] {
            assert_eq!(planned(QueryPlan::Changes, "a.go", &hunk), expected, "R{rule}");
        }
    }

    #[test]
    fn the_rules_hold_in_other_languages() {
        for (path, hunk, expected) in [
            ("a.py", "-class A(B):\n+class A(C):\n     pass", "Definition C, References A"),
            (
                "A.java",
                "-class A { void f() { } }\n+class A implements I { void f() { g(); } }",
                "Definition I, References A, Definition g",
            ),
            (
                "a.ts",
                "+import { a } from './a';\n+const b = a.c(1);",
                "References a, References b, Definition a, Definition c",
            ),
            ("a.rs", "+impl Show for T {}", "Definition Show, References T, Definition T"),
        ] {
            assert_eq!(planned(QueryPlan::Changes, path, hunk), expected, "{path}");
        }
    }
}
