//! How work is run, as opposed to what is computed: threads, vectors, progress and cancelling.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use fearless_simd::Level;

use crate::error::{Error, ErrorKind, Result, quote_some};
use crate::memory::Memory;
use crate::vector::InstructionSet;

/// The resources that a job may use. None of them changes its result.
#[derive(Clone, Debug, Default)]
pub struct Runtime {
    /// The most threads to use; by default one per core.
    pub threads: Option<NonZeroUsize>,
    /// By default the set named by the `SHULIN_SIMD` environment variable, else the widest.
    pub instructions: Option<InstructionSet>,
    /// Watch or cancel the job from another thread through a clone of this.
    pub progress: Arc<Progress>,
}

impl Runtime {
    /// The default runtime, on at most `threads` threads; 0 means one per core.
    pub fn with_threads(threads: usize) -> Self {
        Self { threads: NonZeroUsize::new(threads), ..Self::default() }
    }

    /// The instructions that a job will use.
    pub fn instruction_set(&self) -> Result<InstructionSet> {
        static DEFAULT: OnceLock<Result<InstructionSet>> = OnceLock::new();
        self.instructions.map_or_else(|| DEFAULT.get_or_init(default_instructions).clone(), Ok)
    }
}

fn default_instructions() -> Result<InstructionSet> {
    let available = InstructionSet::available();
    let Ok(wanted) = std::env::var("SHULIN_SIMD") else { return Ok(available[0]) };
    available.iter().copied().find(|set| set.name() == wanted).ok_or_else(|| {
        let names = quote_some(available.iter().map(|set| set.name()));
        let problem = format!("SHULIN_SIMD is {wanted:?}, but this processor has {names}");
        Error::new(ErrorKind::Options, problem, "set it to one of those, or unset it")
    })
}

/// How far a job has come, and the switch that stops it.
#[derive(Debug, Default)]
pub struct Progress {
    done: AtomicUsize,
    total: AtomicUsize,
    cancelled: AtomicBool,
}

impl Progress {
    /// Steps finished and steps in all: trees when fitting, rows when predicting.
    pub fn steps(&self) -> (usize, usize) {
        (self.done.load(Relaxed), self.total.load(Relaxed))
    }

    /// Makes the job return [`ErrorKind::Cancelled`] shortly.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub(crate) fn start(&self, total: usize) {
        self.done.store(0, Relaxed);
        self.total.store(total, Relaxed);
    }

    pub(crate) fn advance(&self, steps: usize) {
        self.done.fetch_add(steps, Relaxed);
    }

    #[inline]
    pub(crate) fn check(&self) -> Result<()> {
        match self.cancelled.load(Relaxed) {
            false => Ok(()),
            true => Err(Error::new(ErrorKind::Cancelled, "cancelled", "")),
        }
    }
}

/// The threads of one job. They end with it, because a lasting pool would deadlock after `fork`.
pub struct Workers<'r> {
    /// The calling thread works too. Were it to sleep, two new threads would often share its core.
    helpers: Option<rayon::ThreadPool>,
    pub(crate) level: Level,
    pub(crate) progress: &'r Progress,
}

impl<'r> Workers<'r> {
    /// Starts as many threads as `runtime` allows and `useful` can keep busy; one needs none.
    pub fn start(runtime: &'r Runtime, useful: usize) -> Result<Self> {
        // Counting cores reads files, which a one-row prediction cannot afford.
        let threads = if useful <= 1 {
            1
        } else {
            let allowed = runtime.threads.or_else(|| std::thread::available_parallelism().ok());
            allowed.map_or(1, usize::from).min(useful)
        };
        // A thread's stack, and its share of the allocator.
        Memory::Trees.claim([threads - 1, 4 << 20])?;
        let helpers =
            (threads > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads - 1).build());
        let helpers = helpers.transpose().map_err(|cause| {
            let problem = format!("cannot start {threads} threads: {cause}");
            Error::new(ErrorKind::Resources, problem, "lower `threads`")
        })?;
        Ok(Self { helpers, level: runtime.instruction_set()?.level, progress: &runtime.progress })
    }

    /// How many threads there are.
    pub fn count(&self) -> usize {
        1 + self.helpers.as_ref().map_or(0, rayon::ThreadPool::current_num_threads)
    }

    /// Runs `work` on each item, and returns the results in the items' order.
    pub fn map<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> R + Sync,
    ) -> Result<Vec<R>> {
        self.map_reusing(items, || (), |(), item| Ok(work(item)))
    }

    /// Like [`map`](Self::map), lending each call a scratch value that is made once per thread,
    /// because fresh memory costs page faults.
    pub(crate) fn map_reusing<T: Send, Scratch, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        make_scratch: impl Fn() -> Scratch + Sync,
        work: impl Fn(&mut Scratch, T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let items = items.into_iter();
        Memory::Result
            .claim([items.size_hint().0, size_of::<T>() + 4 * size_of::<(usize, R)>()])?;
        let queue = Mutex::new(items.collect::<Vec<T>>().into_iter().enumerate());
        let finished = Mutex::new(Vec::new());
        let serve = || {
            let mut scratch = None;
            let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
            let run = |(position, item)| {
                self.progress.check()?;
                Ok((position, work(scratch.get_or_insert_with(&make_scratch), item)?))
            };
            let results: Result<Vec<(usize, R)>> = std::iter::from_fn(next).map(run).collect();
            finished.lock().unwrap_or_else(PoisonError::into_inner).push(results);
        };
        match &self.helpers {
            None => serve(),
            Some(helpers) => helpers.in_place_scope(|scope| {
                scope.spawn_broadcast(|_, _| serve());
                serve();
            }),
        }
        let finished = finished.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut results: Vec<(usize, R)> =
            finished.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        results.sort_unstable_by_key(|&(position, _)| position);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }
}
