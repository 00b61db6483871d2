//! Static slices of Python and Go code: the lines that some seed lines depend on, and those that depend on them.
//!
//! A statement depends on the statement that decides whether it runs, and on the writes to each name that it reads. A
//! write reaches every later read in its function, and every read in a loop that the two share. A write at the top
//! level reaches every function. A slice therefore errs on the large side.

use std::collections::BTreeSet;

use tree_sitter::Node;

use crate::elements::lines_of;
use crate::source::SourceFile;

/// The most statements that are considered. A larger slice is of no use, and takes quadratic time to find.
const MAX_STATEMENTS: usize = 2000;
const BRANCH_KINDS: [&str; 4] = ["elif_clause", "else_clause", "except_clause", "finally_clause"];
const FUNCTION_KINDS: [&str; 3] = ["function_definition", "function_declaration", "method_declaration"];
const LOOP_KINDS: [&str; 2] = ["for_statement", "while_statement"];
const INCREMENT_KINDS: [&str; 2] = ["inc_statement", "dec_statement"];

/// A simple statement, or the head of a compound one. Other statements are referred to by their index.
#[derive(Default)]
struct Statement<'a> {
    lines: BTreeSet<u32>,
    writes: BTreeSet<&'a str>,
    reads: BTreeSet<&'a str>,
    /// The enclosing statement, which decides whether this one runs.
    parent: Option<usize>,
    outermost_loop: Option<usize>,
    outermost_function: Option<usize>,
}

/// What happens to the names in a node.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Read,
    Write,
}

/// A node that is still to be searched for statements and names.
struct PendingNode<'tree> {
    node: Node<'tree>,
    /// The index of the innermost statement that contains the node.
    statement: Option<usize>,
    access: Access,
}

/// Returns the lines of the slice through `seeds`, which includes the seeds themselves.
pub(crate) fn slice(source: &SourceFile, seeds: &BTreeSet<u32>) -> BTreeSet<u32> {
    let Some(tree) = precedent_syntax::parse(&source.path, &source.text) else { return seeds.clone() };
    let statements = statements(tree.root_node(), &source.text);
    let start: Vec<_> = (0..statements.len()).filter(|&index| !statements[index].lines.is_disjoint(seeds)).collect();
    let is_in_scope = |&index: &usize| {
        let function = statements[index].outermost_function;
        function.is_none() || start.iter().any(|&seed| statements[seed].outermost_function == function)
    };
    let scope: Vec<_> = (0..statements.len()).filter(is_in_scope).take(MAX_STATEMENTS).collect();

    let causes = reachable(&start, &scope, |reached, other| affects(&statements, other, reached));
    let effects = reachable(&start, &scope, |reached, other| affects(&statements, reached, other));
    let lines = causes.union(&effects).flat_map(|&index| &statements[index].lines);
    lines.chain(seeds).copied().collect()
}

/// Returns `start`, and every statement of `scope` that a chain of links leads to.
fn reachable(start: &[usize], scope: &[usize], is_linked: impl Fn(usize, usize) -> bool) -> BTreeSet<usize> {
    let mut reached: BTreeSet<_> = start.iter().copied().collect();
    let mut pending = start.to_vec();
    while let Some(current) = pending.pop() {
        for &other in scope {
            if is_linked(current, other) && reached.insert(other) {
                pending.push(other);
            }
        }
    }
    reached
}

