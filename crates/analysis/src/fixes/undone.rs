//! Finding where a change undoes a past bug fix.
//!
//! Most changes that touch a fix's lines move them, rewrite them or delete the whole feature, and none of those brings
//! the bug back. So a fix counts as undone only if it was small, and if at least half of it is reversed line for line,
//! in its place, with nothing in its stead.

use std::collections::{HashMap, HashSet};

use precedent_diff::{Change, ChangeSet, FileChange, LinePosition};
use precedent_domain::{Anchor, Fix, UndoneFix};
use precedent_text::identifiers;

use super::edits::{CodeLine, Edit, edits, without};
use crate::classify::FileKind;

/// The most lines of code that a fix may change. Any one part of a larger commit says little about its bug.
const MAX_FIX_LINES: usize = 40;
/// The most other lines that may be removed in the same edit. More are a rewrite, or the end of the feature.
const MAX_OTHER_REMOVED_LINES: usize = 3;
/// The most lines of a fix's edit that a finding shows, on each side.
const MAX_SHOWN_LINES: usize = 40;

/// A commit that fixed a bug. Its files have the paths that they have at the end of the change under review.
#[derive(Debug, Clone)]
pub struct PastFix {
    pub commit: String,
    pub message: String,
    pub files: Vec<FileChange>,
}

/// Whether a bug can be fixed in the file at `path`, as it cannot in a test or a document.
pub fn may_hold_fix(path: &str) -> bool {
    matches!(FileKind::from_path(path), FileKind::Source | FileKind::Config)
}

/// The edits of the change under review.
struct ChangeEdits<'a> {
    by_path: HashMap<&'a str, Vec<Edit<'a>>>,
    /// The keys of the lines that the change adds anywhere, and of those that it removes.
    added: HashSet<String>,
    removed: HashSet<String>,
}

/// Returns one place for each of `fixes` that `change` undoes. Of several fixes of one line, the first is reported.
pub fn find_undone_fixes(change: &ChangeSet, fixes: &[PastFix]) -> Vec<UndoneFix> {
    let change = ChangeEdits::new(change);
    let mut places = HashSet::new();
    let undone =
        fixes.iter().filter_map(|fix| change.find_undoing(fix)).filter(|undone| undone.size() <= UndoneFix::MAX_BYTES);
    let distinct = undone.filter(|undone| places.insert((undone.path.clone(), undone.line, undone.near_line)));
    distinct.take(UndoneFix::MAX_PER_REVIEW).collect()
}

impl<'a> ChangeEdits<'a> {
    fn new(change: &'a ChangeSet) -> Self {
        let mut all = Self { by_path: HashMap::new(), added: HashSet::new(), removed: HashSet::new() };
        for file in change.files.iter().filter(|file| may_hold_fix(&file.path)) {
            let edits = edits(file);
            for edit in &edits {
                all.added.extend(edit.added.iter().map(|line| line.key.clone()));
                all.removed.extend(edit.removed.iter().map(|line| line.key.clone()));
            }
            if file.change != Change::Deleted {
                all.by_path.insert(&file.path, edits);
            }
        }
        all
    }

