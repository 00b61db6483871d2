//! What a change does to the keys of a YAML, JSON or TOML file.

mod diff;
mod tree;
mod yaml;

use diff::Differences;
use tree::Tree;

use crate::file::{File, Side, text_of};

/// Stands in a path for the keys above a hunk.
const UNKNOWN: &str = "…";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Yaml,
    Json,
    Toml,
}

impl Format {
    fn of(path: &str) -> Option<Self> {
        match path.rsplit_once('.')?.1.to_lowercase().as_str() {
            "yaml" | "yml" => Some(Self::Yaml),
            "json" => Some(Self::Json),
            "toml" => Some(Self::Toml),
            _ => None,
        }
    }
}

/// Whether these lines are sound YAML, JSON or TOML. Unless they are `whole`, they are one side of a hunk.
pub(crate) fn parses(path: &str, lines: &[&str], whole: bool) -> bool {
    let text = text_of(lines.iter().copied());
    let read = |format| read(format, &text).or_else(|| read_fragment(format, lines, lines, true).filter(|_| !whole));
    Format::of(path).and_then(read).is_some()
}

/// The changes, and how many more there are. `None` for a template, a broken file, and any other kind of file.
pub(crate) fn compare(file: &File) -> Option<(Vec<String>, usize)> {
    let path = file.change.path.to_lowercase();
    let format = Format::of(&path)?;
    let mut found = Differences::default();
    if let Some(whole) = &file.whole {
        // A template whose actions are all in strings would parse, but its keys are not those that it renders.
        if path.split('/').any(|folder| folder == "templates")
            && [&whole.old, &whole.new].iter().any(|it| it.contains("{{"))
        {
            return None;
        }
        found.of_documents(&read(format, &whole.old)?, &read(format, &whole.new)?);
        // JSON's longest numbers are rounded when they are read, so two may only seem equal.
        let has_long_number =
            |text: &str| text.split(|c: char| !c.is_ascii_digit() && c != '.').any(|it| it.len() > 15);
        if found.lines.is_empty()
            && format == Format::Json
            && file.changed(Side::New).any(|line| has_long_number(line.text))
        {
            return None;
        }
    } else {
        for hunk in &file.change.hunks {
            let all: Vec<_> = hunk.lines().map(|line| line.code()).collect();
            let own = |side: Side| side.of(hunk).map(|line| line.text).collect::<Vec<_>>();
            let [old, new] = Side::BOTH.map(|side| read_fragment(format, &own(side), &all, side.start(hunk) > 1));
            // Without its kind and name, a document that the hunk cuts off could pass for a new one.
            let (old, new) = old.zip(new).filter(|(old, new)| old.len() == 1 && new.len() == 1)?;
            found.of_documents(&old, &new);
        }
        // A key that went from one hunk to another has only moved.
        let all = found.lines.clone();
        let may_be_same =
            |a: &str, b: &str| a[1..] == b[1..] || a.rsplit_once(UNKNOWN).is_some_and(|(_, known)| b.ends_with(known));
        let is_move = |a: &str, b: &str| {
            matches!((&a[..1], &b[..1]), ("+", "-") | ("-", "+")) && (may_be_same(a, b) || may_be_same(b, a))
        };
        found.lines.retain(|line| !all.iter().any(|other| is_move(line, other)));
    }
    Some((found.lines, found.unlisted))
}

fn read(format: Format, text: &str) -> Option<Vec<Tree>> {
    match format {
        _ if text.trim().is_empty() => Some(Vec::new()),
        Format::Yaml => yaml::read(text),
        Format::Json => Some(vec![serde_json::from_str::<serde_json::Value>(text).ok()?.into()]),
        Format::Toml => Some(vec![toml::Value::Table(text.parse().ok()?).into()]),
    }
}

/// Makes a document of one side of a hunk, by putting it under an unknown key for each level that it does not show.
fn read_fragment(format: Format, lines: &[&str], both_sides: &[&str], is_inside: bool) -> Option<Vec<Tree>> {
    let lines = lines.iter().copied();
    if format == Format::Toml {
        let table = format!("[\"{UNKNOWN}\"]");
        return read(format, &text_of(is_inside.then_some(table.as_str()).into_iter().chain(lines)));
    }
    let lines: Vec<_> =
        lines.map(|line| if format == Format::Json { as_yaml(line) } else { line.to_owned() }).collect();
    // Both sides get the same levels, or all their keys would differ.
    let shown = both_sides.iter().filter(|line| line.trim_start().starts_with(|c| !"#}]{[".contains(c)));
    let mut levels = Vec::<(usize, bool)>::new();
    for line in shown {
        let level = (line.len() - line.trim_start().len(), line.trim_start().starts_with("- "));
        if levels.last().is_none_or(|&(indent, is_item)| level.0 < indent || (level.0 == indent && is_item && !level.1))
        {
            levels.push(level);
        }
    }
    // A hunk that shows no key of the top level has one above it. JSON's top level is indented, usually by two.
    let top = if format == Format::Json { 2 } else { 0 };
    if is_inside && levels.last().is_some_and(|&(indent, _)| indent > top) {
        levels.push((0, false));
    }
    let above = levels.iter().skip(1).rev().map(|&(indent, is_item)| match is_item {
        true => format!("{:indent$}-", ""),
        false => format!("{:indent$}{UNKNOWN}:", ""),
    });
    let documents = yaml::read(&text_of(above.chain(lines).collect::<Vec<_>>().iter().map(String::as_str)))?;
    documents.iter().all(|it| it.scalar().is_none()).then_some(documents)
}

/// Indented JSON without its brackets and commas is YAML.
fn as_yaml(line: &str) -> String {
    let (indent, code) = (line.len() - line.trim_start().len(), line.trim().trim_end_matches(','));
    match code {
        "}" | "]" | "" => String::new(),
        "{" | "[" if indent == 0 => String::new(),
        "{" | "[" => format!("{:indent$}-", ""),
        _ if code.starts_with('"') && code.contains("\":") => {
            format!("{:indent$}{}", "", code.strip_suffix(['{', '[']).unwrap_or(code))
        }
        _ => format!("{:indent$}- {code}", ""),
    }
}
