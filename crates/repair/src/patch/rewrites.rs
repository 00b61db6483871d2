//! Reading an answer that only writes a function out again, as a small model's often does.

use std::collections::BTreeMap;

use super::blocks::Block;
use super::matching::indentation;
use crate::elements::{Element, elements};
use crate::source::SourceFile;

/// Returns a block for each function or global of `source` that one of `code_blocks` defines again.
///
/// The name must fit exactly one element of the source. If there are several new versions, the last one counts.
pub(super) fn rewritten_functions<'a>(source: &'a SourceFile, code_blocks: &'a [String]) -> Vec<Block<'a>> {
    let outline = elements(source);
    let mut blocks_by_line = BTreeMap::new();
    for code in code_blocks {
        let rewritten = elements(&SourceFile { path: source.path.clone(), text: code.clone() });
        for new in rewritten.iter().filter(|element| !element.is_type) {
            let Some(old) = only_element_named(&new.name, &outline) else { continue };
            let replace = new.lines_in(code);
            let search = outdent_like(old.lines_in(&source.text), replace[0]);
            let block = Block { path: Some(&source.path), search, replace, line_hint: None };
            blocks_by_line.insert(*old.lines.start(), block);
        }
    }
    blocks_by_line.into_values().collect()
}

fn only_element_named<'a>(name: &str, outline: &'a [Element]) -> Option<&'a Element> {
    let mut namesakes = outline.iter().filter(|element| element.name == name || element.short_name() == name);
    let first = namesakes.next()?;
    namesakes.next().is_none().then_some(first)
}

/// Shifts the old `lines` left to the indentation of their new version's first line.
///
/// The block then looks as if the model had quoted them there, so that matching indents the new version like the old.
fn outdent_like<'a>(lines: Vec<&'a str>, new_first_line: &str) -> Vec<&'a str> {
    let shift = indentation(lines[0]).len().saturating_sub(indentation(new_first_line).len());
    let outdent = |line: &'a str| line.get(shift..).filter(|rest| rest.trim() == line.trim()).unwrap_or(line);
    lines.into_iter().map(outdent).collect()
}
