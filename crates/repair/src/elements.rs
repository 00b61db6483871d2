//! A file's functions, types and global names.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use tree_sitter::Node;

use crate::SourceFile;

const FUNCTIONS: [&str; 6] = [
    "function_definition",
    "function_declaration",
    "method_declaration",
    "method_definition",
    "function_item",
    "constructor_declaration",
];
const TYPES: [&str; 12] = [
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
const GLOBALS: [&str; 6] = ["assignment", "var_spec", "const_spec", "const_item", "static_item", "variable_declarator"];
const MAX_NAME_BYTES: usize = 120;
/// Of types within types.
const MAX_OWNER_BYTES: usize = 400;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Element {
    /// With those of the types that it is in.
    pub(crate) name: String,
    pub(crate) lines: RangeInclusive<u32>,
    /// The last part of the name of whatever it calls. Only a function has any.
    pub(crate) calls: BTreeSet<String>,
    pub(crate) is_type: bool,
}

impl Element {
    pub(crate) fn short_name(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or_default()
    }
}

pub(crate) fn lines_of(node: Node<'_>) -> RangeInclusive<u32> {
    let (start, end) = (node.start_position(), node.end_position());
    start.row as u32 + 1..=(end.row + usize::from(end.column > 0)).max(start.row + 1) as u32
}

/// In the order of their first lines. A language without a grammar has none.
pub(crate) fn elements(source: &SourceFile) -> Vec<Element> {
    let Some(tree) = precedent_analysis::parse(&source.path, &source.text) else { return Vec::new() };
    let text = |node: Node<'_>| &source.text[node.byte_range()];
    let last_word = |node: Node<'_>| {
        let words = text(node).rsplit(|c: char| !c.is_alphanumeric() && c != '_');
        words.take(4).find(|it| !it.is_empty()).filter(|it| it.len() <= MAX_NAME_BYTES).unwrap_or_default()
    };
    // Each node, with the index of the element that it is in, and the first line of any decorators.
    let (mut found, mut open) = (Vec::<Element>::new(), vec![(tree.root_node(), None::<usize>, None)]);
    while let Some((node, mut inside, first_line)) = open.pop() {
        let (kind, field) = (node.kind(), |name| node.child_by_field_name(name));
        let is_type =
            TYPES.contains(&kind) && (field("body").is_some() || kind == "type_spec" || kind == "struct_item");
        let may_declare = inside.is_none_or(|it| found[it].is_type && found[it].name.len() < MAX_OWNER_BYTES);
        if may_declare && (is_type || FUNCTIONS.contains(&kind) || (inside.is_none() && GLOBALS.contains(&kind))) {
            let declared = std::iter::successors(field("declarator"), |it| it.child_by_field_name("declarator")).last();
            let name =
                field("name").or(declared).or(field("left")).or(field("type")).map(last_word).unwrap_or_default();
            let receiver = field("receiver").and_then(|it| it.named_child(0)?.child_by_field_name("type"));
            let receiver = receiver.and_then(|it| text(it).trim_start_matches('*').split('[').next());
            let owner = receiver.or(inside.map(|it| found[it].name.as_str()));
            let (name, lines) = (owner.map_or(name.to_owned(), |owner| format!("{owner}.{name}")), lines_of(node));
            inside = Some(found.len());
            found.push(Element {
                name,
                lines: first_line.unwrap_or(*lines.start())..=*lines.end(),
                calls: BTreeSet::new(),
                is_type,
            });
        } else if let Some((inside, callee)) = inside.zip(field("function").filter(|_| kind.starts_with("call"))) {
            found[inside].calls.insert(last_word(callee).to_owned());
        }
        let first_line = (kind == "decorated_definition").then(|| *lines_of(node).start());
        let children = Vec::from_iter(node.named_children(&mut node.walk()));
        open.extend(children.into_iter().rev().map(|child| (child, inside, first_line)));
    }
    found.retain(|it| !it.short_name().is_empty());
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sources;

    fn outline(path: &str, text: &str) -> String {
        let shown = |it: Element| {
            format!("{} {:?} {}", it.name, it.lines, Vec::from_iter(it.calls).join(" ")).trim().to_owned()
        };
        Vec::from_iter(elements(&sources(&[(path, text)])[0]).into_iter().map(shown)).join("; ")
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
