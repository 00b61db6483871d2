//! The limit on hunks at once. A model serves its queue in order, so fairness has to be settled before it.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::oneshot;

use super::Tenant;

/// Its waiters are bounded by `gateway.max_reviews` times `review.concurrency`.
pub(crate) struct Turns(Mutex<State>);

struct State {
    free: usize,
    /// Counts tickets and turns, to put them in order.
    clock: u64,
    tenants: HashMap<Tenant, Share>,
}

#[derive(Default)]
struct Share {
    running: usize,
    last_turn: u64,
    waiting: VecDeque<(u64, oneshot::Sender<()>)>,
}

/// A hunk's place in the queue, and then its turn. Dropping it gives up whichever it has.
pub(crate) struct Turn<'a> {
    turns: &'a Turns,
    tenant: &'a Tenant,
    ticket: u64,
}

impl Turns {
    pub(crate) fn new(limit: usize) -> Self {
        Self(Mutex::new(State { free: limit, clock: 0, tenants: HashMap::new() }))
    }

    pub(crate) async fn take<'a>(&'a self, tenant: &'a Tenant) -> Turn<'a> {
        let (wake, woken) = oneshot::channel();
        let turn = Turn { turns: self, tenant, ticket: self.state().join(tenant, wake) };
        // The sender is dropped only once it has been used.
        let _ = woken.await;
        turn
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.turns.state().leave(self.tenant, self.ticket);
    }
}

impl State {
    fn join(&mut self, tenant: &Tenant, wake: oneshot::Sender<()>) -> u64 {
        self.clock += 1;
        let ticket = self.clock;
        self.tenants.entry(tenant.clone()).or_default().waiting.push_back((ticket, wake));
        self.hand_out();
        ticket
    }

    fn leave(&mut self, tenant: &Tenant, ticket: u64) {
        let Some(share) = self.tenants.get_mut(tenant) else { return };
        match share.waiting.iter().position(|(waiter, _)| *waiter == ticket) {
            Some(place) => drop(share.waiting.remove(place)),
            None => (share.running, self.free) = (share.running - 1, self.free + 1),
        }
        if share.running == 0 && share.waiting.is_empty() {
            self.tenants.remove(tenant);
        }
        self.hand_out();
    }

    /// A free turn goes to the tenant that has the fewest. Among equals, to the one that was served longest ago.
    fn hand_out(&mut self) {
        let claim = |share: &&mut Share| (share.running, share.last_turn, share.waiting[0].0);
        if self.free > 0
            && let Some(share) = self.tenants.values_mut().filter(|it| !it.waiting.is_empty()).min_by_key(claim)
            && let Some((_, wake)) = share.waiting.pop_front()
        {
            (self.free, self.clock) = (self.free - 1, self.clock + 1);
            (share.running, share.last_turn) = (share.running + 1, self.clock);
            // A waiter that is being dropped gives the turn back when it leaves.
            let _ = wake.send(());
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::stream::FuturesUnordered;
    use futures::{FutureExt, StreamExt};

    use super::*;

    /// The order in which hunks get their turns, if each letter is a repository and the oldest turn ends first.
    fn order(limit: usize, arrivals: &str) -> String {
        let (turns, tenants) = (Turns::new(limit), arrivals.chars().map(|it| (it, Tenant::Repo(it.into()))));
        let tenants: Vec<_> = tenants.collect();
        let mut waiting: FuturesUnordered<_> =
            tenants.iter().map(|(name, tenant)| turns.take(tenant).map(move |turn| (name, turn))).collect();
        let (mut order, mut running) = (String::new(), VecDeque::new());
        while !waiting.is_empty() {
            match waiting.next().now_or_never().flatten() {
                Some((name, turn)) => drop((order.push(*name), running.push_back(turn))),
                None => assert_eq!((running.len(), running.pop_front().is_some()), (limit, true)),
            }
        }
        order
    }

    #[test]
    fn a_late_repository_does_not_wait_for_a_large_one() {
        assert_eq!(order(1, "aaaabbc"), "abcabaa");
        assert_eq!(order(3, "aaaaaaabbb"), "aaabababaa");
    }

    #[test]
    fn a_hunk_that_gives_up_keeps_no_turn() {
        let (turns, tenant) = (Turns::new(1), Tenant::Caller(String::new()));
        let first = turns.take(&tenant).now_or_never().unwrap();
        assert!(turns.take(&tenant).now_or_never().is_none());
        let mut unaware = Box::pin(turns.take(&tenant));
        assert!(unaware.as_mut().now_or_never().is_none());
        drop((first, unaware));
        let state = turns.state();
        assert_eq!((state.free, state.tenants.len()), (1, 0));
    }
}
