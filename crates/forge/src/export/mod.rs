//! Reads a file of saved review comments, from GitHub's or Gitea's API or from `precedent history export`.

mod error;
mod rows;

use std::collections::{HashMap, HashSet};

pub use error::{ExportError, MAX_EXPORT_BYTES};
use precedent_domain::{Repo, ReviewComment};
use precedent_text::{Decoded, decode_text, unpack};

pub use crate::compat::export::*;
use crate::gitea::threads::{self, ThreadKey};
use crate::row::CommentRow;

/// The size of the largest row. GitHub refuses comments over 65,536 characters, but a hunk may show a whole new file.
const MAX_ROW_BYTES: usize = 4 << 20;

/// The number of steps for which replies to replies are followed. The limit also ends a cycle.
const MAX_REPLY_DEPTH: usize = 200;

/// The content of an export.
#[derive(Debug, Default, PartialEq)]
pub struct ParsedExport {
    /// Each comment, with the repository that its row names. All replies come after the first comments of threads.
    pub comments: Vec<(Option<Repo>, ReviewComment)>,
    pub bad_rows: Vec<BadRow>,
    /// Whether some bytes were not valid text, and were read as U+FFFD. The caller should name the file in a warning.
    pub had_invalid_bytes: bool,
}

/// A row that is not a review comment. The other rows are read all the same.
#[derive(Debug, PartialEq)]
pub struct BadRow {
    /// The row's position among all rows, counted from 1.
    pub row: usize,
    /// The line on which the row starts.
    pub line: usize,
    pub cause: String,
}

/// Parses a JSON array, JSON Lines, or the arrays that `gh api --paginate` prints back to back. Any may be gzipped.
///
/// Of several copies of a comment, the last is kept. Each reply is pointed at the first comment of its thread.
pub fn parse_export(bytes: &[u8]) -> Result<ParsedExport, ExportError> {
    let Decoded { text, had_invalid_bytes } = unpack_text(bytes)?;
    let mut comments = Vec::new();
    let mut thread_keys = Vec::new();
    let mut bad_rows = Vec::new();
    rows::for_each_row(&text, |row| match parse_row(row.json) {
        Ok(parsed) => {
            comments.push((parsed.repo, parsed.comment));
            thread_keys.push(parsed.gitea_thread);
        }
        Err(cause) => bad_rows.push(BadRow { row: comments.len() + bad_rows.len() + 1, line: row.line, cause }),
    })?;

    threads::link_replies(comments.iter_mut().map(|(_, comment)| comment).zip(thread_keys));
    keep_last_copies(&mut comments);
    flatten_threads(&mut comments);
    Ok(ParsedExport { comments, bad_rows, had_invalid_bytes })
}

fn unpack_text(bytes: &[u8]) -> Result<Decoded, ExportError> {
    let bytes = unpack(bytes, MAX_EXPORT_BYTES).map_err(ExportError::Archive)?;
    if bytes.len() > MAX_EXPORT_BYTES {
        return Err(ExportError::TooLarge);
    }
    let mut decoded = decode_text(&bytes);
    if decoded.text.trim_start().starts_with('<') {
        return Err(ExportError::Html);
    }
    if decoded.text.chars().take(2).any(|character| character == '\0') {
        return Err(ExportError::Encoding);
    }
    // A file without line feeds may end its lines with carriage returns.
    if !decoded.text.contains('\n') {
        decoded.text = decoded.text.replace('\r', "\n");
    }
    Ok(decoded)
}

struct ParsedRow {
    repo: Option<Repo>,
    comment: ReviewComment,
    gitea_thread: Option<ThreadKey>,
}

fn parse_row(json: Option<&str>) -> Result<ParsedRow, String> {
    let json = json.ok_or("it is not valid JSON")?;
    if json.len() > MAX_ROW_BYTES {
        return Err(format!("it is larger than the limit of {} MiB", MAX_ROW_BYTES >> 20));
    }
    let row = CommentRow::parse(json)?;
    let comment = row.to_comment()?;
    let gitea_thread = if threads::is_gitea_url(&comment.url) { ThreadKey::new(&row, &comment) } else { None };
    Ok(ParsedRow { repo: row.repo(), comment, gitea_thread })
}

fn keep_last_copies(comments: &mut Vec<(Option<Repo>, ReviewComment)>) {
    let mut seen = HashSet::new();
    comments.reverse();
    comments.retain(|(repo, comment)| seen.insert((repo.clone(), comment.id.clone())));
    comments.reverse();
}

