//! The identifiers and numbers in a piece of code, by which it is matched without a model.
//!
//! The index stores these hashes, so a change to how code is split or hashed needs a new index format.

use precedent_text::{CamelCase, identifiers, split_identifier};

const FNV_OFFSET_BASIS: u32 = 0x811c_9dc5;
const FNV_PRIME: u32 = 0x0100_0193;

/// The hashes of the identifiers and numbers in some code, and of their parts. They are sorted and distinct.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Terms(Vec<u32>);

impl Terms {
    /// Collects the terms of `code`. The name `readFile` gives the terms `read`, `file` and `readfile`.
    pub fn from_code(code: &str) -> Self {
        let with_parts = |identifier| split_identifier(identifier, CamelCase::Simple).chain([identifier]);
        identifiers(code).flat_map(with_parts).map(hash).collect()
    }

    pub fn hashes(&self) -> &[u32] {
        &self.0
    }

    /// Returns the cosine of the two sets, from 0 if they share no term to 1 if they are equal.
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

/// Hashes a term by FNV-1a, without regard to ASCII case.
fn hash(term: &str) -> u32 {
    let bytes = term.bytes().map(|byte| u32::from(byte.to_ascii_lowercase()));
    bytes.fold(FNV_OFFSET_BASIS, |hash, byte| (hash ^ byte).wrapping_mul(FNV_PRIME))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_of_a_term_is_fixed() {
        assert_eq!(Terms::from_code("a + A").hashes(), [0xe40c_292c]);
    }

    #[test]
    fn the_parts_of_an_identifier_are_fixed() {
        for (identifier, parts) in [
            ("readFile", "read File"),
            ("__max_len_", "max len"),
            ("parseHTTPHeader", "parse HTTPHeader"),
            ("utf8Decode_v2", "utf8Decode v2"),
            ("caféÉclair_éA", "caféÉclair éA"),
        ] {
            let expected: Terms = parts.split(' ').chain([identifier]).map(hash).collect();
            assert_eq!(Terms::from_code(identifier), expected, "{identifier}");
        }
    }

    #[test]
    fn the_overlap_sees_through_the_style_of_a_name() {
        assert_eq!(Terms::from_code("readFile(größe)").overlap(&Terms::from_code("READ_FILE größe")), 0.75);
        assert_eq!(Terms::from_code("{}").overlap(&Terms::from_code("{}")), 0.0);
    }
}
