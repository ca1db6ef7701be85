//! Everything in a model file but the trees. These types are the format: the engine's may change.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use shulin::{
    Calibration, EventCodes, Field, Fingerprint, Forest, Kind, Options, Origin, Responses, Runtime,
    Schema, Test, Tree, WeightScale,
};

use super::Model;
use crate::error::Result;
use crate::table::Conventions;

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    features: Vec<StoredField>,
    targets: Vec<StoredField>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    event: Option<StoredField>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    event_codes: Option<EventCodes>,
    named: bool,
    options: Options,
    rows: usize,
    unused_rows: Vec<u32>,
    baseline: Vec<f64>,
    /// Absent where rows have no weights, and in files from when all weights were counts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    weight_scale: Option<WeightScale>,
    #[serde(default)]
    gapless: Vec<u32>,
    first_tree: usize,
    fingerprint: Option<[u64; 2]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    calibration: Option<Arc<Calibration>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tuning: Option<[(usize, usize); 5]>,
    /// For each tree, if any has tests.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tests: Vec<Vec<Test>>,
    conventions: Conventions,
    notes: serde_json::Map<String, serde_json::Value>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredField {
    Numeric(String),
    Time(String),
    Ordered(String, Vec<String>),
    Nominal(String, Vec<String>),
}

impl From<Field> for StoredField {
    fn from(Field { name, kind }: Field) -> Self {
        match kind {
            Kind::Numeric => Self::Numeric(name),
            Kind::Time => Self::Time(name),
            Kind::Ordered(levels) => Self::Ordered(name, levels),
            Kind::Nominal(levels) => Self::Nominal(name, levels),
        }
    }
}

impl From<StoredField> for Field {
    fn from(stored: StoredField) -> Self {
        match stored {
            StoredField::Numeric(name) => Self { name, kind: Kind::Numeric },
            StoredField::Time(name) => Self { name, kind: Kind::Time },
            StoredField::Ordered(name, levels) => Self { name, kind: Kind::Ordered(levels) },
            StoredField::Nominal(name, levels) => Self { name, kind: Kind::Nominal(levels) },
        }
    }
}

fn convert<A: Clone, B: From<A>>(fields: &[A]) -> Vec<B> {
    fields.iter().cloned().map(B::from).collect()
}

impl Header {
    pub fn new(Model { forest, conventions, notes }: &Model) -> Self {
        let (schema, Origin { rows, unused_rows, baseline, gapless, first_tree, fingerprint, .. }) =
            (forest.schema(), forest.origin().clone());
        let tests = forest.trees().iter().map(|tree| tree.tests.clone());
        let has_tests = tests.clone().any(|tests| !tests.is_empty());
        Self {
            tests: tests.filter(|_| has_tests).collect(),
            features: convert(schema.features()),
            targets: convert(schema.targets()),
            event: schema.event().cloned().map(StoredField::from),
            event_codes: schema.event_codes().cloned(),
            calibration: forest.origin().calibration.clone(),
            tuning: forest.origin().tuning,
            named: schema.is_named(),
            options: forest.options().clone(),
            rows,
            unused_rows,
            baseline,
            weight_scale: forest.options().has_weights().then_some(forest.origin().weight_scale),
            gapless,
            first_tree,
            fingerprint: fingerprint.map(|Fingerprint { features, sampling }| [features, sampling]),
            conventions: conventions.clone(),
            notes: notes.clone(),
        }
    }

    pub fn schema(&self) -> Result<Schema> {
        let schema = Schema::new(convert(&self.features), convert(&self.targets), self.named)?;
        let Some(event) = self.event.clone().map(Field::from) else { return Ok(schema) };
        // A model that names only its event was trained with every other value as censored.
        let all_others = |value: &String| {
            let others = |levels: &[String]| {
                levels.iter().filter(|level| *level != value).cloned().collect()
            };
            EventCodes { event: value.clone(), censored: event.kind.levels().map(others) }
        };
        let codes =
            self.event_codes.clone().or_else(|| self.options.event_value.as_ref().map(all_others));
        Ok(schema.with_event(event, codes)?)
    }

    pub fn into_model(
        self,
        schema: Schema,
        mut trees: Vec<Tree>,
        responses: Option<Responses>,
        runtime: Runtime,
    ) -> Result<Model> {
        trees.iter_mut().zip(self.tests).for_each(|(tree, tests)| tree.tests = tests);
        let responses = responses.map(Into::into);
        let Self {
            mut options,
            rows,
            unused_rows,
            baseline,
            gapless,
            first_tree,
            conventions,
            notes,
            ..
        } = self;
        // A stored model may have options that nothing read, which a fit would now refuse.
        let given_task = options.task.replace(schema.task());
        options.keep_only_what_applies();
        options.task = given_task;
        options.frequency_weights |= options.has_weights() && self.weight_scale.is_none();
        let fingerprint =
            self.fingerprint.map(|[features, sampling]| Fingerprint { features, sampling });
        let forest = Forest::from_parts(
            schema,
            options,
            Origin {
                rows,
                unused_rows,
                baseline,
                weight_scale: self.weight_scale.unwrap_or(WeightScale::COUNTS),
                gapless,
                responses,
                calibration: self.calibration,
                tuning: self.tuning,
                first_tree,
                fingerprint,
            },
            trees,
        )?;
        Ok(Model { forest: forest.with_runtime(runtime), conventions, notes })
    }
}
