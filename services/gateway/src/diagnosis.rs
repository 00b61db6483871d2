//! The gateway's answer to `Diagnose`: its store, and every replica behind it.

use std::sync::Arc;

use futures::future::join_all;
use precedent_platform::Check;
use precedent_platform::grpc::{self, CHECK_TIMEOUT, Replicas};
use precedent_review::Stage;
use precedent_text::count;

use crate::Gateway;

pub(crate) async fn checks(gateway: Arc<Gateway>) -> Vec<Check> {
    let peers = gateway.peers.each().map(|(stage, replicas)| service(&gateway, stage, replicas));
    let (store, peers) = tokio::join!(gateway.store.check(), join_all(peers));
    [vec![store], peers.concat()].concat()
}

async fn service(gateway: &Gateway, stage: Stage, replicas: &Replicas) -> Vec<Check> {
    let role = stage.name();
    let (found, lookup) = replicas.all().await;
    let ask = async |(location, channel): (String, _)| {
        let answer = grpc::diagnose(channel, gateway.peers.token.as_ref(), CHECK_TIMEOUT * 2).await;
        answer.map_err(|status| grpc::explain(&status, &location))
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
