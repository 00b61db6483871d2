//! Compiling the crate's fixed regular expressions.

use regex::Regex;

pub(crate) fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the tests compile every pattern")
}
