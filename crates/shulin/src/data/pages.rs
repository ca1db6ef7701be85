//! Large zeroed buffers on huge pages, where the system has them. Growing reads the codes at
//! random, and with small pages most reads would also miss the address translation cache.

use memmap2::MmapMut;

use crate::error::{Error, ErrorKind, Result};

/// Pages that are never written take no memory.
pub(super) fn zeroed_pages(bytes: usize) -> Result<MmapMut> {
    let pages = MmapMut::map_anon(bytes).map_err(|cause| {
        let problem = format!("cannot reserve {} MB for the table's codes: {cause}", bytes >> 20);
        Error::new(
            ErrorKind::Resources,
            problem,
            "use fewer rows or columns, or a machine with more memory",
        )
    })?;
    // Only a hint: a refusal leaves ordinary pages.
    #[cfg(target_os = "linux")]
    let _ = pages.advise(memmap2::Advice::HugePage);
    Ok(pages)
}
