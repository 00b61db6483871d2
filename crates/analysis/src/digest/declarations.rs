//! What a change does to a source file's declarations.
//!
//! Each side is outlined, from the whole file or from its hunks, and the two outlines are compared. Where a side is
//! only partly understood, a declaration counts as added or removed only if its own line is, and if no unexplained line
//! on the other side has its name.

use std::collections::HashSet;

use precedent_diff::Hunk;
use precedent_syntax::{Declaration, DeclarationKind, Parser, outline};
use precedent_text::identifiers;
use tree_sitter::{InputEdit, Point, Tree};

use super::hunk_outline::HunkOutline;
use super::pairing::pair_declarations;
use super::report::Report;
use super::sign::Sign;
use crate::file::ChangedFile;
use crate::side::{Side, SideLine, row_of};
use crate::versions::FullText;

/// The changes to a file's declarations.
pub(super) struct DeclarationChanges {
    /// One line for each change, those that callers can notice first.
    pub(super) lines: Vec<String>,
    /// Whether the file has changed lines that none of these explains.
    pub(super) has_unexplained_lines: bool,
}

/// What is known of the declarations on one side.
struct SideOutline<'a> {
    declarations: Vec<Declaration>,
    /// Whether a declaration that is not among them surely does not exist.
    is_complete: bool,
    /// The rows that the diff adds or removes.
    changed_rows: HashSet<usize>,
    /// The identifiers on the changed lines that are neither a declaration nor known to be inside one.
    unexplained_identifiers: HashSet<&'a str>,
}

/// Compares the declarations of the two sides. Returns `None` if the file cannot be parsed.
pub(super) fn compare(file: &ChangedFile) -> Option<DeclarationChanges> {
    let mut parser = Parser::for_path(&file.change.path)?;
    let hunks = &file.change.hunks;
    let mut edited_bodies = Vec::new();
    let mut has_unexplained_lines = false;
    let [old, new] = if let Some(full_text) = &file.full_text {
        outline_whole_files(&mut parser, file, full_text)?
    } else {
        Side::BOTH.map(|side| {
            let HunkOutline { declarations, edited, unexplained_lines } = HunkOutline::read(&mut parser, hunks, side);
            edited_bodies.extend(edited);
            has_unexplained_lines |= !unexplained_lines.is_empty();
            SideOutline::partial(file, side, declarations, |line| unexplained_lines.contains(&line.number))
        })
    };

    let mut report = Report::default();
    for pair in pair_declarations(&old.declarations, &new.declarations) {
        match (pair.old, pair.new) {
            (Some(before), Some(after)) => report.add_change(before, after),
            (Some(removed), None) if old.surely_has_alone(removed, &new) => {
                report.add_one_sided(Sign::Removed, removed)
            }
            (None, Some(added)) if new.surely_has_alone(added, &old) => report.add_one_sided(Sign::Added, added),
            _ => has_unexplained_lines = true,
        }
    }
    for declaration in edited_bodies.iter().filter(|declaration| declaration.kind != DeclarationKind::Import) {
        report.add_edited_body(declaration);
    }
    Some(DeclarationChanges { lines: report.into_lines(), has_unexplained_lines })
}

/// Returns the outlines of the old and the new file. Only the changed parts of the new one are parsed again.
fn outline_whole_files<'a>(
    parser: &mut Parser,
    file: &'a ChangedFile,
    full_text: &FullText,
) -> Option<[SideOutline<'a>; 2]> {
    let side_outline = |side: Side, tree: &Tree| {
        let declarations = outline(tree, full_text.side(side));
        if tree.root_node().has_error() {
            // In a file with errors, any line may have been misread.
            SideOutline::partial(file, side, declarations, |_| true)
        } else {
            SideOutline { is_complete: true, ..SideOutline::partial(file, side, declarations, |_| false) }
        }
    };
    let mut tree = parser.parse(&full_text.old)?;
    let old = side_outline(Side::Old, &tree);
    record_edits(&mut tree, full_text, &file.change.hunks);
    let new = side_outline(Side::New, &parser.reparse(&full_text.new, &tree)?);
    Some([old, new])
}

/// Tells the old version's tree which lines the hunks replace.
fn record_edits(tree: &mut Tree, full_text: &FullText, hunks: &[Hunk]) {
    let old_starts = line_starts(&full_text.old);
    let new_starts = line_starts(&full_text.new);
    let offset_of = |starts: &[usize], row: usize| starts[row.min(starts.len() - 1)];
    for hunk in hunks {
        let old_rows = Side::Old.rows(hunk);
        let new_rows = Side::New.rows(hunk);
        // The earlier hunks have been recorded, so this one starts where it does in the new text.
        let start_byte = offset_of(&new_starts, new_rows.start);
        let old_length = offset_of(&old_starts, old_rows.end) - offset_of(&old_starts, old_rows.start);
        tree.edit(&InputEdit {
            start_byte,
            old_end_byte: start_byte + old_length,
            new_end_byte: offset_of(&new_starts, new_rows.end),
            start_position: Point::new(new_rows.start, 0),
            old_end_position: Point::new(new_rows.start + old_rows.len(), 0),
            new_end_position: Point::new(new_rows.end, 0),
        });
    }
}

fn line_starts(text: &str) -> Vec<usize> {
    [0].into_iter().chain(text.match_indices('\n').map(|(offset, _)| offset + 1)).collect()
}

impl<'a> SideOutline<'a> {
    /// Returns an outline that may lack declarations. `is_unexplained` picks the changed lines that were not
    /// understood.
    fn partial(
        file: &'a ChangedFile,
        side: Side,
        declarations: Vec<Declaration>,
        is_unexplained: impl Fn(&SideLine<'_>) -> bool,
    ) -> Self {
        let unexplained = file.changed_lines(side).filter(|line| is_unexplained(line));
        Self {
            declarations,
            is_complete: false,
            changed_rows: file.changed_lines(side).map(|line| row_of(line.number)).collect(),
            unexplained_identifiers: unexplained.flat_map(|line| identifiers(line.text)).collect(),
        }
    }

    /// Returns whether `declaration`, which is on this side and was not found on the `other`, surely is not there.
    fn surely_has_alone(&self, declaration: &Declaration, other: &SideOutline<'_>) -> bool {
        if other.is_complete {
            return true;
        }
        let is_on_changed_line = declaration.rows.clone().any(|row| self.changed_rows.contains(&row));
        let without_module = declaration.name.split(" from ").next().unwrap_or_default();
        let short_name = identifiers(without_module).last();
        is_on_changed_line && short_name.is_none_or(|name| !other.unexplained_identifiers.contains(name))
    }
}
