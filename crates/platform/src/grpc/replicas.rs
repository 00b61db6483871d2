//! The replicas of one service: found through DNS, and chosen by the work that each has in flight.
//!
//! tonic's own balancer picks at random. With calls that take a model many seconds, that queues work behind a busy
//! replica while another is idle.

use std::collections::BTreeMap;
use std::error::Error;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::time::Instant;
use tonic::transport::Channel;
use tonic::{Code, Status};

use super::client::{connect_to, explain};
use crate::settings::{ServiceUrl, ServiceUrls, Tls};

/// How long a DNS answer is used.
const REFRESH: Duration = Duration::from_secs(5);
/// How long a replica that has failed is the last choice. Its calls fail at once, so it would always look idle.
const SUSPICION: Duration = Duration::from_secs(10);
/// One bad request that kills each replica in turn must not reach them all.
const MAX_LOST_CALLS: usize = 3;
const PAUSE_WHILE_DOWN: Duration = Duration::from_secs(2);

type Resolver = Box<dyn Fn(String) -> BoxFuture<'static, io::Result<Vec<SocketAddr>>> + Send + Sync>;

pub struct Replicas {
    /// Empty for a service in this process.
    names: Vec<ServiceUrl>,
    tls: Tls,
    /// How long calls wait once no replica can be reached.
    wait: Duration,
    resolver: Resolver,
    /// When the names were last looked up, and what each stood for. It is locked during a lookup.
    lookup: tokio::sync::Mutex<(Option<Instant>, Vec<Vec<SocketAddr>>)>,
    pool: Mutex<Pool>,
}

#[derive(Default)]
struct Pool {
    replicas: BTreeMap<SocketAddr, Replica>,
    calls: u64,
    /// When calls first and last found no replica.
    outage: Option<(Instant, Instant)>,
}

struct Replica {
    /// Each call in flight holds a reference, so their count is the replica's load.
    channel: Arc<Channel>,
    last_call: u64,
    failed_at: Option<Instant>,
}

impl Replicas {
    /// Every address that any of `names` resolves to, as those of a headless Service do.
    pub fn at(names: &ServiceUrls, tls: &Tls) -> Self {
        Self::new(
            names.0.clone(),
            tls.clone(),
            Box::new(|name| async { Ok(tokio::net::lookup_host(name).await?.collect()) }.boxed()),
        )
    }

    /// Makes calls wait this long for a replica, as while the only one restarts.
    pub fn waiting(self, wait: Duration) -> Self {
        Self { wait, ..self }
    }

    /// The one service behind `channel`, in this process.
    pub fn in_process(channel: Channel) -> Self {
        let replicas = Self::at(&ServiceUrls(Vec::new()), &Tls::default());
        replicas.pool().replicas.insert(([0; 4], 0).into(), Replica::new(channel));
        replicas
    }

    fn new(names: Vec<ServiceUrl>, tls: Tls, resolver: Resolver) -> Self {
        Self {
            lookup: (None, vec![Vec::new(); names.len()]).into(),
            names,
            tls,
            wait: Duration::ZERO,
            resolver,
            pool: Mutex::default(),
        }
    }

    /// Where the service is, for error messages.
    pub fn location(&self) -> String {
        if self.names.is_empty() { "this process".to_owned() } else { ServiceUrls(self.names.clone()).to_string() }
    }

    /// How many replicas there were at the last lookup.
    pub fn count(&self) -> usize {
        self.pool().replicas.len()
    }

    /// Every replica's location and channel, and why a name could not be looked up.
    pub async fn all(&self) -> (Vec<(String, Channel)>, Option<Status>) {
        let failure = self.refresh().await.err();
        let location = |address: &SocketAddr| if self.names.is_empty() { self.location() } else { address.to_string() };
        (self.pool().replicas.iter().map(|(at, it)| (location(at), Channel::clone(&it.channel))).collect(), failure)
    }

    /// Makes a call on the least busy replica, and again on another if that one is lost. It must be safe to repeat.
    pub async fn call<T, F: Future<Output = Result<T, Status>>>(
        &self,
        call: impl Fn(Channel) -> F,
    ) -> Result<T, Status> {
        loop {
            let absence = match self.try_each(&call).await {
                Ok(answer) => return answer,
                Err(absence) => absence,
            };
            if self.outage_so_far() >= self.wait {
                return Err(absence);
            }
            tokio::time::sleep(PAUSE_WHILE_DOWN).await;
        }
    }

