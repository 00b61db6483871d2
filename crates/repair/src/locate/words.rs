//! Text as words, and BM25 over them. Only a query's own words are counted, so no index is built.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

const K1: f32 = 1.2;
const B: f32 = 0.75;
/// What each word of the title gains, and what they gain together at least, as a share of the whole text's weight.
const TITLE: (f32, f32) = (2.0, 0.3);
/// An issue template's comments, and the short lines that list versions.
static FORMALITIES: LazyLock<Regex> = LazyLock::new(|| {
    crate::regex(r"(?s:<!--.*?-->)|(?m:^(?:[ \t]*\S+){0,3}?[ \t=:\x22]+v?\d+\.\d\S*(?:[ \t]+\S+){0,2}[ \t\r]*$)")
});
/// They are rare in code, and would otherwise count for much.
const PROSE: &str = "a about also am an and any are as at be because been but by can could did do does for from get had \
    has have he hi how however i if in is it its just like me my no not of on or our please see seems should so some than \
    thanks that the then there these they think this to us very want was we were what when which why will with would you your";

/// Gives each part of each name in lower case and without its ending, and then a compound name as a whole.
pub(super) fn each_word(text: &str, mut take: impl FnMut(&str)) {
    let mut lower = String::new();
    for name in text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|name| !name.is_empty()) {
        let (mut start, mut parts, mut previous, mut chars) = (0, 0, '_', name.chars().chain(['_']).peekable());
        lower.clear();
        while let Some(c) = chars.next() {
            let is_hump =
                c.is_uppercase() && (!previous.is_uppercase() || chars.peek().is_some_and(|it| it.is_lowercase()));
            if (c == '_' || is_hump) && lower.len() > start {
                take(stem(&lower[start..]));
                (start, parts) = (lower.len(), parts + 1);
            }
            match c {
                '_' => {}
                _ if c.is_ascii() => lower.push(c.to_ascii_lowercase()),
                _ => lower.extend(c.to_lowercase()),
            }
            previous = c;
        }
        if parts > 1 {
            take(&lower);
        }
    }
}

fn stem(word: &str) -> &str {
    let mut stems = ["ing", "ed", "es", "s", "e"].into_iter().filter_map(|ending| word.strip_suffix(ending));
    stems
        .find(|stem| stem.len() > 3 && !(stem.ends_with('s') && stem.len() + 1 == word.len() && word.ends_with('s')))
        .unwrap_or(word)
}

pub(crate) struct Query {
    ids: HashMap<String, u32>,
    weights: Vec<f32>,
}

/// A document: each of its words that the query has, in order, and how many it has in all.
#[derive(Default)]
pub(crate) struct Hits {
    pub(super) words: Vec<u32>,
    length: usize,
}

impl Query {
    /// Every word counts as often as it occurs.
    pub(super) fn plain(text: &str) -> Self {
        let mut query = Self { ids: HashMap::new(), weights: Vec::new() };
        each_word(text, |word| {
            let id = *query.ids.entry(word.to_owned()).or_insert(query.weights.len() as u32);
            query.weights.resize(query.ids.len(), 0.0);
            query.weights[id as usize] += 1.0;
        });
        query
    }

    /// A pasted log repeats its words, and a title is chosen with care.
    pub(crate) fn of_problem(problem: &str) -> Self {
        let (title, body) = problem.trim_start().split_once('\n').unwrap_or((problem, ""));
        let mut query = Self::plain(&format!("{title}\n{}", FORMALITIES.replace_all(body, "")));
        query.weights.iter_mut().for_each(|weight| *weight = 1.0 + weight.ln());
        let [title, prose] = [title, PROSE].map(|it| query.hits(it).words);
        let bonus = (TITLE.1 * query.weights.iter().sum::<f32>() / title.len() as f32).max(TITLE.0);
        title.into_iter().for_each(|id| query.weights[id as usize] += bonus);
        prose.into_iter().for_each(|id| query.weights[id as usize] = 0.0);
        query
    }

    pub(crate) fn hits(&self, text: &str) -> Hits {
        let mut hits = Hits::default();
        each_word(text, |word| {
            hits.words.extend(self.ids.get(word));
            hits.length += 1;
        });
        hits
    }

    /// One for each document. The best is 1, unless all are 0.
    pub(crate) fn scores(&self, documents: &[Hits]) -> Vec<f32> {
        let counts = documents.iter().map(|it| {
            let mut words = it.words.clone();
            words.sort_unstable();
            Vec::from_iter(words.chunk_by(u32::eq).map(|same| (same[0] as usize, same.len() as f32)))
        });
        let (counts, mut found_in) = (Vec::from_iter(counts), vec![0.0_f32; self.weights.len()]);
        counts.iter().flatten().for_each(|&(id, _)| found_in[id] += 1.0);
        let (all, words) = (documents.len() as f32, documents.iter().map(|it| it.length).sum::<usize>().max(1) as f32);
        let score = |(counts, document): (&Vec<(usize, f32)>, &Hits)| {
            let damping = K1 * (1.0 - B + B * document.length as f32 * all / words);
            let rarity = |id: usize| (1.0 + (all - found_in[id] + 0.5) / (found_in[id] + 0.5)).ln();
            counts.iter().map(|&(id, count)| self.weights[id] * rarity(id) * count / (count + damping)).sum::<f32>()
        };
        scaled(counts.iter().zip(documents).map(score).collect())
    }
}

impl Hits {
    pub(super) fn joined(parts: &[Self]) -> Self {
        Self {
            words: parts.iter().flat_map(|it| &it.words).copied().collect(),
            length: parts.iter().map(|it| it.length).sum(),
        }
    }
}

fn scaled(mut scores: Vec<f32>) -> Vec<f32> {
    let best = scores.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    scores.iter_mut().for_each(|score| *score /= best);
    scores
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_the_same_in_every_style() {
        for name in ["parseHTTPHeaders", "parse_http_headers", "__Parse_HTTP_headers"] {
            let mut words = Vec::new();
            each_word(name, |word| words.push(word.to_owned()));
            assert_eq!(words, ["pars", "http", "header", "parsehttpheaders"]);
        }
        assert_eq!(["classes", "class", "parsing", "parsed", "is"].map(stem), ["class", "class", "pars", "pars", "is"]);
    }
}
