//! Reads many commits at a time: their messages, their sizes and their diffs.
//!
//! Each commit is compared with its first parent. One without a parent, as at the end of a shallow clone, has no diff.

use std::collections::HashMap;

use crate::diff::DIFF_OPTIONS;
use crate::error::Error;
use crate::repository::Repository;

/// The form of a [`LogEntry`]. A message cannot hold a NUL.
const ENTRY_FORMAT: &str = "--format=%x00%H %ct %P%n%B%x00";

/// A commit, with its place in the history.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LogEntry {
    pub id: String,
    pub parents: Vec<String>,
    /// The time of committing, in seconds since 1970.
    pub time: i64,
    /// The subject and the body, without white space around them.
    pub message: String,
}

/// How much a commit has changed one file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileStat {
    pub path: String,
    /// The former path of a renamed file.
    pub old_path: Option<String>,
    /// The number of added and removed lines. It is 0 for a binary file.
    pub lines: usize,
}

/// The kind of change to a file that a question about commits is limited to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChangeFilter {
    Any,
    Added,
    Renamed,
}

impl ChangeFilter {
    fn options(self) -> &'static [&'static str] {
        match self {
            Self::Any => &[],
            Self::Added => &["--diff-filter=A"],
            Self::Renamed => &["--diff-filter=R"],
        }
    }
}

impl Repository {
    /// Returns the latest `limit` commits that lead up to `head`, an object id, the newest first.
    pub async fn log(&self, head: &str, limit: usize) -> Result<Vec<LogEntry>, Error> {
        let max_count = format!("--max-count={limit}");
        let args = ["rev-list", "--encoding=UTF-8", ENTRY_FORMAT, &max_count, head, "--"];
        Ok(parse_entries(&self.git(&args).text().await?))
    }

    /// Returns the commit that each of `names` stands for. A name that is unknown or ambiguous is left out.
    pub async fn find_commits(&self, names: &[&str]) -> Result<HashMap<String, LogEntry>, Error> {
        let names: Vec<_> = names.iter().filter(|name| !name.contains('\n')).collect();
        if names.is_empty() {
            return Ok(HashMap::new());
        }
        let input = names.iter().map(|name| format!("{name}^{{commit}}\n")).collect();
        let answers = self.git(&["cat-file", "--batch-check=%(objectname)"]).with_stdin(input).text().await?;
        let found: Vec<_> = names.into_iter().zip(answers.lines()).filter(|(_, id)| is_object_id(id)).collect();
        if found.is_empty() {
            return Ok(HashMap::new());
        }

        let input = found.iter().map(|(_, id)| format!("{id}\n")).collect();
        let args = ["rev-list", "--encoding=UTF-8", ENTRY_FORMAT, "--no-walk", "--stdin"];
        let entries = parse_entries(&self.git(&args).with_stdin(input).text().await?);
        let by_id: HashMap<_, _> = entries.iter().map(|entry| (entry.id.as_str(), entry)).collect();
        Ok(found.into_iter().filter_map(|(&name, id)| Some((name.to_owned(), (*by_id.get(id)?).clone()))).collect())
    }

    /// Whether the commit with the id `ancestor` leads up to the one with the id `descendant`.
    pub async fn is_ancestor(&self, ancestor: &str, descendant: &str) -> bool {
        self.git(&["merge-base", "--is-ancestor", ancestor, descendant]).bytes().await.is_ok()
    }

