//! A short list that is read without a lock.

use std::sync::OnceLock;

/// A list that only grows, so that a reference to an element stays valid.
pub(crate) struct AppendList<T>(OnceLock<Box<(T, AppendList<T>)>>);

impl<T> AppendList<T> {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    #[inline]
    pub fn find(&self, wanted: impl Fn(&T) -> bool) -> Option<&T> {
        let mut rest = self;
        loop {
            let (element, next) = &**rest.0.get()?;
            if wanted(element) {
                return Some(element);
            }
            rest = next;
        }
    }

    /// The first element that is `wanted`, which is `new` unless another thread got there first.
    pub fn find_or_push(&self, wanted: impl Fn(&T) -> bool, new: T) -> &T {
        let mut new = Some(new);
        let mut rest = self;
        loop {
            let (element, next) = &**rest.0.get_or_init(|| {
                Box::new((
                    new.take().expect("the walk ends at the new element"),
                    Self::new(),
                ))
            });
            if new.is_none() || wanted(element) {
                return element;
            }
            rest = next;
        }
    }
}
