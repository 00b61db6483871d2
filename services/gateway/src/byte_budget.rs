//! The limit on the size of all requests at once (`gateway.max_bytes`).
//!
//! Nothing waits here. A message that waited would fill its connection's window, and stall those that had been let in.

use std::sync::Arc;

use parking_lot::Mutex;
use precedent_domain::Error;

use crate::metrics::{METRICS, Refusal};

/// A larger request cannot use the last quarter of the budget, so that a few huge ones do not shut out all others.
const MAX_SMALL_BYTES: usize = 2 << 20;

#[derive(Clone)]
pub(crate) struct ByteBudget {
    limit: usize,
    held: Arc<Mutex<Held>>,
}

#[derive(Default)]
struct Held {
    by_small: usize,
    by_large: usize,
}

/// A request's share of the budget. It is given back when it is dropped.
pub(crate) struct Reservation {
    budget: ByteBudget,
    bytes: usize,
    is_large: bool,
}

impl ByteBudget {
    pub(crate) fn new(limit: usize) -> Self {
        Self { limit, held: Arc::default() }
    }

    /// Reserves room for a request. One that is too large for the budget takes all that it may, and so runs alone.
    pub(crate) fn reserve(&self, bytes: usize) -> Result<Reservation, Error> {
        let limit_for_large = self.limit - self.limit / 4;
        let is_large = bytes > MAX_SMALL_BYTES;
        let bytes = bytes.min(limit_for_large);

        let mut held = self.held.lock();
        let is_full = held.by_small + held.by_large + bytes > self.limit;
        if is_full || (is_large && held.by_large + bytes > limit_for_large) {
            let message = "the gateway holds as many large requests as `gateway.max_bytes` allows; try again later";
            return Err(Refusal::Bytes.refuse(message));
        }
        *held.share(is_large) += bytes;
        METRICS.request_bytes.add(bytes as i64);
        Ok(Reservation { budget: self.clone(), bytes, is_large })
    }
}

impl Held {
    fn share(&mut self, is_large: bool) -> &mut usize {
        if is_large { &mut self.by_large } else { &mut self.by_small }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        *self.budget.held.lock().share(self.is_large) -= self.bytes;
        METRICS.request_bytes.sub(self.bytes as i64);
    }
}

#[cfg(test)]
mod tests {
    use precedent_domain::ErrorKind;

    use super::*;

    const MIB: usize = 1 << 20;

    #[test]
    fn large_requests_leave_room_for_small_ones() {
        let budget = ByteBudget::new(16 * MIB);
        let oversized = budget.reserve(100 * MIB).unwrap();
        assert_eq!(budget.reserve(3 * MIB).err().unwrap().kind, ErrorKind::Overloaded);
        let small: Vec<_> = (0..9).filter_map(|_| budget.reserve(MIB).ok()).collect();
        assert_eq!(small.len(), 4);

        drop(oversized);
        assert!(budget.reserve(12 * MIB).is_ok());
    }
}
