//! The gateway's answer to `Diagnose`: its store, every replica behind it, its history, its forges and its chat.

use std::sync::Arc;

use futures::future::join_all;
use precedent_domain::Stage;
use precedent_engine::{CallTracker, Deadline};
use precedent_platform::grpc::{self, Replicas};
use precedent_settings::{CHECK_TIMEOUT, Check, CheckStatus, Secret};
use precedent_text::count;
use tokio::time::Instant;
use tonic::transport::Channel;

use crate::components::Components;
use crate::webhooks;

pub(crate) async fn checks(components: Arc<Components>) -> Vec<Check> {
    let Components { settings, store, clients, automation, .. } = &*components;
    let token = clients.peers.token.as_ref();
    let services = clients.peers.by_stage().map(|(stage, replicas)| check_service(stage, replicas, token));
    let (store, services, outside) = tokio::join!(store.check(), join_all(services), automation.checks());

    let mut checks = vec![store.check];
    checks.extend(services.concat());
    let can_reach_index = checks.iter().all(|check| check.status != CheckStatus::Failed);
    if let Some(repo) = store.repo_with_threads.filter(|_| can_reach_index) {
        checks.push(check_index(&components, &repo).await);
    }
    checks.extend(outside);
    if webhooks::has_secret(settings) && settings.webhooks.listen.is_none() {
        checks.push(Check::warning("webhooks", "there is a secret for them, but no `webhooks.listen`"));
    }
    checks
}

/// Looks for one repository's threads in the index. The repository is not named, because it may not be the caller's.
async fn check_index(Components { clients, halt, .. }: &Components, repo: &str) -> Check {
    let calls = CallTracker::new(&Deadline::new(Instant::now(), CHECK_TIMEOUT, halt.clone()), None);
    let counting = async {
        let model = clients.embedding_model(&calls).await?;
        clients.count_indexed(&calls, &model, repo).await
    };
    match counting.await {
        Ok(0) => Check::failed("history", "stored threads are not in the index; run `precedent history reindex`"),
        Ok(_) => Check::passed("history", "stored threads are in the index"),
        Err(error) => Check::failed("history", error.message),
    }
}

/// Asks every replica of one service for its own checks.
async fn check_service(stage: Stage, replicas: &Replicas, token: Option<&Secret>) -> Vec<Check> {
    let role = stage.name();
    let (channels, lookup_failure) = replicas.channels().await;
    let mut asking = Vec::new();
    for (location, channel) in channels {
        asking.push(check_replica(location, channel, token));
    }
    let answers = join_all(asking).await;

    let mut checks = Vec::new();
    if let Some(failure) = lookup_failure {
        let advice = format!("check `services.{role}`, and that a replica is ready");
        checks.push(Check::failed("service", format!("{}; {advice}", failure.message())));
    }
    let ready = answers.iter().filter(|answer| answer.is_ok()).count();
    if ready > 0 {
        checks.push(Check::passed("service", format!("{} ({})", replicas.location(), count(ready, "replica"))));
    }
    for check in answers.into_iter().flat_map(|answer| answer.unwrap_or_else(|failure| vec![failure])) {
        // Replicas that are alike say the same, which is shown once.
        if !checks.contains(&check) {
            checks.push(check);
        }
    }
    checks.into_iter().map(|check| check.in_role(role)).collect()
}

/// Returns a replica's checks, or a failed check if it does not answer.
async fn check_replica(location: String, channel: Channel, token: Option<&Secret>) -> Result<Vec<Check>, Check> {
    let answer = grpc::diagnose(channel, token, CHECK_TIMEOUT * 2).await;
    answer.map_err(|status| Check::failed("service", format!("{location}: {}", grpc::explain(&status, "it"))))
}
