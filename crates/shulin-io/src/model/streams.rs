//! Streams of like numbers, each compressed by itself.

use std::io::Read;

use serde::{Deserialize, Serialize};

use super::damaged;
use crate::error::Result;

const MOST_STREAM_BYTES: u64 = 1 << 32;
const COMPRESSION_LEVEL: i32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Packed(#[serde(with = "serde_bytes")] Vec<u8>);

#[derive(Default)]
pub(super) struct Writer(Vec<u64>);

impl Writer {
    pub fn number(&mut self, number: impl Into<u64>) {
        self.0.push(number.into());
    }

    /// With its bytes reversed, a float with a short mantissa is a small number.
    pub fn float(&mut self, value: f64) {
        self.number(value.to_bits().swap_bytes());
    }

    pub fn list(&mut self, elements: &[u32]) {
        self.number(elements.len() as u64);
        elements.iter().fold(0, |before, &element| {
            self.number(element - before);
            element
        });
    }

    pub fn pack(self) -> Packed {
        let bytes = postcard::to_stdvec(&self.0).expect("memory takes any write");
        Packed(zstd::bulk::compress(&bytes, COMPRESSION_LEVEL).expect("memory takes any write"))
    }
}

pub(super) struct Reader(std::vec::IntoIter<u64>);

impl Reader {
    pub fn new(Packed(packed): &Packed) -> Result<Self> {
        let mut bytes = Vec::new();
        zstd::Decoder::with_buffer(packed.as_slice())
            .and_then(|decoder| decoder.take(MOST_STREAM_BYTES).read_to_end(&mut bytes))
            .map_err(damaged)?;
        Ok(Self(postcard::from_bytes::<Vec<u64>>(&bytes).map_err(damaged)?.into_iter()))
    }

    pub fn remaining(&self) -> usize {
        self.0.len()
    }

    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<T> {
        let number = self.0.next().and_then(|number| number.try_into().ok());
        number.ok_or_else(|| damaged("a number is absent or too large"))
    }

    pub fn float(&mut self) -> Result<f64> {
        Ok(f64::from_bits(self.number::<u64>()?.swap_bytes()))
    }

    pub fn floats(&mut self, count: usize, values: &mut Vec<f64>) -> Result<()> {
        values.clear();
        (0..count).try_for_each(|_| self.float().map(|value| values.push(value)))
    }

    pub fn list(&mut self, elements: &mut Vec<u32>) -> Result<()> {
        elements.clear();
        for _ in 0..self.number::<u32>()? {
            let step: u32 = self.number()?;
            elements.push(elements.last().map_or(step, |before| before.saturating_add(step)));
        }
        Ok(())
    }
}
