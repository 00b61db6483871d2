//! Past review comments.

use precedent_domain::{Fix, Outcome, Repo, ReviewComment, Standing, Thread};
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, Row};

use crate::columns::storable;
use crate::error::StoreError;
use crate::store::Store;

/// Builds a query for the comments of the repository `$1` that meet a condition, with the columns of [`from_row`].
macro_rules! select_comments {
    ($condition:literal) => {
        concat!(
            "SELECT id, in_reply_to, path, diff_hunk, body, author, url, created_at, updated_at, outcome, fix_old, \
             fix_new, pull_request, by_pull_request_author FROM comments WHERE repo = $1 AND ",
            $condition
        )
    };
}

const SAVE: &str = "
    INSERT INTO comments (repo, id, in_reply_to, path, diff_hunk, body, author, url, created_at, updated_at, outcome,
        fix_old, fix_new, pull_request, by_pull_request_author, recallable)
    VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)
    ON CONFLICT (repo, id) DO UPDATE SET
        in_reply_to = $3, path = $4, diff_hunk = $5, body = $6, author = $7, url = $8, created_at = $9, updated_at = $10,
        outcome = $11, fix_old = $12, fix_new = $13, pull_request = $14, by_pull_request_author = $15, recallable = $16,
        is_indexed = 0";
/// A comment that has been edited since it was read stays unindexed.
const MARK_INDEXED: &str =
    "UPDATE comments SET is_indexed = 1 WHERE repo = $1 AND id = $2 AND body = $3 AND diff_hunk = $4";
const MARK_FIXED: &str = "
    UPDATE comments SET outcome = 'reported_fixed'
    WHERE repo = $1 AND id = $2 AND outcome IN ('unknown', 'unchanged') AND (author <> $3 OR author = '')";

/// What saving a comment did.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SaveOutcome {
    Added,
    Updated,
    Unchanged,
}

/// A reply that says its thread has been fixed. It does not count if its author also started the thread.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FixReport {
    pub thread_id: String,
    pub author: String,
}

/// A stored comment's id, and its address on the forge.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CommentLink {
    pub id: String,
    pub url: String,
}

/// The values that [`SAVE`] writes for a comment, in its order.
#[derive(PartialEq, Eq)]
struct Columns {
    texts: [String; 12],
    pull_request: i64,
    by_pull_request_author: i64,
}

impl Store {
    /// Saves all of `comments` or none, and says what that did for each.
    pub async fn save_comments(
        &self,
        repo: &Repo,
        comments: &[ReviewComment],
        fix_reports: &[FixReport],
    ) -> Result<Vec<SaveOutcome>, StoreError> {
        let mut transaction = self.begin_bulk_write().await?;
        let mut outcomes = Vec::with_capacity(comments.len());
        for comment in comments {
            outcomes.push(save_comment(transaction.connection(), repo, comment.clone()).await?);
        }
        for FixReport { thread_id, author } in fix_reports {
            let query = sqlx::query(MARK_FIXED).bind(repo.as_str()).bind(storable(thread_id)).bind(storable(author));
            query.execute(transaction.connection()).await?;
        }
        if !comments.is_empty() {
            let query = sqlx::query("INSERT INTO histories (repo) VALUES ($1) ON CONFLICT DO NOTHING");
            query.bind(repo.as_str()).execute(transaction.connection()).await?;
        }
        transaction.commit().await?;
        Ok(outcomes)
    }

    /// Returns the thread that starts with this comment, if it is one that reviews may recall.
    pub async fn thread(&self, repo: &str, id: &str) -> Result<Option<Thread>, StoreError> {
        let pool = self.pool().await?;
        let query = |sql| sqlx::query(sql).bind(repo).bind(storable(id)).try_map(from_row);
        let first = query(select_comments!("id = $2 AND recallable")).fetch_optional(pool).await?;
        let Some(first) = first else { return Ok(None) };
        let mut replies = query(select_comments!("in_reply_to = $2")).fetch_all(pool).await?;
        replies.sort_by(|left, right| (&left.created_at, &left.id).cmp(&(&right.created_at, &right.id)));
        Ok(Some(Thread { first, replies }))
    }

