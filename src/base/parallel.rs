//! Reading on every core.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

/// `work` on each of `items`, in their order. One item takes no thread.
pub fn parallel_map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let (numbered, mut done): (Vec<_>, _) = (
        items.iter().enumerate().collect(),
        Vec::with_capacity(items.len()),
    );
    parallel_for_each(
        &numbered,
        |(at, item)| (*at, work(item)),
        |result| done.push(result),
    );
    done.sort_unstable_by_key(|(at, _)| *at);
    done.into_iter().map(|(_, result)| result).collect()
}

/// `work` on each of `items`, with each result handed to `take` on this thread, in any order.
pub fn parallel_for_each<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> R + Sync,
    mut take: impl FnMut(R),
) {
    let next = AtomicUsize::new(0);
    let claim = || items.get(next.fetch_add(1, Ordering::Relaxed));
    let cores = if items.len() < 2 {
        1
    } else {
        thread::available_parallelism().map_or(1, usize::from)
    };
    thread::scope(|scope| {
        let (sender, results) = mpsc::channel();
        for sender in std::iter::repeat_n(sender, cores.min(items.len()).saturating_sub(1)) {
            let work = &work;
            let help =
                move || std::iter::from_fn(claim).try_for_each(|item| sender.send(work(item)).ok());
            // Where no thread can be had, this one does it all.
            let _ = thread::Builder::new().spawn_scoped(scope, help);
        }
        while let Some(item) = claim() {
            take(work(item));
            results.try_iter().for_each(&mut take);
        }
        results.into_iter().for_each(take);
    });
}
