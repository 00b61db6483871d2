//! A static slice of a Python or Go function: the lines that bear on some, and those that they bear on.
//!
//! A write reaches every later read of its name, and every read in a loop that they share. So a slice errs on the large side.

use std::collections::BTreeSet;

use tree_sitter::Node;

use crate::SourceFile;
use crate::elements::lines_of;

/// Beyond this, a slice is of no use and slow to find.
const MAX_STATEMENTS: usize = 2000;
const BRANCHES: [&str; 4] = ["elif_clause", "else_clause", "except_clause", "finally_clause"];
const FUNCTIONS: [&str; 3] = ["function_definition", "function_declaration", "method_declaration"];

/// A simple statement, or the head of a compound one.
#[derive(Default)]
struct Statement<'a> {
    lines: BTreeSet<u32>,
    writes: BTreeSet<&'a str>,
    reads: BTreeSet<&'a str>,
    /// The one that decides whether it runs.
    head: Option<usize>,
    /// The outermost that it is in.
    cycle: Option<usize>,
    function: Option<usize>,
}

fn statements<'a>(root: Node<'_>, text: &'a str) -> Vec<Statement<'a>> {
    let (mut found, mut open) = (Vec::<Statement<'a>>::new(), vec![(root, None::<usize>, false)]);
    while let Some((node, mut inside, mut is_written)) = open.pop() {
        let kind = node.kind();
        let is_declaration = kind.ends_with("_declaration") && kind != "parameter_declaration";
        if kind.ends_with("_statement")
            || kind.ends_with("_case")
            || is_declaration
            || BRANCHES.contains(&kind)
            || FUNCTIONS.contains(&kind)
        {
            let (own, head) = (found.len(), inside.map(|it| &found[it]));
            let cycle =
                head.and_then(|it| it.cycle).or(["for_statement", "while_statement"].contains(&kind).then_some(own));
            let function = head.and_then(|it| it.function).or(FUNCTIONS.contains(&kind).then_some(own));
            found.push(Statement {
                lines: [*lines_of(node).start()].into(),
                head: inside,
                cycle,
                function,
                ..Statement::default()
            });
            (inside, is_written) = (Some(own), ["inc_statement", "dec_statement"].contains(&kind));
        }
        let is_own_field =
            kind == "attribute" && text[node.byte_range()].strip_prefix("self.").is_some_and(|it| !it.contains('.'));
        if let Some(statement) = inside.map(|it| &mut found[it]).filter(|_| kind == "identifier" || is_own_field) {
            statement.lines.insert(*lines_of(node).start());
            if is_written { &mut statement.writes } else { &mut statement.reads }.insert(&text[node.byte_range()]);
            continue;
        }
        let operator = node.child_by_field_name("operator").map(|it| it.kind());
        let is_update = ["inc_statement", "dec_statement"].contains(&kind)
            || (kind.contains("assignment") && operator.is_some_and(|it| it != "="));
        let mut cursor = node.walk();
        let mut children = Vec::new();
        for (index, child) in node.children(&mut cursor).enumerate() {
            let (is_target, is_read_too) = match node.field_name_for_child(index as u32) {
                Some("attribute" | "field") => continue,
                Some("name") if kind == "keyword_argument" => continue,
                Some("left") if !["binary_", "boolean_"].iter().any(|it| kind.starts_with(it)) => (true, is_update),
                Some("name" | "alias" | "parameters" | "receiver") => (true, false),
                Some("subscript" | "index" | "arguments" | "type" | "body") => (false, false),
                // A method that is called for its effect changes its object.
                Some("function") => (
                    child.child_count() > 0 && node.parent().is_some_and(|it| it.kind() == "expression_statement"),
                    true,
                ),
                _ => (is_written, is_update && !kind.contains("assignment")),
            };
            children.push((child, inside, is_target));
            children.extend((is_target && is_read_too).then_some((child, inside, false)));
        }
        open.extend(children.into_iter().rev());
    }
    found
}

/// It holds `seeds` too.
pub(crate) fn slice(source: &SourceFile, seeds: &BTreeSet<u32>) -> BTreeSet<u32> {
    let Some(tree) = precedent_analysis::parse(&source.path, &source.text) else { return seeds.clone() };
    let all = statements(tree.root_node(), &source.text);
    let start = Vec::from_iter((0..all.len()).filter(|&it| !all[it].lines.is_disjoint(seeds)));
    let is_in_scope =
        |it: &usize| all[*it].function.is_none() || start.iter().any(|&seed| all[seed].function == all[*it].function);
    let scope = Vec::from_iter((0..all.len()).filter(is_in_scope).take(MAX_STATEMENTS));
    let bears_on = |a: usize, b: usize| {
        let (from, to) = (&all[a], &all[b]);
        let reaches = (from.function == to.function && (a < b || (from.cycle.is_some() && from.cycle == to.cycle)))
            || (from.function.is_none() && to.function.is_some());
        (to.head == Some(a) && from.function != Some(a)) || (reaches && !from.writes.is_disjoint(&to.reads))
    };
    let mut lines = seeds.clone();
    for is_forward in [false, true] {
        let (mut reached, mut open) = (BTreeSet::from_iter(start.clone()), start.clone());
        while let Some(it) = open.pop() {
            lines.extend(&all[it].lines);
            let linked =
                scope.iter().filter(|&&other| if is_forward { bears_on(it, other) } else { bears_on(other, it) });
            open.extend(linked.filter(|&&other| reached.insert(other)));
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sources;

    /// The seed is marked `!`, and the other lines of its slice `+`.
    fn check(path: &str, marked: &[&str]) {
        let with =
            |marks: &[char]| BTreeSet::from_iter((1..).zip(marked).filter(|it| it.1.starts_with(marks)).map(|it| it.0));
        let text: String = marked.iter().map(|line| format!("{}\n", &line[1..])).collect();
        assert_eq!(slice(&sources(&[(path, &text)])[0], &with(&['!'])), with(&['!', '+']));
    }

    #[test]
    fn a_slice_has_causes_conditions_and_effects_and_nothing_beside_them() {
        check(
            "a.py",
            &[
                "+RATE = 2",
                " OTHER = 3",
                "+def f(items):",
                "+    total = 0",
                "     count = 0",
                "+    for item in items:",
                "         count += 1",
                "+        if item.ok:",
                "!            total += item.price * RATE",
                "+    out.append(total)",
                "     log(count, total=1)",
                "+    return out",
                " def g(total):",
                "     return total",
            ],
        );
        check(
            "a.go",
            &[
                " package a",
                "+func f(n int) int {",
                "+\tsum, step := 0, 1",
                " \tname := \"x\"",
                "+\tfor i := 0; i < n; i++ {",
                "!\t\tsum = sum + step",
                "+\t\tstep++",
                " \t}",
                " \tprintln(name)",
                "+\treturn sum",
                " }",
            ],
        );
    }
}
