//! Where data is kept: columns under one memory budget, the cache folder, and files that appear whole.
//!
//! A [`Column`] grows at its end and never changes otherwise. Its rows are packed into chunks without loss, and the
//! chunks that were not used lately wait in the cache folder, so memory does not grow with a recording's length.

pub mod atomic;
pub mod cache;
mod codec;
mod column;
mod file_state;
mod folder_lock;
mod pager;
mod pyramid;

pub use codec::Cell;
pub use column::Column;
pub use file_state::FileState;
pub use folder_lock::try_lock_folder;
pub use pager::BUDGET_BYTES;
pub use pyramid::{Extent, Pyramid};