    /// Returns a page of the comments that start threads on code, in the order of their ids.
    pub async fn threads(&self, repo: &Repo, after_id: &str, limit: usize) -> Result<Vec<ReviewComment>, StoreError> {
        self.comment_page(select_comments!("id > $2 AND recallable ORDER BY id LIMIT $3"), repo, after_id, limit).await
    }

    /// Returns some of the threads that the index is not known to have.
    pub async fn unindexed_threads(&self, repo: &Repo, limit: usize) -> Result<Vec<ReviewComment>, StoreError> {
        let sql = select_comments!("id > $2 AND recallable AND is_indexed = 0 ORDER BY id LIMIT $3");
        self.comment_page(sql, repo, "", limit).await
    }

    /// Records that the index has the threads that these comments start.
    pub async fn mark_indexed(&self, repo: &Repo, comments: &[ReviewComment]) -> Result<(), StoreError> {
        let mut transaction = self.begin_bulk_write().await?;
        for ReviewComment { id, body, diff_hunk, .. } in comments.iter().filter(|comment| !comment.is_reply()) {
            let query = sqlx::query(MARK_INDEXED).bind(repo.as_str()).bind(id).bind(body).bind(diff_hunk);
            query.execute(transaction.connection()).await?;
        }
        transaction.commit().await
    }

    /// Returns a page of all comments, in the order of their ids.
    pub async fn comments(&self, repo: &Repo, after_id: &str, limit: usize) -> Result<Vec<ReviewComment>, StoreError> {
        self.comment_page(select_comments!("id > $2 ORDER BY id LIMIT $3"), repo, after_id, limit).await
    }

    async fn comment_page(
        &self,
        sql: &'static str,
        repo: &Repo,
        after_id: &str,
        limit: usize,
    ) -> Result<Vec<ReviewComment>, StoreError> {
        let query = sqlx::query(sql).bind(repo.as_str()).bind(storable(after_id)).bind(limit as i64);
        Ok(query.try_map(from_row).fetch_all(self.pool().await?).await?)
    }

    /// Returns the ids among `ids` that belong to stored comments.
    pub async fn stored_comment_ids(&self, repo: &Repo, ids: &[String]) -> Result<Vec<String>, StoreError> {
        let mut connection = self.pool().await?.acquire().await?;
        let mut found = Vec::new();
        for id in ids {
            let query = sqlx::query_scalar::<_, String>("SELECT id FROM comments WHERE repo = $1 AND id = $2");
            found.extend(query.bind(repo.as_str()).bind(storable(id)).fetch_optional(&mut *connection).await?);
        }
        Ok(found)
    }

    pub async fn comments_on_pull_request(&self, repo: &Repo, number: u32) -> Result<Vec<CommentLink>, StoreError> {
        let rows: Vec<(String, String)> =
            sqlx::query_as("SELECT id, url FROM comments WHERE repo = $1 AND pull_request = $2")
                .bind(repo.as_str())
                .bind(i64::from(number))
                .fetch_all(self.pool().await?)
                .await?;
        Ok(rows.into_iter().map(|(id, url)| CommentLink { id, url }).collect())
    }

    pub async fn delete_comments(&self, repo: &Repo, ids: &[String]) -> Result<(), StoreError> {
        let mut transaction = self.begin_bulk_write().await?;
        for id in ids {
            let query = sqlx::query("DELETE FROM comments WHERE repo = $1 AND id = $2");
            query.bind(repo.as_str()).bind(storable(id)).execute(transaction.connection()).await?;
        }
        transaction.commit().await
    }
}

async fn save_comment(
    connection: &mut AnyConnection,
    repo: &Repo,
    mut comment: ReviewComment,
) -> Result<SaveOutcome, StoreError> {
    let query = sqlx::query(select_comments!("id = $2")).bind(repo.as_str()).bind(storable(&comment.id));
    let stored = query.try_map(from_row).fetch_optional(&mut *connection).await?;
    // An imported file knows less than a sync does, and must take nothing away from what a sync has found.
    if let Some(stored) = &stored {
        comment.outcome = comment.outcome.max(stored.outcome);
        comment.fix = comment.fix.or_else(|| stored.fix.clone());
        comment.by_pull_request_author |= stored.by_pull_request_author;
    }

    let columns = Columns::new(&comment);
    let outcome = match stored {
        Some(stored) if Columns::new(&stored) == columns => return Ok(SaveOutcome::Unchanged),
        Some(_) => SaveOutcome::Updated,
        None => SaveOutcome::Added,
    };
    let mut query = sqlx::query(SAVE).bind(repo.as_str());
    for text in columns.texts {
        query = query.bind(text);
    }
    let is_recallable = comment.topic().is_some();
    query
        .bind(columns.pull_request)
        .bind(columns.by_pull_request_author)
        .bind(is_recallable)
        .execute(connection)
        .await?;
    Ok(outcome)
}

