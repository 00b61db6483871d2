//! A place where a change undoes a past bug fix.

use precedent_text::abbreviate;

use crate::{Category, Finding, Fix, MAX_LINE_CHARS, Outcome, Precedent, Severity, Side, short_id, short_line};

/// The most characters of the fix's message that its precedent quotes.
const MAX_MESSAGE_CHARS: usize = 1000;
const MAX_SUBJECT_CHARS: usize = 120;

/// Some changed lines that take out what a bug fix put in, or put back what it took out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UndoneFix {
    pub path: String,
    /// The first of the lines, counted from 1 in the version of the file that `side` names.
    pub line: u32,
    pub side: Side,
    /// See [`Finding::near_line`].
    pub near_line: Option<u32>,
    /// The text of that line.
    pub code: String,
    /// The id of the fix's commit.
    pub commit: String,
    /// The fix's commit message.
    pub message: String,
    /// The edit that the fix made here.
    pub edit: Fix,
}

impl UndoneFix {
    /// What a note says if the search for undone fixes has failed.
    pub const NOT_COMPARED: &str = "The change was not compared with past fixes";
    /// The id of the rule whose findings these are.
    pub const RULE_ID: &str = "undone-fix";
    /// The most that one review reports.
    pub const MAX_PER_REVIEW: usize = 20;
    /// The largest [size](Self::size) of one.
    pub const MAX_BYTES: usize = 64 << 10;

    /// Returns the note for a search of the history that has failed.
    pub fn failure_note(cause: &str) -> String {
        format!("{}: {cause}.", Self::NOT_COMPARED)
    }

    /// Returns the bytes of the code and the message.
    pub fn size(&self) -> usize {
        self.code.len() + self.message.len() + self.edit.old.len() + self.edit.new.len()
    }

    /// Makes the finding, which cites the fix as a precedent of `repo`.
    pub fn into_finding(self, repo: String) -> Finding {
        let Self { path, line, side, near_line, code, commit, message, edit } = self;
        let short_id = short_id(&commit);
        let subject = short_line(message.lines().next().unwrap_or_default(), MAX_SUBJECT_CHARS);
        let action = if side == Side::Old { "removes what" } else { "puts back what" };
        let fix_action = if side == Side::Old { "added" } else { "removed" };
        let comment = format!(
            "This {action} commit {short_id} {fix_action} to fix a bug: \"{subject}\". \
             Keep the fix, or name that commit in yours and say why it is no longer needed."
        );
        let precedent = Precedent {
            path: path.clone(),
            comment: abbreviate(&message, MAX_MESSAGE_CHARS),
            similarity: 1.0,
            repo,
            code: abbreviate(&code, MAX_LINE_CHARS),
            outcome: Outcome::Changed,
            fix: Some(edit),
            commit,
            ..Precedent::default()
        };
        Finding {
            side,
            near_line,
            category: Category::Functional.name().to_owned(),
            check: format!("Read `git show {short_id}`, and try the case that it fixed."),
            precedents: vec![precedent],
            // Most fixes are undone on purpose, so the finding should not fail a gate on warnings.
            ..Finding::from_rule(Self::RULE_ID, Severity::Info, comment, &path, line, &code)
        }
    }
}
