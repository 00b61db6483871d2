//! A past review comment, whichever forge it came from.

/// How many lines up to the commented one say what a comment was about. The rest of its hunk only blurs the match.
const SUBJECT_LINES: usize = 5;

/// A comment that someone left on a line of a pull request. What the forge did not say is empty.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ReviewComment {
    /// Unique within the repository.
    pub id: String,
    /// The id of the thread's first comment, if this is a reply.
    pub in_reply_to: String,
    pub path: String,
    /// Ends at the commented line, whatever its header counts.
    pub diff_hunk: String,
    pub body: String,
    pub author: String,
    pub url: String,
    pub created_at: String,
}

impl ReviewComment {
    /// The code by which this comment's thread is recalled. A reply has none, nor has a comment on a whole file.
    pub fn subject(&self) -> Option<String> {
        let lines = self.diff_hunk.lines().rev().filter(|line| !line.starts_with(['@', '\\']));
        let code =
            lines.map(|line| line.strip_prefix(['+', '-']).unwrap_or(line).trim()).filter(|line| !line.is_empty());
        let mut code: Vec<_> = code.take(SUBJECT_LINES).collect();
        code.reverse();
        (self.in_reply_to.is_empty() && !code.is_empty()).then(|| code.join("\n"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_subject_is_the_commented_line_and_those_just_above() {
        let diff_hunk =
            "@@ -1,40 +1,41 @@ func f() {\n a\n b\n \tc\r\n \n-d\n+e\n+f\n\\ No newline at end of file".into();
        let root = ReviewComment { diff_hunk, ..ReviewComment::default() };
        assert_eq!(root.subject().as_deref(), Some("b\nc\nd\ne\nf"));
        assert_eq!(ReviewComment { in_reply_to: "1".into(), ..root }.subject(), None);
        assert_eq!(ReviewComment::default().subject(), None);
    }
}
