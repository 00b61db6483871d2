//! Calling a service that has several replicas: finding them through DNS, and moving a failed call to another.
//!
//! A call is repeated on another replica if the failure is that replica's own: the connection broke, or the replica
//! refused the token, lacks the method, is full, or has an internal error. Any other answer is final, because every
//! replica would give it. If the only replica dies under a call, the call waits for its successor.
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
        let mut failed_attempts = 0;
        loop {
            let cause = match self.try_replicas(preferred, &call, &mut failed_attempts).await {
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
    ///
    /// `failed_attempts` counts the replicas that the call has reached in vain, in this round and in earlier ones.
    async fn try_replicas<T, F: Future<Output = Result<T, Status>>>(
        &self,
        preferred: Option<SocketAddr>,
        call: &impl Fn(Channel) -> F,
        failed_attempts: &mut usize,
    ) -> Round<(T, SocketAddr)> {
        let mut unreachable_cause = self.refresh().await.err();
        let mut tried = Vec::new();
        let mut refusal = None;
        while let Some(ChosenReplica { address, channel }) = self.choose(preferred, &tried) {
            tried.push(address);
            let result = call(Channel::clone(&channel)).await;
            self.pool.lock().record_call(address, result.as_ref().is_err_and(deserves_penalty));
            match result {
                Err(status) if is_replica_fault(&status) => {
                    tracing::warn!(%address, cause = explain(&status, "it"), "a replica failed");
                    // A call that could not even connect cannot have crashed the replica, so it does not count.
                    *failed_attempts += usize::from(status.code() != Code::Unavailable);
                    if *failed_attempts == MAX_FAILED_ATTEMPTS {
                        return Round::Finished(Err(status));
                    }
                    if is_connection_lost(&status) {
                        unreachable_cause = Some(status);
                    } else {
                        refusal = Some(status);
                    }
                }
                result => {
                    *self.outage.lock() = None;
                    return Round::Finished(result.map(|answer| (answer, address)));
                }
            }
        }
        if let Some(refusal) = refusal {
            return Round::Finished(Err(refusal));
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
    is_connection_lost(status)
        || matches!(
            status.code(),
            Code::Unauthenticated | Code::Unimplemented | Code::ResourceExhausted | Code::Internal
        )
}

fn is_connection_lost(status: &Status) -> bool {
    // A status that the service sent has no source. One that stands for a broken connection has.
    status.source().is_some()
}

/// Tells whether a failure should make its replica the last choice for a while.
fn deserves_penalty(status: &Status) -> bool {
    is_replica_fault(status) || status.code() == Code::Unavailable
}

#[cfg(test)]
mod tests;
