//! Tests the choice of a replica, and what becomes of a call that fails.

use std::cell::Cell;
use std::sync::Arc;

use super::*;
use crate::grpc::pool::FAILURE_PENALTY;

/// Returns replicas on these ports, and the DNS records, which a test may change. No test uses a channel.
fn replicas_on(ports: &[u16]) -> (Replicas, Arc<Mutex<Vec<u16>>>) {
    let dns = Arc::new(Mutex::new(ports.to_vec()));
    let records = dns.clone();
    let resolver: Resolver = Box::new(move |_| {
        let found: Vec<SocketAddr> = records.lock().iter().map(|&port| ([127, 0, 0, 1], port).into()).collect();
        async { if found.is_empty() { Err(io::Error::other("no such name")) } else { Ok(found) } }.boxed()
    });
    (Replicas::new(vec!["generation:1".parse().unwrap()], Tls::default(), resolver), dns)
}

/// Returns the ports that the next few calls would go to, one call after another.
fn next_ports(replicas: &Replicas, calls: usize) -> Vec<u16> {
    (0..calls).map(|_| replicas.choose(None, &[]).unwrap().address.port()).collect()
}

#[tokio::test]
async fn the_least_busy_replica_is_chosen_and_equals_take_turns() {
    let (replicas, _) = replicas_on(&[1, 2, 3]);
    replicas.refresh().await.unwrap();
    let busy = replicas.choose(None, &[]);
    assert_eq!(next_ports(&replicas, 4), [2, 3, 2, 3]);
    drop(busy);
    assert_eq!(next_ports(&replicas, 3), [1, 2, 3]);
}

#[tokio::test]
async fn a_preferred_replica_gets_the_call_however_busy_until_it_fails() {
    let (replicas, _) = replicas_on(&[1, 2]);
    let ((), first) = replicas.call_preferring(None, async |_| Ok(())).await.unwrap();
    let _busy = replicas.choose(Some(first), &[]);
    for _ in 0..3 {
        assert_eq!(replicas.call_preferring(Some(first), async |_| Ok(())).await.unwrap().1, first);
    }

    let has_failed = Cell::new(false);
    let fail_once =
        |_| std::future::ready(if has_failed.replace(true) { Ok(()) } else { Err(Status::resource_exhausted("full")) });
    assert_ne!(replicas.call_preferring(Some(first), fail_once).await.unwrap().1, first);
}

#[tokio::test(start_paused = true)]
async fn dns_is_followed_and_its_failure_loses_no_replica() {
    let (replicas, dns) = replicas_on(&[]);
    let error = replicas.call(async |_| Ok(())).await.unwrap_err();
    assert_eq!(error.message(), "cannot look up http://generation:1: no such name");
    for (records, expected) in [(vec![1, 2], [1, 2]), (vec![2, 3], [2, 3]), (vec![], [2, 3])] {
        *dns.lock() = records;
        tokio::time::advance(DNS_TTL).await;
        replicas.call(async |_| Ok(())).await.unwrap();
        let ports: Vec<_> = replicas.pool.lock().channels().map(|(address, _)| address.port()).collect();
        assert_eq!(ports, expected);
    }
}

#[tokio::test(start_paused = true)]
async fn only_a_fault_of_the_replica_is_retried_and_that_replica_is_then_avoided_for_a_while() {
    let (replicas, _) = replicas_on(&[1, 2, 3, 4]);
    let attempts = async |status: fn() -> Status| {
        let count = Cell::new(0);
        let call = |_| {
            count.set(count.get() + 1);
            std::future::ready(Err::<(), _>(status()))
        };
        replicas.call(call).await.unwrap_err();
        count.get()
    };
    assert_eq!(attempts(|| Status::unavailable("its model server is down")).await, 1);
    assert_eq!(attempts(|| Status::unauthenticated("it has the new token")).await, MAX_FAILED_ATTEMPTS);
    assert_eq!(attempts(|| Status::internal("its GPU has failed")).await, MAX_FAILED_ATTEMPTS);
    tokio::time::advance(FAILURE_PENALTY).await;
    assert_eq!(attempts(|| Status::invalid_argument("any replica would say so")).await, 1);
    assert_eq!(attempts(|| Status::from_error(io::Error::other("reset").into())).await, MAX_FAILED_ATTEMPTS);
    assert_eq!(next_ports(&replicas, 2), [4, 4]);
    tokio::time::advance(FAILURE_PENALTY).await;
    assert_eq!(next_ports(&replicas, 2), [1, 2]);
}

#[tokio::test(start_paused = true)]
async fn a_call_waits_for_the_successor_of_the_only_replica_but_does_not_crash_it_for_ever() {
    let (replicas, _) = replicas_on(&[1]);
    let replicas = replicas.with_outage_wait(Duration::from_mins(1));
    for (deaths, is_answered) in [(1, true), (MAX_FAILED_ATTEMPTS, false)] {
        let attempts = Cell::new(0);
        let call = |_| {
            let dies = attempts.replace(attempts.get() + 1) < deaths;
            std::future::ready(if dies { Err(Status::from_error(io::Error::other("reset").into())) } else { Ok(()) })
        };
        assert_eq!(replicas.call(call).await.is_ok(), is_answered);
    }
}

#[tokio::test(start_paused = true)]
async fn calls_wait_for_a_replica_but_not_through_a_long_outage() {
    let (replicas, dns) = replicas_on(&[]);
    let replicas = replicas.with_outage_wait(Duration::from_mins(1));
    let started = Instant::now();
    for _ in 0..3 {
        replicas.call(async |_| Ok(())).await.unwrap_err();
        assert_eq!(started.elapsed(), Duration::from_mins(1));
    }

    tokio::time::advance(Duration::from_mins(5)).await;
    let replica_starts = async {
        tokio::time::sleep(Duration::from_secs(30)).await;
        dns.lock().push(1);
    };
    let (result, ()) = tokio::join!(replicas.call(async |_| Ok(())), replica_starts);
    result.unwrap();
}
