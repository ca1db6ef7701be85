//! Refuses work that there is no memory for, before it is allocated.
//!
//! Rust ends the process when an allocation fails, and Linux does when pages that it has promised
//! run out. Either would take a user's Python session with it. So whatever allocates in proportion
//! to its input first calls [`Memory::claim`] with the bytes that it is about to take. A claim
//! reserves nothing. It asks whether those bytes could be had now, with [`HEADROOM`] to spare for the
//! small allocations that nobody claims.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytemuck::Zeroable;
use memmap2::MmapMut;

use crate::error::{Error, ErrorKind, Result};

const HEADROOM: usize = 24 << 20;
/// Asking the system takes microseconds, so small claims are added up until they reach this.
const BYTES_PER_MAPPING: usize = HEADROOM / 6;
/// A small claim stands for several allocations, each of which can take a page; see
/// [`Memory::claim_pieces`].
const LEAST_CLAIM: usize = 16 << 10;
/// Reading how much physical memory is left takes far longer, and is done this seldom.
const BYTES_PER_READING: usize = 64 << 20;

/// What memory is wanted for, which decides the advice if there is too little.
#[derive(Clone, Copy, Debug)]
pub enum Memory {
    /// A table, or the working copies of its columns.
    Table,
    /// Trees, as they grow, load or are described.
    Trees,
    /// What is worked out for the rows of a table.
    Result,
}

impl Memory {
    /// Fails unless about as many bytes as the product of `factors` could be allocated now.
    #[inline]
    pub fn claim<const N: usize>(self, factors: [usize; N]) -> Result<()> {
        static UNMAPPED: AtomicUsize = AtomicUsize::new(0);
        let bytes = factors.into_iter().fold(1, usize::saturating_mul);
        if is_due(&UNMAPPED, bytes.max(LEAST_CLAIM), BYTES_PER_MAPPING) {
            self.check(bytes)
        } else {
            Ok(())
        }
    }

    /// Claims what up to `count` small allocations take beyond their size, on some threads.
    ///
    /// glibc gives each thread heaps of 64 MB, for which it maps twice that. Under a limit on the
    /// address space that can fail, and it then spends a whole page on every allocation.
    pub fn claim_pieces(self, count: usize, threads: usize) -> Result<()> {
        if !has_address_limit() {
            return Ok(());
        }
        self.check(count.saturating_mul(4 << 10).min(threads.min(4) * (128 << 20)))
    }

    /// A vector of zeros whose length is the product of `factors`.
    pub fn zeroed<T: Zeroable, const N: usize>(self, factors: [usize; N]) -> Result<Vec<T>> {
        let len = factors.into_iter().fold(1, usize::saturating_mul);
        self.claim([len, size_of::<T>()])?;
        bytemuck::try_zeroed_vec(len).map_err(|()| self.refuse(len.saturating_mul(size_of::<T>())))
    }

    /// Makes room for more elements in a vector that grows by doubling.
    #[inline]
    pub fn reserve<T>(self, vector: &mut Vec<T>, more: usize) -> Result<()> {
        if vector.capacity() - vector.len() >= more {
            return Ok(());
        }
        let bytes = vector.capacity().max(more).saturating_mul(size_of::<T>());
        self.claim([bytes])?;
        vector.try_reserve(more).map_err(|_| self.refuse(bytes))
    }

    /// The error for bytes that could not be had.
    pub fn refuse(self, bytes: usize) -> Error {
        let (purpose, remedy) = match self {
            Self::Table => {
                ("the table", "use fewer rows or columns, or a machine with more memory")
            }
            Self::Trees => (
                "the trees",
                "grow fewer `trees`, or smaller ones with a larger `min_leaf`; or use fewer `threads`",
            ),
            Self::Result => ("the result", "ask for fewer rows or values at a time"),
        };
        let size = match bytes as f64 / 1e6 {
            megabytes @ ..1000.0 => format!("{:.0} MB", megabytes.ceil()),
            megabytes => format!("{:.1} GB", megabytes / 1000.0),
        };
        let problem =
            format!("there is not enough memory for {purpose}: the next step needs {size}");
        Error::new(ErrorKind::Resources, problem, remedy)
    }

    #[cold]
    fn check(self, bytes: usize) -> Result<()> {
        static UNREAD: AtomicUsize = AtomicUsize::new(0);
        let wanted = bytes.saturating_add(HEADROOM);
        // Pages that are mapped and never touched cost nothing, but count against a process's limits.
        let is_within_limits = MmapMut::map_anon(wanted).is_ok();
        let is_there = || {
            !is_due(&UNREAD, bytes.max(BYTES_PER_MAPPING), BYTES_PER_READING)
                || physical_memory_left() >= wanted.saturating_add(2 * BYTES_PER_READING) as u64
        };
        if is_within_limits && is_there() { Ok(()) } else { Err(self.refuse(wanted)) }
    }
}

/// Adds to a running total, and starts it again once it reaches `period`.
#[inline]
fn is_due(total: &AtomicUsize, bytes: usize, period: usize) -> bool {
    let bytes = bytes.min(period);
    let is_due = total.fetch_add(bytes, Relaxed) + bytes >= period;
    if is_due {
        total.store(0, Relaxed);
    }
    is_due
}

#[cfg(target_os = "linux")]
fn has_address_limit() -> bool {
    rustix::process::getrlimit(rustix::process::Resource::As).current.is_some()
}

#[cfg(not(target_os = "linux"))]
fn has_address_limit() -> bool {
    false
}

/// What the machine, and any container that the process is in, could still give.
#[cfg(target_os = "linux")]
fn physical_memory_left() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    if system.total_memory() == 0 {
        return u64::MAX;
    }
    // A container's cached files are dropped before it is ended, so only its other pages count.
    let in_container =
        system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    system.available_memory().min(in_container.unwrap_or(u64::MAX)) + system.free_swap()
}

/// Other systems refuse a mapping that they cannot back, or make more swap space for it.
#[cfg(not(target_os = "linux"))]
fn physical_memory_left() -> u64 {
    u64::MAX
}
