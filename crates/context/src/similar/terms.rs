//! Lines as TF-IDF vectors of their subwords' 1-, 2- and 3-grams.

use std::collections::HashMap;

const LONGEST_GRAM: usize = 3;

pub(super) struct Vectors {
    /// For each line, its terms and their weights, scaled to unit length.
    lines: Vec<Vec<(u32, f32)>>,
    /// Each line's length before that.
    pub(super) norms: Vec<f32>,
    /// For each term, its lines and its weight in them.
    postings: Vec<Vec<(u32, f32)>>,
}

impl Vectors {
    /// Takes each distinct line, and how often it occurs. Every occurrence that has a word is one document.
    pub(super) fn new(lines: &[(&str, u32)]) -> Self {
        // A gram is known by the gram that it extends, and its last word.
        let (mut words, mut grams) = (HashMap::<String, u32>::new(), HashMap::<(u32, u32), u32>::new());
        let (mut frequencies, mut documents, mut counted) = (Vec::<u32>::new(), 0, Vec::with_capacity(lines.len()));
        for &(line, occurrences) in lines {
            let ids = subwords(line).into_iter().map(|word| {
                let next = words.len() as u32;
                *words.entry(word).or_insert(next)
            });
            let (ids, mut terms) = (ids.collect::<Vec<_>>(), Vec::new());
            for start in 0..ids.len() {
                let mut gram = u32::MAX;
                for &word in ids[start..].iter().take(LONGEST_GRAM) {
                    let next = grams.len() as u32;
                    gram = *grams.entry((gram, word)).or_insert(next);
                    terms.push(gram);
                }
            }
            terms.sort_unstable();
            let counts: Vec<_> = terms.chunk_by(u32::eq).map(|same| (same[0], same.len() as f32)).collect();
            frequencies.resize(grams.len(), 0);
            counts.iter().for_each(|&(term, _)| frequencies[term as usize] += occurrences);
            documents += if counts.is_empty() { 0 } else { occurrences };
            counted.push(counts);
        }

        let rarity: Vec<_> =
            frequencies.iter().map(|&it| ((1 + documents) as f32 / (1 + it) as f32).ln() + 1.0).collect();
        let (mut norms, mut postings) = (Vec::new(), vec![Vec::new(); rarity.len()]);
        for (line, vector) in (0..).zip(&mut counted) {
            vector.iter_mut().for_each(|(term, weight)| *weight *= rarity[*term as usize]);
            let norm = vector.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
            for (term, weight) in vector {
                *weight /= norm;
                postings[*term as usize].push((line, *weight));
            }
            norms.push(norm);
        }
        Self { lines: counted, norms, postings }
    }

    /// Of one line with every line.
    pub(super) fn cosines(&self, line: u32) -> Vec<f32> {
        let mut cosines = vec![0.0; self.lines.len()];
        for &(term, weight) in &self.lines[line as usize] {
            self.postings[term as usize].iter().for_each(|&(other, its)| cosines[other as usize] += weight * its);
        }
        cosines
    }
}

/// The words of a line in small letters, with names cut at underscores and at the humps of camel case.
fn subwords(line: &str) -> Vec<String> {
    let mut words = Vec::new();
    for name in line.split(|c: char| !c.is_alphanumeric()).filter(|name| !name.is_empty()) {
        let (mut letters, mut start, mut after_capital) = (name.char_indices().peekable(), 0, true);
        while let Some((at, letter)) = letters.next() {
            let starts_word = !after_capital || letters.peek().is_some_and(|(_, next)| next.is_lowercase());
            if letter.is_uppercase() && starts_word && at > 0 {
                words.push(name[start..at].to_lowercase());
                start = at;
            }
            after_capital = letter.is_uppercase();
        }
        words.push(name[start..].to_lowercase());
    }
    words
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_are_cut_at_underscores_and_humps() {
        let words = super::subwords("c.EventsV1beta1().parseHTTPHeader(MAX_SIZE, größeÄnderung)");
        assert_eq!(words.join(" "), "c events v1beta1 parse http header max size größe änderung");
    }
}
