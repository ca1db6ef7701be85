//! Importance by the decrease in impurity.

use crate::error::Result;
use crate::forest::Forest;
use crate::runtime::Workers;

impl Forest {
    /// Each feature's share of a tree's decrease in impurity, averaged over the trees that have
    /// any; scikit-learn's `feature_importances_`. It is biased toward features with many values.
    pub fn impurity_importance(&self) -> Result<Vec<f64>> {
        const NODES_PER_THREAD: usize = 4096;
        let nodes: usize = self.trees().iter().map(|tree| tree.node_count()).sum();
        let workers =
            Workers::start(self.runtime(), (nodes / NODES_PER_THREAD).min(self.trees().len()))?;
        let mut importance = vec![0.0; self.schema().features().len()];
        let mut counted = 0.0;
        for trees in self.trees().chunks(4 * workers.count()) {
            trees.iter().try_for_each(|tree| tree.claim_description(workers.count()))?;
            for gains in
                workers.map(trees, |tree| tree.gains(self.schema(), self.plan().criterion))?
            {
                let total: f64 = gains.iter().map(|(_, gain)| gain).sum();
                if total > 0.0 {
                    gains.iter().for_each(|&(feature, gain)| importance[feature] += gain / total);
                    counted += 1.0;
                }
            }
        }
        importance.iter_mut().for_each(|share| *share /= f64::max(counted, 1.0));
        Ok(importance)
    }
}
