//! Puts related changed files into groups, each of which one finder reads.
//!
//! Files are related by their names, as a header or a test is to its source; by a name that the changed lines of both
//! mention, and few others do; and least by their folder. The closest are joined first, for as long as a group has room.
//! Unrelated files stay apart while the groups are few, so that a push to one does not have the others read again.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use precedent_domain::Excerpt;
use precedent_text::identifiers;

const MAX_FILES_PER_GROUP: usize = 10;
/// Beyond this many groups, small ones are joined although nothing relates them, because each costs a conversation.
const MAX_UNPACKED_GROUPS: usize = 3;
/// A name that more files than this mention says nothing about any two of them.
const MAX_FILES_PER_NAME: usize = 8;
const MIN_NAME_BYTES: usize = 5;
/// The size that a line's number adds to it in a prompt.
const LINE_NUMBER_BYTES: usize = 6;

/// What two files can have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Link<'a> {
    Stem(String),
    Name(&'a str),
    Folder(&'a str),
}

/// A file's excerpts or, if those are too large for one group, a run of them.
struct Part<'a> {
    path: &'a str,
    excerpts: Vec<usize>,
    bytes: usize,
}

/// Returns groups of indices into `excerpts`, whose diffs have at most `max_bytes` unless one excerpt alone has more.
///
/// Every excerpt is in one group. A group's excerpts are in the order of their paths and lines, and the groups are in
/// the order of their most important excerpts, which come first in `excerpts`.
pub fn group_excerpts(excerpts: &[&Excerpt], max_bytes: usize) -> Vec<Vec<usize>> {
    let parts = split_into_parts(excerpts, max_bytes);
    let mut groups = Groups::new(&parts, max_bytes);
    for (first, second) in related_pairs(&parts, excerpts) {
        groups.try_join(first, second);
    }
    if groups.members.iter().filter(|members| !members.is_empty()).count() > MAX_UNPACKED_GROUPS {
        for next in 1..parts.len() {
            groups.try_join(next - 1, next);
        }
    }

    let mut result = Vec::new();
    for mut members in groups.members.into_iter().filter(|members| !members.is_empty()) {
        members.sort_unstable();
        result.push(members.into_iter().flat_map(|part| parts[part].excerpts.clone()).collect::<Vec<_>>());
    }
    result.sort_by_cached_key(|group| group.iter().min().copied());
    result
}

/// Returns the parts in the order of their paths and lines.
fn split_into_parts<'a>(excerpts: &[&'a Excerpt], max_bytes: usize) -> Vec<Part<'a>> {
    let mut order: Vec<_> = (0..excerpts.len()).collect();
    order.sort_by_key(|&index| {
        (&excerpts[index].path, excerpts[index].hunk.new_start(), excerpts[index].hunk.old_start())
    });
    let mut parts = Vec::<Part>::new();
    for index in order {
        let excerpt = excerpts[index];
        let bytes = excerpt.hunk.byte_len() + excerpt.len() * LINE_NUMBER_BYTES;
        match parts.last_mut() {
            Some(part) if part.path == excerpt.path && part.bytes + bytes <= max_bytes => {
                part.excerpts.push(index);
                part.bytes += bytes;
            }
            _ => parts.push(Part { path: &excerpt.path, excerpts: vec![index], bytes }),
        }
    }
    parts
}

