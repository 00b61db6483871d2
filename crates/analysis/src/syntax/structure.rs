//! What a change does to a file's declarations.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use precedent_text::{abbreviate, one_line};

use super::fragment;
use super::language::Reader;
use super::outline::{Declaration, Kind, outline};
use crate::file::{File, Side};

/// Names in one line of the digest.
const MAX_LISTED: usize = 6;

/// One side's declarations.
struct Version<'a> {
    declarations: Vec<Declaration>,
    /// Whether a declaration that is not among them surely does not exist.
    is_complete: bool,
    /// The rows that the diff adds or removes.
    changed_rows: HashSet<usize>,
    /// Every word of those among them that are neither a declaration nor known to be inside one.
    unplaced_words: HashSet<&'a str>,
}

/// The changes, those that callers can notice first, and whether they leave changed lines unexplained.
pub(crate) fn compare(file: &File) -> Option<(Vec<String>, bool)> {
    let mut reader = Reader::for_path(&file.change.path)?;
    let (mut bodies, mut has_gaps) = (Vec::new(), false);
    let mut version = |side| {
        let (declarations, unplaced) = match &file.whole {
            Some(whole) => {
                let (tree, text) = (reader.parse(whole.text(side))?, whole.text(side));
                // In a file with errors, any line may have been misread.
                let unplaced =
                    tree.root_node().has_error().then(|| file.changed(side).map(|line| line.number).collect());
                (outline(tree.root_node(), text), unplaced)
            }
            None => {
                let found = fragment::read(&mut reader, &file.change.hunks, side);
                bodies.extend(found.touched);
                has_gaps |= !found.unplaced.is_empty();
                (found.declarations, Some(found.unplaced))
            }
        };
        let changed_rows = file.changed(side).map(|line| (line.number as usize).saturating_sub(1)).collect();
        let unplaced_lines =
            file.changed(side).filter(|line| unplaced.as_ref().is_some_and(|it| it.contains(&line.number)));
        let unplaced_words = unplaced_lines.flat_map(|line| words(line.text)).collect();
        Some(Version { declarations, is_complete: unplaced.is_none(), changed_rows, unplaced_words })
    };
    let (old, new) = (version(Side::Old)?, version(Side::New)?);

    let mut report = Report::default();
    for (before, after) in pair(&old, &new) {
        match (before, after) {
            (Some(before), Some(after)) => report.changed(before, after),
            (Some(gone), None) if old.surely_has_only(gone, &new) => report.one_sided('-', gone),
            (None, Some(come)) if new.surely_has_only(come, &old) => report.one_sided('+', come),
            _ => has_gaps = true,
        }
    }
    let touched = bodies.iter().filter(|it| it.kind != Kind::Import).map(full_name);
    report.bodies.extend(touched.filter(|name| !report.one_sided.contains(name)));
    Some((report.into_lines(), has_gaps))
}

impl Version<'_> {
    /// Where the other side is only partly understood, the diff itself must show that the declaration has come or gone,
    /// and no line that was not understood may have its name.
    fn surely_has_only(&self, declaration: &Declaration, other: &Version<'_>) -> bool {
        let is_changed = declaration.rows.clone().any(|row| self.changed_rows.contains(&row));
        let name = words(declaration.name.split(" from ").next().unwrap_or_default()).last();
        other.is_complete || (is_changed && !name.is_some_and(|name| other.unplaced_words.contains(name)))
    }
}

/// Declarations of one kind and name belong together. Of overloads, the equal ones do, and then the rest in order.
fn pair<'a>(old: &'a Version<'_>, new: &'a Version<'_>) -> Vec<(Option<&'a Declaration>, Option<&'a Declaration>)> {
    let mut groups = BTreeMap::<_, [Vec<&Declaration>; 2]>::new();
    for (side, version) in [old, new].into_iter().enumerate() {
        version
            .declarations
            .iter()
            .for_each(|it| groups.entry((it.kind, &it.owner, &it.name)).or_default()[side].push(it));
    }
    let mut pairs = Vec::new();
    for [before, after] in groups.into_values() {
        let mut unmatched = BTreeMap::<String, Vec<&Declaration>>::new();
        after.iter().rev().for_each(|it| unmatched.entry(tokens(&it.signature)).or_default().push(it));
        let mut changed = Vec::new();
        for it in before {
            match unmatched.get_mut(&tokens(&it.signature)).and_then(Vec::pop) {
                Some(equal) => pairs.push((Some(it), Some(equal))),
                None => changed.push(it),
            }
        }
        let mut rest: Vec<_> = unmatched.into_values().flatten().collect();
        rest.sort_by_key(|it| it.rows.start);
        pairs.extend(
            (0..changed.len().max(rest.len())).map(|index| (changed.get(index).copied(), rest.get(index).copied())),
        );
    }
    pairs.sort_by_key(|(before, after)| after.or(*before).map(|it| it.rows.start));
    pairs
}

