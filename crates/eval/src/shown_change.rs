//! A change as a judge and a report may show it: without ignored files, and without secrets.

use std::cmp::Reverse;
use std::collections::HashSet;

use precedent_analysis::{FileKind, Policy, screen_files};
use precedent_diff::{FileChange, Hunk, LinePosition};
use precedent_domain::{MAX_LINE_CHARS, short_line};
use precedent_prompt::{fenced, numbered_diff};
use precedent_text::{abbreviate, count};
use serde_json::{Value, json};

const MAX_MESSAGE_CHARS: usize = 2000;
/// The least length at which an equal line shows that two hunks are about the same code.
const MIN_TELLING_LINE_BYTES: usize = 8;

/// A change's message and diff.
#[derive(Debug, Clone, Default)]
pub struct ShownChange {
    message: String,
    files: Vec<FileChange>,
}

/// The code that a reader of a long diff must be shown first.
#[derive(Debug, Clone, Default)]
pub(crate) struct Focus<'a> {
    paths: HashSet<&'a str>,
    lines: HashSet<&'a str>,
}

impl ShownChange {
    /// Applies `policy` to a change. A diff that cannot be parsed shows no files.
    pub fn new(message: &str, diff: &[u8], policy: &Policy) -> Self {
        let mut files = precedent_diff::parse(diff).unwrap_or_default().files;
        files.retain(|file| !file.old_path.iter().chain([&file.path]).any(|path| policy.ignores(path)));
        let mut sides = Vec::new();
        for file in &files {
            for other_side in ['+', '-'] {
                let lines = file.hunks.iter().flat_map(Hunk::lines).filter(|line| line.place.marker() != other_side);
                sides.push((file.path.clone(), lines.flat_map(|line| [line.text, "\n"]).collect::<String>()));
            }
        }
        let mut message = message.to_owned();
        let texts = sides.iter_mut().map(|(path, text)| (path.as_str(), text)).collect();
        let redactor = screen_files(texts, vec![&mut message], policy).expect("the ignored files are gone");
        for hunk in files.iter_mut().flat_map(|file| &mut file.hunks) {
            hunk.rewrite(|text| *text = redactor.seal(std::mem::take(text)).into());
        }
        Self { message: abbreviate(&message, MAX_MESSAGE_CHARS), files }
    }

    pub(crate) fn message(&self) -> &str {
        &self.message
    }

    /// Returns the message and about `max_bytes` of the diff, for a prompt's template.
    pub(crate) fn to_values(&self, focus: &Focus<'_>, max_bytes: usize) -> Value {
        json!({"message": fenced(&self.message), "diff": fenced(&self.diff(focus, max_bytes))})
    }

    /// Returns about `max_bytes` of the diff, with line numbers. If it must be cut, the hunks in `focus` stay.
    pub(crate) fn diff(&self, focus: &Focus<'_>, max_bytes: usize) -> String {
        let hunks = self.files.iter().flat_map(|file| file.hunks.iter().map(move |hunk| (file.path.as_str(), hunk)));
        let mut ranked: Vec<_> = hunks.enumerate().collect();
        ranked.sort_by_cached_key(|&(_, (path, hunk))| {
            let has_line = hunk.lines().any(|line| line.place.is_changed() && focus.lines.contains(line.text.trim()));
            (Reverse(focus.paths.contains(path)), Reverse(has_line), FileKind::from_path(path))
        });

        let mut room = max_bytes;
        let mut shown = Vec::new();
        for &(position, (path, hunk)) in &ranked {
            let text = numbered_diff([hunk]);
            if shown.is_empty() || text.len() <= room {
                room = room.saturating_sub(text.len());
                shown.push((position, path, abbreviate(&text, max_bytes)));
            }
        }
        shown.sort();

        let mut lines = Vec::new();
        for in_file in shown.chunk_by(|one, next| one.1 == next.1) {
            lines.push(format!("File: {}", short_line(in_file[0].1, MAX_LINE_CHARS)));
            lines.extend(in_file.iter().map(|(_, _, text)| text.clone()));
        }
        if shown.len() < ranked.len() {
            lines.push(format!("[Not shown: {}]", count(ranked.len() - shown.len(), "more hunk")));
        }
        lines.join("\n")
    }
}

impl<'a> Focus<'a> {
    /// Focuses on the code that these later changes have touched, with the lines around it.
    pub(crate) fn on_changes(changes: impl IntoIterator<Item = &'a ShownChange>) -> Self {
        let mut focus = Self::default();
        for file in changes.into_iter().flat_map(|change| &change.files) {
            let lines = file.hunks.iter().flat_map(Hunk::lines);
            for line in lines.filter(|line| !matches!(line.place, LinePosition::Added(_))) {
                focus.add(&file.path, line.text);
            }
        }
        focus
    }

    pub(crate) fn add(&mut self, path: &'a str, code: &'a str) {
        self.paths.insert(path);
        self.lines.extend(Some(code.trim()).filter(|code| code.len() >= MIN_TELLING_LINE_BYTES));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn adding(path: &str, code: &str) -> String {
        format!("--- a/{path}\n+++ b/{path}\n@@ -0,0 +1 @@\n+{code}\n")
    }

    #[test]
    fn ignored_files_and_secrets_are_not_shown() {
        let policy = Policy::read(&[(".precedentignore".into(), b"private/".to_vec())]).unwrap();
        let secret = "q7Zp2LmX9vK4rT8w";
        let diff = adding("private/a.py", "hidden()") + &adding("b.py", &format!("password = \"{secret}\""));
        let change = ShownChange::new(&format!("Use {secret}"), diff.as_bytes(), &policy);
        assert_eq!(change.message(), "Use <redacted>");
        assert_eq!(change.diff(&Focus::default(), 1000), "File: b.py\n@@\n1 + password = \"<redacted>\"");
    }

    #[test]
    fn a_diff_that_is_cut_keeps_the_hunk_in_focus() {
        let diff = adding("a.py", "first_call()") + &adding("b.py", "second_call()");
        let change = ShownChange::new("", diff.as_bytes(), &Policy::read(&[]).unwrap());
        let mut focus = Focus::default();
        focus.add("b.py", "second_call()");
        assert_eq!(change.diff(&focus, 30), "File: b.py\n@@\n1 + second_call()\n[Not shown: 1 more hunk]");
    }
}
