//! The edits in a model's answer, whether it wrote SEARCH/REPLACE blocks or a unified diff.

use super::Refusal;

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Block<'a> {
    pub(super) path: Option<&'a str>,
    pub(super) search: Vec<&'a str>,
    pub(super) replace: Vec<&'a str>,
    /// Where a diff says that it starts.
    pub(super) line: Option<usize>,
}

fn is_marker(line: &str, sign: char, word: &str) -> bool {
    let (line, rest) = (line.trim(), line.trim().trim_start_matches(sign));
    (5..=9).contains(&(line.len() - rest.len())) && rest.trim().eq_ignore_ascii_case(word)
}

fn is_fence(line: &str) -> bool {
    line.starts_with("```")
}

/// A line that is only a path, however it is dressed.
fn path_in<'a>(line: &'a str, is_known: &impl Fn(&str) -> bool) -> Option<&'a str> {
    let bare = |it: &'a str| it.trim_matches([' ', '\t', '#', '*', '`', ':', '"', '\'']);
    let path = bare(line);
    let path =
        bare(["File", "file", "Path"].iter().find_map(|it| path.strip_prefix(it)?.strip_prefix(':')).unwrap_or(path));
    // With spaces, only a folder at its start tells it from a sentence.
    let is_name = path
        .split_once(' ')
        .map_or(path.contains(['.', '/']), |(first, rest)| first.contains('/') && rest.contains('.'));
    (is_known(path) || (is_name && !path.ends_with('.'))).then_some(path)
}

pub(super) fn search_and_replace<'a>(
    answer: &'a str,
    is_known: impl Fn(&str) -> bool,
) -> Result<Vec<Block<'a>>, Refusal> {
    let (mut blocks, mut path, mut lines) = (Vec::new(), None, answer.lines());
    while let Some(line) = lines.next() {
        if !is_marker(line, '<', "SEARCH") {
            path = if is_fence(line) && !is_known(line.trim_matches('`')) {
                path
            } else {
                path_in(line, &is_known).or(path)
            };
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
        // A heading's underline can look like the divider.
        let exact = body.iter().position(|it| it.trim() == "=======");
        let divider = exact.or_else(|| body.iter().position(|it| is_marker(it, '=', ""))).filter(|_| is_closed);
        let replace = body.split_off(divider.ok_or(Refusal::Unfinished)?).split_off(1);
        blocks.push(Block { path, search: body, replace, line: None });
    }
    Ok(blocks)
}

/// Models miscount, so a hunk's header is only a hint.
pub(super) fn diff(answer: &str) -> Result<Vec<Block<'_>>, Refusal> {
    let (mut blocks, mut path, mut is_open, mut lines) =
        (Vec::<Block<'_>>::new(), None, false, answer.lines().peekable());
    while let Some(line) = lines.next() {
        if let Some(new) = lines.next_if(|next| line.starts_with("--- ") && next.starts_with("+++ ")) {
            let [old, new] = [(line, "a/"), (new, "b/")].map(|(line, prefix)| {
                let name = line[4..].split('\t').next().unwrap_or_default().trim();
                name.strip_prefix(prefix).unwrap_or(name)
            });
            (path, is_open) = (Some(new).filter(|_| old == new || old == "/dev/null"), false);
            path.ok_or(Refusal::Removal)?;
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
