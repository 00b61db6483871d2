//! What a problem's text points at: frames of a stack trace, paths, modules and names.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use regex::Regex;

use crate::{SourceFile, regex};

/// A path with an extension, and any line number as Python, most compilers or a forge's link put it.
static PATH: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?-u)([\w./\\+-]*\w\.[A-Za-z]\w{0,5})\b(?:(", line |:|#L|\()(\d{1,7}))?"#));
static DOTTED: LazyLock<Regex> = LazyLock::new(|| regex(r"(?-u)\b[A-Za-z_]\w*(?:(?:\.|::)[A-Za-z_]\w*)+"));
static NAME: LazyLock<Regex> = LazyLock::new(|| regex(r"(?-u)([`.@]|, in )?\b([A-Za-z_]\w{2,})([`(]|\.\b)?"));
static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?-u)\b(?:def|class|func|fn|function|type|struct|enum|trait|interface) +(?:\([\w *\[\],]+\) *)?([A-Za-z_]\w*)",
    )
});
/// Each frame further from the failure counts this much less, down to a floor.
const FRAME_DECAY: (f32, f32) = (0.75, 0.3);

/// A file that the text names.
pub(crate) struct Mention {
    pub(crate) file: usize,
    pub(crate) line: Option<u32>,
    /// At most 1. Files that fit the name equally well share it.
    pub(super) weight: f32,
}

/// The files by the last part of a name, each with all its parts.
struct Names<'a>(HashMap<&'a str, Vec<(usize, Vec<&'a str>)>>);

impl<'a> Names<'a> {
    fn new(sources: &'a [SourceFile], parts_of: fn(&str) -> Vec<&str>) -> Self {
        let mut names = HashMap::<_, Vec<_>>::new();
        for (index, parts) in sources.iter().map(|it| parts_of(&it.path)).enumerate() {
            names.entry(parts.last().copied().unwrap_or_default()).or_default().push((index, parts));
        }
        Self(names)
    }

    /// Those whose names end most like `parts`. A file's name alone does not do if both have a folder.
    fn find(&self, parts: &[&str]) -> Vec<usize> {
        let shared = |own: &[&str]| own.iter().rev().zip(parts.iter().rev()).take_while(|(a, b)| a == b).count();
        let known = parts.last().and_then(|last| self.0.get(last)).map_or(&[][..], Vec::as_slice);
        let most = known.iter().map(|(_, own)| shared(own)).max().unwrap_or(0);
        known
            .iter()
            .filter(|(_, own)| shared(own) == most && most >= own.len().min(parts.len()).min(2))
            .map(|it| it.0)
            .collect()
    }
}

fn path_parts(path: &str) -> Vec<&str> {
    path.split(['/', '\\']).filter(|part| !["", "."].contains(part)).collect()
}

fn module_parts(path: &str) -> Vec<&str> {
    let mut parts = path_parts(path.rsplit_once('.').map_or(path, |it| it.0));
    parts.pop_if(|last| ["__init__", "mod", "index"].contains(last));
    parts
}

pub(crate) fn mentions(problem: &str, sources: &[SourceFile]) -> Vec<Mention> {
    let (paths, modules) = (Names::new(sources, path_parts), Names::new(sources, module_parts));
    let (mut found, mut is_python) = (Vec::new(), false);
    for it in PATH.captures_iter(problem) {
        is_python |= it.get(2).is_some_and(|joint| joint.as_str().contains("line"));
        found.push((paths.find(&path_parts(&it[1])), it.get(3).and_then(|line| line.as_str().parse().ok())));
    }
    found.retain(|(files, _)| !files.is_empty());
    // Python puts the failing frame last, and the others put it first.
    if is_python || found.iter().any(|(files, _)| sources[files[0]].is_python()) {
        found.reverse();
    }
    let (mut mentions, mut next_frame) = (Vec::new(), 1.0_f32);
    let mut add = |files: Vec<usize>, line, weight: f32| {
        mentions.extend(files.iter().map(|&file| Mention { file, line, weight: weight / files.len() as f32 }));
    };
    for (files, line) in found {
        add(files, line, if line.is_some() { next_frame.max(FRAME_DECAY.1) } else { 1.0 });
        next_frame *= if line.is_some() { FRAME_DECAY.0 } else { 1.0 };
    }
    for name in BTreeSet::from_iter(DOTTED.find_iter(problem).map(|it| it.as_str())) {
        let parts = Vec::from_iter(name.split(['.', ':']).filter(|part| !part.is_empty()).take(12));
        let mut longest = (2..=parts.len()).rev().map(|length| modules.find(&parts[..length]));
        add(longest.find(|files| !files.is_empty()).unwrap_or_default(), None, 0.5);
    }
    mentions
}

/// The words that are written as code is.
pub(crate) fn names(problem: &str) -> BTreeSet<&str> {
    let names = NAME.captures_iter(problem).filter_map(|it| {
        let name = it.get(2)?.as_str();
        let is_compound =
            name.contains('_') || (name[1..].contains(char::is_uppercase) && name.contains(char::is_lowercase));
        (is_compound || it.get(1).is_some() || it.get(3).is_some()).then_some(name)
    });
    names.collect()
}

pub(super) fn definitions(text: &str) -> impl Iterator<Item = &str> {
    DEFINITION.find_iter(text).filter_map(|it| it.as_str().rsplit([' ', ')']).next())
}