    /// A long outage fails each call at once. One that no call has met for a whole wait may have ended, so this is another.
    fn outage_so_far(&self) -> Duration {
        let (now, outage) = (Instant::now(), &mut self.pool().outage);
        let is_recent = |(_, last): &(Instant, Instant)| now - *last <= self.wait + PAUSE_WHILE_DOWN;
        let start = outage.filter(is_recent).map_or(now, |(start, _)| start);
        *outage = Some((start, now));
        now - start
    }

    /// The call's outcome, or else why no replica could be reached.
    async fn try_each<T, F: Future<Output = Result<T, Status>>>(
        &self,
        call: &impl Fn(Channel) -> F,
    ) -> Result<Result<T, Status>, Status> {
        let (mut tried, mut failures) = (Vec::new(), Vec::new());
        let mut absence = self.refresh().await.err();
        while failures.len() < MAX_LOST_CALLS
            && let Some((address, channel)) = self.choose(&tried)
        {
            tried.push(address);
            let result = call(Channel::clone(&channel)).await;
            // A status that the service sent has no source. One that stands for a broken connection has.
            let (code, is_lost) =
                result.as_ref().map_or_else(|it| (it.code(), it.source().is_some()), |_| (Code::Ok, false));
            let is_its_own_fault =
                is_lost || matches!(code, Code::Unauthenticated | Code::Unimplemented | Code::ResourceExhausted);
            if let Some(replica) = self.pool().replicas.get_mut(&address) {
                replica.failed_at = (is_its_own_fault || code == Code::Unavailable).then(Instant::now);
            }
            match result {
                Err(status) if is_its_own_fault => {
                    tracing::warn!(%address, cause = explain(&status, "it"), "a replica failed");
                    // A call that could not even connect has harmed nobody.
                    if code == Code::Unavailable { absence = Some(status) } else { failures.push(status) }
                }
                result => {
                    self.pool().outage = None;
                    return Ok(result);
                }
            }
        }
        let none = || Status::unavailable(format!("{} has no ready replica", self.location()));
        failures.pop().map(Err).ok_or_else(|| absence.unwrap_or_else(none))
    }

    /// Among equals, the one that has waited longest for a call.
    fn choose(&self, tried: &[SocketAddr]) -> Option<(SocketAddr, Arc<Channel>)> {
        let Pool { replicas, calls, .. } = &mut *self.pool();
        let (address, replica) =
            replicas.iter_mut().filter(|(address, _)| !tried.contains(address)).min_by_key(|(_, it)| {
                (it.failed_at.is_some_and(|at| at.elapsed() < SUSPICION), Arc::strong_count(&it.channel), it.last_call)
            })?;
        *calls += 1;
        replica.last_call = *calls;
        Some((*address, replica.channel.clone()))
    }

    /// Follows DNS. A name whose lookup fails keeps its addresses, because its replicas may well be running.
    async fn refresh(&self) -> Result<(), Status> {
        let has_replicas = || !self.pool().replicas.is_empty();
        let mut lookup = match self.lookup.try_lock() {
            Ok(lookup) => lookup,
            Err(_) if has_replicas() => return Ok(()),
            Err(_) => self.lookup.lock().await,
        };
        let (looked_up, addresses) = &mut *lookup;
        if self.names.is_empty() || (has_replicas() && looked_up.is_some_and(|at| at.elapsed() < REFRESH)) {
            return Ok(());
        }
        let mut outcome = Ok(());
        for (name, known) in self.names.iter().zip(addresses.iter_mut()) {
            match (self.resolver)(name.host_and_port()).await {
                Ok(found) => *known = found,
                Err(error) => outcome = Err(Status::unavailable(format!("cannot look up {name}: {error}"))),
            }
        }
        *looked_up = Some(Instant::now());
        let mut pool = self.pool();
        pool.replicas.retain(|address, _| addresses.iter().any(|known| known.contains(address)));
        for (name, known) in self.names.iter().zip(addresses) {
            for &mut address in known {
                pool.replicas
                    .entry(address)
                    .or_insert_with(|| Replica::new(connect_to(name, Some(address), &self.tls)));
            }
        }
        outcome
    }

