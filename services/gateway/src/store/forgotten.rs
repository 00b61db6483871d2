//! What must not be imported, and erasing what has been.

use std::collections::HashSet;

use precedent_forge::Repo;
use precedent_proto::v1::Review;
use prost::Message;
use sha2::{Digest, Sha256};

use super::reviews::FORMAT;
use super::{Error, Store, storable};
use crate::pattern::Pattern;

const RESULTS_AT_ONCE: i64 = 100;

/// Who is forgotten in one repository.
pub(crate) struct Forgotten(HashSet<String>);

/// How a result names a precedent: by its link or, if it has none, by its file.
fn citation(url: &str, path: &str) -> String {
    if url.is_empty() { path } else { url }.to_owned()
}

/// The list of the forgotten does not hold their names.
fn digest(author: &str) -> String {
    if author.is_empty() { String::new() } else { hex::encode(Sha256::digest(author.to_lowercase())) }
}

impl Forgotten {
    /// An empty author stands for everyone.
    pub(crate) fn has(&self, author: &str) -> bool {
        self.0.contains("") || self.0.contains(&digest(author))
    }
}

impl Store {
    pub(crate) async fn forgotten(&self, repo: &Repo) -> Result<Forgotten, Error> {
        let (pool, mut authors) = (self.pool().await?, HashSet::new());
        for repos in Pattern::all_covering(repo) {
            let query = sqlx::query_scalar::<_, String>("SELECT author FROM forgotten WHERE repos = $1");
            authors.extend(query.bind(repos).fetch_all(pool).await?);
        }
        Ok(Forgotten(authors))
    }

    pub(crate) async fn set_forgotten(&self, repos: &Pattern, author: &str, is_forgotten: bool) -> Result<(), Error> {
        let query = sqlx::query(match is_forgotten {
            true => "INSERT INTO forgotten (repos, author) VALUES ($1, $2) ON CONFLICT DO NOTHING",
            false => "DELETE FROM forgotten WHERE repos = $1 AND author = $2",
        });
        query.bind(repos.to_string()).bind(digest(author)).execute(self.pool().await?).await?;
        Ok(())
    }

    /// The id and the citation of each comment by `author`, or by anyone if that is empty.
    pub(crate) async fn comments_by(&self, repo: &Repo, author: &str) -> Result<Vec<(String, String)>, Error> {
        let query = sqlx::query_as("SELECT id, url, path, author FROM comments WHERE repo = $1").bind(repo.as_str());
        let rows: Vec<(String, String, String, String)> = query.fetch_all(self.pool().await?).await?;
        let author = storable(author).to_lowercase();
        let own = rows.into_iter().filter(|(.., by)| author.is_empty() || by.to_lowercase() == author);
        Ok(own.map(|(id, url, path, _)| (id, citation(&url, &path))).collect())
    }

    /// Takes these precedents of one repository out of every stored result.
    pub(crate) async fn erase_precedents(&self, repo: &Repo, citations: &HashSet<String>) -> Result<(), Error> {
        let (pool, mut after) = (self.pool().await?, String::new());
        loop {
            let query =
                sqlx::query_as("SELECT id, result FROM reviews WHERE id > $1 AND format = $2 ORDER BY id LIMIT $3");
            let page: Vec<(String, Vec<u8>)> =
                query.bind(&after).bind(FORMAT).bind(RESULTS_AT_ONCE).fetch_all(pool).await?;
            let Some((last, _)) = page.last() else { return Ok(()) };
            after.clone_from(last);
            for (id, bytes) in page {
                let Ok(mut review) = Review::decode(bytes.as_slice()) else { continue };
                let size = review.encoded_len();
                for finding in &mut review.findings {
                    finding
                        .precedents
                        .retain(|it| it.repo != repo.as_str() || !citations.contains(&citation(&it.url, &it.path)));
                }
                if review.encoded_len() < size {
                    let query = sqlx::query("UPDATE reviews SET result = $1 WHERE id = $2");
                    query.bind(review.encode_to_vec()).bind(id).execute(pool).await?;
                }
            }
        }
    }

    /// A model's answer may repeat a comment that it was shown. `may_have_seen` says which repositories' models were.
    pub(crate) async fn erase_answers(&self, may_have_seen: impl Fn(&str) -> bool) -> Result<(), Error> {
        let pool = self.pool().await?;
        let repos: Vec<String> =
            sqlx::query_scalar("SELECT repo FROM answers UNION SELECT repo FROM pull_requests").fetch_all(pool).await?;
        for repo in repos.into_iter().filter(|repo| may_have_seen(repo)) {
            for erase in ["DELETE FROM answers WHERE repo = $1", "UPDATE pull_requests SET seen = NULL WHERE repo = $1"]
            {
                sqlx::query(erase).bind(&repo).execute(pool).await?;
            }
        }
        Ok(())
    }

    pub(crate) async fn erase_repo(&self, repo: &Repo) -> Result<(), Error> {
        let statements = [
            "DELETE FROM comments WHERE repo = $1",
            "DELETE FROM histories WHERE repo = $1",
            "DELETE FROM synced_pull_requests WHERE repo = $1",
            "DELETE FROM findings WHERE repo = $1",
            "DELETE FROM reviews WHERE repo = $1",
            "DELETE FROM pull_requests WHERE repo = $1",
        ];
        self.each(repo, &statements).await
    }

    /// Empties SQLite's log, which still has the pages as they were.
    pub(crate) async fn scrub(&self) -> Result<(), Error> {
        if let Some(statement) = self.database.scrub() {
            sqlx::query(statement).execute(self.pool().await?).await?;
        }
        Ok(())
    }
}
