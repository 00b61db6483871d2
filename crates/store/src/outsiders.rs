//! The ids of the comments that have been seen as outsiders'.

use std::collections::HashSet;

use precedent_domain::Repo;

use crate::columns::storable;
use crate::error::StoreError;
use crate::store::Store;

impl Store {
    pub async fn add_outsider_comments(&self, repo: &Repo, ids: &[String]) -> Result<(), StoreError> {
        if ids.is_empty() {
            return Ok(());
        }
        let mut transaction = self.begin_bulk_write().await?;
        for id in ids {
            let query = sqlx::query("INSERT INTO outsider_comments (repo, id) VALUES ($1, $2) ON CONFLICT DO NOTHING");
            query.bind(repo.as_str()).bind(storable(id)).execute(transaction.connection()).await?;
        }
        transaction.commit().await
    }

    /// Returns the ids among `ids` that have been added.
    pub async fn outsider_comments(&self, repo: &Repo, ids: &[String]) -> Result<HashSet<String>, StoreError> {
        let mut found = HashSet::new();
        for id in ids {
            let query = sqlx::query_scalar::<_, String>("SELECT id FROM outsider_comments WHERE repo = $1 AND id = $2");
            found.extend(query.bind(repo.as_str()).bind(storable(id)).fetch_optional(self.pool().await?).await?);
        }
        Ok(found)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::new_store;

    #[tokio::test]
    async fn an_id_is_known_only_to_its_repository_and_until_that_is_erased() {
        let (store, _folder) = new_store().await;
        let ours: Repo = "ours".parse().unwrap();
        let ids = ["1", "1", "2"].map(str::to_owned);
        store.add_outsider_comments(&ours, &ids[..2]).await.unwrap();
        assert_eq!(store.outsider_comments(&ours, &ids).await.unwrap(), ["1".to_owned()].into());
        assert!(store.outsider_comments(&"theirs".parse().unwrap(), &ids).await.unwrap().is_empty());

        store.erase_repo(&ours).await.unwrap();
        assert!(store.outsider_comments(&ours, &ids).await.unwrap().is_empty());
    }
}
