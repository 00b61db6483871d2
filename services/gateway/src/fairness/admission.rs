//! The limit on reviews at once. Nothing waits here: a review starts, or is refused.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tonic::Status;

use super::Tenant;
use crate::metrics::{METRICS, Refusal};

#[derive(Clone)]
pub(crate) struct Admission {
    limit: usize,
    running: Arc<Mutex<HashMap<Tenant, usize>>>,
}

/// A review's place, which is given back when it is dropped.
pub(crate) struct Admitted {
    admission: Admission,
    pub(crate) tenant: Tenant,
}

impl Admission {
    pub(crate) fn new(limit: usize) -> Self {
        METRICS.reviews_limit.set(limit as i64);
        Self { limit, running: Arc::default() }
    }

    /// The last quarter of the places is kept for repositories that have none, so that a busy one cannot shut them out.
    pub(crate) fn admit(&self, tenant: Tenant) -> Result<Admitted, Status> {
        let (limit, mut running) = (self.limit, self.running());
        let free = limit - running.values().sum::<usize>();
        if free == 0 {
            let message = format!("the gateway is at its limit of {limit} reviews; try again later");
            return Err(Refusal::Overload.answer(message));
        }
        if let Some(own) = running.get(&tenant).filter(|_| free <= limit / 4) {
            let message =
                format!("the gateway is nearly full, with {own} of this repository's reviews; try again later");
            return Err(Refusal::FairShare.answer(message));
        }
        *running.entry(tenant.clone()).or_default() += 1;
        METRICS.reviews_running.inc();
        Ok(Admitted { admission: self.clone(), tenant })
    }

    fn running(&self) -> MutexGuard<'_, HashMap<Tenant, usize>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Admitted {
    fn drop(&mut self) {
        let mut running = self.admission.running();
        if let Some(others @ 1..) = running.remove(&self.tenant).map(|own| own - 1) {
            running.insert(self.tenant.clone(), others);
        }
        METRICS.reviews_running.dec();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_busy_repository_leaves_room_for_others() {
        let admission = Admission::new(8);
        let admit = |name: &str| admission.admit(Tenant::Repo(name.to_owned()));
        let mut busy: Vec<_> = (0..8).filter_map(|_| admit("busy").ok()).collect();
        assert_eq!(busy.len(), 6);
        let others = [admit("a").unwrap(), admit("b").unwrap()];
        assert_eq!(admit("c").err().unwrap().code(), tonic::Code::ResourceExhausted);

        drop(others);
        assert!(admit("busy").is_err());
        busy.pop();
        assert!(admit("busy").is_ok());
        busy.clear();
        assert!(admission.running().is_empty());
    }
}
