//! Calling a service that has several replicas: finding them through DNS, and moving a failed call to another.
//!
//! A call is repeated on another replica if the failure is that replica's own: the connection broke, or the replica
//! refused the token, lacks the method, or is full. Any other answer is final, because every replica would give it.
//! A replica that hangs counts as a broken connection once it misses a keep-alive ping, which takes up to 40 seconds.

use std::error::Error;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use parking_lot::Mutex;
use precedent_settings::{ServiceUrl, ServiceUrls, Tls};
use tokio::time::Instant;
use tonic::transport::Channel;
use tonic::{Code, Status};

use super::client::{connect_to_replica, explain};
use super::pool::{ChosenReplica, ReplicaPool};

/// How long a DNS answer is used.
const DNS_TTL: Duration = Duration::from_secs(5);
/// The most replicas that one call may fail on. A request that crashes each replica in turn must not reach them all.
const MAX_FAILED_ATTEMPTS: usize = 3;
/// The pause between attempts while no replica can be reached.
const OUTAGE_RETRY_DELAY: Duration = Duration::from_secs(2);

/// A function that looks up the addresses of a `host:port`.
type Resolver = Box<dyn Fn(String) -> BoxFuture<'static, io::Result<Vec<SocketAddr>>> + Send + Sync>;

/// A client for one service, which sends each call to the least busy of its replicas.
pub struct Replicas {
    /// The configured addresses. A service in this process has none.
    urls: Vec<ServiceUrl>,
    tls: Tls,
    /// How long calls wait once no replica can be reached.
    outage_wait: Duration,
    resolver: Resolver,
    /// The latest DNS answers. The lock is held during a lookup.
    dns: tokio::sync::Mutex<DnsCache>,
    pool: Mutex<ReplicaPool>,
    outage: Mutex<Option<Outage>>,
}

struct DnsCache {
    looked_up_at: Option<Instant>,
    /// The addresses that each of [`Replicas::urls`] resolved to, in the same order.
    addresses: Vec<Vec<SocketAddr>>,
}

/// A period in which calls found no replica.
#[derive(Clone, Copy)]
struct Outage {
    first_seen: Instant,
    last_seen: Instant,
}

/// The result of trying a call on the replicas that are known at one moment.
enum Round<T> {
    /// A replica was reached, and the call ends with this result.
    Finished(Result<T, Status>),
    /// No replica could be reached, for this reason.
    Unreachable(Status),
}

impl Replicas {
    /// Treats every address that any of `urls` resolves to as a replica, as for a headless Kubernetes Service.
    pub fn from_urls(urls: &ServiceUrls, tls: &Tls) -> Self {
        Self::new(urls.as_slice().to_vec(), tls.clone(), system_resolver())
    }

    /// Treats the service behind `channel`, which runs in this process, as the only replica.
    pub fn in_process(channel: Channel) -> Self {
        let replicas = Self::new(Vec::new(), Tls::default(), system_resolver());
        replicas.pool.lock().add((Ipv4Addr::UNSPECIFIED, 0).into(), || channel);
        replicas
    }

    fn new(urls: Vec<ServiceUrl>, tls: Tls, resolver: Resolver) -> Self {
        let dns = DnsCache { looked_up_at: None, addresses: vec![Vec::new(); urls.len()] };
        Self {
            urls,
            tls,
            outage_wait: Duration::ZERO,
            resolver,
            dns: dns.into(),
            pool: Mutex::default(),
            outage: Mutex::default(),
        }
    }

    /// Makes calls wait up to this long while no replica can be reached, as when the only one restarts.
    ///
    /// The time counts from the start of the outage, so calls fail at once during a longer one.
    pub fn with_outage_wait(self, outage_wait: Duration) -> Self {
        Self { outage_wait, ..self }
    }

    /// Says where the service is, for error messages.
    pub fn location(&self) -> String {
        if self.is_in_process() {
            return "this process".to_owned();
        }
        let urls: Vec<_> = self.urls.iter().map(ServiceUrl::to_string).collect();
        urls.join(", ")
    }

    /// Returns how many replicas there were at the last lookup.
    pub fn count(&self) -> usize {
        self.pool.lock().len()
    }

    /// Returns every replica's location and channel, and the error if a name could not be looked up.
    pub async fn channels(&self) -> (Vec<(String, Channel)>, Option<Status>) {
        let lookup_error = self.refresh().await.err();
        let location = |address: SocketAddr| if self.is_in_process() { self.location() } else { address.to_string() };
        let channels = self.pool.lock().channels().map(|(address, channel)| (location(address), channel)).collect();
        (channels, lookup_error)
    }

    /// Makes a call on the least busy replica, and again on another if that one fails. It must be safe to repeat.
    pub async fn call<T, F: Future<Output = Result<T, Status>>>(
        &self,
        call: impl Fn(Channel) -> F,
    ) -> Result<T, Status> {
        self.call_preferring(None, call).await.map(|(answer, _)| answer)
    }

    /// Does as [`Self::call`], but starts with the `preferred` replica however busy it is. Also returns the one that answered.
    pub async fn call_preferring<T, F: Future<Output = Result<T, Status>>>(
        &self,
        preferred: Option<SocketAddr>,
        call: impl Fn(Channel) -> F,
    ) -> Result<(T, SocketAddr), Status> {
        loop {
            let cause = match self.try_replicas(preferred, &call).await {
                Round::Finished(result) => return result,
                Round::Unreachable(cause) => cause,
            };
            if self.record_outage() >= self.outage_wait {
                return Err(cause);
            }
            tokio::time::sleep(OUTAGE_RETRY_DELAY).await;
        }
    }

