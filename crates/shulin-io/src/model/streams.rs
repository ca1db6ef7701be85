//! Streams of like numbers, each compressed by itself.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use shulin::Memory;

use super::damaged;
use crate::error::{Error, Result};

const MOST_UNPACKED_BYTES: u64 = 16 << 30;
const LONGEST_NUMBER: usize = 10;
const COMPRESSION_LEVEL: i32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Packed(#[serde(with = "serde_bytes")] Vec<u8>);

impl Packed {
    /// What the frame declares. Unpacking holds it to that.
    pub fn unpacked_bytes(&self) -> u64 {
        zstd::zstd_safe::get_frame_content_size(&self.0).ok().flatten().unwrap_or(0)
    }
}

pub(super) fn check_size(unpacked_bytes: impl Iterator<Item = u64>) -> Result<()> {
    if unpacked_bytes.fold(0, u64::saturating_add) <= MOST_UNPACKED_BYTES {
        return Ok(());
    }
    let remedy = "grow fewer `trees`, or smaller ones with a larger `min_leaf`";
    Err(Error::new("the model unpacks to more than 16 GiB, which is the limit", remedy))
}

/// The bytes are those of a postcard list of `u64`, less its length.
#[derive(Default)]
pub(super) struct Writer {
    bytes: Vec<u8>,
    count: u64,
}

impl Writer {
    #[inline]
    pub fn number(&mut self, number: impl Into<u64>) {
        self.count += 1;
        match number.into() {
            small @ ..0x80 => self.bytes.push(small as u8),
            number => self.append(number),
        }
    }

    /// Writing in place spares a call to `memcpy` for a few bytes.
    #[inline]
    fn append(&mut self, number: impl Serialize) {
        let start = self.bytes.len();
        self.bytes.extend([0; LONGEST_NUMBER]);
        let written =
            postcard::to_slice(&number, &mut self.bytes[start..]).expect("there is room").len();
        self.bytes.truncate(start + written);
    }

    /// With its bytes reversed, a float with a short mantissa is a small number.
    #[inline]
    pub fn float(&mut self, value: f64) {
        self.number(value.to_bits().swap_bytes());
    }

    /// As postcard writes a signed number, so that small differences either way are small.
    #[inline]
    pub fn difference(&mut self, number: u64, near: u64) {
        self.count += 1;
        self.append(number.wrapping_sub(near) as i64);
    }

    #[inline]
    pub fn list(&mut self, elements: &[u32]) {
        self.number(elements.len() as u64);
        elements.iter().fold(0, |before, &element| {
            self.number(element - before);
            element
        });
    }

    pub fn pack(self) -> Packed {
        let mut bytes = Vec::with_capacity(LONGEST_NUMBER + self.bytes.len());
        super::append(&mut bytes, &self.count);
        bytes.extend(self.bytes);
        Packed(zstd::bulk::compress(&bytes, COMPRESSION_LEVEL).expect("memory takes any write"))
    }
}

pub(super) struct Reader {
    bytes: Vec<u8>,
    read: usize,
    count: usize,
}

impl Reader {
    pub fn new(packed: &Packed) -> Result<Self> {
        let mut bytes = Vec::new();
        // What is made from the numbers takes more room than they do, and claims its own.
        Memory::Trees.reserve(&mut bytes, packed.unpacked_bytes() as usize)?;
        let unpacker = zstd::bulk::Decompressor::new();
        unpacker
            .and_then(|mut own| own.decompress_to_buffer(&packed.0, &mut bytes))
            .map_err(damaged)?;
        let mut reader = Self { bytes, read: 0, count: 0 };
        reader.count = reader.number::<u64>()?.min(reader.bytes.len() as u64) as usize;
        Ok(reader)
    }

    /// How many numbers the stream says that it holds.
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn is_at_end(&self) -> bool {
        self.read == self.bytes.len()
    }

    #[inline]
    fn next<T: DeserializeOwned>(&mut self) -> Result<T> {
        let (number, rest) = postcard::take_from_bytes(&self.bytes[self.read..])
            .map_err(|_| damaged("a number is absent"))?;
        self.read = self.bytes.len() - rest.len();
        Ok(number)
    }

    #[inline]
    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<T> {
        self.next::<u64>()?.try_into().map_err(|_| damaged("a number is too large"))
    }

    #[inline]
    pub fn float(&mut self) -> Result<f64> {
        Ok(f64::from_bits(self.number::<u64>()?.swap_bytes()))
    }

    /// The number that was written as its [difference](Writer::difference) from this one.
    #[inline]
    pub fn near(&mut self, near: u64) -> Result<u64> {
        Ok(near.wrapping_add_signed(self.next()?))
    }

    #[inline]
    pub fn floats(&mut self, count: usize, values: &mut Vec<f64>) -> Result<()> {
        values.clear();
        (0..count).try_for_each(|_| self.float().map(|value| values.push(value)))
    }

    #[inline]
    pub fn list(&mut self, elements: &mut Vec<u32>) -> Result<()> {
        elements.clear();
        for _ in 0..self.number::<u32>()? {
            let step: u32 = self.number()?;
            elements.push(elements.last().map_or(step, |before| before.saturating_add(step)));
        }
        Ok(())
    }
}