impl Columns {
    fn new(comment: &ReviewComment) -> Self {
        let ReviewComment { id, in_reply_to, path, diff_hunk, body, author, url, created_at, updated_at, .. } = comment;
        let outcome = &comment.outcome.name().to_owned();
        let Fix { old, new } = &comment.fix.clone().unwrap_or_default();
        let texts = [id, in_reply_to, path, diff_hunk, body, author, url, created_at, updated_at, outcome, old, new];
        Self {
            texts: texts.map(|text| storable(text)),
            pull_request: comment.pull_request.into(),
            by_pull_request_author: comment.by_pull_request_author.into(),
        }
    }
}

fn from_row(row: AnyRow) -> sqlx::Result<ReviewComment> {
    let fix = Fix { old: row.try_get("fix_old")?, new: row.try_get("fix_new")? };
    Ok(ReviewComment {
        id: row.try_get("id")?,
        in_reply_to: row.try_get("in_reply_to")?,
        path: row.try_get("path")?,
        diff_hunk: row.try_get("diff_hunk")?,
        body: row.try_get("body")?,
        author: row.try_get("author")?,
        url: row.try_get("url")?,
        created_at: row.try_get("created_at")?,
        updated_at: row.try_get("updated_at")?,
        pull_request: row.try_get::<i64, _>("pull_request")? as u32,
        by_bot: false,
        standing: Standing::Trusted,
        by_pull_request_author: row.try_get::<i64, _>("by_pull_request_author")? != 0,
        outcome: Outcome::from_name(&row.try_get::<String, _>("outcome")?),
        fix: (fix != Fix::default()).then_some(fix),
    })
}

#[cfg(test)]
mod tests {
    use super::SaveOutcome::{Added, Unchanged, Updated};
    use super::*;
    use crate::histories::IndexedHistory;
    use crate::testing::{another_handle, create_old_database, new_sqlite_store, new_store};

    fn ours() -> Repo {
        "ours".parse().unwrap()
    }

    fn comment(id: impl ToString) -> ReviewComment {
        ReviewComment { id: id.to_string(), diff_hunk: "+x".into(), body: "b".into(), ..ReviewComment::default() }
    }

    #[tokio::test]
    async fn comments_come_back_whole_and_only_to_their_repository() {
        let (store, _folder) = new_store().await;
        let first = ReviewComment {
            id: "1".into(),
            in_reply_to: String::new(),
            path: "a.go".into(),
            diff_hunk: "+x".into(),
            body: "'); DROP TABLE comments; --é".into(),
            author: "login".into(),
            url: "https://git.example.com/1".into(),
            created_at: "2024-01-01T00:00:00Z".into(),
            updated_at: "2024-01-02T00:00:00Z".into(),
            pull_request: u32::MAX,
            by_bot: false,
            by_pull_request_author: true,
            standing: Standing::Trusted,
            outcome: Outcome::Changed,
            fix: Some(Fix { old: "x".into(), new: String::new() }),
        };
        let reply = ReviewComment { id: "2".into(), in_reply_to: "1".into(), ..first.clone() };
        let edited_reply = ReviewComment { body: "edited".into(), ..reply.clone() };
        let comments = [first.clone(), reply, first.clone(), edited_reply.clone()];
        assert_eq!(store.save_comments(&ours(), &comments, &[]).await.unwrap(), [Added, Added, Unchanged, Updated]);

        let thread = Thread { first: first.clone(), replies: vec![edited_reply] };
        assert_eq!(store.thread(ours().as_str(), "1").await.unwrap(), Some(thread));
        assert_eq!(store.threads(&ours(), "", 9).await.unwrap(), [first]);
        assert_eq!(store.threads(&ours(), "1", 9).await.unwrap(), []);

        let theirs: Repo = "theirs".parse().unwrap();
        assert_eq!(store.thread(theirs.as_str(), "1").await.unwrap(), None);
        assert_eq!(store.threads(&theirs, "", 9).await.unwrap(), []);
    }

