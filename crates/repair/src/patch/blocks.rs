//! The edits in a model's answer, whether it wrote SEARCH/REPLACE blocks or a unified diff.

use std::collections::HashSet;

use super::PatchError;

const MAX_DIVIDERS: usize = 16;

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Block<'a> {
    pub(super) path: Option<&'a str>,
    pub(super) search: Vec<&'a str>,
    pub(super) replace: Vec<&'a str>,
    /// Where a diff says that it starts.
    pub(super) line: Option<usize>,
}

impl Block<'_> {
    pub(super) fn is_creation(&self) -> bool {
        self.search.iter().all(|it| it.trim().is_empty())
    }

    /// Whether a new `...`, bare or as a comment, stands where lines have gone.
    pub(super) fn has_gap(&self) -> bool {
        let is_gap = |line: &&&str| {
            let rest = line.trim().trim_start_matches(['#', '/', '*', ' ']);
            ["...", "…"].iter().any(|dots| rest == *dots || (rest.starts_with(dots) && rest != line.trim()))
        };
        let kept = HashSet::<_>::from_iter(self.replace.iter().map(|it| it.trim()).chain(["", "pass"]));
        self.replace.iter().filter(is_gap).count() > self.search.iter().filter(is_gap).count()
            && self.search.iter().any(|it| !kept.contains(it.trim()))
    }
}

fn is_marker(line: &str, sign: char, word: &str) -> bool {
    let (line, rest) = (line.trim(), line.trim().trim_start_matches(sign));
    (5..=9).contains(&(line.len() - rest.len())) && rest.trim().eq_ignore_ascii_case(word)
}

fn is_fence(line: &str) -> bool {
    line.starts_with("```")
}

/// A line without what a path may be dressed in.
fn bare(line: &str) -> &str {
    let signs = [' ', '\t', '#', '*', '`', ':', '"', '\''];
    let line = line.trim_matches(signs);
    let named = ["File", "file", "Path"].iter().find_map(|it| line.strip_prefix(it)?.strip_prefix(':'));
    named.unwrap_or(line).trim_matches(signs)
}

fn has_extension(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, end)| end.chars().all(char::is_alphanumeric)) && name.split(' ').count() <= 2
}

/// A line that is only a path.
fn path_in<'a>(line: &'a str, is_known: &impl Fn(&str) -> bool) -> Option<&'a str> {
    let path = bare(line);
    // With spaces, only a folder at its start tells it from a sentence.
    let is_name = path
        .split_once(' ')
        .map_or(path.contains(['.', '/']), |(first, rest)| first.contains('/') && rest.contains('.'));
    (is_known(path) || (is_name && !path.ends_with('.'))).then_some(path)
}

/// `is_present` says whether a block's SEARCH lines are in its file.
pub(super) fn search_and_replace<'a>(
    answer: &'a str,
    is_known: impl Fn(&str) -> bool,
    is_present: impl Fn(&Block<'_>) -> bool,
) -> Result<Vec<Block<'a>>, PatchError> {
    let (mut blocks, mut path, mut above, mut lines) = (Vec::new(), None, "", answer.lines());
    while let Some(line) = lines.next() {
        if !is_marker(line, '<', "SEARCH") {
            if !is_fence(line) || is_known(line.trim_matches('`')) {
                (path, above) = (path_in(line, &is_known).or(path), bare(line));
            }
            continue;
        }
        let (mut body, mut is_closed) = (Vec::new(), false);
        for line in lines.by_ref() {
            is_closed = is_marker(line, '>', "REPLACE");
            if is_closed {
                break;
            }
            body.push(line);
        }
        let split =
            |at: usize| Block { path, search: body[..at].to_vec(), replace: body[at + 1..].to_vec(), line: None };
        // A heading's underline can look like the divider. The SEARCH lines go on for as long as the file has them.
        let dividers =
            Vec::from_iter((0..body.len()).filter(|&at| body[at].trim_end() == "=======").take(MAX_DIVIDERS));
        let later = dividers.iter().skip(1).rev().copied().find(|&at| is_present(&split(at)));
        let divider = later.or(dividers.first().copied()).or_else(|| body.iter().position(|it| is_marker(it, '=', "")));
        let mut block = split(divider.filter(|_| is_closed).ok_or(PatchError::Unfinished)?);
        // A new file's name need not look like a path.
        let is_name = !above.is_empty() && !above.ends_with('.') && (!above.contains(' ') || has_extension(above));
        if block.is_creation() && is_name {
            block.path = Some(above);
        }
        above = "";
        blocks.push(block);
    }
    Ok(blocks)
}

/// Models miscount, so a hunk's header is only a hint.
pub(super) fn diff(answer: &str) -> Result<Vec<Block<'_>>, PatchError> {
    let (mut blocks, mut path, mut is_open, mut lines) =
        (Vec::<Block<'_>>::new(), None, false, answer.lines().peekable());
    while let Some(line) = lines.next() {
        if let Some(new) = lines.next_if(|next| line.starts_with("--- ") && next.starts_with("+++ ")) {
            let [old, new] = [(line, "a/"), (new, "b/")].map(|(line, prefix)| {
                let name = line[4..].split('\t').next().unwrap_or_default().trim();
                name.strip_prefix(prefix).unwrap_or(name)
            });
            (path, is_open) = (Some(new).filter(|_| old == new || old == "/dev/null"), false);
            path.ok_or(PatchError::Removal)?;
        } else if let Some(header) = line.strip_prefix("@@") {
            let line = header.trim_start_matches([' ', '-']).split([',', ' ']).next().and_then(|it| it.parse().ok());
            blocks.push(Block { path, line, ..Block::default() });
            is_open = true;
        } else if let Some(block) = blocks.last_mut().filter(|_| is_open) {
            match line.split_at_checked(line.len().min(1)) {
                Some(("+", text)) => block.replace.push(text),
                Some(("-", text)) => block.search.push(text),
                Some((" " | "", text)) => {
                    [&mut block.search, &mut block.replace].into_iter().for_each(|it| it.push(text))
                }
                Some(("\\", _)) => {}
                _ => is_open = false,
            }
        }
    }
    for Block { search, replace, .. } in &mut blocks {
        while replace.last() == Some(&"") && search.pop_if(|it| it.is_empty()).is_some() {
            replace.pop();
        }
    }
    Ok(blocks)
}

/// The text of each closed code block.
pub(super) fn fenced(answer: &str) -> Vec<String> {
    let lines = Vec::from_iter(answer.lines());
    let parts = Vec::from_iter(lines.split(|line| is_fence(line)));
    parts[..parts.len() - 1].iter().skip(1).step_by(2).map(|code| code.join("\n") + "\n").collect()
}
