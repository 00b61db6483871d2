//! Finding what a problem's text points at: the frames of a stack trace, paths, modules and names.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use regex::Regex;

use crate::patterns::compile;
use crate::source::SourceFile;

/// A path with an extension, perhaps with a line number as Python, most compilers or a forge's link write it.
static PATH: LazyLock<Regex> = LazyLock::new(|| {
    compile(r#"(?-u)(?<path>[\w./\\+-]*\w\.[A-Za-z]\w{0,5})\b(?:(?<separator>", line |:|#L|\()(?<line>\d{1,7}))?"#)
});
/// A name such as `shop.tax` or `shop::tax`.
static QUALIFIED_NAME: LazyLock<Regex> = LazyLock::new(|| compile(r"(?-u)\b[A-Za-z_]\w*(?:(?:\.|::)[A-Za-z_]\w*)+"));
/// A word, with any signs before and after it that mark it as code.
static WORD: LazyLock<Regex> =
    LazyLock::new(|| compile(r"(?-u)(?<before>[`.@]|, in )?\b(?<word>[A-Za-z_]\w{2,})(?<after>[`(]|\.\b)?"));
/// The start of a function's or a type's definition, up to the end of its name.
static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"(?-u)\b(?:def|class|func|fn|function|type|struct|enum|trait|interface) +(?:\([\w *\[\],]+\) *)?([A-Za-z_]\w*)",
    )
});

/// The weight of a stack frame, as a share of that of the next frame towards the failure.
const FRAME_DECAY: f32 = 0.75;
const MIN_FRAME_WEIGHT: f32 = 0.3;
/// The weight of a module's name, where a path has 1.
const MODULE_WEIGHT: f32 = 0.5;
const MAX_MODULE_PARTS: usize = 12;

/// A file that the problem names.
pub(crate) struct FileMention {
    /// The index of the file among the sources.
    pub(crate) file: usize,
    pub(crate) line: Option<u32>,
    /// The strength of the clue, which is at most 1. Files that fit one name equally well share its weight.
    pub(super) weight: f32,
}

/// Returns the files that `problem` names by a path or a module. The failing frame of a stack trace comes first.
pub(crate) fn file_mentions(problem: &str, sources: &[SourceFile]) -> Vec<FileMention> {
    let mut mentions = Vec::new();
    let mut add = |files: Vec<usize>, line, weight: f32| {
        mentions.extend(files.iter().map(|&file| FileMention { file, line, weight: weight / files.len() as f32 }));
    };

    let mut frame_weight = 1.0_f32;
    for PathReference { files, line } in path_references(problem, sources) {
        if line.is_some() {
            add(files, line, frame_weight.max(MIN_FRAME_WEIGHT));
            frame_weight *= FRAME_DECAY;
        } else {
            add(files, None, 1.0);
        }
    }

    let modules = SuffixIndex::new(sources, module_parts);
    let names: BTreeSet<_> = QUALIFIED_NAME.find_iter(problem).map(|name| name.as_str()).collect();
    for name in names {
        let parts: Vec<_> = name.split(['.', ':']).filter(|part| !part.is_empty()).take(MAX_MODULE_PARTS).collect();
        // A name may go on past its module, to a class or a function, so the longest prefix that is a module counts.
        let mut prefix_matches = (2..=parts.len()).rev().map(|length| modules.find(&parts[..length]));
        if let Some(files) = prefix_matches.find(|files| !files.is_empty()) {
            add(files, None, MODULE_WEIGHT);
        }
    }
    mentions
}

/// A path in the problem, with the sources that it may stand for.
struct PathReference {
    files: Vec<usize>,
    line: Option<u32>,
}

/// Returns the paths in `problem` that stand for a source, starting at the end where a stack trace fails.
fn path_references(problem: &str, sources: &[SourceFile]) -> Vec<PathReference> {
    let paths = SuffixIndex::new(sources, path_parts);
    let mut references = Vec::new();
    let mut is_python_trace = false;
    for found in PATH.captures_iter(problem) {
        is_python_trace |= found.name("separator").is_some_and(|separator| separator.as_str().contains("line"));
        let files = paths.find(&path_parts(&found["path"]));
        let Some(&first) = files.first() else { continue };
        is_python_trace |= sources[first].is_python();
        let line = found.name("line").and_then(|line| line.as_str().parse().ok());
        references.push(PathReference { files, line });
    }
    // Python puts the failing frame last, and other languages put it first.
    if is_python_trace {
        references.reverse();
    }
    references
}

/// An index that finds files by the last parts of their paths or module names.
struct SuffixIndex<'a> {
    /// The index and all the parts of each file, by its last part.
    by_last_part: HashMap<&'a str, Vec<(usize, Vec<&'a str>)>>,
}

impl<'a> SuffixIndex<'a> {
    fn new(sources: &'a [SourceFile], parts_of: fn(&str) -> Vec<&str>) -> Self {
        let mut by_last_part = HashMap::<_, Vec<_>>::new();
        for (index, source) in sources.iter().enumerate() {
            let parts = parts_of(&source.path);
            by_last_part.entry(parts.last().copied().unwrap_or_default()).or_default().push((index, parts));
        }
        Self { by_last_part }
    }

    /// Returns the files that share the most trailing parts with `wanted`.
    ///
    /// If both a file and `wanted` have a folder, the file's name alone is not enough.
    fn find(&self, wanted: &[&str]) -> Vec<usize> {
        let Some(candidates) = wanted.last().and_then(|last| self.by_last_part.get(last)) else { return Vec::new() };
        let shared = |parts: &[&str]| parts.iter().rev().zip(wanted.iter().rev()).take_while(|(a, b)| a == b).count();
        let most_shared = candidates.iter().map(|(_, parts)| shared(parts)).max().unwrap_or(0);
        let is_best = |parts: &[&str]| {
            let required = parts.len().min(wanted.len()).min(2);
            shared(parts) == most_shared && most_shared >= required
        };
        candidates.iter().filter(|(_, parts)| is_best(parts)).map(|(index, _)| *index).collect()
    }
}

fn path_parts(path: &str) -> Vec<&str> {
    path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect()
}

fn module_parts(path: &str) -> Vec<&str> {
    let mut parts = path_parts(without_extension(path));
    parts.pop_if(|last| matches!(*last, "__init__" | "mod" | "index"));
    parts
}

pub(super) fn without_extension(path: &str) -> &str {
    path.rsplit_once('.').map_or(path, |(stem, _)| stem)
}

/// Returns the words that `problem` writes as code: in snake or camel case, in backticks, or with the signs of a call.
pub(crate) fn code_names(problem: &str) -> BTreeSet<&str> {
    let names = WORD.captures_iter(problem).filter_map(|found| {
        let word = found.name("word")?.as_str();
        let is_camel_case = word[1..].contains(char::is_uppercase) && word.contains(char::is_lowercase);
        let is_marked = found.name("before").is_some() || found.name("after").is_some();
        (word.contains('_') || is_camel_case || is_marked).then_some(word)
    });
    names.collect()
}

/// Returns the names of the functions and types that `code` defines. A pattern finds them, so any language will do.
pub(super) fn defined_names(code: &str) -> impl Iterator<Item = &str> {
    DEFINITION.find_iter(code).filter_map(|definition| definition.as_str().rsplit([' ', ')']).next())
}
