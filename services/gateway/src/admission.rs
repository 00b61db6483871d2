//! The limit on reviews at once (`gateway.max_reviews`). Nothing waits here: a review starts, or is refused.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use precedent_domain::Error;
use precedent_engine::Tenant;

use crate::metrics::{METRICS, Refusal};

#[derive(Clone)]
pub(crate) struct Admission {
    limit: usize,
    /// The number of running reviews of each tenant that has any.
    running: Arc<Mutex<HashMap<Tenant, usize>>>,
}

/// A review's place among those that run. It is given back when it is dropped.
pub(crate) struct AdmissionPermit {
    admission: Admission,
    tenant: Tenant,
}

impl Admission {
    pub(crate) fn new(limit: usize) -> Self {
        METRICS.reviews_limit.set(limit as i64);
        Self { limit, running: Arc::default() }
    }

    /// Lets a review in. The last quarter of the places is kept for tenants that have none, so that a busy one cannot
    /// shut them out.
    pub(crate) fn admit(&self, tenant: Tenant) -> Result<AdmissionPermit, Error> {
        let limit = self.limit;
        let mut running = self.running.lock();
        let free = limit - running.values().sum::<usize>();
        if free == 0 {
            return Err(
                Refusal::Overload.refuse(format!("the gateway is at its limit of {limit} reviews; try again later"))
            );
        }
        if free <= limit / 4
            && let Some(own) = running.get(&tenant)
        {
            let message =
                format!("the gateway is nearly full, with {own} of this repository's reviews; try again later");
            return Err(Refusal::FairShare.refuse(message));
        }
        *running.entry(tenant.clone()).or_default() += 1;
        METRICS.reviews_running.inc();
        Ok(AdmissionPermit { admission: self.clone(), tenant })
    }
}

impl Drop for AdmissionPermit {
    fn drop(&mut self) {
        let mut running = self.admission.running.lock();
        match running.get_mut(&self.tenant) {
            Some(reviews) if *reviews > 1 => *reviews -= 1,
            _ => {
                running.remove(&self.tenant);
            }
        }
        METRICS.reviews_running.dec();
    }
}

#[cfg(test)]
mod tests {
    use precedent_domain::ErrorKind;

    use super::*;

    #[test]
    fn a_busy_repository_leaves_room_for_others() {
        let admission = Admission::new(8);
        let admit = |name: &str| admission.admit(Tenant::Repo(name.parse().unwrap()));
        let mut busy: Vec<_> = (0..8).filter_map(|_| admit("busy").ok()).collect();
        assert_eq!(busy.len(), 6);
        let others = [admit("a").unwrap(), admit("b").unwrap()];
        assert_eq!(admit("c").err().unwrap().kind, ErrorKind::Overloaded);

        drop(others);
        assert!(admit("busy").is_err());
        busy.pop();
        assert!(admit("busy").is_ok());
        busy.clear();
        assert!(admission.running.lock().is_empty());
    }
}
