//! Runs engine work without the GIL, while still answering Ctrl-C.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use pyo3::prelude::*;
use shulin::{Memory, Progress, Runtime};

use crate::errors::from_engine;

/// Work on fewer cells times trees than this ends before anyone could interrupt it.
const BRIEF: usize = 250_000;
const STACK: usize = 2 << 20;
const POLL: Duration = Duration::from_millis(50);

/// Only the main thread sees signals, so long work moves to another while this one watches.
/// `on_progress` is called with the steps done and the steps in all.
pub fn run<R: Send>(
    py: Python<'_>,
    runtime: &Runtime,
    size: usize,
    on_progress: Option<&Py<PyAny>>,
    work: impl FnOnce() -> shulin::Result<R> + Send,
) -> PyResult<R> {
    let progress = &runtime.progress;
    let report = |py: Python<'_>| {
        on_progress.map_or(Ok(()), |callback| callback.call1(py, progress.steps()).map(drop))
    };
    let result = py.detach(|| {
        if size < BRIEF {
            return Ok(work());
        }
        let (running, finished) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            let worker =
                std::thread::Builder::new().stack_size(STACK).spawn_scoped(scope, move || {
                    let _running = running;
                    work()
                });
            let worker = worker.map_err(|_| from_engine(Memory::Result.refuse(STACK)))?;
            watch(&finished, progress, report)?;
            PyResult::Ok(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    })?;
    let result = result.map_err(from_engine)?;
    report(py)?;
    Ok(result)
}

/// Waits, without the GIL, until a worker drops its sender. Ctrl-C or an error from `report` cancels
/// the work, and ends the wait.
pub fn watch(
    finished: &Receiver<()>,
    progress: &Progress,
    report: impl Fn(Python<'_>) -> PyResult<()>,
) -> PyResult<()> {
    while finished.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
        Python::attach(|py| py.check_signals().and_then(|()| report(py)))
            .inspect_err(|_| progress.cancel())?;
    }
    Ok(())
}