/// Returns the pairs of parts that have something in common, the closest first.
fn related_pairs(parts: &[Part<'_>], excerpts: &[&Excerpt]) -> Vec<(usize, usize)> {
    let mut parts_by_link = BTreeMap::<Link, Vec<usize>>::new();
    for (index, part) in parts.iter().enumerate() {
        let (folder, file_name) = part.path.rsplit_once('/').unwrap_or(("", part.path));
        let lines = part.excerpts.iter().flat_map(|&excerpt| excerpts[excerpt].hunk.lines());
        let words = lines.filter(|line| line.place.is_changed()).flat_map(|line| identifiers(line.text));
        let names: BTreeSet<_> = words.filter(|word| is_distinctive(word)).collect();
        for link in names.into_iter().map(Link::Name).chain([Link::Stem(stem(file_name)), Link::Folder(folder)]) {
            parts_by_link.entry(link).or_default().push(index);
        }
    }

    let mut closeness = BTreeMap::<(usize, usize), usize>::new();
    for (link, linked) in parts_by_link {
        let is_rare = linked.len() <= MAX_FILES_PER_NAME;
        let weight = match link {
            Link::Stem(_) if is_rare => 1000,
            Link::Name(_) if is_rare => 2 * MAX_FILES_PER_NAME / linked.len(),
            Link::Folder(_) => 1,
            Link::Stem(_) | Link::Name(_) => continue,
        };
        // Among many files, only neighbours are paired, which keeps the number of pairs in proportion.
        let reach = if is_rare { linked.len() } else { 1 };
        for (position, &first) in linked.iter().enumerate() {
            for &second in linked[position + 1..].iter().take(reach) {
                *closeness.entry((first, second)).or_default() += weight;
            }
        }
    }
    let mut pairs: Vec<_> = closeness.into_iter().collect();
    pairs.sort_by_key(|&(_, weight)| Reverse(weight));
    pairs.into_iter().map(|(pair, _)| pair).collect()
}

/// Returns what `cache.c`, `cache.h`, `cache_test.go`, `test_cache.py` and `CacheTest.java` have in common.
fn stem(file_name: &str) -> String {
    let stem = file_name.trim_start_matches('.').split('.').next().unwrap_or_default();
    let stem = stem.trim_start_matches("test_");
    let endings = ["_test", "_tests", "_spec", "Test", "Tests"];
    endings.iter().find_map(|ending| stem.strip_suffix(ending)).unwrap_or(stem).to_lowercase()
}

/// Whether a word is made of several, as `open_file` and `openFile` are. A plain one may be a keyword, or prose.
fn is_distinctive(word: &str) -> bool {
    let has_hump = word.as_bytes().windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    word.len() >= MIN_NAME_BYTES && (has_hump || word.trim_matches('_').contains('_'))
}

/// Sets of parts. Each part starts in a set of its own, which has the same index.
struct Groups {
    group_of: Vec<usize>,
    members: Vec<Vec<usize>>,
    bytes: Vec<usize>,
    max_bytes: usize,
}

impl Groups {
    fn new(parts: &[Part<'_>], max_bytes: usize) -> Self {
        Self {
            group_of: (0..parts.len()).collect(),
            members: (0..parts.len()).map(|part| vec![part]).collect(),
            bytes: parts.iter().map(|part| part.bytes).collect(),
            max_bytes,
        }
    }

    /// Joins the groups of two parts, if one group has room for both.
    fn try_join(&mut self, first: usize, second: usize) {
        let kept = self.group_of[first];
        let emptied = self.group_of[second];
        let files = self.members[kept].len() + self.members[emptied].len();
        if kept == emptied || files > MAX_FILES_PER_GROUP || self.bytes[kept] + self.bytes[emptied] > self.max_bytes {
            return;
        }
        self.bytes[kept] += self.bytes[emptied];
        for part in std::mem::take(&mut self.members[emptied]) {
            self.group_of[part] = kept;
            self.members[kept].push(part);
        }
    }
}

#[cfg(test)]
mod tests {
    use precedent_domain::fixtures::excerpt;

    use super::*;

    /// Groups files that each add one line, and returns each group's paths.
    fn groups(files: &[(&str, &str)], max_bytes: usize) -> Vec<String> {
        let adding = |&(path, code): &(&str, &str)| excerpt(path, &format!("@@ -0,0 +1 @@\n+{code}\n"));
        let excerpts: Vec<_> = files.iter().map(adding).collect();
        let paths = |group: Vec<usize>| group.iter().map(|&index| files[index].0).collect::<Vec<_>>().join(" ");
        group_excerpts(&Vec::from_iter(&excerpts), max_bytes).into_iter().map(paths).collect()
    }

    #[test]
    fn a_header_a_test_and_a_caller_join_their_source() {
        let files = [
            ("src/cache.c", "int cache_evict(int limit)"),
            ("docs/notes.md", "return the limit"),
            ("include/cache.h", "int x;"),
            ("player/loop.c", "cache_evict(3);"),
            ("tests/test_cache.py", "pass"),
        ];
        let expected = ["include/cache.h player/loop.c src/cache.c tests/test_cache.py", "docs/notes.md"];
        assert_eq!(groups(&files, 10_000), expected);
    }

    #[test]
    fn the_closest_files_get_the_room() {
        let files = [("a/one.c", "x"), ("a/two.c", "x"), ("b/two.h", "x")];
        assert_eq!(groups(&files, 20), ["a/one.c", "a/two.c b/two.h"]);
    }

    #[test]
    fn every_excerpt_of_a_large_change_is_in_exactly_one_group() {
        let paths: Vec<_> = (0..500).map(|number| format!("folder{}/file{number}.go", number % 37)).collect();
        let files: Vec<_> = paths.iter().map(|path| (path.as_str(), "sharedName()")).collect();
        let groups = groups(&files, 10_000);
        assert!(groups.iter().all(|group| group.split(' ').count() <= MAX_FILES_PER_GROUP));
        let mut grouped: Vec<_> = groups.iter().flat_map(|group| group.split(' ')).collect();
        grouped.sort_unstable();
        assert_eq!(grouped, Vec::from_iter(BTreeSet::from_iter(paths.iter().map(String::as_str))));
    }
}
