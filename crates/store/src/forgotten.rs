//! Forgetting authors and repositories: the list of what must not be imported, and erasing what has been.

use std::collections::HashSet;

use precedent_domain::{Repo, RepoPattern};
use precedent_proto::v1;
use prost::Message;
use sha2::{Digest, Sha256};
use sqlx::AssertSqlSafe;

use crate::columns::storable;
use crate::error::StoreError;
use crate::reviews;
use crate::store::Store;

const REVIEWS_PER_PAGE: i64 = 100;

/// The authors whose comments one repository must not import.
pub struct ForgottenAuthors {
    digests: HashSet<String>,
}

/// A stored comment that is about to be forgotten.
pub struct AuthoredComment {
    pub id: String,
    /// How a stored review refers to the comment. [`Store::erase_precedents`] takes these.
    pub citation: String,
}

impl ForgottenAuthors {
    /// Whether the whole repository is forgotten.
    pub fn includes_everyone(&self) -> bool {
        self.digests.contains("")
    }

    pub fn includes(&self, author: &str) -> bool {
        self.includes_everyone() || self.digests.contains(&author_digest(author))
    }
}

/// Hashes a name, so that the list of forgotten authors does not keep it. The empty name stands for everyone.
fn author_digest(author: &str) -> String {
    if author.is_empty() { String::new() } else { hex::encode(Sha256::digest(author.to_lowercase())) }
}

/// A review refers to a precedent by its link or, if it has none, by its file.
fn citation<'a>(url: &'a str, path: &'a str) -> &'a str {
    if url.is_empty() { path } else { url }
}

impl Store {
    pub async fn forgotten_authors(&self, repo: &Repo) -> Result<ForgottenAuthors, StoreError> {
        let pool = self.pool().await?;
        let mut digests = HashSet::new();
        for pattern in RepoPattern::all_covering(repo) {
            let query = sqlx::query_scalar::<_, String>("SELECT author FROM forgotten WHERE repos = $1");
            digests.extend(query.bind(pattern.to_string()).fetch_all(pool).await?);
        }
        Ok(ForgottenAuthors { digests })
    }

    /// Returns the patterns, as text, of the repositories that are forgotten as a whole.
    pub async fn forgotten_repos(&self) -> Result<HashSet<String>, StoreError> {
        let query = sqlx::query_scalar::<_, String>("SELECT repos FROM forgotten WHERE author = ''");
        Ok(query.fetch_all(self.pool().await?).await?.into_iter().collect())
    }

    /// Puts an author on the list, or takes them off it. The empty name stands for everyone.
    pub async fn set_forgotten(&self, repos: &RepoPattern, author: &str, is_forgotten: bool) -> Result<(), StoreError> {
        let statement = if is_forgotten {
            "INSERT INTO forgotten (repos, author) VALUES ($1, $2) ON CONFLICT DO NOTHING"
        } else {
            "DELETE FROM forgotten WHERE repos = $1 AND author = $2"
        };
        let pool = self.pool().await?;
        sqlx::query(statement).bind(repos.to_string()).bind(author_digest(author)).execute(pool).await?;
        Ok(())
    }

    /// Lists the comments by `author`, or by anyone if that is empty.
    pub async fn comments_by(&self, repo: &Repo, author: &str) -> Result<Vec<AuthoredComment>, StoreError> {
        let rows: Vec<(String, String, String, String)> =
            sqlx::query_as("SELECT id, url, path, author FROM comments WHERE repo = $1")
                .bind(repo.as_str())
                .fetch_all(self.pool().await?)
                .await?;
        let wanted = storable(author).to_lowercase();
        let comments = rows
            .into_iter()
            .filter(|(.., author)| wanted.is_empty() || author.to_lowercase() == wanted)
            .map(|(id, url, path, _)| AuthoredComment { id, citation: citation(&url, &path).to_owned() });
        Ok(comments.collect())
    }

    /// Takes these precedents of one repository out of every stored review.
    pub async fn erase_precedents(&self, repo: &Repo, citations: &HashSet<String>) -> Result<(), StoreError> {
        let is_erased = |precedent: &v1::Precedent| {
            precedent.repo == repo.as_str() && citations.contains(citation(&precedent.url, &precedent.path))
        };
        let pool = self.pool().await?;
        // A review that cites the repository holds its name, so no other needs to be fetched.
        let names_repo = self.database.result_contains_condition();
        let sql = format!(
            "SELECT id, result FROM reviews WHERE id > $1 AND format = $2 AND {names_repo} ORDER BY id LIMIT $3"
        );
        let mut after_id = String::new();
        loop {
            let page: Vec<(String, Vec<u8>)> = sqlx::query_as(AssertSqlSafe(sql.clone()))
                .bind(&after_id)
                .bind(reviews::FORMAT)
                .bind(REVIEWS_PER_PAGE)
                .bind(repo.as_str().as_bytes())
                .fetch_all(pool)
                .await?;
            let Some((last_id, _)) = page.last() else { return Ok(()) };
            after_id.clone_from(last_id);

            for (id, bytes) in page {
                let Ok(mut review) = v1::Review::decode(bytes.as_slice()) else { continue };
                let size_before = review.encoded_len();
                for finding in &mut review.findings {
                    finding.precedents.retain(|precedent| !is_erased(precedent));
                }
                if review.encoded_len() < size_before {
                    let update = sqlx::query("UPDATE reviews SET result = $1 WHERE id = $2");
                    update.bind(review.encode_to_vec()).bind(id).execute(pool).await?;
                }
            }
        }
    }

    /// Erases cached answers and carried findings, because a model's answer may repeat a comment that it was shown.
    ///
    /// `may_have_seen` says which repositories' reviews could have been shown the comment.
    pub async fn erase_answers(&self, may_have_seen: impl Fn(&str) -> bool) -> Result<(), StoreError> {
        let pool = self.pool().await?;
        let repos: Vec<String> =
            sqlx::query_scalar("SELECT repo FROM answers UNION SELECT repo FROM pull_requests").fetch_all(pool).await?;
        for repo in repos.into_iter().filter(|repo| may_have_seen(repo)) {
            sqlx::query("DELETE FROM answers WHERE repo = $1").bind(&repo).execute(pool).await?;
            sqlx::query("UPDATE pull_requests SET seen = NULL WHERE repo = $1").bind(&repo).execute(pool).await?;
        }
        Ok(())
    }

    /// Erases a repository's history, feedback, reviews and pull requests.
    pub async fn erase_repo(&self, repo: &Repo) -> Result<(), StoreError> {
        let statements = [
            "DELETE FROM comments WHERE repo = $1",
            "DELETE FROM outsider_comments WHERE repo = $1",
            "DELETE FROM histories WHERE repo = $1",
            "DELETE FROM synced_pull_requests WHERE repo = $1",
            "DELETE FROM findings WHERE repo = $1",
            "DELETE FROM reviews WHERE repo = $1",
            "DELETE FROM pull_requests WHERE repo = $1",
            "DELETE FROM watched_repos WHERE repo = $1",
        ];
        self.execute_for_repo(repo, &statements).await
    }

    /// Empties SQLite's write-ahead log, which still holds deleted rows.
    pub async fn purge_deleted_rows(&self) -> Result<(), StoreError> {
        if let Some(statement) = self.database.purge_statement() {
            sqlx::query(statement).execute(self.pool().await?).await?;
        }
        Ok(())
    }
}
