//! Work on all cores, with the result that one core would give.

use rayon::prelude::*;

/// What `work` makes of each item, in order; or the error of the first item that has one.
///
/// The items are handed out one by one, as one of them may be far more work than its neighbours.
pub fn try_map<Items, T: Send, E: Send>(
    items: Items,
    work: impl Fn(Items::Item) -> Result<T, E> + Send + Sync,
) -> Result<Vec<T>, E>
where
    Items: IntoParallelIterator<Iter: IndexedParallelIterator>,
{
    // Collected straight into a `Result`, the error would be that of the quickest thread.
    let results: Vec<_> = items.into_par_iter().with_max_len(1).map(work).collect();
    results.into_iter().collect()
}