    #[tokio::test]
    async fn threads_are_in_byte_order_and_nul_is_replaced() {
        let (store, _folder) = new_store().await;
        let comments = ["b", "a\0", "B", "_"].map(comment);
        store.save_comments(&ours(), &comments, &[]).await.unwrap();
        assert_eq!(store.save_comments(&ours(), &comments, &[]).await.unwrap(), [Unchanged; 4]);
        assert_eq!(store.threads(&ours(), "", 9).await.unwrap(), ["B", "_", "a\u{fffd}", "b"].map(comment));
        assert!(store.thread(ours().as_str(), "a\0").await.unwrap().is_some());
    }

    #[tokio::test]
    async fn an_outcome_comes_from_another_persons_reply_and_is_never_lowered() {
        let (store, _folder) = new_store().await;
        let by_reviewer = |id, outcome| ReviewComment { author: "reviewer".into(), outcome, ..comment(id) };
        let comments =
            [by_reviewer(1, Outcome::Unchanged), by_reviewer(2, Outcome::Unknown), by_reviewer(3, Outcome::Changed)];
        let reports = [("1", "author"), ("2", "reviewer"), ("3", "author")]
            .map(|(thread_id, author)| FixReport { thread_id: thread_id.into(), author: author.into() });
        store.save_comments(&ours(), &comments, &reports).await.unwrap();

        let without_outcomes = [1, 2, 3].map(|id| by_reviewer(id, Outcome::Unknown));
        assert_eq!(store.save_comments(&ours(), &without_outcomes, &[]).await.unwrap(), [Unchanged; 3]);
        let stored = store.comments(&ours(), "", 9).await.unwrap();
        let outcomes: Vec<_> = stored.iter().map(|comment| comment.outcome).collect();
        assert_eq!(outcomes, [Outcome::ReportedFixed, Outcome::Unknown, Outcome::Changed]);
    }

    #[tokio::test]
    async fn comments_from_before_outcomes_were_stored_are_whole_and_have_a_history() {
        let (store, _folder) = new_sqlite_store();
        let insert = "INSERT INTO comments VALUES ('local/ours', '1', '', '', '+x', 'b', '', '', '', 1)";
        create_old_database(&store, 3, insert).await;
        assert_eq!(store.threads(&ours(), "", 9).await.unwrap(), [comment(1)]);
        let history = IndexedHistory { repo: "local/ours".to_owned(), model: String::new(), unindexed: 1 };
        assert_eq!(store.histories(None).await.unwrap(), [history]);
    }

    #[tokio::test]
    async fn a_thread_is_unindexed_until_its_present_text_has_been_marked() {
        let (store, _folder) = new_store().await;
        let comments = [1, 2].map(comment);
        store.save_comments(&ours(), &comments, &[]).await.unwrap();
        store.mark_indexed(&ours(), &comments).await.unwrap();
        assert_eq!(store.histories(None).await.unwrap()[0].unindexed, 0);

        let edited = [ReviewComment { body: "edited".into(), ..comment(2) }];
        store.save_comments(&ours(), &edited, &[]).await.unwrap();
        store.mark_indexed(&ours(), &comments).await.unwrap();
        assert_eq!(store.unindexed_threads(&ours(), 9).await.unwrap(), edited);
    }

    #[tokio::test]
    async fn concurrent_imports_add_each_comment_once() {
        let (store, _folder) = new_store().await;
        let other = another_handle(&store);
        tokio::try_join!(store.open(), other.open()).unwrap();

        let repo = ours();
        let ascending: Vec<_> = (0..50).map(comment).collect();
        let descending: Vec<_> = (0..50).rev().map(comment).collect();
        let (first, second) =
            tokio::try_join!(store.save_comments(&repo, &ascending, &[]), other.save_comments(&repo, &descending, &[]))
                .unwrap();
        assert_eq!(first.iter().chain(&second).filter(|&&outcome| outcome == Added).count(), 50);
    }
}
