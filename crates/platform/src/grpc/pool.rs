//! The known replicas of one service, and the rule that chooses among them.
//!
//! A call goes to the replica with the fewest calls in flight, and among equals to the one that has waited longest
//! for a call. tonic's own balancer picks at random. With calls that take a model many seconds, that would queue work
//! behind a busy replica while another is idle.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;
use tonic::transport::Channel;

/// How long a replica that has failed is the last choice. Its calls fail at once, so it would always look idle.
pub(super) const FAILURE_PENALTY: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct ReplicaPool {
    replicas: BTreeMap<SocketAddr, Replica>,
    /// The number of times that a replica has been chosen.
    calls: u64,
}

struct Replica {
    /// The replica's channel. Each call in flight holds a reference, so their count is the replica's load.
    channel: Arc<Channel>,
    /// The value of [`ReplicaPool::calls`] when this replica was last chosen.
    last_call: u64,
    /// When the replica's latest call ended, if it failed.
    failed_at: Option<Instant>,
}

/// The replica that was chosen for a call. The call counts towards the replica's load until this is dropped.
pub(super) struct ChosenReplica {
    pub(super) address: SocketAddr,
    pub(super) channel: Arc<Channel>,
}

impl ReplicaPool {
    pub(super) fn len(&self) -> usize {
        self.replicas.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.replicas.is_empty()
    }

    pub(super) fn channels(&self) -> impl Iterator<Item = (SocketAddr, Channel)> {
        self.replicas.iter().map(|(&address, replica)| (address, Channel::clone(&replica.channel)))
    }

    /// Adds a replica with the channel that `connect` makes, unless the address is known already.
    pub(super) fn add(&mut self, address: SocketAddr, connect: impl FnOnce() -> Channel) {
        let new_replica = || Replica { channel: Arc::new(connect()), last_call: 0, failed_at: None };
        self.replicas.entry(address).or_insert_with(new_replica);
    }

    pub(super) fn retain(&mut self, keep: impl Fn(&SocketAddr) -> bool) {
        self.replicas.retain(|address, _| keep(address));
    }

    /// Chooses the best replica that is not among those `tried`. That is the `preferred` one, unless it has just failed.
    pub(super) fn choose(&mut self, preferred: Option<SocketAddr>, tried: &[SocketAddr]) -> Option<ChosenReplica> {
        let untried = self.replicas.iter_mut().filter(|(address, _)| !tried.contains(address));
        let (&address, replica) = untried.min_by_key(|(address, replica)| {
            let is_preferred = preferred == Some(**address);
            (replica.failed_recently(), !is_preferred, replica.load(), replica.last_call)
        })?;
        self.calls += 1;
        replica.last_call = self.calls;
        Some(ChosenReplica { address, channel: replica.channel.clone() })
    }

    /// Records how a replica's call ended. A call that did not fail lifts the penalty of an earlier failure.
    pub(super) fn record_call(&mut self, address: SocketAddr, has_failed: bool) {
        if let Some(replica) = self.replicas.get_mut(&address) {
            replica.failed_at = has_failed.then(Instant::now);
        }
    }
}

impl Replica {
    fn failed_recently(&self) -> bool {
        self.failed_at.is_some_and(|failed_at| failed_at.elapsed() < FAILURE_PENALTY)
    }

    fn load(&self) -> usize {
        Arc::strong_count(&self.channel)
    }
}
