//! The model file; `docs/model-format.md` describes its bytes.

mod header;
mod responses;
mod streams;
mod trees;

use std::path::Path;

use header::Header;
use responses::MemberReader;
use serde::{Deserialize, Serialize};
use shulin::{Forest, Memory, Runtime, Task, Workers};
use streams::{Packed, check_size};
use trees::Streams;
use twox_hash::XxHash3_64;

use crate::atomic::write_atomically;
use crate::error::{Error, Result};
use crate::table::Conventions;

const MAGIC: &[u8; 8] = b"\x89shulin\n";
const VERSION: u32 = 1;

/// A forest, with what is needed to read new files for it.
#[derive(Clone, Debug)]
pub struct Model {
    /// The forest.
    pub forest: Forest,
    /// How its training file was read.
    pub conventions: Conventions,
    /// Whatever else an interface wants to keep. Python stores its estimator's parameters here.
    pub notes: serde_json::Map<String, serde_json::Value>,
}

impl From<Forest> for Model {
    fn from(forest: Forest) -> Self {
        Self { forest, conventions: Conventions::default(), notes: serde_json::Map::new() }
    }
}

#[derive(Deserialize)]
struct Body {
    /// JSON, so that a later release can add fields.
    header: String,
    blocks: Vec<Streams<Packed>>,
}

/// Follows the body, in a model that keeps its responses.
#[derive(Deserialize)]
struct Appendix {
    responses: [Packed; 4],
    /// For each block.
    members: Vec<[Packed; 3]>,
}

impl Model {
    /// Writes the model file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path, &self.to_bytes()?)
    }

    /// Reads a model file, checking its checksum and every node. No code in it is ever run.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path, Runtime::default())
    }

    /// As [`load`](Self::load), on the given threads, which the forest then keeps.
    pub fn load_with(path: impl AsRef<Path>, runtime: Runtime) -> Result<Self> {
        let path = path.as_ref();
        let bytes = std::fs::read(path).map_err(|cause| Error::reading(cause).in_file(path))?;
        Self::from_bytes(&bytes, runtime).map_err(|error| error.in_file(path))
    }

    /// The bytes of the model file. They do not depend on threads or processor.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let blocks = trees::split_into_blocks(self.forest.trees());
        let workers = Workers::start(self.forest.runtime(), blocks.len())?;
        let header = serde_json::to_string(&Header::new(self)).expect("the header's keys are text");
        let mut bytes = [MAGIC.as_slice(), &VERSION.to_le_bytes(), &[0; 8]].concat();
        let start = bytes.len();
        // These are the bytes of a `Body` and an `Appendix`. Packing a few blocks at a time keeps a
        // large model from being in memory twice more.
        append(&mut bytes, &(header, blocks.len()));
        let mut sizes = Vec::new();
        let schema = self.forest.schema();
        let is_one_number = schema.task() == Task::Regression && schema.width() == 1;
        let numbers = self.forest.origin().responses.as_deref().filter(|_| is_one_number);
        for blocks in blocks.chunks(4 * workers.count()) {
            make_room(
                &mut bytes,
                blocks.iter().flat_map(|block| *block).map(|tree| tree.bytes()).sum(),
            )?;
            for packed in workers.map(blocks, |block| trees::pack(block, numbers))? {
                sizes.extend(packed.unpacked_bytes());
                append(&mut bytes, &packed);
            }
        }
        if let Some(responses) = &self.forest.origin().responses {
            make_room(&mut bytes, 32 * responses.rows.len())?;
            let packed = responses::pack(responses);
            sizes.extend(packed.iter().map(Packed::unpacked_bytes));
            append(&mut bytes, &(packed, blocks.len()));
            for blocks in blocks.chunks(4 * workers.count()) {
                make_room(
                    &mut bytes,
                    blocks
                        .iter()
                        .flat_map(|block| *block)
                        .map(|tree| 4 * tree.members.count())
                        .sum(),
                )?;
                for packed in workers.map(blocks.iter().copied(), responses::pack_members)? {
                    sizes.extend(packed.iter().map(Packed::unpacked_bytes));
                    append(&mut bytes, &packed);
                }
            }
        }
        check_size(sizes.into_iter())?;
        let checksum = XxHash3_64::oneshot(&bytes[start..]);
        bytes[start - 8..start].copy_from_slice(&checksum.to_le_bytes());
        Ok(bytes)
    }

    /// The model in a file's bytes.
    pub fn from_bytes(bytes: &[u8], runtime: Runtime) -> Result<Self> {
        let Some(rest) = bytes.strip_prefix(MAGIC) else {
            return Err(Error::new("this is not a shulin model", "give a file that shulin saved"));
        };
        let (version, rest) = rest.split_first_chunk().ok_or_else(|| damaged("it is cut short"))?;
        let version = u32::from_le_bytes(*version);
        if version > VERSION {
            let problem = format!(
                "this model has format {version}, and this release of shulin reads up to format {VERSION}"
            );
            return Err(Error::new(problem, "upgrade shulin"));
        }
        let (checksum, body) =
            rest.split_first_chunk().ok_or_else(|| damaged("it is cut short"))?;
        if version != VERSION || u64::from_le_bytes(*checksum) != XxHash3_64::oneshot(body) {
            return Err(damaged("its checksum does not match, so it was cut short or altered"));
        }
        Memory::Trees.claim([body.len()])?;
        let (Body { header, blocks }, rest) = postcard::take_from_bytes(body).map_err(damaged)?;
        let appendix = (!rest.is_empty()).then(|| postcard::from_bytes::<Appendix>(rest));
        let appendix = appendix.transpose().map_err(damaged)?;
        let appended =
            appendix.iter().flat_map(|own| own.members.as_flattened().iter().chain(&own.responses));
        check_size(
            blocks
                .iter()
                .flat_map(Streams::unpacked_bytes)
                .chain(appended.map(Packed::unpacked_bytes)),
        )?;
        Memory::Trees.claim([header.len(), 8])?;
        let header: Header = serde_json::from_str(&header).map_err(damaged)?;
        let schema = header.schema()?;
        let responses =
            appendix.as_ref().map(|own| responses::unpack(&own.responses)).transpose()?;
        let mut members = appendix.into_iter().flat_map(|own| own.members);
        let workers = Workers::start(&runtime, blocks.len())?;
        let blocks = workers.map(
            blocks.into_iter().map(|block| (block, members.next())),
            |(block, members)| {
                let members = members.zip(responses.as_ref());
                let members =
                    members.map(|(streams, responses)| MemberReader::new(&streams, responses));
                trees::unpack(&block, &schema, members.transpose()?)
            },
        )?;
        let trees = blocks.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        header.into_model(schema, trees, responses, runtime)
    }
}

/// Claims what packing this many bytes takes, and the room for them in the file.
fn make_room(file: &mut Vec<u8>, unpacked: usize) -> Result<()> {
    Memory::Trees.reserve(file, unpacked)?;
    Ok(Memory::Trees.claim([unpacked, 3])?)
}

#[inline]
fn append(bytes: &mut Vec<u8>, value: &impl Serialize) {
    postcard::to_io(value, bytes).expect("memory takes any write");
}

#[cold]
fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(
        format!("the model is damaged: {cause}"),
        "use an intact copy of it, or train it again",
    )
}
