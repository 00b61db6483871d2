//! One review comment as a JSON row, in the shape that GitHub's and Gitea's APIs share.
//!
//! An export uses the same shape, and adds what the forges lack under the key `precedent`. Rows pass through people's
//! own tools, so a number may be written as a string, and a field that is not required may have any shape.

use precedent_domain::{Fix, Outcome, Repo, ReviewComment, Standing};
use precedent_text::abbreviate;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::address::PullRequestAddress;
use crate::json::{Lenient, Scalar};

/// The version of the `precedent` object that this release writes, and the newest that it reads.
const FORMAT: u32 = 1;
/// The length of the longest id that the gateway accepts.
const MAX_ID_BYTES: usize = 256;
const MAX_API_ERROR_CHARS: usize = 200;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct CommentRow {
    id: Option<Scalar>,
    in_reply_to_id: Scalar,
    path: Scalar,
    diff_hunk: Scalar,
    body: Scalar,
    user: Lenient<RowAuthor>,
    html_url: Scalar,
    pull_request_url: Scalar,
    created_at: Scalar,
    updated_at: Scalar,
    /// The pull request's number, for a row whose links do not give it.
    pr_number: Scalar,
    /// The login of the pull request's author.
    pr_author: Scalar,
    /// The line in the new file, on Gitea.
    pub(crate) position: Option<Scalar>,
    /// The line in the old file, on Gitea.
    pub(crate) original_position: Scalar,
    /// The [`Extension`]. It is parsed only once its format is known.
    precedent: Option<Box<RawValue>>,

    /// The text of an API's error that was saved in place of comments.
    message: Lenient<Option<String>>,
    /// A field that only GitLab's discussions have.
    notes: Lenient<Option<Vec<IgnoredAny>>>,
    /// A field that only GitLab's comments have.
    noteable_type: Lenient<Option<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RowAuthor {
    login: Scalar,
    #[serde(rename = "type")]
    kind: Scalar,
}

/// What an export adds to a row.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Extension {
    format: u32,
    repo: String,
    outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<Fix>,
}

/// The fields of [`Extension`] that are read whatever its format.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ExtensionHeader {
    format: Scalar,
    repo: Lenient<Option<String>>,
}

impl CommentRow {
    pub(crate) fn parse(json: &str) -> Result<Self, String> {
        if !json.starts_with('{') {
            return Err("it is not a JSON object".to_owned());
        }
        serde_json::from_str(json).map_err(|error| error.to_string())
    }

    /// Returns the row's comment, or the reason why the row is not a review comment.
    pub(crate) fn to_comment(&self) -> Result<ReviewComment, String> {
        self.reject_other_documents()?;
        let id = required("id", &self.id.clone().unwrap_or_default())?;
        if id.len() > MAX_ID_BYTES {
            return Err(format!("its `id` is longer than {MAX_ID_BYTES} bytes"));
        }
        let Extension { outcome, fix, .. } = self.extension()?;
        let path = required("path", &self.path).map_err(|cause| cause + ", so it is not a comment on code")?;
        let body = required("body", &self.body)?;

        let author = self.user.login.text();
        let replies_to_itself = self.in_reply_to_id.as_str() == id;
        Ok(ReviewComment {
            in_reply_to: if replies_to_itself { String::new() } else { self.in_reply_to_id.text() },
            diff_hunk: self.diff_hunk.text(),
            url: self.html_url.text(),
            created_at: self.created_at.text(),
            updated_at: self.updated_at.text(),
            pull_request: self.pull_request_number(),
            by_bot: self.user.kind.as_str().eq_ignore_ascii_case("bot"),
            by_pull_request_author: !author.is_empty() && author.eq_ignore_ascii_case(self.pr_author.as_str()),
            standing: Standing::Trusted,
            id,
            path,
            body,
            author,
            outcome,
            fix,
        })
    }

    /// Returns the repository that the row was exported from, or else the one in its link.
    pub(crate) fn repo(&self) -> Option<Repo> {
        match self.extension_header().repo.as_deref() {
            Some(name) => name.parse().ok(),
            None => PullRequestAddress::parse(self.html_url.as_str())?.repo_url.parse().ok(),
        }
    }

