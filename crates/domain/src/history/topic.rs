//! The texts by which things are matched. They are what the index holds, so changing one needs a new index format.

use std::collections::HashSet;

use precedent_text::abbreviate;

use crate::prose;

/// A line with fewer terms, such as `}` or `return`, could be anywhere.
const MIN_TERMS: usize = 2;
/// Such a line is taken with those above it, up to this many in all.
const MAX_SUBJECT_LINES: usize = 5;
const MAX_LINE_CHARS: usize = 400;

/// What was said, and about which code.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Topic {
    pub words: String,
    pub code: String,
}

/// Hashes of the identifiers and numbers in some code, and of their parts. They are sorted and distinct.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Terms(Vec<u32>);

impl Topic {
    /// A comment or a finding on the last of `lines`.
    pub fn from_comment<'a>(remark: &str, lines: impl DoubleEndedIterator<Item = &'a str>) -> Self {
        let mut code = String::new();
        for line in lines.rev().map(str::trim).filter(|line| !line.is_empty()).take(MAX_SUBJECT_LINES) {
            code = format!("{}\n{code}", abbreviate(line, MAX_LINE_CHARS));
            if Terms::from_code(&code).0.len() >= MIN_TERMS {
                break;
            }
        }
        // A bare suggestion has no prose.
        let words =
            Some(prose(remark)).filter(|it| !it.is_empty()).unwrap_or_else(|| abbreviate(remark, MAX_LINE_CHARS));
        Self { words, code: code.trim_end().to_owned() }
    }

    /// One for each distinct line that says something, in an order that tells nothing of their places.
    ///
    /// Nothing has been said of them yet, so each stands for its own words: a comment tends to name what it is about.
    pub fn from_lines<'a>(lines: impl IntoIterator<Item = &'a str>) -> Vec<Self> {
        let lines: HashSet<_> = lines.into_iter().map(|line| abbreviate(line.trim(), MAX_LINE_CHARS)).collect();
        let lines = lines.into_iter().filter(|line| !line.is_empty());
        let (telling, others): (Vec<_>, Vec<_>) = lines.partition(|line| Terms::from_code(line).0.len() >= MIN_TERMS);
        let mut lines = if telling.is_empty() { others } else { telling };
        lines.sort();
        lines.into_iter().map(|line| Self { words: line.clone(), code: line }).collect()
    }

    pub fn texts(&self) -> [&str; 2] {
        [&self.words, &self.code]
    }
}

impl Terms {
    pub fn from_code(code: &str) -> Self {
        let words = code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
        words.flat_map(|word| parts(word).chain([word])).map(hash).collect()
    }

    pub fn hashes(&self) -> &[u32] {
        &self.0
    }

    /// The cosine of the two sets.
    pub fn overlap(&self, other: &Self) -> f32 {
        let shared = self.0.iter().filter(|term| other.0.binary_search(term).is_ok()).count();
        shared as f32 / ((self.0.len() * other.0.len()).max(1) as f32).sqrt()
    }
}

impl FromIterator<u32> for Terms {
    fn from_iter<I: IntoIterator<Item = u32>>(hashes: I) -> Self {
        let mut hashes = Vec::from_iter(hashes);
        hashes.sort_unstable();
        hashes.dedup();
        Self(hashes)
    }
}

/// Of a name in snake case or camel case.
fn parts(word: &str) -> impl Iterator<Item = &str> {
    word.split('_').flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let hump =
                rest.as_bytes().windows(2).position(|it| it[0].is_ascii_lowercase() && it[1].is_ascii_uppercase());
            let (part, after) = rest.split_at(hump.map_or(rest.len(), |at| at + 1));
            rest = after;
            Some(part).filter(|part| !part.is_empty())
        })
    })
}

/// FNV-1a, without regard to ASCII case.
fn hash(term: &str) -> u32 {
    term.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte.to_ascii_lowercase())).wrapping_mul(0x0100_0193))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ReviewComment;

    #[test]
    fn a_thread_is_about_its_last_line_and_as_many_above_as_it_takes_to_say_something() {
        let code = |hunk: &str, in_reply_to: &str| {
            let (diff_hunk, in_reply_to) = (hunk.into(), in_reply_to.into());
            ReviewComment { diff_hunk, in_reply_to, ..ReviewComment::default() }.topic().map(|it| it.code)
        };
        let hunk = "@@ -1,40 +1,41 @@ func f() {\n a()\n+\t@lock(b)\r\n";
        assert_eq!(code(hunk, "").as_deref(), Some("@lock(b)"));
        assert_eq!(code(&format!("{hunk} \n-}}\n\\ No newline at end of file"), "").as_deref(), Some("@lock(b)\n}"));
        assert_eq!((code(hunk, "1"), code("", "")), (None, None));
    }

    #[test]
    fn changed_lines_give_the_same_topics_in_any_order() {
        let lines = ["}", "x := open(p)", "", "\tdefer x.Close()", "x := open(p)"];
        let topics = Topic::from_lines(lines);
        assert_eq!(topics.iter().map(|it| &*it.code).collect::<Vec<_>>(), ["defer x.Close()", "x := open(p)"]);
        assert_eq!(Topic::from_lines(lines.into_iter().rev()), topics);
        assert_eq!(Topic::from_lines(["}", " "]).len(), 1);
    }

    #[test]
    fn terms_are_fixed_and_see_through_the_style_of_a_name() {
        assert_eq!(Terms::from_code("a + A").hashes(), [0xe40c_292c]);
        assert_eq!(Terms::from_code("readFile(größe)").overlap(&Terms::from_code("READ_FILE größe")), 0.75);
        assert_eq!(Terms::from_code("{}").overlap(&Terms::from_code("{}")), 0.0);
    }
}
