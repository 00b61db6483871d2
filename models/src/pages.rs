//! Who has which page of a model's keys and values. A page is free again when its last holder drops it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use candle_core::DType;
use precedent_text::first_line;

use crate::backend::{Backend, Heads, Memory, PAGE};

/// The shape of a model's keys and values, and how many pages of them its budget holds.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Capacity {
    pub(crate) heads: Heads,
    pub(crate) layers: usize,
    pub(crate) precision: DType,
    pub(crate) pages: usize,
}

impl Capacity {
    pub(crate) fn of(bytes: usize, heads: Heads, layers: usize, precision: DType) -> Self {
        let page_bytes = PAGE * layers * 2 * heads.keys * heads.size * precision.size_in_bytes();
        Self { heads, layers, precision, pages: (bytes / page_bytes.max(1)).min(u32::MAX as usize / PAGE) }
    }

    /// One for each layer.
    pub(crate) fn memories(self, backend: &dyn Backend) -> Result<Vec<Box<dyn Memory>>, String> {
        if self.pages == 0 {
            return Err("its role's `kv_cache` is too small for any prompt".to_owned());
        }
        let memories = (0..self.layers).map(|_| backend.memory(self.heads, self.pages, self.precision));
        memories
            .collect::<Result<_, _>>()
            .map_err(|error| format!("{}; lower its role's `kv_cache`", first_line(error)))
    }
}

#[derive(Clone)]
pub(crate) struct Pool(Arc<Mutex<Vec<u32>>>);

#[derive(Clone)]
pub(crate) struct Page(Arc<Lease>);

struct Lease {
    number: u32,
    pool: Pool,
}

impl Pool {
    pub(crate) fn new(pages: usize) -> Self {
        Self(Arc::new(Mutex::new((0..pages as u32).rev().collect())))
    }

    pub(crate) fn free(&self) -> usize {
        self.numbers().len()
    }

    /// The page that was freed last, so that memory which was never needed is never touched.
    pub(crate) fn take(&self) -> Option<Page> {
        self.numbers().pop().map(|number| Page(Arc::new(Lease { number, pool: self.clone() })))
    }

    fn numbers(&self) -> MutexGuard<'_, Vec<u32>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Page {
    pub(crate) fn number(&self) -> u32 {
        self.0.number
    }

    pub(crate) fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.pool.numbers().push(self.number);
    }
}

pub(crate) fn numbers(pages: &[Page]) -> Vec<u32> {
    pages.iter().map(Page::number).collect()
}
