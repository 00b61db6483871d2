//! Listing the repositories of an organisation, a group or a user.

use crate::api::{Api, Credential, Query};
use crate::error::Error;
use crate::listed_repo::ListedRepo;

/// Where a forge lists the repositories of an owner.
pub(crate) struct OwnerRoutes {
    /// The collections of owners in the API, in the order in which they are tried.
    pub(crate) collections: [&'static str; 2],
    /// The list's name below an owner.
    pub(crate) list: &'static str,
    pub(crate) query: Query<'static>,
}

/// Returns the paths of the owner's repositories that take pull requests, sorted. `api` is the root of the API.
pub(crate) async fn repo_paths(api: &Api, routes: &OwnerRoutes, owner: &str) -> Result<Vec<String>, Error> {
    let list_in = async |collection| api.get_all::<ListedRepo>(&[collection, owner, routes.list], routes.query).await;
    let [groups, users] = routes.collections;
    let listed = match &api.credential {
        Credential::App(app) => app.repos_of(api, owner).await?,
        _ => match list_in(groups).await {
            Err(Error::Refused(404, _)) => list_in(users).await?,
            listed => listed?,
        },
    };
    let mut paths: Vec<_> =
        listed.into_iter().filter(ListedRepo::takes_pull_requests).map(|repo| repo.full_name).collect();
    paths.sort();
    Ok(paths)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::kind::ForgeKind;
    use crate::registry;
    use crate::test_support::StandIn;

    async fn paths(kind: ForgeKind, owner: &str, route: &'static str, answer: Value) -> Result<Vec<String>, Error> {
        let api = StandIn::start(kind, vec![(route, answer)]).await.project.api.root();
        repo_paths(&api, &registry::spec(kind).owners, owner).await
    }

    #[tokio::test]
    async fn a_subgroup_is_listed_without_what_takes_no_merge_requests() {
        let projects = json!([
            {"path_with_namespace": "acme/tools/b", "archived": false, "merge_requests_enabled": true},
            {"path_with_namespace": "acme/tools/deep/a"},
            {"path_with_namespace": "acme/tools/old", "archived": true},
            {"path_with_namespace": "acme/tools/new", "empty_repo": true},
            {"path_with_namespace": "acme/tools/wiki", "merge_requests_enabled": false},
        ]);
        let paths = paths(ForgeKind::GitLab, "acme/tools", "/groups/acme%2Ftools/projects", projects).await;
        assert_eq!(paths.unwrap(), ["acme/tools/b", "acme/tools/deep/a"]);
    }

    #[tokio::test]
    async fn an_owner_that_is_no_organisation_is_a_user() {
        let repos = || json!([{"full_name": "solo/app"}]);
        assert_eq!(paths(ForgeKind::GitHub, "solo", "/users/solo/repos", repos()).await.unwrap(), ["solo/app"]);
        assert!(matches!(
            paths(ForgeKind::GitHub, "other", "/users/solo/repos", repos()).await,
            Err(Error::Refused(404, _))
        ));
    }
}
