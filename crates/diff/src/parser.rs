//! Finding the files' sections among commit messages, statistics and signatures.

use std::collections::HashSet;

use crate::change::Change;
use crate::cursor::Cursor;
use crate::error::Error;
use crate::hunk_reader::is_at_file_labels;
use crate::limits::{MAX_FILES, MAX_PATH_BYTES};
use crate::patch::Patch;
use crate::paths::lossy_string;
use crate::section;

/// The length of the shortest id by which a commit is recognised.
const MIN_COMMIT_ID_LENGTH: usize = 7;

/// The start of a hunk's header in UTF-16, in either byte order.
const UTF16_HUNK_START: &[u8] = b"@\0@\0 \0-";

/// The sections of a diff, grouped by commit.
#[derive(Default)]
pub(crate) struct Sections {
    /// The runs of sections in which no file comes twice. No run is empty.
    pub(crate) commits: Vec<Vec<Patch>>,
    /// The files that `diff -r` found on one side only.
    pub(crate) only_in: Vec<String>,
    /// The paths in the commit that is being read. The set is empty between commits.
    current_paths: HashSet<String>,
    /// Whether a commit has been announced, in which case the text before its first section is its message.
    has_commit_header: bool,
    count: usize,
}

/// Reads every section in `text`, and passes over the lines between them.
pub(crate) fn read(text: &[u8]) -> Result<Sections, Error> {
    let mut cursor = Cursor::new(text);
    let mut sections = Sections::default();
    while let Some(line) = cursor.peek() {
        if let Some(patch) = section::read_git(&mut cursor)? {
            sections.push(patch)?;
            continue;
        }
        if is_at_file_labels(&cursor) {
            sections.push(section::read_plain(&mut cursor)?)?;
            continue;
        }
        if line.starts_with(b"@@ -") && !sections.is_in_commit_message() {
            return Err(cursor.malformed("a hunk has no `---` and `+++` lines to name its file"));
        }
        if !sections.is_empty() && line.windows(UTF16_HUNK_START.len()).any(|bytes| bytes == UTF16_HUNK_START) {
            return Err(Error::MixedEncodings);
        }
        let is_unterminated = cursor.is_line_unterminated();
        cursor.advance();
        if let Some(patch) = section::parse_notice(line) {
            sections.push(patch)?;
        } else if is_commit_header(line) {
            sections.start_commit();
        } else if let Some(folder_and_name) = line.strip_prefix(b"Only in ") {
            sections.count_file()?;
            sections.only_in.push(lossy_string(folder_and_name).replacen(": ", "/", 1));
        } else if !sections.is_empty() && may_start_header(line, is_unterminated) && cursor.is_out_of_input() {
            return Err(Error::Truncated("in a file's header".to_owned()));
        }
    }
    Ok(sections)
}

/// Returns whether `line` is `commit <id>`, as in a log, or `From <id>`, as in a series of mails.
fn is_commit_header(line: &[u8]) -> bool {
    let id = line.strip_prefix(b"commit ").or_else(|| line.strip_prefix(b"From "));
    id.is_some_and(|id| id.iter().take_while(|byte| byte.is_ascii_hexdigit()).count() >= MIN_COMMIT_ID_LENGTH)
}

/// Returns whether `line` starts a file's or a hunk's header, or would have if the input had not stopped within it.
fn may_start_header(line: &[u8], is_unterminated: bool) -> bool {
    let is_mail_signature = line == b"--";
    let may_be_cut_short = is_unterminated && !line.is_empty() && !is_mail_signature;
    let mut prefixes = ["diff -", "--- ", "@@ -"].into_iter().map(str::as_bytes);
    prefixes.any(|prefix| line.starts_with(prefix) || (may_be_cut_short && prefix.starts_with(line)))
}

/// Returns whether the two patches are one change of a file's type, which git writes as a deletion and an addition.
fn is_type_change(first: &Patch, second: &Patch) -> bool {
    first.file.change == Change::Deleted
        && second.file.change == Change::Added
        && first.file.path == second.file.path
        && first.file.content != second.file.content
}

impl Sections {
    pub(crate) fn is_empty(&self) -> bool {
        self.commits.is_empty()
    }

    fn is_in_commit_message(&self) -> bool {
        self.has_commit_header && self.current_paths.is_empty()
    }

    fn start_commit(&mut self) {
        self.has_commit_header = true;
        self.current_paths = HashSet::new();
    }

    fn count_file(&mut self) -> Result<(), Error> {
        self.count += 1;
        if self.count > MAX_FILES { Err(Error::TooManyFiles) } else { Ok(()) }
    }

    fn push(&mut self, patch: Patch) -> Result<(), Error> {
        self.count_file()?;
        if [&patch.file.path].into_iter().chain(&patch.file.old_path).any(|path| path.len() > MAX_PATH_BYTES) {
            return Err(Error::PathTooLong);
        }
        if self.current_paths.contains(&patch.file.path) {
            if let Some(commit) = self.commits.last_mut()
                && let Some(deletion) = commit.pop_if(|previous| is_type_change(previous, &patch))
            {
                commit.push(deletion.followed_by(&patch)?);
                return Ok(());
            }
            // A file that comes twice shows that another commit has begun.
            self.current_paths = HashSet::new();
        }
        let continues_commit = !self.current_paths.is_empty();
        self.current_paths.insert(patch.file.path.clone());
        match self.commits.last_mut() {
            Some(commit) if continues_commit => commit.push(patch),
            _ => self.commits.push(vec![patch]),
        }
        Ok(())
    }
}
