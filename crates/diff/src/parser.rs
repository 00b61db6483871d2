//! Finds the file sections among commit messages, statistics and signatures.

use std::collections::HashSet;

use crate::lines::Lines;
use crate::paths::lossy;
use crate::series::Patch;
use crate::{Change, Error, MAX_FILES, header, hunk_reader};

#[derive(Default)]
pub(crate) struct Parsed {
    /// Runs of sections in which no file comes twice. None is empty.
    pub(crate) commits: Vec<Vec<Patch>>,
    pub(crate) only_in: Vec<String>,
    /// The paths in the last commit. Empty between commits.
    open_paths: HashSet<String>,
    /// A commit has been announced, so what precedes its first section is its message.
    in_commit: bool,
    sections: usize,
}

pub(crate) fn read(text: &[u8]) -> Result<Parsed, Error> {
    let mut lines = Lines::new(text);
    let mut parsed = Parsed::default();
    while let Some(line) = lines.peek() {
        if let Some(patch) = header::read_git(&mut lines)? {
            parsed.push(patch)?;
            continue;
        }
        if hunk_reader::starts_a_file(&lines) {
            parsed.push(header::read_plain(&mut lines)?)?;
            continue;
        }
        if line.starts_with(b"@@ -") && !parsed.is_in_message() {
            return Err(lines.malformed("a hunk has no `---` and `+++` lines to name its file"));
        }
        let is_cut = lines.is_cut();
        lines.advance();
        if let Some(patch) = header::read_notice(line) {
            parsed.push(patch)?;
        } else if starts_a_commit(line) {
            parsed.end_commit();
        } else if let Some(place) = line.strip_prefix(b"Only in ") {
            parsed.only_in.push(lossy(place).replacen(": ", "/", 1));
        } else if !parsed.is_empty() && begins_a_header(line, is_cut) && (lines.at_end() || lines.is_cut()) {
            return Err(Error::Truncated("in a file's header".to_owned()));
        }
    }
    Ok(parsed)
}

/// `commit <id>` in a log, or `From <id>` in a series of mails.
fn starts_a_commit(line: &[u8]) -> bool {
    let id = line.strip_prefix(b"commit ").or_else(|| line.strip_prefix(b"From "));
    id.is_some_and(|id| id.iter().take_while(|byte| byte.is_ascii_hexdigit()).count() >= 7)
}

fn begins_a_header(line: &[u8], is_cut: bool) -> bool {
    ["diff -", "--- ", "@@ -"].iter().map(|start| start.as_bytes()).any(|start| {
        let is_signature = line == b"--";
        line.starts_with(start) || (is_cut && !line.is_empty() && !is_signature && start.starts_with(line))
    })
}

impl Parsed {
    pub(crate) fn is_empty(&self) -> bool {
        self.commits.is_empty()
    }

    fn is_in_message(&self) -> bool {
        self.in_commit && self.open_paths.is_empty()
    }

    fn end_commit(&mut self) {
        self.in_commit = true;
        self.open_paths = HashSet::new();
    }

    fn push(&mut self, patch: Patch) -> Result<(), Error> {
        self.sections += 1;
        if self.sections > MAX_FILES {
            return Err(Error::TooManyFiles);
        }
        if self.open_paths.contains(&patch.file.path) {
            // Git writes a change of type as a deletion and then an addition.
            let is_replaced = |last: &mut Patch| {
                let (deleted, added) = (&last.file, &patch.file);
                (deleted.change, added.change) == (Change::Deleted, Change::Added)
                    && deleted.path == added.path
                    && deleted.content != added.content
            };
            if let Some(commit) = self.commits.last_mut()
                && let Some(deletion) = commit.pop_if(is_replaced)
            {
                commit.push(deletion.then(&patch)?);
                return Ok(());
            }
            self.open_paths = HashSet::new();
        }
        let continues = !self.open_paths.is_empty();
        self.open_paths.insert(patch.file.path.clone());
        match self.commits.last_mut() {
            Some(commit) if continues => commit.push(patch),
            _ => self.commits.push(vec![patch]),
        }
        Ok(())
    }
}
