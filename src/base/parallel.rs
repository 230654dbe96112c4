//! Spreads work over all cores, for reading many files at once.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

/// Calls `work` on each item, and returns the results in the items' order.
pub fn parallel_map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let indexed_items: Vec<_> = items.iter().enumerate().collect();
    let mut results = Vec::with_capacity(items.len());
    parallel_for_each(
        &indexed_items,
        |(index, item)| (*index, work(item)),
        |result| results.push(result),
    );
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Calls `work` on each item, and passes the results to `consume` on this thread, in any order.
pub fn parallel_for_each<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> R + Sync,
    mut consume: impl FnMut(R),
) {
    let next_index = AtomicUsize::new(0);
    let next_item = || items.get(next_index.fetch_add(1, Ordering::Relaxed));
    let work = &work;

    thread::scope(|scope| {
        let (sender, results) = mpsc::channel();
        for _ in 0..extra_thread_count(items.len()) {
            let sender = sender.clone();
            // If no thread can be started, the calling thread does all the work below.
            let _ = thread::Builder::new().spawn_scoped(scope, move || {
                while let Some(item) = next_item() {
                    if sender.send(work(item)).is_err() {
                        break;
                    }
                }
            });
        }
        // The last loop ends only when every sender is gone.
        drop(sender);

        while let Some(item) = next_item() {
            consume(work(item));
            for result in results.try_iter() {
                consume(result);
            }
        }
        for result in results {
            consume(result);
        }
    });
}

/// Returns how many threads to start besides the calling one.
fn extra_thread_count(item_count: usize) -> usize {
    if item_count < 2 {
        return 0;
    }
    let cores = thread::available_parallelism().map_or(1, usize::from);
    cores.min(item_count) - 1
}
