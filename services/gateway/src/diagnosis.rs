//! The gateway's answer to `Diagnose`: its store, every replica behind it, its forges and its chat.

use std::sync::Arc;

use futures::future::{OptionFuture, join_all};
use precedent_platform::grpc::{self, CHECK_TIMEOUT, Replicas};
use precedent_platform::{Check, CheckStatus};
use precedent_review::Stage;
use precedent_text::count;
use tonic::Request;

use crate::calls::Calls;
use crate::chat::Chat;
use crate::deadline::Deadline;
use crate::{Gateway, history};

pub(crate) async fn checks(gateway: Arc<Gateway>) -> Vec<Check> {
    let peers = gateway.peers.each().map(|(stage, replicas)| service(&gateway, stage, replicas));
    let forges = gateway.forges.check(tokio::time::Instant::now() + CHECK_TIMEOUT);
    let chat = OptionFuture::from(gateway.chat.as_ref().map(Chat::check));
    let ((store, repo), peers, forges, chat) = tokio::join!(gateway.store.check(), join_all(peers), forges, chat);
    let mut checks = [vec![store], peers.concat()].concat();
    if let Some(repo) = repo.filter(|_| checks.iter().all(|check| check.status != CheckStatus::Failed)) {
        checks.push(history(&gateway, repo).await);
    }
    let is_deaf = crate::web::expects_calls(&gateway.settings) && gateway.settings.webhooks.listen.is_none();
    let deaf = is_deaf.then(|| Check::warning("webhooks", "there is a secret for them, but no `webhooks.listen`"));
    checks.into_iter().chain(forges).chain(chat).chain(deaf).collect()
}

/// Counts one repository's threads. It is not named, because it may not be the caller's.
async fn history(gateway: &Gateway, repo: String) -> Check {
    let deadline = Deadline::of(&Request::new(()), CHECK_TIMEOUT, gateway.halt.clone());
    let calls = Calls::new(&gateway.peers, &deadline, None);
    match async { history::count_indexed(&calls, calls.embed(Vec::new()).await?.0, repo).await }.await {
        Ok(0) => Check::failed("history", "stored threads are not in the index; run `precedent history reindex`"),
        Ok(_) => Check::passed("history", "stored threads are in the index"),
        Err(fault) => Check::failed("history", fault.problem.message),
    }
}

async fn service(gateway: &Gateway, stage: Stage, replicas: &Replicas) -> Vec<Check> {
    let role = stage.name();
    let (found, lookup) = replicas.all().await;
    let ask = async |(location, channel): (String, _)| {
        let answer = grpc::diagnose(channel, gateway.peers.token.as_ref(), CHECK_TIMEOUT * 2).await;
        answer.map_err(|status| format!("{location}: {}", grpc::explain(&status, "it")))
    };
    let answers = join_all(found.into_iter().map(ask)).await;

    let mut checks = Vec::new();
    if let Some(failure) = lookup {
        let advice = format!("check `services.{role}`, and that a replica is ready");
        checks.push(Check::failed("service", format!("{}; {advice}", failure.message())));
    }
    if let ready @ 1.. = answers.iter().flatten().count() {
        checks.push(Check::passed("service", format!("{} ({})", replicas.location(), count(ready, "replica"))));
    }
    // Replicas that are alike say the same.
    for check in answers.into_iter().flat_map(|it| it.unwrap_or_else(|cause| vec![Check::failed("service", cause)])) {
        if !checks.contains(&check) {
            checks.push(check);
        }
    }
    checks.into_iter().map(|check| check.in_role(role)).collect()
}
