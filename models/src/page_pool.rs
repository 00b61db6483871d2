//! The allocator of a KV cache's pages. A page is reference-counted, and is free again when its last holder drops it.

use std::sync::Arc;

use parking_lot::Mutex;

/// The free pages of one model's KV cache.
#[derive(Clone)]
pub(crate) struct PagePool {
    free: Arc<Mutex<Vec<u32>>>,
}

/// A shared handle on one page. The same page number is used in every layer's cache.
#[derive(Clone)]
pub(crate) struct Page(Arc<Allocation>);

/// The guard that returns a page to its pool.
struct Allocation {
    number: u32,
    pool: PagePool,
}

impl PagePool {
    pub(crate) fn new(page_count: usize) -> Self {
        let numbers = (0..page_count as u32).rev().collect();
        Self { free: Arc::new(Mutex::new(numbers)) }
    }

    pub(crate) fn free_count(&self) -> usize {
        self.free.lock().len()
    }

    /// Allocates the page that was freed last, so that memory which was never needed is never touched.
    pub(crate) fn allocate(&self) -> Option<Page> {
        let number = self.free.lock().pop()?;
        Some(Page(Arc::new(Allocation { number, pool: self.clone() })))
    }
}

impl Page {
    pub(crate) fn number(&self) -> u32 {
        self.0.number
    }

    /// Returns whether another handle holds the same page.
    pub(crate) fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.pool.free.lock().push(self.number);
    }
}

/// Returns the numbers of a sequence's pages, by which attention finds its keys and values.
pub(crate) fn page_table(pages: &[Page]) -> Vec<u32> {
    pages.iter().map(Page::number).collect()
}
