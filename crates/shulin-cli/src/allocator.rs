//! Ends the command with advice when memory runs out, where Rust would abort it.
//!
//! The engine [claims](shulin::Memory) its large buffers first. This catches the rest, such as what
//! a library takes to unpack a file.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::output::abandon;

static IS_COMMAND: AtomicBool = AtomicBool::new(false);

/// The system's allocator. Once [`run`](crate::run) has been called, a request that it cannot meet
/// ends the process with status 1, and leaves no half-written file.
pub struct Allocator;

pub(crate) fn take_over_failures() {
    IS_COMMAND.store(true, Relaxed);
}

#[inline]
fn checked(memory: *mut u8) -> *mut u8 {
    if memory.is_null() && IS_COMMAND.load(Relaxed) { give_up() } else { memory }
}

#[cold]
fn give_up() -> ! {
    // Standard error is not buffered, so this allocates nothing.
    let _ = std::io::stderr().write_all(
        b"error: there is not enough memory\n  use fewer rows, --trees or --threads, or a machine with more memory\n",
    );
    abandon(1)
}

// SAFETY: every call goes to `System` unchanged, and `checked` returns its answer or never returns.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller makes the same promises that `System` asks for.
        checked(unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        checked(unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above, and `memory` came from `System`.
        checked(unsafe { System.realloc(memory, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as above, and `memory` came from `System`.
        unsafe { System.dealloc(memory, layout) }
    }
}
