//! Whether an edit breaks a file's syntax.

use tree_sitter::Node;

use super::language::{Language, Reader};
use crate::keys;

/// What a hunk may stand in: nothing, a function, a class, a struct, a switch, a call or a literal.
const GO: [&str; 5] = ["", "func f() {", "type t struct {", "func f() { switch { case a:", "var _ = t{"];
const RUST: [&str; 4] = ["", "fn f() {", "struct S {", "fn f() { match a {"];
const SCRIPT: [&str; 4] = ["", "function f() {", "class C {", "x = {"];
const JAVA: [&str; 3] = ["", "class C {", "class C { void f() {"];
const C: [&str; 3] = ["", "void f() {", "struct s {"];

/// Whether `after` has more errors than `before`. Unless they are `whole` files, they are one side of a hunk.
///
/// A language without a grammar has none.
pub fn adds_syntax_error(path: &str, before: &[&str], after: &[&str], whole: bool) -> bool {
    let Some(mut reader) = Reader::for_path(path) else {
        let parses = |lines: &[&str]| keys::parses(path, lines, whole);
        return parses(before) && !parses(after);
    };
    let openings: &[&str] = match reader.language {
        Language::Python => &[""],
        Language::Go => &GO,
        Language::Rust => &RUST,
        Language::TypeScript | Language::Tsx | Language::JavaScript => &SCRIPT,
        Language::Java => &JAVA,
        Language::C | Language::Cpp => &C,
    };
    let mut errors = |opening: &str, lines: &[&str]| {
        let text = if whole { lines.join("\n") + "\n" } else { complete(reader.language, opening, lines) };
        let tree = reader.parse(&text);
        tree.map_or(usize::MAX, |tree| count(tree.root_node(), reader.language))
    };
    if whole {
        // Most edits are sound, and then the old text need not be parsed.
        let found = errors("", after);
        return found > 0 && found > errors("", before);
    }
    let scored: Vec<_> = openings.iter().map(|opening| (errors(opening, before), opening)).collect();
    let least = scored.iter().map(|(known, _)| *known).min();
    // The hunk may stand in any of the places that suit it equally well.
    scored.into_iter().filter(|(known, _)| Some(*known) == least).all(|(known, opening)| errors(opening, after) > known)
}

/// Puts `lines` after `opening`, opens the blocks that they leave, and closes those that they open.
fn complete(language: Language, opening: &str, lines: &[&str]) -> String {
    let mut text = format!("{opening}\n");
    if language == Language::Python {
        let mut margins = Vec::<usize>::new();
        for width in lines.iter().filter(|it| !it.trim().is_empty()).map(|it| it.len() - it.trim_start().len()) {
            margins.extend(margins.last().is_none_or(|&last| width < last).then_some(width));
        }
        margins.extend((margins.last() != Some(&0)).then_some(0));
        margins[1..].iter().rev().for_each(|&width| text += &format!("{:width$}if a:\n", ""));
    } else {
        let depths = lines.iter().flat_map(|line| line.chars()).scan(0_isize, |depth, c| {
            *depth += isize::from(c == '{') - isize::from(c == '}');
            Some(*depth)
        });
        let left = depths.min().unwrap_or(0).min(0).unsigned_abs().saturating_sub(opening.matches('{').count());
        text += &"if (a) {\n".repeat(left);
    }
    text += &(lines.join("\n") + "\n");
    if let Some(last) = lines.last().filter(|it| language == Language::Python && it.trim_end().ends_with(':')) {
        text += &format!("{} pass\n", &last[..last.len() - last.trim_start().len()]);
    }
    text.extend(super::fragment::unclosed(&text).into_iter().rev().flat_map(|closer| [closer, '\n']));
    text + if matches!(language, Language::C | Language::Cpp) { ";" } else { "" }
}

fn count(root: Node<'_>, language: Language) -> usize {
    let (is_python, mut waiting) = (language == Language::Python, vec![root]);
    // The grammars accept a statement outside a function, so that they can read snippets.
    let is_stray = |(index, node): &(usize, Node<'_>)| match (language, node.kind()) {
        (Language::Python, "return_statement") => true,
        (Language::Python, _) => *index == 0 && node.start_position().column > 0,
        (Language::Go, "package_clause") => *index > 0,
        (Language::Go, kind) => kind == "short_var_declaration" || !kind.ends_with("_declaration"),
        (Language::C | Language::Cpp | Language::Java, "if_statement" | "for_statement" | "return_statement") => true,
        (Language::Rust, kind) => kind == "let_declaration",
        _ => false,
    };
    let mut errors =
        root.named_children(&mut root.walk()).filter(|it| !it.is_extra()).enumerate().filter(is_stray).count();
    while let Some(node) = waiting.pop() {
        errors += usize::from(node.is_error() || node.is_missing() || (is_python && is_misindented(node)));
        if is_python || node.has_error() {
            waiting.extend(node.children(&mut node.walk()));
        }
    }
    errors
}

/// Python's grammar accepts an empty block, and one whose statements do not line up.
fn is_misindented(node: Node<'_>) -> bool {
    if !matches!(node.kind(), "block" | "module") {
        return false;
    }
    let mut starts: Vec<_> =
        node.named_children(&mut node.walk()).filter(|it| !it.is_extra()).map(|it| it.start_position()).collect();
    starts.dedup_by_key(|start| start.row);
    starts.windows(2).any(|pair| pair[0].column != pair[1].column) || (starts.is_empty() && node.kind() == "block")
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_new_error_counts_in_a_file_or_a_hunk() {
        for (path, whole, code, sound, broken) in [
            ("a.go", true, "package a\nfunc f() {\n\t§\n}\nfunc g() { x := }", "x := 1", "x := := 1"),
            ("a.go", false, "\t\t§\n\t}\n\tif a {\n\t\tb()", "return nil, err", "return nil,, err"),
            ("a.go", false, "\tName string `json:\"n\"`\n\t§\n}", "Size int", "Size: int"),
            ("A.java", false, "    §\n  }\n  void g() {", "int x = 1;", "int x = 1"),
            ("a.rs", false, "    §\n    b();\n}", "let x = 1;", "let x = ;"),
            ("a.py", true, "def f():\n    a()\n§\n    b()", "    if c: d()", "    if c:"),
            ("a.py", false, "        a()\n§\n    if c:", "    b()", "    b(;)"),
            ("a.go", true, "package a\n§", "var x = 1", "if x { y() }"),
            ("a.go", true, "package a\n§", "// Fine.", "package a"),
            ("a.py", true, "§", "c = 1", "    c = 1"),
            ("a.yaml", true, "a:\n  b: 1\n§", "  c: 2", "  c: d: 2"),
            ("a.json", true, "{\"a\": 1§}", ", \"b\": 2", ","),
            ("a.toml", false, "a = 1\n§", "b = 2", "b = two"),
        ] {
            let adds = |from, to| {
                let [before, after] = [from, to].map(|it| code.replace('§', it));
                super::adds_syntax_error(
                    path,
                    &before.lines().collect::<Vec<_>>(),
                    &after.lines().collect::<Vec<_>>(),
                    whole,
                )
            };
            assert!(adds(sound, broken) && !adds(broken, sound) && !adds("", sound), "{path}: {code}");
        }
    }
}