    /// Gives a helpful reason for the two things that people most often import by mistake.
    fn reject_other_documents(&self) -> Result<(), String> {
        if self.id.is_none()
            && let Some(message) = self.message.as_deref()
        {
            return Err(format!("it is an error from the API: {}", abbreviate(message, MAX_API_ERROR_CHARS)));
        }
        if self.notes.is_some() || self.noteable_type.is_some() {
            return Err("it is from GitLab, which saves no code with a comment; use `precedent history sync`".into());
        }
        Ok(())
    }

    fn pull_request_number(&self) -> u32 {
        let links = [&self.html_url, &self.pull_request_url];
        let address = links.into_iter().find_map(|link| PullRequestAddress::parse(link.as_str()));
        address.map_or(self.pr_number.number(), |address| address.number)
    }

    fn extension_header(&self) -> ExtensionHeader {
        self.precedent.as_ref().and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
    }

    fn extension(&self) -> Result<Extension, String> {
        let Some(raw) = &self.precedent else { return Ok(Extension::default()) };
        if self.extension_header().format.number() > FORMAT {
            return Err("a newer version of Precedent wrote it".to_owned());
        }
        serde_json::from_str(raw.get()).map_err(|_| "its `precedent` is not as an export has it".to_owned())
    }
}

fn required(name: &str, field: &Scalar) -> Result<String, String> {
    if field.as_str().trim().is_empty() {
        return Err(format!("it has no `{name}`"));
    }
    Ok(field.text())
}

/// Returns a comment of `repo` as a row of an export. Importing the row gives the same comment again.
pub fn to_export_row(repo: &str, comment: ReviewComment) -> Value {
    let in_reply_to_id = comment.is_reply().then(|| id_to_json(&comment.in_reply_to));
    let extension = Extension { format: FORMAT, repo: repo.to_owned(), outcome: comment.outcome, fix: comment.fix };
    let mut row = json!({
        "id": id_to_json(&comment.id),
        "in_reply_to_id": in_reply_to_id,
        "path": comment.path,
        "diff_hunk": comment.diff_hunk,
        "body": comment.body,
        "user": {"login": comment.author},
        "html_url": comment.url,
        "created_at": comment.created_at,
        "updated_at": comment.updated_at,
        "pr_number": comment.pull_request,
        "precedent": extension,
    });
    if comment.by_pull_request_author {
        row["pr_author"] = comment.author.into();
    }
    row
}

/// Writes an id as a number, as the forges do, unless that would change its text.
fn id_to_json(id: &str) -> Value {
    match id.parse::<u64>() {
        Ok(number) if number.to_string() == id => number.into(),
        _ => id.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn comment() -> ReviewComment {
        ReviewComment {
            id: "007".into(),
            in_reply_to: "6".into(),
            path: "a.go".into(),
            diff_hunk: "+x".into(),
            body: "Größe?".into(),
            author: "login".into(),
            url: "https://git.example.com/a/pull/-/merge_requests/12#note_7".into(),
            created_at: "2024-01-01T00:00:00Z".into(),
            updated_at: "2024-01-02T00:00:00Z".into(),
            pull_request: 12,
            by_bot: false,
            by_pull_request_author: true,
            standing: Standing::Trusted,
            outcome: Outcome::Changed,
            fix: Some(Fix { old: "x".into(), new: String::new() }),
        }
    }

    fn parse(row: &Value) -> CommentRow {
        CommentRow::parse(&row.to_string()).unwrap()
    }

    #[test]
    fn an_exported_row_gives_its_comment_and_its_repository_again() {
        let row = parse(&to_export_row("local/fork", comment()));
        assert_eq!(row.to_comment(), Ok(comment()));
        assert_eq!(row.repo(), "fork".parse().ok());
    }

    #[test]
    fn a_row_of_a_newer_format_is_refused() {
        let mut row = to_export_row("local/fork", comment());
        row["precedent"] = json!({"format": 2});
        assert_eq!(parse(&row).repo().unwrap().as_str(), "git.example.com/a/pull");
        assert!(parse(&row).to_comment().unwrap_err().contains("newer version"));
    }

    #[test]
    fn a_field_that_is_not_required_may_have_any_shape() {
        let row = json!({"id": 12.0, "path": "a", "body": "b", "user": "someone", "pr_number": "7", "notes": "mine"});
        let comment = parse(&row).to_comment().unwrap();
        assert_eq!(comment.id, "12");
        assert_eq!(comment.author, "");
        assert_eq!(comment.pull_request, 7);
    }
}
