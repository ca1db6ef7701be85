//! A forest: its columns, its samples, and its trees grown side by side.

mod builder;
mod fit;
mod membership;
mod merge;
mod nursery;
mod pruned;
mod relative_weights;
mod roles;
mod sample;
mod training;
mod unsupervised;
mod weights;

use std::sync::Arc;

pub use builder::ForestBuilder;
pub use nursery::Pruning;
pub use relative_weights::WeightScale;
pub use roles::Target;
pub(crate) use sample::{Sample, Sampler};
pub(crate) use training::Training;
pub use unsupervised::beside_shuffled;

use crate::data::{Responses, Schema, Task};
use crate::error::{Error, Result, Warning};
use crate::options::{Options, Plan};
use crate::runtime::{Runtime, Workers};
use crate::tree::{NodeReport, Tree};

/// A trained forest. It holds no training features, and the responses only as [`Origin`] says.
#[derive(Clone, Debug)]
pub struct Forest {
    pub(crate) schema: Arc<Schema>,
    options: Options,
    plan: Plan,
    trees: Vec<Arc<Tree>>,
    origin: Origin,
    warnings: Vec<Warning>,
    pruning: Option<Arc<Pruning>>,
    runtime: Runtime,
}

/// What a forest remembers of the table that it was grown on.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    /// How many rows took part.
    pub rows: usize,
    /// The rows that did not, for want of a target or a positive weight, ascending.
    pub unused_rows: Vec<u32>,
    /// The prediction without a model: the weighted class shares or means.
    pub baseline: Vec<f64>,
    /// What the weights in the trees and the responses stand for.
    pub weight_scale: WeightScale,
    /// The features that were never missing, ascending.
    pub gapless: Vec<u32>,
    /// See [`Options::keep_responses`].
    pub responses: Option<Arc<Responses>>,
    /// See [`Forest::calibrated`].
    pub calibration: Option<Arc<Calibration>>,
    /// If it was [tuned](ForestBuilder::tune): for each fifth of the rows, the `mtry` and `min_leaf`
    /// that the other rows chose.
    pub tuning: Option<[(usize, usize); 5]>,
    /// The number of the forest's first tree; see [`ForestBuilder::first_tree`].
    pub first_tree: usize,
    /// `None` if the trees' samples cannot be drawn again, as after merging unlike forests.
    pub fingerprint: Option<Fingerprint>,
}

/// How far off a forest was on training rows that were out of bag.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Calibration {
    /// Ascending: one less the probability of the right class, or the error over the spread.
    pub scores: Vec<f64>,
    /// What is added to every spread.
    pub floor: f64,
    /// Whether spreads are left out, so that every interval has the same width. Both ends then keep
    /// the prediction's monotone constraints.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_one_width: bool,
}

impl Origin {
    pub(crate) fn table_rows(&self) -> usize {
        self.rows + self.unused_rows.len()
    }
}

/// Hashes by which the training table is known again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fingerprint {
    /// Of the features.
    pub features: u64,
    /// Of the targets, weights, strata and groups.
    pub sampling: u64,
}

impl Forest {
    /// Starts from the default options.
    pub fn builder() -> ForestBuilder {
        ForestBuilder::default()
    }

    /// Starts from the options of a tree that stands alone: it gets every row, looks at every
    /// feature, gives ties to the first column, and grows leaves of one row. C4.5 is pruned.
    ///
    /// ```
    /// use shulin::{Algorithm, Forest, Target};
    ///
    /// # std::env::set_current_dir("../..")?;
    /// let table = shulin_io::read_table("data/weather_nominal.csv")?;
    /// let tree = Forest::single_tree().algorithm(Algorithm::Id3).fit(&table, Target::column("play"))?;
    /// assert_eq!(tree.trees()[0].leaf_count(), 5);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn single_tree() -> ForestBuilder {
        Options::single_tree().into()
    }

    /// Puts a stored forest together again. The trees must come from a
    /// [`TreeBuilder`](crate::TreeBuilder) for the same schema.
    pub fn from_parts(
        schema: Schema,
        options: Options,
        origin: Origin,
        mut trees: Vec<Tree>,
    ) -> Result<Self> {
        let plan = Plan::new(&options, &schema, origin.rows)
            .map_err(|cause| Error::model(format!("its options are invalid: {cause}")))?;
        let fits = trees.len() == options.trees
            && origin.baseline.len() == schema.width()
            && origin.first_tree <= u32::MAX as usize
            && (1..=u32::MAX as usize).contains(&origin.rows);
        let is_survival = schema.task() == Task::Survival;
        let has_its_members = |tree: &Tree| match &origin.responses {
            None => !is_survival && tree.members.leaves() == 0,
            Some(responses) => tree.members.fit(tree.leaf_count(), responses.rows.len()),
        };
        let fits = fits
            && options.check_given_trees(origin.first_tree).is_ok()
            && origin
                .responses
                .as_ref()
                .is_none_or(|own| own.fit(origin.table_rows(), is_survival));
        if !fits || !trees.iter().all(|tree| tree.fits(&schema) && has_its_members(tree)) {
            return Err(Error::model("its parts do not fit together"));
        }
        if plan.algorithm.shares_gaps() {
            trees.iter_mut().for_each(Tree::share_gaps);
        }
        let trees = trees.into_iter().map(Arc::new).collect();
        Ok(Self {
            schema: Arc::new(schema),
            options,
            plan,
            trees,
            origin,
            warnings: Vec::new(),
            pruning: None,
            runtime: Runtime::default(),
        })
    }

    /// Sets how this forest's predictions and analyses are run. A new forest keeps the threads and
    /// instructions that grew it.
    pub fn with_runtime(self, runtime: Runtime) -> Self {
        Self { runtime, ..self }
    }

    pub(crate) fn with_warnings_of(self, other: &Self) -> Self {
        Self { warnings: other.warnings.clone(), ..self }
    }

    pub(crate) fn with_calibration(mut self, calibration: Option<Calibration>) -> Self {
        self.origin.calibration = calibration.map(Arc::new);
        self
    }

    pub(crate) fn with_tuning(mut self, choices: [(usize, usize); 5]) -> Self {
        self.origin.tuning = Some(choices);
        self
    }

    /// The forest for saving without its training responses, and so without neighbour weights.
    pub fn without_responses(mut self) -> Result<Self> {
        (self.origin.responses, self.options.keep_responses) = (None, Some(false));
        self.options.check_task(self.schema.task())?;
        Ok(self)
    }

    /// How its predictions and analyses are run.
    pub fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    /// Its features and targets.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The options as they were given.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The options as they were applied.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Its trees.
    pub fn trees(&self) -> &[Arc<Tree>] {
        &self.trees
    }

    /// What it remembers of its training table.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// What fitting noticed. A loaded forest has none.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The nodes of one tree in pre-order, with their statistics.
    ///
    /// # Panics
    /// If there is no such tree.
    pub fn describe_tree(&self, tree: usize) -> Vec<NodeReport<'_>> {
        let mut nodes = self.trees[tree].describe(&self.schema, self.plan.criterion);
        for node in &mut nodes {
            let weights = node.class_weights.iter_mut().chain([&mut node.weight]);
            weights.for_each(|weight| *weight *= self.origin.weight_scale.shown);
        }
        nodes
    }

    pub(crate) fn start_workers(&self, rows: usize) -> Result<Workers<'_>> {
        // A thread takes about as long to start as this many walks of a tree.
        const WALKS_PER_THREAD: usize = 16_384;
        Workers::start(
            self.runtime(),
            (rows * self.trees().len() / WALKS_PER_THREAD).min(rows / 16),
        )
    }
}
