//! What a comment allows its patch to do.
//!
//! Models change layout and drop lines unasked, so such changes count only if the comment's words call for them.
//! The words are English, and each matches anywhere in the comment, so that `remov` finds "remove" and "removing".

/// The words that ask for less code.
const SHRINK_WORDS: [&str; 20] = [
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
/// The words that ask for another layout.
const LAYOUT_WORDS: [&str; 12] = [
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
/// The words that refer to the comments in the code.
const CODE_COMMENT_WORDS: [&str; 3] = ["comment", "doc", "todo"];

/// The kinds of change that a review comment asks for, which would otherwise be taken for a model's slips.
#[derive(Debug, Clone, Copy, Default)]
pub struct Intent {
    /// Whether layout that the language ignores counts as a change.
    pub is_about_layout: bool,
    /// Whether code may be deleted at the window's ends.
    pub may_shrink: bool,
    /// Whether the comments in the code may be deleted beside another edit.
    pub may_drop_comments: bool,
}

impl Intent {
    /// Infers the intent from the words of a review comment.
    pub fn from_comment(comment: &str) -> Self {
        let comment = comment.to_lowercase();
        let has_any = |words: &[&str]| words.iter().any(|word| comment.contains(word));
        Self {
            is_about_layout: has_any(&LAYOUT_WORDS),
            may_shrink: has_any(&SHRINK_WORDS),
            may_drop_comments: has_any(&CODE_COMMENT_WORDS),
        }
    }
}
