//! Which questions to ask about a changed file.

use std::collections::HashSet;

use precedent_diff::{FileChange, Place};

use super::LookupKind::{self, Definition, References, Search, TypeDefinition};
use super::mentions::{self, Mention, Role};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum QueryPlan {
    /// The definition and the references of every name on a changed line.
    Exhaustive,
    /// Only the definitions of those.
    Definitions,
    /// Only their references.
    References,
    /// What each kind of edit calls for.
    Changes,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Query {
    pub(super) kind: LookupKind,
    pub(super) symbol: String,
    /// In the new file, counted from 0, the column in bytes.
    pub(super) row: usize,
    pub(super) column: usize,
}

/// `old` and `new` are the whole file.
pub(super) fn queries(plan: QueryPlan, change: &FileChange, old: &str, new: &str) -> Vec<Query> {
    let [old_tree, new_tree] = [old, new].map(|text| precedent_analysis::parse(&change.path, text));
    let mut queries = Vec::new();
    for hunk in &change.hunks {
        let [mut removed, mut added] = [HashSet::new(), HashSet::new()];
        let [mut old_rows, mut new_rows] =
            [hunk.old_start().0, hunk.new_start().0].map(|it| (it as usize).saturating_sub(1)).map(|it| it..it);
        for line in hunk.lines() {
            removed.extend(matches!(line.place, Place::Removed(_)).then_some(old_rows.end));
            added.extend(matches!(line.place, Place::Added(_)).then_some(new_rows.end));
            old_rows.end += usize::from(!matches!(line.place, Place::Added(_)));
            new_rows.end += usize::from(!matches!(line.place, Place::Removed(_)));
        }
        let after = mentions::within(new_tree.as_ref(), new, &new_rows);
        let mut ask = |kinds: &[LookupKind], it: &Mention| {
            let companion = kinds.contains(&Definition).then_some(&TypeDefinition);
            let query = |&kind| Query { kind, symbol: it.name.clone(), row: it.row, column: it.column };
            queries.extend(kinds.iter().chain(companion).map(query));
        };
        let kinds: &[_] = match plan {
            QueryPlan::Exhaustive => &[Definition, References],
            QueryPlan::Definitions => &[Definition],
            QueryPlan::References => &[References],
            QueryPlan::Changes => {
                let before = mentions::within(old_tree.as_ref(), old, &old_rows);
                // An unchanged line's call or signature may go on over lines that did change.
                let same_place: HashSet<_> =
                    before.iter().map(|it| (key(it), &it.detail, removed.contains(&it.row))).collect();
                let known: HashSet<_> = before.iter().map(key).collect();
                for it in
                    after.iter().filter(|it| !same_place.contains(&(key(it), &it.detail, added.contains(&it.row))))
                {
                    ask(called_for(it, known.contains(&key(it))), it);
                    if let Role::Supertype(heir) = &it.role {
                        ask(&[References], heir);
                    }
                }
                let present: HashSet<_> = after.iter().map(key).collect();
                for gone in before.iter().filter(|it| !present.contains(&key(it))) {
                    match &gone.role {
                        // R5: a type is renamed or deleted.
                        Role::TypeDefinition => {
                            ask(&[Search], &Mention { row: new_rows.start, column: 0, ..gone.clone() })
                        }
                        // R4, for a supertype that is dropped.
                        Role::Supertype(heir) => {
                            after.iter().filter(|it| key(it) == key(heir)).for_each(|it| ask(&[References], it))
                        }
                        _ => {}
                    }
                }
                continue;
            }
        };
        after.iter().filter(|it| added.contains(&it.row) && it.role != Role::Literal).for_each(|it| ask(kinds, it));
    }
    queries
}

fn key(mention: &Mention) -> (&str, std::mem::Discriminant<Role>) {
    (&mention.name, std::mem::discriminant(&mention.role))
}

/// The change-driven rules, for a mention that is new, or that `was_there` with other details.
fn called_for(mention: &Mention, was_there: bool) -> &'static [LookupKind] {
    match mention.role {
        // R1: an import is added. R3: so is a type. R8 and R9: a function is added, or its signature changes.
        Role::Import | Role::TypeDefinition | Role::FunctionDefinition => &[References],
        // R2: a type is used. R4: a supertype changes. R6 and R7: a call is added, or its arguments change.
        // R10: a variable is used.
        Role::TypeUse | Role::Supertype(_) | Role::Call | Role::Use => &[Definition],
        // R11: a variable is declared.
        Role::Declaration if !was_there => &[References],
        // R12: its value changes.
        Role::Declaration | Role::Assignment => &[Definition, References],
        // R13: it is given a string.
        Role::Literal => &[Search],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `hunk` is a whole file as a diff. Gives the queries but for type definitions, which come with each definition.
    fn planned(plan: QueryPlan, path: &str, hunk: &str) -> String {
        let side = |other| {
            hunk.lines().filter(|it| !it.starts_with(other)).map(|it| format!("{}\n", &it[1..])).collect::<String>()
        };
        let (old, new) = (side('+'), side('-'));
        let diff = format!(
            "--- a/{path}\n+++ b/{path}\n@@ -1,{} +1,{} @@\n{hunk}\n",
            old.lines().count(),
            new.lines().count()
        );
        let all = queries(plan, &precedent_diff::parse(diff.as_bytes()).unwrap().files[0], &old, &new);
        let count = |kind| all.iter().filter(|it| it.kind == kind).count();
        assert_eq!(count(Definition), count(TypeDefinition));
        let mut named: Vec<_> = all
            .iter()
            .filter(|it| it.kind != TypeDefinition)
            .map(|it| format!("{:?} {}", it.kind, it.symbol))
            .collect();
        named.dedup();
        named.join(", ")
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