#[derive(Default)]
struct Report {
    /// Each with its rank.
    lines: Vec<(u8, String)>,
    /// The full names of what was added or removed.
    one_sided: BTreeSet<String>,
    /// For each added or removed type, the place of its line, and its fields.
    types: BTreeMap<(char, String), (usize, Vec<String>)>,
    bodies: Vec<String>,
    imports: [Vec<String>; 2],
}

impl Report {
    fn changed(&mut self, before: &Declaration, after: &Declaration) {
        let (name, old_body, new_body) = (full_name(after), &before.body, &after.body);
        if tokens(&before.signature) != tokens(&after.signature) {
            self.lines.push((1, format!("~ {name}: {}", signature_change(before, after))));
        }
        if old_body.lines().map(str::trim_end).eq(new_body.lines().map(str::trim_end)) {
            return;
        }
        if after.kind != Kind::Function && old_body.len() + new_body.len() <= 80 {
            self.lines.push((3, format!("~ {name}: {} → {}", one_line(old_body), one_line(new_body))));
        } else {
            self.bodies.push(name);
        }
    }

    fn one_sided(&mut self, sign: char, it: &Declaration) {
        let (name, owner) = (full_name(it), it.owner.trim_end_matches('.'));
        self.one_sided.insert(name.clone());
        let rank = if sign == '-' { 0 } else { 2 };
        let inside =
            if owner.is_empty() || it.signature.starts_with("func (") { String::new() } else { format!("{owner}: ") };
        match (it.kind, self.types.get_mut(&(sign, owner.to_owned()))) {
            (Kind::Import, _) => self.imports[usize::from(sign == '-')].push(it.name.clone()),
            (Kind::Field, Some((_, fields))) => fields.push(it.name.clone()),
            (Kind::Field | Kind::Value, _) => {
                let value = if sign == '+' && (1..=40).contains(&it.body.len()) {
                    format!(" = {}", one_line(&it.body))
                } else {
                    String::new()
                };
                self.lines.push((rank + 1, format!("{sign} {inside}{}{value}", it.signature)));
            }
            (kind, _) => {
                if kind == Kind::Type {
                    self.types.insert((sign, name), (self.lines.len(), Vec::new()));
                }
                self.lines.push((rank, format!("{sign} {inside}{}", it.signature)));
            }
        }
    }

    fn into_lines(mut self) -> Vec<String> {
        for (place, fields) in self.types.values().filter(|(_, fields)| !fields.is_empty()) {
            self.lines[*place].1 += &format!(" {{ {} }}", list(fields));
        }
        let mut seen = HashSet::new();
        self.bodies.retain(|name| seen.insert(name.clone()));
        for (rank, label, names) in
            [(2, "~ body of", &self.bodies), (4, "+ import", &self.imports[0]), (4, "- import", &self.imports[1])]
        {
            self.lines.extend((!names.is_empty()).then(|| (rank, format!("{label} {}", list(names)))));
        }
        self.lines.sort_by_key(|(rank, _)| *rank);
        self.lines.into_iter().map(|(_, line)| line).collect()
    }
}

fn signature_change(before: &Declaration, after: &Declaration) -> String {
    let only_in = |ours: &Declaration, theirs: &Declaration| -> Vec<String> {
        let theirs: HashSet<_> = theirs.parameters.iter().map(|it| tokens(it)).collect();
        ours.parameters.iter().filter(|it| !theirs.contains(&tokens(it))).cloned().collect()
    };
    let mut parts = match (only_in(before, after), only_in(after, before)) {
        (gone, come) if gone.is_empty() && come.is_empty() => Vec::new(),
        (gone, come) if gone.is_empty() => vec![format!("added parameter {}", come.join(", "))],
        (gone, come) if come.is_empty() => vec![format!("removed parameter {}", gone.join(", "))],
        (gone, come) => vec![format!("parameter {} → {}", gone.join(", "), come.join(", "))],
    };
    if after.kind == Kind::Function && tokens(&before.result) != tokens(&after.result) {
        let [old, new] = [before, after].map(|it| if it.result.is_empty() { "nothing" } else { &it.result });
        parts.push(format!("returns {old} → {new}"));
    }
    match parts.is_empty() {
        true => format!("{} → {}", abbreviate(&before.signature, 70), after.signature),
        false => parts.join("; "),
    }
}

fn list(names: &[String]) -> String {
    let more = names.len().checked_sub(MAX_LISTED + 1).map(|more| format!(" and {} more", more + 1));
    let shown: Vec<_> = names.iter().take(MAX_LISTED).map(|name| abbreviate(name, 50)).collect();
    shown.join(", ") + &more.unwrap_or_default()
}

fn full_name(declaration: &Declaration) -> String {
    format!("{}{}", declaration.owner, declaration.name)
}

/// Equal for texts that differ only as a formatter would make them.
fn tokens(text: &str) -> String {
    text.split_whitespace().collect::<String>().replace(",)", ")").replace(",}", "}").replace(",>", ">")
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}