/// Points each reply at its thread's first comment, and puts the first comments in front.
fn flatten_threads(comments: &mut [(Option<Repo>, ReviewComment)]) {
    let parents: HashMap<_, _> = comments
        .iter()
        .filter(|(_, comment)| comment.is_reply())
        .map(|(repo, reply)| ((repo.clone(), reply.id.clone()), reply.in_reply_to.clone()))
        .collect();
    for (repo, comment) in comments.iter_mut() {
        for _ in 1..MAX_REPLY_DEPTH {
            let Some(parent) = parents.get(&(repo.clone(), comment.in_reply_to.clone())) else { break };
            comment.in_reply_to.clone_from(parent);
        }
    }
    comments.sort_by_key(|(_, comment)| comment.is_reply());
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn row(id: u32) -> Value {
        json!({
            "id": id, "in_reply_to_id": null, "path": "a.go", "diff_hunk": "@@ -1,9 +1,9 @@\n+x", "body": "Größe?",
            "user": null, "html_url": format!("https://github.com/Acme/pull/pull/7#discussion_r{id}"),
        })
    }

    /// Returns each comment of `rows` as `PARENT<ID`.
    fn threads(rows: Value) -> String {
        let comments = parse_export(rows.to_string().as_bytes()).unwrap().comments;
        let links = comments.iter().map(|(_, comment)| format!("{}<{}", comment.in_reply_to, comment.id));
        Vec::from_iter(links).join(" ")
    }

    #[test]
    fn every_form_gives_the_same_comments() {
        let first = row(1);
        let second = row(2);
        let expected = parse_export(format!("[{first},{second}]").as_bytes()).unwrap();
        assert_eq!(expected.comments.len(), 2);
        let (repo, comment) = &expected.comments[1];
        assert_eq!(repo.as_ref().unwrap().as_str(), "github.com/acme/pull");
        assert_eq!(comment.id, "2");
        assert_eq!(comment.body, "Größe?");
        assert!(!expected.had_invalid_bytes);

        for form in [
            format!("{first}\n{second}\n"),
            format!("{first}\r{second}\r"),
            format!("\u{feff}{first}\r\n\r\n\u{feff}{second}"),
            format!("[{first}][{second}][]"),
            format!("[[{first}],[{second}]]"),
            format!("{first:#}\n{second:#}"),
        ] {
            assert_eq!(parse_export(form.as_bytes()).unwrap(), expected, "{form}");
            let utf16: Vec<u8> = format!("\u{feff}{form}").encode_utf16().flat_map(u16::to_le_bytes).collect();
            assert_eq!(parse_export(&utf16).unwrap(), expected, "{form}");
        }
    }

    #[test]
    fn invalid_bytes_are_reported_and_cost_no_row() {
        let export = parse_export(b"{\"id\": 1, \"path\": \"a\", \"body\": \"Gr\xF6\xDFe\"}").unwrap();
        assert!(export.had_invalid_bytes);
        assert_eq!(export.comments[0].1.body, "Gr\u{fffd}\u{fffd}e");
    }

    #[test]
    fn a_bad_row_is_named_and_costs_no_other() {
        let lines = [
            &row(1).to_string(),
            r#"{"id": 2, "pa"#,
            r#"{"id": 3, "body": "x"}"#,
            "7",
            r#"{"message": "Bad credentials"}"#,
            &row(6).to_string(),
        ];
        let export = parse_export(lines.join("\n").as_bytes()).unwrap();
        assert_eq!(export.comments.len(), 2);
        let bad_rows: Vec<_> = export.bad_rows.iter().map(|bad| (bad.line, bad.cause.as_str())).collect();
        let expected = [
            (2, "it is not valid JSON"),
            (3, "it has no `path`, so it is not a comment on code"),
            (4, "it is not a JSON object"),
            (5, "it is an error from the API: Bad credentials"),
        ];
        assert_eq!(bad_rows, expected);
    }

    #[test]
    fn a_bad_row_in_an_array_has_its_position_and_its_line() {
        let export = parse_export(format!("[\n{},\n\n{{}}\n]", row(1)).as_bytes()).unwrap();
        assert_eq!(export.bad_rows, [BadRow { row: 2, line: 4, cause: "it has no `id`".to_owned() }]);
    }

    #[test]
    fn a_file_that_cannot_be_trusted_is_refused() {
        assert_eq!(parse_export(format!("[]\n[{},", row(1)).as_bytes()), Err(ExportError::Truncated(2)));
        assert_eq!(parse_export(b"[\n{},\n}"), Err(ExportError::Syntax(3)));
        assert_eq!(parse_export(b"<!DOCTYPE html>"), Err(ExportError::Html));
        assert_eq!(parse_export(b"[\0]\0"), Err(ExportError::Encoding));
        assert_eq!(parse_export(b"\0[\0]"), Err(ExportError::Encoding));
        assert!(matches!(parse_export(b"\x1f\x8b\x08"), Err(ExportError::Archive(_))));
        assert_eq!(parse_export("{\"a\":\n".repeat(1000).as_bytes()), Err(ExportError::Syntax(1)));
    }

    #[test]
    fn replies_join_their_thread_in_any_order() {
        let github = |id, parent: Option<u32>| json!({"id": id, "in_reply_to_id": parent, "path": "a", "body": "b"});
        let rows = json!([github(3, Some(2)), github(1, Some(9)), github(2, Some(1)), github(1, None)]);
        assert_eq!(threads(rows), "<1 1<3 1<2");
    }

    #[test]
    fn giteas_comments_on_one_line_are_a_thread() {
        let gitea = |id, pull: u32, line| {
            let url = format!("https://git.example.com/a/b/pulls/{pull}#issuecomment-{id}");
            json!({"id": id, "path": "a", "body": "b", "position": line, "html_url": url})
        };
        let rows = json!([gitea(10, 1, 5), gitea(9, 1, 5), gitea(11, 1, 6), gitea(12, 2, 5)]);
        assert_eq!(threads(rows), "<9 <11 <12 9<10");
    }

    #[test]
    fn deep_nesting_is_one_bad_row() {
        let text = "[".repeat(100_000) + &"]".repeat(100_000);
        let export = parse_export(text.as_bytes()).unwrap();
        assert_eq!(export.comments.len(), 0);
        assert_eq!(export.bad_rows.len(), 1);
    }
}
