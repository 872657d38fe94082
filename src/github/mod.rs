//! GitHub Actions' context, the one comment kept on a pull request, and suggestions.

mod base;
mod client;
mod comment;
mod context;
pub mod job;
mod marker;
mod runner;
mod suggestions;

pub use base::{BaseError, EventBase, base_commit};
pub use client::{ApiError, Client};
pub use comment::{Comment, CommentError};
pub use context::{Context, ContextError};
pub use runner::{log_safe, say, warn};
pub use suggestions::suggest;
