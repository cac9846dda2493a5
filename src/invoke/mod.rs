//! Calls that run many tasks, written once for every [`Executor`].

mod batch;
mod completion;
mod executor;
mod map;

pub use batch::InvokeError;
pub use completion::CompletionService;
pub(crate) use executor::forward_executor;
pub use executor::{DirectExecutor, Executor, ExecutorService};
pub use map::Map;