    fn pool(&self) -> MutexGuard<'_, Pool> {
        self.pool.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Replica {
    fn new(channel: Channel) -> Self {
        Self { channel: Arc::new(channel), last_call: 0, failed_at: None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Replicas on the ports that the test puts into DNS. No call here touches its channel.
    fn replicas(ports: &[u16]) -> (Replicas, Arc<Mutex<Vec<u16>>>) {
        let dns = Arc::new(Mutex::new(ports.to_vec()));
        let records = dns.clone();
        let resolver: Resolver = Box::new(move |_| {
            let found: Vec<SocketAddr> =
                records.lock().unwrap().iter().map(|&port| ([127, 0, 0, 1], port).into()).collect();
            async { if found.is_empty() { Err(io::Error::other("no such name")) } else { Ok(found) } }.boxed()
        });
        (Replicas::new(vec!["generation:1".parse().unwrap()], Tls::default(), resolver), dns)
    }

    fn ports(replicas: &Replicas, calls: usize) -> Vec<u16> {
        (0..calls).map(|_| replicas.choose(&[]).unwrap().0.port()).collect()
    }

    #[tokio::test]
    async fn the_least_busy_replica_is_chosen_and_equals_take_turns() {
        let (replicas, _) = replicas(&[1, 2, 3]);
        replicas.refresh().await.unwrap();
        let busy = replicas.choose(&[]);
        assert_eq!(ports(&replicas, 4), [2, 3, 2, 3]);
        drop(busy);
        assert_eq!(ports(&replicas, 3), [1, 2, 3]);
    }

    #[tokio::test(start_paused = true)]
    async fn dns_is_followed_and_its_failure_loses_no_replica() {
        let (replicas, dns) = replicas(&[]);
        let error = replicas.call(async |_| Ok(())).await.unwrap_err();
        assert_eq!(error.message(), "cannot look up http://generation:1: no such name");
        for (records, expected) in [(vec![1, 2], [1, 2]), (vec![2, 3], [2, 3]), (vec![], [2, 3])] {
            *dns.lock().unwrap() = records;
            tokio::time::advance(REFRESH).await;
            replicas.call(async |_| Ok(())).await.unwrap();
            assert_eq!(replicas.pool().replicas.keys().map(SocketAddr::port).collect::<Vec<_>>(), expected);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn only_a_lost_call_is_repeated_and_its_replica_is_then_avoided_for_a_while() {
        let (replicas, _) = replicas(&[1, 2, 3, 4]);
        let attempts = async |status: fn() -> Status| {
            let count = Mutex::new(0);
            let call = |_| {
                *count.lock().unwrap() += 1;
                std::future::ready(Err::<(), _>(status()))
            };
            replicas.call(call).await.unwrap_err();
            count.into_inner().unwrap()
        };
        assert_eq!(attempts(|| Status::unavailable("its model server is down")).await, 1);
        assert_eq!(attempts(|| Status::unauthenticated("it has the new token")).await, MAX_LOST_CALLS);
        tokio::time::advance(SUSPICION).await;
        assert_eq!(attempts(|| Status::invalid_argument("any replica would say so")).await, 1);
        assert_eq!(attempts(|| Status::from_error(io::Error::other("reset").into())).await, MAX_LOST_CALLS);
        assert_eq!(ports(&replicas, 2), [1, 1]);
        tokio::time::advance(SUSPICION).await;
        assert_eq!(ports(&replicas, 2), [2, 3]);
    }

    #[tokio::test(start_paused = true)]
    async fn calls_wait_for_a_replica_but_not_through_a_long_outage() {
        let (replicas, dns) = replicas(&[]);
        let (replicas, started) = (replicas.waiting(Duration::from_mins(1)), Instant::now());
        for _ in 0..3 {
            replicas.call(async |_| Ok(())).await.unwrap_err();
            assert_eq!(started.elapsed(), Duration::from_mins(1));
        }
        tokio::time::advance(Duration::from_mins(5)).await;
        let arrival = async {
            tokio::time::sleep(Duration::from_secs(30)).await;
            dns.lock().unwrap().push(1);
        };
        tokio::join!(replicas.call(async |_| Ok(())), arrival).0.unwrap();
    }
}