    fn find_undoing(&self, fix: &PastFix) -> Option<UndoneFix> {
        let files = fix.files.iter().filter(|file| may_hold_fix(&file.path));
        let fix_edits: Vec<_> = files.flat_map(|file| edits(file).into_iter().map(|edit| (&file.path, edit))).collect();
        let fix_size: usize = fix_edits.iter().map(|(_, edit)| edit.size()).sum();
        if fix_size > MAX_FIX_LINES {
            return None;
        }

        let mut reversed = Vec::new();
        for (path, fixed) in fix_edits.iter().filter(|(_, fixed)| !self.moves(fixed)) {
            let edit = self.by_path.get(path.as_str()).into_iter().flatten().find(|edit| reverses(edit, fixed));
            reversed.extend(edit.map(|edit| (*path, fixed, edit)));
        }
        let reversed_size: usize = reversed.iter().map(|(_, fixed, _)| fixed.size()).sum();
        let &(path, fixed, edit) = reversed.first().filter(|_| 2 * reversed_size >= fix_size)?;

        let put_back = edit.added.iter().find(|line| fixed.removed.iter().any(|removed| removed.key == line.key));
        let taken_out = edit.removed.iter().find(|line| fixed.added.iter().any(|added| added.key == line.key));
        let line = put_back.or(taken_out)?.line;
        let anchor = Anchor::at(line.place)?;
        Some(UndoneFix {
            path: path.clone(),
            line: anchor.number(),
            side: anchor.side(),
            near_line: put_back.is_none().then_some(edit.near_line),
            code: line.code().to_owned(),
            commit: fix.commit.clone(),
            message: fix.message.clone(),
            edit: Fix {
                old: text(fixed, |place| place.old_line().is_some()),
                new: text(fixed, |place| place.new_line().is_some()),
            },
        })
    }

    /// Whether the change has the fix's code somewhere else, judged by its longest line, or brings the old code from there.
    fn moves(&self, fixed: &Edit<'_>) -> bool {
        let is_among = |lines: &[CodeLine<'_>], keys: &HashSet<String>| {
            lines.iter().max_by_key(|line| line.key.len()).is_some_and(|longest| keys.contains(&longest.key))
        };
        is_among(&fixed.added, &self.added) || is_among(&fixed.removed, &self.removed)
    }
}

/// Whether `edit` removes all that `fixed` added and adds all that it removed, in the same place and with no stand-in.
fn reverses(edit: &Edit<'_>, fixed: &Edit<'_>) -> bool {
    if edit.removed.len() > fixed.added.len() + MAX_OTHER_REMOVED_LINES
        || !without(&fixed.added, &edit.removed).is_empty()
        || !without(&fixed.removed, &edit.added).is_empty()
    {
        return false;
    }
    let other_removed = without(&edit.removed, &fixed.added);
    let other_added = without(&edit.added, &fixed.removed);
    let is_same = |one: &Option<CodeLine<'_>>, other: &Option<CodeLine<'_>>| {
        one.as_ref().zip(other.as_ref()).is_some_and(|(one, other)| one.key == other.key)
    };
    let same_neighbours =
        usize::from(is_same(&edit.above, &fixed.above)) + usize::from(is_same(&edit.below, &fixed.below));
    let needed_neighbours = match (other_removed.is_empty(), other_added.is_empty()) {
        // Several lines that are reversed exactly are no accident, even if the code around them has changed since.
        (true, true) => usize::from(fixed.size() == 1),
        // The code that the fix protected may be going too.
        (false, true) => 2,
        (_, false) => 1,
    };
    same_neighbours >= needed_neighbours && !has_stand_in(fixed, &other_removed, &other_added)
}

/// Whether the other lines of an edit gain a name that the fix used, and so may do its job in other words.
fn has_stand_in(fixed: &Edit<'_>, removed: &[&CodeLine<'_>], added: &[&CodeLine<'_>]) -> bool {
    let uses = |lines: &[&CodeLine<'_>], name: &str| {
        lines
            .iter()
            .flat_map(|line| identifiers(line.line.text))
            .filter(|other| other.eq_ignore_ascii_case(name))
            .count()
    };
    let mut names = fixed.added.iter().flat_map(|line| identifiers(line.line.text));
    names.any(|name| uses(added, name) > uses(removed, name))
}

/// Returns one side of an edit.
fn text(edit: &Edit<'_>, is_on_side: fn(LinePosition) -> bool) -> String {
    let lines = edit.lines.iter().filter(|line| is_on_side(line.place)).take(MAX_SHOWN_LINES);
    lines.map(|line| line.code()).collect::<Vec<_>>().join("\n")
}
