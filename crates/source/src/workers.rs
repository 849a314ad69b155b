//! Runs what can block, such as a read from a network mount that has stopped answering, on other threads.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::runtime::{Handle, Runtime};
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;
use tokio::time::timeout;

/// A burst of jobs shares this many threads.
static TURNS: Semaphore = Semaphore::const_new(2);
/// A job that takes longer keeps its thread and gives up its turn, so that it holds up no other.
const TURN: Duration = Duration::from_millis(25);
/// Keep this short: an idle thread wakes up to exit, which would count as a wake-up at rest.
const THREAD_LIFETIME: Duration = Duration::from_millis(500);

/// End it with `shutdown_background`: dropping it would wait for a job that hangs.
pub fn runtime() -> std::io::Result<Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().thread_keep_alive(THREAD_LIFETIME).build()
}

pub async fn run<T: Send + 'static>(job: impl FnOnce() -> T + Send + 'static) -> T {
    run_or_complain(job, Duration::MAX, || {}).await
}

/// Calls `complain` if the job is still running after `patience`, and goes on waiting.
pub async fn run_or_complain<T: Send + 'static>(
    job: impl FnOnce() -> T + Send + 'static,
    patience: Duration,
    complain: impl FnOnce(),
) -> T {
    let turn = TURNS.acquire().await;
    let result = result_of(tokio::task::spawn_blocking(job));
    tokio::pin!(result);
    if let Ok(value) = timeout(TURN, &mut result).await {
        return value;
    }
    drop(turn);
    if let Ok(value) = timeout(patience, &mut result).await {
        return value;
    }
    complain();
    result.await
}

/// Runs async code that also makes blocking calls, such as a jump. Dropping the result cancels it at its next await.
pub async fn run_async<T: Send + 'static>(job: impl AsyncFnOnce() -> T + Send + 'static) -> T {
    let (_keep_running, cancelled) = tokio::sync::oneshot::channel::<()>();
    let runtime = Handle::current();
    let thread = tokio::task::spawn_blocking(move || {
        runtime.block_on(async {
            tokio::select! {
                biased;
                _ = cancelled => None,
                value = job() => Some(value),
            }
        })
    });
    match result_of(thread).await {
        Some(value) => value,
        None => std::future::pending().await,
    }
}

async fn result_of<T>(thread: JoinHandle<T>) -> T {
    match thread.await {
        Ok(value) => value,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // The runtime is shutting down.
        Err(_) => std::future::pending().await,
    }
}

/// No lock here is held over code that can panic halfway through a change.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A task that ends when this is dropped.
pub struct Task(JoinHandle<()>);

impl Task {
    pub fn spawn(work: impl Future<Output = ()> + Send + 'static) -> Self {
        Self(tokio::spawn(work))
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}
