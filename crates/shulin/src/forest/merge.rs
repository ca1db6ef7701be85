//! Forests from other forests' trees.

use std::ops::Range;

use super::{Forest, Origin};
use crate::error::{Error, Result};
use crate::options::{Options, Plan};

impl Forest {
    /// One forest with the trees of all `parts`, in order, and the options of the last.
    ///
    /// Consecutive ranges of trees from the same table and options give exactly the forest that
    /// one fit would. Parts from different tables give a forest without out-of-bag results.
    ///
    /// ```
    /// # use shulin::{Column, Forest, Table, Target};
    /// # let x: Vec<f64> = (0..40).map(f64::from).collect();
    /// # let table = Table::new(vec![Column::numeric("x", x.clone()), Column::numeric("y", x)])?;
    /// let first = Forest::builder().trees(30).fit(&table, Target::column("y"))?;
    /// let more = Forest::builder().trees(20).first_tree(30).fit(&table, Target::column("y"))?;
    /// let whole = Forest::builder().trees(50).fit(&table, Target::column("y"))?;
    /// assert_eq!(Forest::merge(&[first, more])?.predict(&table)?.values(), whole.predict(&table)?.values());
    /// # Ok::<(), shulin::Error>(())
    /// ```
    pub fn merge(parts: &[Self]) -> Result<Self> {
        let Some(last) =
            parts.last().filter(|last| parts.iter().all(|part| part.schema == last.schema))
        else {
            let problem = "only forests with the same features, levels and classes can be merged";
            return Err(Error::data(
                problem,
                "grow each part with the same columns, and declare their levels",
            ));
        };
        if parts
            .iter()
            .any(|part| part.plan.algorithm.shares_gaps() != last.plan.algorithm.shares_gaps())
        {
            let problem =
                "C4.5 trees cannot be merged with others, which treat missing values otherwise";
            return Err(Error::data(problem, "grow every part with the same `algorithm`"));
        }
        let same_table =
            parts.iter().all(|part| part.origin.fingerprint == last.origin.fingerprint);
        let mut origin = if same_table { parts[0].origin.clone() } else { pooled_origin(parts) };
        if !parts.is_sorted_by(|earlier, later| later.continues(earlier)) {
            origin.fingerprint = None;
        }
        if parts.iter().any(|part| part.origin.responses != last.origin.responses) {
            origin.responses = None;
        }
        if last.schema.event().is_some() && origin.responses.is_none() {
            let problem = "survival forests can only be merged if they were grown on the same rows";
            return Err(Error::data(problem, "fit one forest to all rows"));
        }
        origin.calibration.take_if(|_| parts.len() > 1);
        let trees: Vec<_> = parts.iter().flat_map(|part| part.trees.iter().cloned()).collect();
        let in_bag = last.options.in_bag.clone().filter(|_| origin.fingerprint.is_some());
        let options = Options { trees: trees.len(), in_bag, ..last.options.clone() };
        let plan = Plan::new(&options, &last.schema, origin.rows)?;
        Ok(Self { options, plan, trees, origin, pruning: None, ..last.clone() })
    }

    /// The forest of some of this one's trees, which the two share.
    ///
    /// # Panics
    /// If the range is empty or runs past the last tree.
    pub fn select(&self, trees: Range<usize>) -> Self {
        assert!(!trees.is_empty(), "a forest needs a tree");
        Self {
            schema: self.schema.clone(),
            options: Options { trees: trees.len(), ..self.options.clone() },
            plan: self.plan.clone(),
            origin: Origin {
                first_tree: self.origin.first_tree + trees.start,
                calibration: None,
                tuning: None,
                ..self.origin.clone()
            },
            trees: self.trees[trees].to_vec(),
            warnings: Vec::new(),
            pruning: self.pruning.clone(),
            runtime: self.runtime.clone(),
        }
    }

    /// Whether its samples are the next in the sequence of `earlier`'s.
    fn continues(&self, earlier: &Self) -> bool {
        let sampling =
            |forest: &Self| (forest.options.seed, forest.plan.replace, forest.plan.sample_size);
        sampling(self) == sampling(earlier)
            && self.options.in_bag == earlier.options.in_bag
            && self.plan.alpha.is_some() == earlier.plan.alpha.is_some()
            && self.origin.first_tree == earlier.origin.first_tree + earlier.trees.len()
    }
}

fn pooled_origin(parts: &[Forest]) -> Origin {
    let rows: usize = parts.iter().map(|part| part.origin.rows).sum();
    let pooled = |at: usize| {
        parts
            .iter()
            .map(|part| part.origin.baseline[at] * (part.origin.rows as f64 / rows as f64))
            .sum()
    };
    let baseline = (0..parts[0].schema.width()).map(pooled).collect();
    let is_gapless =
        |feature: &u32| parts.iter().all(|part| part.origin.gapless.binary_search(feature).is_ok());
    Origin {
        rows,
        unused_rows: Vec::new(),
        baseline,
        weight_scale: parts[0].origin.weight_scale,
        gapless: parts[0].origin.gapless.iter().copied().filter(is_gapless).collect(),
        responses: None,
        calibration: None,
        tuning: None,
        first_tree: parts[0].origin.first_tree,
        fingerprint: None,
    }
}