    /// Returns those of `commits` that change any of `paths`, in their order. A renamed file counts as added.
    pub async fn commits_touching<'a>(
        &self,
        commits: &[&'a LogEntry],
        paths: &[&str],
        filter: ChangeFilter,
    ) -> Result<Vec<&'a LogEntry>, Error> {
        let pathspecs: Vec<_> = paths.iter().map(|path| format!(":(literal){path}")).collect();
        let mut options = [&["--no-patch"], filter.options(), &["--"]].concat();
        options.extend(pathspecs.iter().map(String::as_str));
        let listing = self.compare_with_parents(commits, &options).await?;
        let mut ids = listing.split(|&byte| byte == b'\n').peekable();
        Ok(commits.iter().copied().filter(|commit| ids.next_if_eq(&commit.id.as_bytes()).is_some()).collect())
    }

    /// Returns the changed files of each of `commits` that has any, by its id.
    pub async fn file_stats(
        &self,
        commits: &[&LogEntry],
        filter: ChangeFilter,
    ) -> Result<HashMap<String, Vec<FileStat>>, Error> {
        let options = [&["--numstat", "-z", "--find-renames", "-l1000", "--no-textconv"], filter.options()].concat();
        let listing = self.compare_with_parents(commits, &options).await?;
        Ok(parse_stats(&String::from_utf8_lossy(&listing)))
    }

    /// Returns the unified diff of each of `commits` that has one, by its id.
    pub async fn patches(&self, commits: &[&LogEntry]) -> Result<HashMap<String, Vec<u8>>, Error> {
        let listing = self.compare_with_parents(commits, &DIFF_OPTIONS).await?;
        let mut patches = Vec::<(String, Vec<u8>)>::new();
        for line in listing.split_inclusive(|&byte| byte == b'\n') {
            // No line of a diff is a bare id.
            if let Some(id) = str::from_utf8(line.trim_ascii_end()).ok().filter(|text| is_object_id(text)) {
                patches.push((id.to_owned(), Vec::new()));
            } else if let Some((_, patch)) = patches.last_mut() {
                patch.extend(line);
            }
        }
        Ok(patches.into_iter().collect())
    }

    /// Returns the ids of the commits that last changed these `lines` of the file at `path`, as `commit` has it.
    ///
    /// A change of white space alone does not count. Lines that are older than `since`, a time in seconds, give no commit.
    pub async fn blame(&self, commit: &str, path: &str, lines: &[u32], since: i64) -> Result<Vec<String>, Error> {
        let mut options = vec![format!("--max-age={}", since.max(0))];
        let runs = lines.chunk_by(|line, next| line + 1 == *next);
        options.extend(runs.map(|run| format!("-L{},+{}", run[0], run.len())));
        // The user's list of commits to ignore may name a file that this clone lacks.
        let mut args = vec!["blame", "--incremental", "-w", "--no-textconv", "--no-ignore-revs-file"];
        args.extend(options.iter().map(String::as_str));
        args.extend([commit, "--", path]);

        let mut ids = Vec::new();
        for line in self.git(&args).text().await?.lines() {
            let first_word = line.split(' ').next().unwrap_or_default();
            if is_object_id(first_word) {
                ids.push((first_word.to_owned(), false));
            } else if let ("boundary", Some((_, is_too_old))) = (line, ids.last_mut()) {
                *is_too_old = true;
            }
        }
        // Git describes a commit only where it first names it.
        ids.sort_by(|(id, is_too_old), (other, is_other_too_old)| id.cmp(other).then(is_other_too_old.cmp(is_too_old)));
        ids.dedup_by(|(id, _), (earlier, _)| id == earlier);
        Ok(ids.into_iter().filter(|(_, is_too_old)| !is_too_old).map(|(id, _)| id).collect())
    }

    async fn compare_with_parents(&self, commits: &[&LogEntry], options: &[&str]) -> Result<Vec<u8>, Error> {
        let pairs = commits.iter().filter_map(|commit| Some(format!("{} {}\n", commit.id, commit.parents.first()?)));
        let args = [&["diff-tree", "--stdin", "-r"], options].concat();
        self.git(&args).with_stdin(pairs.collect()).bytes().await
    }
}

fn is_object_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn parse_entries(log: &str) -> Vec<LogEntry> {
    let parse = |entry: &str| {
        let (header, message) = entry.split_once('\n')?;
        let mut words = header.split_whitespace();
        Some(LogEntry {
            id: words.next()?.to_owned(),
            time: words.next()?.parse().ok()?,
            parents: words.map(str::to_owned).collect(),
            message: message.trim().to_owned(),
        })
    };
    log.split('\0').skip(1).step_by(2).filter_map(parse).collect()
}

/// Parses ids, each followed by its files as `ADDED\tREMOVED\tPATH`. A rename has no path there, and two after it.
fn parse_stats(listing: &str) -> HashMap<String, Vec<FileStat>> {
    let mut commits = Vec::<(String, Vec<FileStat>)>::new();
    let mut fields = listing.split_terminator('\0');
    while let Some(field) = fields.next() {
        let [added, removed, path] = field.splitn(3, '\t').collect::<Vec<_>>()[..] else {
            commits.push((field.to_owned(), Vec::new()));
            continue;
        };
        let lines = added.parse().unwrap_or(0) + removed.parse().unwrap_or(0);
        let old_path = if path.is_empty() { fields.next().map(str::to_owned) } else { None };
        let path = if path.is_empty() { fields.next().unwrap_or_default() } else { path };
        if let Some((_, files)) = commits.last_mut() {
            files.push(FileStat { path: path.to_owned(), old_path, lines });
        }
    }
    commits.into_iter().collect()
}
