//! Large zeroed buffers on huge pages, where the system has them. Growing reads the codes at
//! random, and with small pages most reads would also miss the address translation cache.

use memmap2::MmapMut;

use crate::error::Result;
use crate::memory::Memory;

/// Pages that are never written take no memory.
pub(super) fn zeroed_pages(bytes: usize) -> Result<MmapMut> {
    Memory::Table.claim([bytes])?;
    let pages = MmapMut::map_anon(bytes).map_err(|_| Memory::Table.refuse(bytes))?;
    // Only a hint: a refusal leaves ordinary pages.
    #[cfg(target_os = "linux")]
    let _ = pages.advise(memmap2::Advice::HugePage);
    Ok(pages)
}
