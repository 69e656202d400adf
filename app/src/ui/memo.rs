//! Keeps a costly result until what it was made from changes, so that a moving playhead redraws cheaply.

/// Stores `new` in `known`, and says whether that is a change.
pub fn update<T: PartialEq>(known: &mut T, new: T) -> bool {
    let is_changed = *known != new;
    *known = new;
    is_changed
}

pub struct Memo<K, V>(Option<(K, V)>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(None)
    }
}

impl<K: PartialEq, V> Memo<K, V> {
    pub fn get(&mut self, key: K, make: impl FnOnce() -> V) -> &V {
        self.0.take_if(|(known, _)| *known != key);
        &self.0.get_or_insert_with(|| (key, make())).1
    }
}