/// Returns whether the statement `to` depends directly on the statement `from`.
fn affects(statements: &[Statement<'_>], from: usize, to: usize) -> bool {
    let cause = &statements[from];
    let effect = &statements[to];
    // A function's head does not control its body, or every slice would be the whole function.
    let controls = effect.parent == Some(from) && cause.outermost_function != Some(from);
    let shares_loop = cause.outermost_loop.is_some() && cause.outermost_loop == effect.outermost_loop;
    let runs_before = if cause.outermost_function == effect.outermost_function {
        from < to || shares_loop
    } else {
        cause.outermost_function.is_none()
    };
    controls || (runs_before && !cause.writes.is_disjoint(&effect.reads))
}

/// Returns the statements under `root`, in document order.
///
/// This keeps a stack of its own, because a node that is both read and written is searched twice.
fn statements<'a>(root: Node<'_>, text: &'a str) -> Vec<Statement<'a>> {
    let mut statements = Vec::<Statement<'a>>::new();
    let mut pending = vec![PendingNode { node: root, statement: None, access: Access::Read }];
    while let Some(PendingNode { node, mut statement, mut access }) = pending.pop() {
        if is_statement(node.kind()) {
            statements.push(new_statement(node, statement, &statements));
            statement = Some(statements.len() - 1);
            access = if INCREMENT_KINDS.contains(&node.kind()) { Access::Write } else { Access::Read };
        }
        if let Some(index) = statement
            && is_variable(node, text)
        {
            let Statement { lines, writes, reads, .. } = &mut statements[index];
            lines.insert(*lines_of(node).start());
            let names = if access == Access::Write { writes } else { reads };
            names.insert(&text[node.byte_range()]);
            continue;
        }
        let children = child_accesses(node, access).into_iter().rev();
        pending.extend(children.map(|(node, access)| PendingNode { node, statement, access }));
    }
    statements
}

fn is_statement(kind: &str) -> bool {
    kind.ends_with("_statement")
        || kind.ends_with("_case")
        || (kind.ends_with("_declaration") && kind != "parameter_declaration")
        || BRANCH_KINDS.contains(&kind)
        || FUNCTION_KINDS.contains(&kind)
}

/// Builds the statement that will follow the `earlier` ones.
fn new_statement<'a>(node: Node<'_>, parent: Option<usize>, earlier: &[Statement<'_>]) -> Statement<'a> {
    let enclosing = parent.map(|index| &earlier[index]);
    let itself_if_among = |kinds: &[&str]| kinds.contains(&node.kind()).then_some(earlier.len());
    Statement {
        lines: [*lines_of(node).start()].into(),
        parent,
        outermost_loop: enclosing.and_then(|outer| outer.outermost_loop).or(itself_if_among(&LOOP_KINDS)),
        outermost_function: enclosing.and_then(|outer| outer.outermost_function).or(itself_if_among(&FUNCTION_KINDS)),
        ..Statement::default()
    }
}

/// Returns whether `node` is an identifier, or a field of Python's `self`, which is tracked like a variable.
fn is_variable(node: Node<'_>, text: &str) -> bool {
    match node.kind() {
        "identifier" => true,
        "attribute" => text[node.byte_range()].strip_prefix("self.").is_some_and(|field| !field.contains('.')),
        _ => false,
    }
}

/// Returns the children of `node` with what happens to each. One that is both written and read comes twice.
fn child_accesses(node: Node<'_>, inherited: Access) -> Vec<(Node<'_>, Access)> {
    use Access::{Read, Write};

    let kind = node.kind();
    let is_increment = INCREMENT_KINDS.contains(&kind);
    let is_operation = kind.starts_with("binary_") || kind.starts_with("boolean_");
    let is_compound_assignment = kind.contains("assignment")
        && node.child_by_field_name("operator").is_some_and(|operator| operator.kind() != "=");
    let is_whole_statement = || node.parent().is_some_and(|parent| parent.kind() == "expression_statement");

    let mut children = Vec::new();
    for (index, child) in node.children(&mut node.walk()).enumerate() {
        let accesses: &[Access] = match node.field_name_for_child(index as u32) {
            Some("attribute" | "field") => &[],
            Some("name") if kind == "keyword_argument" => &[],
            Some("left") if is_compound_assignment => &[Write, Read],
            Some("left") if !is_operation => &[Write],
            Some("name" | "alias" | "parameters" | "receiver") => &[Write],
            // A method that is called for its effect changes its object.
            Some("function") if child.child_count() > 0 && is_whole_statement() => &[Write, Read],
            Some("function" | "subscript" | "index" | "arguments" | "type" | "body") => &[Read],
            _ if is_increment => &[Write, Read],
            _ => &[inherited],
        };
        children.extend(accesses.iter().map(|&access| (child, access)));
    }
    children
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::sources;

    /// Checks the slice of a file whose seed is marked `!`, and whose other lines of the slice are marked `+`.
    fn check(path: &str, marked_lines: &[&str]) {
        let marked_with = |marks: &[char]| -> BTreeSet<u32> {
            (1..).zip(marked_lines).filter(|(_, line)| line.starts_with(marks)).map(|(number, _)| number).collect()
        };
        let text: String = marked_lines.iter().map(|line| format!("{}\n", &line[1..])).collect();
        let source = sources(&[(path, &text)]).remove(0);
        assert_eq!(slice(&source, &marked_with(&['!'])), marked_with(&['!', '+']));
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
