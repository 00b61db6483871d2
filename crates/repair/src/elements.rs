//! Listing a file's elements: its functions, types and global variables.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use precedent_syntax::{Visit, Walk};
use precedent_text::is_identifier_char;
use tree_sitter::Node;

use crate::source::SourceFile;

const FUNCTION_KINDS: [&str; 6] = [
    "function_definition",
    "function_declaration",
    "method_declaration",
    "method_definition",
    "function_item",
    "constructor_declaration",
];
const TYPE_KINDS: [&str; 12] = [
    "class_definition",
    "class_declaration",
    "class_specifier",
    "interface_declaration",
    "enum_declaration",
    "type_spec",
    "struct_item",
    "struct_specifier",
    "enum_item",
    "trait_item",
    "impl_item",
    "mod_item",
];
const GLOBAL_KINDS: [&str; 6] =
    ["assignment", "var_spec", "const_spec", "const_item", "static_item", "variable_declarator"];
const MAX_NAME_BYTES: usize = 120;
/// The length of a qualified name at which a type's members are not listed. This bounds the nesting of types.
const MAX_OWNER_BYTES: usize = 400;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Element {
    /// The name, qualified by the types that the element is in, as in `Cart.total`.
    pub(crate) name: String,
    /// The element's lines, including its decorators.
    pub(crate) lines: RangeInclusive<u32>,
    /// The unqualified names of the functions that the element calls.
    pub(crate) calls: BTreeSet<String>,
    pub(crate) is_type: bool,
}

impl Element {
    /// Returns the name without its qualifiers.
    pub(crate) fn short_name(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or_default()
    }

    /// Returns the element's lines of `text`.
    pub(crate) fn lines_in<'a>(&self, text: &'a str) -> Vec<&'a str> {
        text.lines().take(*self.lines.end() as usize).skip(*self.lines.start() as usize - 1).collect()
    }
}

/// Returns the lines of `node`, counted from 1. A node that ends with a line feed does not reach the next line.
pub(crate) fn lines_of(node: Node<'_>) -> RangeInclusive<u32> {
    let first = node.start_position().row + 1;
    let end = node.end_position();
    let last = end.row + usize::from(end.column > 0);
    first as u32..=last.max(first) as u32
}

/// Returns the elements of `source`, in the order of their first lines. A language without a grammar has none.
pub(crate) fn elements(source: &SourceFile) -> Vec<Element> {
    let Some(tree) = precedent_syntax::parse(&source.path, &source.text) else { return Vec::new() };
    let mut elements = Vec::<Element>::new();
    // For each ancestor of the current node, this holds the index of the innermost element that contains it.
    let mut owners = Vec::<Option<usize>>::new();
    let mut walk = Walk::named(tree.root_node());
    while let Some(Visit { node, depth, .. }) = walk.next() {
        owners.truncate(depth);
        let owner_index = owners.last().copied().flatten();
        let owner = owner_index.map(|index| &elements[index]);
        if is_element(node, owner) {
            let element = Element {
                name: qualified_name(node, owner, &source.text),
                lines: lines_with_decorators(walk.path()),
                calls: BTreeSet::new(),
                is_type: is_type(node),
            };
            owners.push(Some(elements.len()));
            elements.push(element);
            continue;
        }
        owners.push(owner_index);
        if let Some(index) = owner_index
            && node.kind().starts_with("call")
            && let Some(callee) = node.child_by_field_name("function")
        {
            elements[index].calls.insert(last_identifier(callee, &source.text).to_owned());
        }
    }
    elements.retain(|element| !element.short_name().is_empty());
    elements
}

/// Returns whether `node` defines an element. What a function or a global defines within itself does not count.
fn is_element(node: Node<'_>, owner: Option<&Element>) -> bool {
    let is_type_or_function = is_type(node) || FUNCTION_KINDS.contains(&node.kind());
    match owner {
        None => is_type_or_function || GLOBAL_KINDS.contains(&node.kind()),
        Some(owner) => is_type_or_function && owner.is_type && owner.name.len() < MAX_OWNER_BYTES,
    }
}

/// Returns whether `node` defines a type. In most grammars, a type without a body is only referred to.
fn is_type(node: Node<'_>) -> bool {
    TYPE_KINDS.contains(&node.kind())
        && (node.child_by_field_name("body").is_some() || matches!(node.kind(), "type_spec" | "struct_item"))
}

fn qualified_name(node: Node<'_>, owner: Option<&Element>, text: &str) -> String {
    let field = |name| node.child_by_field_name(name);
    // C nests a function's name within a declarator for each pointer and parameter list.
    let declarator = std::iter::successors(field("declarator"), |outer| outer.child_by_field_name("declarator")).last();
    let name_node = field("name").or(declarator).or(field("left")).or(field("type"));
    let name = name_node.map_or("", |name_node| last_identifier(name_node, text));
    match receiver_type(node, text).or(owner.map(|owner| owner.name.as_str())) {
        Some(qualifier) => format!("{qualifier}.{name}"),
        None => name.to_owned(),
    }
}

/// Returns the name of the type that a Go method belongs to, without a pointer or type parameters.
fn receiver_type<'a>(method: Node<'_>, text: &'a str) -> Option<&'a str> {
    let parameter = method.child_by_field_name("receiver")?.named_child(0)?;
    let written = &text[parameter.child_by_field_name("type")?.byte_range()];
    written.trim_start_matches('*').split('[').next()
}

/// Returns the identifier that ends `node`, before at most three signs, or else an empty string.
fn last_identifier<'a>(node: Node<'_>, text: &'a str) -> &'a str {
    let mut last_parts = text[node.byte_range()].rsplit(|c| !is_identifier_char(c)).take(4);
    last_parts.find(|part| !part.is_empty()).filter(|name| name.len() <= MAX_NAME_BYTES).unwrap_or_default()
}

/// Returns the lines of the last node of `path`, from its first decorator on.
fn lines_with_decorators(path: &[Visit<'_>]) -> RangeInclusive<u32> {
    let lines = lines_of(path[path.len() - 1].node);
    match path {
        [.., parent, _] if parent.node.kind() == "decorated_definition" => {
            *lines_of(parent.node).start()..=*lines.end()
        }
        _ => lines,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::sources;

    fn outline(path: &str, text: &str) -> String {
        let describe = |element: Element| {
            let calls = Vec::from_iter(element.calls).join(" ");
            format!("{} {:?} {calls}", element.name, element.lines).trim().to_owned()
        };
        let described: Vec<_> = elements(&sources(&[(path, text)])[0]).into_iter().map(describe).collect();
        described.join("; ")
    }

    #[test]
    fn elements_have_their_owners_their_lines_and_their_calls() {
        let python =
            "LIMIT = 3\nclass A:\n    @cached\n    def f(self):\n        def inner(): g()\n        x = self.h(1)\n";
        assert_eq!(outline("a.py", python), "LIMIT 1..=1; A 2..=6; A.f 3..=6 g h");
        let go = "package a\ntype S[T any] struct{}\nfunc (s *S[T]) Run() {\n\tvar x = fmt.Sprint(load())\n}\n";
        assert_eq!(outline("a.go", go), "S 2..=2; S.Run 3..=5 Sprint load");
        assert_eq!(outline("a.c", "static int *f(int x) {\n  return g(x);\n}\n"), "f 1..=3 g");
    }
}
