//! The model file; `docs/model-format.md` describes its bytes.

mod header;
mod trees;

use std::path::Path;

use header::Header;
use serde::{Deserialize, Serialize};
use shulin::{Forest, Runtime, Workers};
use trees::PackedBlock;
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

#[derive(Serialize, Deserialize)]
struct Body {
    /// JSON, so that a later release can add fields.
    header: String,
    blocks: Vec<PackedBlock>,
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
        let bytes = std::fs::read(path).map_err(|cause| Error::reading(cause, path))?;
        Self::from_bytes(&bytes, runtime).map_err(|error| error.in_file(path))
    }

    /// The bytes of the model file. They do not depend on threads or processor.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let blocks = trees::split_into_blocks(self.forest.trees());
        let blocks =
            Workers::start(self.forest.runtime(), blocks.len())?.map(blocks, trees::pack)?;
        let header = serde_json::to_string(&Header::new(self)).expect("the header's keys are text");
        let body = postcard::to_stdvec(&Body { header, blocks }).expect("memory takes any write");
        Ok([
            MAGIC.as_slice(),
            &VERSION.to_le_bytes(),
            &XxHash3_64::oneshot(&body).to_le_bytes(),
            &body,
        ]
        .concat())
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
        let Body { header, blocks } = postcard::from_bytes(body).map_err(damaged)?;
        let header: Header = serde_json::from_str(&header).map_err(damaged)?;
        let schema = header.schema()?;
        let blocks = Workers::start(&runtime, blocks.len())?
            .map(&blocks, |block| trees::unpack(block, &schema))?;
        let trees = blocks.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        header.into_model(schema, trees, runtime)
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(
        format!("the model is damaged: {cause}"),
        "use an intact copy of it, or train it again",
    )
}