    fn is_in_process(&self) -> bool {
        self.urls.is_empty()
    }

    /// Records that a call has found no replica, and returns how long the outage has lasted.
    fn record_outage(&self) -> Duration {
        let now = Instant::now();
        let mut outage = self.outage.lock();
        let first_seen = match *outage {
            Some(known) if now - known.last_seen <= self.outage_wait + OUTAGE_RETRY_DELAY => known.first_seen,
            // An outage that no call has met for a whole wait may have ended, so this counts as a new one.
            _ => now,
        };
        *outage = Some(Outage { first_seen, last_seen: now });
        now - first_seen
    }

    /// Tries the call on each replica at most once, until one of them gives a final answer.
    async fn try_replicas<T, F: Future<Output = Result<T, Status>>>(
        &self,
        preferred: Option<SocketAddr>,
        call: &impl Fn(Channel) -> F,
    ) -> Round<(T, SocketAddr)> {
        let mut unreachable_cause = self.refresh().await.err();
        let mut tried = Vec::new();
        let mut failures = Vec::new();
        while failures.len() < MAX_FAILED_ATTEMPTS
            && let Some(ChosenReplica { address, channel }) = self.choose(preferred, &tried)
        {
            tried.push(address);
            let result = call(Channel::clone(&channel)).await;
            self.pool.lock().record_call(address, result.as_ref().is_err_and(deserves_penalty));
            match result {
                Err(status) if is_replica_fault(&status) => {
                    tracing::warn!(%address, cause = explain(&status, "it"), "a replica failed");
                    // A call that could not even connect cannot have crashed the replica, so it does not count.
                    if status.code() == Code::Unavailable {
                        unreachable_cause = Some(status);
                    } else {
                        failures.push(status);
                    }
                }
                result => {
                    *self.outage.lock() = None;
                    return Round::Finished(result.map(|answer| (answer, address)));
                }
            }
        }
        if let Some(last_failure) = failures.pop() {
            return Round::Finished(Err(last_failure));
        }
        let no_replica = || Status::unavailable(format!("{} has no ready replica", self.location()));
        Round::Unreachable(unreachable_cause.unwrap_or_else(no_replica))
    }

    /// Chooses a replica, and releases the pool's lock before the call on it is awaited.
    fn choose(&self, preferred: Option<SocketAddr>, tried: &[SocketAddr]) -> Option<ChosenReplica> {
        self.pool.lock().choose(preferred, tried)
    }

    /// Looks the names up again if the last answers are too old, or gave no replica.
    ///
    /// A name whose lookup fails keeps its addresses, because its replicas may well be running.
    async fn refresh(&self) -> Result<(), Status> {
        let has_replicas = || !self.pool.lock().is_empty();
        let mut dns = match self.dns.try_lock() {
            Ok(dns) => dns,
            // Another call is looking the names up. This one waits for the answer only if it has nowhere to go.
            Err(_) if has_replicas() => return Ok(()),
            Err(_) => self.dns.lock().await,
        };
        let is_fresh = dns.looked_up_at.is_some_and(|looked_up_at| looked_up_at.elapsed() < DNS_TTL);
        if self.is_in_process() || (is_fresh && has_replicas()) {
            return Ok(());
        }
        let mut result = Ok(());
        for (url, addresses) in self.urls.iter().zip(&mut dns.addresses) {
            match (self.resolver)(url.host_and_port()).await {
                Ok(found) => *addresses = found,
                Err(error) => result = Err(Status::unavailable(format!("cannot look up {url}: {error}"))),
            }
        }
        dns.looked_up_at = Some(Instant::now());
        self.update_pool(&dns);
        result
    }

    /// Makes the pool hold exactly the addresses in `dns`. A replica that stays keeps its channel.
    fn update_pool(&self, dns: &DnsCache) {
        let mut pool = self.pool.lock();
        pool.retain(|address| dns.addresses.iter().any(|addresses| addresses.contains(address)));
        for (url, addresses) in self.urls.iter().zip(&dns.addresses) {
            for &address in addresses {
                pool.add(address, || connect_to_replica(url, address, &self.tls));
            }
        }
    }
}

fn system_resolver() -> Resolver {
    Box::new(|name| async { Ok(tokio::net::lookup_host(name).await?.collect()) }.boxed())
}

/// Tells whether a failure is the replica's own, so that another replica might succeed.
fn is_replica_fault(status: &Status) -> bool {
    // A status that the service sent has no source. One that stands for a broken connection has.
    let is_connection_lost = status.source().is_some();
    is_connection_lost || matches!(status.code(), Code::Unauthenticated | Code::Unimplemented | Code::ResourceExhausted)
}

/// Tells whether a failure should make its replica the last choice for a while.
fn deserves_penalty(status: &Status) -> bool {
    is_replica_fault(status) || status.code() == Code::Unavailable
}

#[cfg(test)]
mod tests {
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
        let fail_once = |_| {
            std::future::ready(if has_failed.replace(true) { Ok(()) } else { Err(Status::resource_exhausted("full")) })
        };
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
        tokio::time::advance(FAILURE_PENALTY).await;
        assert_eq!(attempts(|| Status::invalid_argument("any replica would say so")).await, 1);
        assert_eq!(attempts(|| Status::from_error(io::Error::other("reset").into())).await, MAX_FAILED_ATTEMPTS);
        assert_eq!(next_ports(&replicas, 2), [1, 1]);
        tokio::time::advance(FAILURE_PENALTY).await;
        assert_eq!(next_ports(&replicas, 2), [2, 3]);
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
}
