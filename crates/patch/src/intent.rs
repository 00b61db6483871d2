//! What a comment allows its patch to do. Models do these things unasked, so they count only if the words call for them.

const SHRINKING: [&str; 20] = [
    "remov",
    "delet",
    "drop",
    "simplif",
    "replace",
    "instead",
    "suggestion",
    "unnecessary",
    "unused",
    "redundant",
    "dead",
    "no need",
    "needed",
    "needless",
    "duplicat",
    "leftover",
    "inline",
    "combin",
    "collaps",
    "shorten",
];
const LAYOUT: [&str; 12] = [
    "indent",
    "format",
    "fmt",
    "blank",
    "empty line",
    "newline",
    "new line",
    "space",
    "spacing",
    "align",
    "wrap ",
    "one line",
];
const REMARKS: [&str; 3] = ["comment", "doc", "todo"];

#[derive(Debug, Clone, Copy, Default)]
pub struct Intent {
    /// Layout that the language ignores is a change too.
    pub is_about_layout: bool,
    /// Code may go from the window's ends.
    pub may_shrink: bool,
    /// The code's own comments may go.
    pub may_drop_remarks: bool,
}

impl Intent {
    pub fn from_comment(comment: &str) -> Self {
        let comment = comment.to_lowercase();
        let says = |words: &[&str]| words.iter().any(|word| comment.contains(word));
        Self { is_about_layout: says(&LAYOUT), may_shrink: says(&SHRINKING), may_drop_remarks: says(&REMARKS) }
    }
}
