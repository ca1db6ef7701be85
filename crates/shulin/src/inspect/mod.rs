//! Looking inside a forest.

mod assessment;
mod effects;
mod importance;
mod impute;
mod leaks;
mod out_of_bag;
mod proximity;
mod shap;
mod single_tree;
mod sketch;
mod tune;

pub use assessment::{Assessment, Basis};
pub use effects::{Effect, EffectOptions};
pub use importance::{Correlation, Importance, ImportanceLoss, ImportanceOptions};
pub use impute::Fill;
pub use out_of_bag::OutOfBag;
pub use proximity::{Proximity, Scaling};
pub use shap::Explanation;
pub use single_tree::Steps;
pub use sketch::{Map, Sketch};
pub use tune::{Trial, Tuned};
