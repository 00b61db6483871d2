//! Measuring how near two files are, so that context from nearby files comes first.

/// The length of a path's end that is compared. An edit distance takes quadratic time.
const MAX_COMPARED_BYTES: usize = 200;

/// Returns the edit distance between two paths, or between their ends if they are very long.
pub(crate) fn path_distance(one: &str, other: &str) -> usize {
    strsim::levenshtein(tail(one), tail(other))
}

fn tail(path: &str) -> &str {
    let start = path.len().saturating_sub(MAX_COMPARED_BYTES);
    &path[path.floor_char_boundary(start)..]
}
