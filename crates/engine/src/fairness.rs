//! Sharing capacity between tenants. A model serves its queue in order, so fairness has to be settled before it.

use std::collections::{HashMap, VecDeque};

use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::request_context::Tenant;

/// A semaphore that gives each free permit to the tenant that holds the fewest.
///
/// It does not limit its waiters, so its user must.
pub struct FairSemaphore {
    state: Mutex<State>,
}

/// A place in the queue, and then a permit. Dropping it gives up whichever it is.
pub struct Permit<'a> {
    semaphore: &'a FairSemaphore,
    tenant: &'a Tenant,
    ticket: u64,
}

struct State {
    free_permits: usize,
    /// A counter that puts tickets and grants in order.
    clock: u64,
    tenants: HashMap<Tenant, TenantQueue>,
}

#[derive(Default)]
struct TenantQueue {
    held_permits: usize,
    last_granted_at: u64,
    waiters: VecDeque<Waiter>,
}

struct Waiter {
    ticket: u64,
    wake: oneshot::Sender<()>,
}

impl FairSemaphore {
    pub fn new(permits: usize) -> Self {
        Self { state: Mutex::new(State { free_permits: permits, clock: 0, tenants: HashMap::new() }) }
    }

    pub async fn acquire<'a>(&'a self, tenant: &'a Tenant) -> Permit<'a> {
        let (wake, woken) = oneshot::channel();
        let ticket = self.state.lock().enqueue(tenant, wake);
        let permit = Permit { semaphore: self, tenant, ticket };
        // The sender is never dropped unused while this permit lives.
        let _ = woken.await;
        permit
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.semaphore.state.lock().release(self.tenant, self.ticket);
    }
}

impl State {
    fn enqueue(&mut self, tenant: &Tenant, wake: oneshot::Sender<()>) -> u64 {
        self.clock += 1;
        let ticket = self.clock;
        self.tenants.entry(tenant.clone()).or_default().waiters.push_back(Waiter { ticket, wake });
        self.grant_next();
        ticket
    }

    fn release(&mut self, tenant: &Tenant, ticket: u64) {
        let Some(queue) = self.tenants.get_mut(tenant) else { return };
        if let Some(position) = queue.waiters.iter().position(|waiter| waiter.ticket == ticket) {
            queue.waiters.remove(position);
        } else {
            queue.held_permits -= 1;
            self.free_permits += 1;
        }
        if queue.held_permits == 0 && queue.waiters.is_empty() {
            self.tenants.remove(tenant);
        }
        self.grant_next();
    }

    /// Grants a free permit to the tenant that holds the fewest or, among equals, that was served longest ago.
    fn grant_next(&mut self) {
        if self.free_permits == 0 {
            return;
        }
        let waiting = self.tenants.values_mut().filter(|queue| !queue.waiters.is_empty());
        let next = waiting.min_by_key(|queue| (queue.held_permits, queue.last_granted_at, queue.waiters[0].ticket));
        let Some(queue) = next else { return };
        let Some(waiter) = queue.waiters.pop_front() else { return };
        self.free_permits -= 1;
        self.clock += 1;
        queue.held_permits += 1;
        queue.last_granted_at = self.clock;
        // A waiter that is being dropped returns the permit when it is released.
        let _ = waiter.wake.send(());
    }
}

#[cfg(test)]
mod tests {
    use futures::stream::FuturesUnordered;
    use futures::{FutureExt, StreamExt};

    use super::*;

    /// Returns the order of the grants, if each letter of `arrivals` is a tenant and the oldest permit ends first.
    fn order_of_grants(permits: usize, arrivals: &str) -> String {
        let semaphore = FairSemaphore::new(permits);
        let tenants: Vec<_> = arrivals.chars().map(|name| (name, Tenant::Caller(name.into()))).collect();
        let mut waiting: FuturesUnordered<_> =
            tenants.iter().map(|(name, tenant)| semaphore.acquire(tenant).map(move |permit| (name, permit))).collect();
        let mut order = String::new();
        let mut held = VecDeque::new();
        while !waiting.is_empty() {
            if let Some((name, permit)) = waiting.next().now_or_never().flatten() {
                order.push(*name);
                held.push_back(permit);
            } else {
                assert_eq!(held.len(), permits, "someone waits although a permit is free");
                held.pop_front();
            }
        }
        order
    }

    #[test]
    fn a_late_tenant_does_not_wait_for_a_large_one() {
        assert_eq!(order_of_grants(1, "aaaabbc"), "abcabaa");
        assert_eq!(order_of_grants(3, "aaaaaaabbb"), "aaabababaa");
    }

    #[test]
    fn a_waiter_that_gives_up_keeps_no_permit() {
        let semaphore = FairSemaphore::new(1);
        let tenant = Tenant::Caller(String::new());
        let first = semaphore.acquire(&tenant).now_or_never().unwrap();
        assert!(semaphore.acquire(&tenant).now_or_never().is_none());

        let mut never_polled_again = Box::pin(semaphore.acquire(&tenant));
        assert!(never_polled_again.as_mut().now_or_never().is_none());
        drop(first);
        drop(never_polled_again);

        let state = semaphore.state.lock();
        assert_eq!(state.free_permits, 1);
        assert!(state.tenants.is_empty());
    }
}
