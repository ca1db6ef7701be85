//! One open file for the readers of all its columns.

use std::io::Read;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use parquet::file::reader::{ChunkReader, Length};

/// A file that threads take turns to read, since its clones would share one position.
#[derive(Clone)]
pub(super) struct Shared(Arc<Mutex<ReadAt>>, u64);

type ReadAt = dyn Fn(u64, usize) -> parquet::errors::Result<Bytes> + Send;

impl Shared {
    pub fn new(file: impl ChunkReader + 'static) -> Self {
        let length = file.len();
        Self(Arc::new(Mutex::new(move |start, length| file.get_bytes(start, length))), length)
    }
}

impl Length for Shared {
    fn len(&self) -> u64 {
        self.1
    }
}

impl ChunkReader for Shared {
    type T = std::io::BufReader<Tail>;

    fn get_read(&self, start: u64) -> parquet::errors::Result<Self::T> {
        Ok(std::io::BufReader::new(Tail(self.clone(), start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)(start, length)
    }
}

/// The file from a position on.
pub(super) struct Tail(Shared, u64);

impl Read for Tail {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let length = self.0.len().saturating_sub(self.1).min(buffer.len() as u64) as usize;
        buffer[..length].copy_from_slice(&self.0.get_bytes(self.1, length)?);
        self.1 += length as u64;
        Ok(length)
    }
}
