//! Export to ONNX; `docs/onnx.md` describes the graph's inputs and outputs.

mod ensemble;
mod proto;

use ensemble::Ensemble;
use prost::Message;
use proto::{Attribute, DOUBLE, Graph, Node, OperatorSet, STRING, Tensor, ValueInfo};
use shulin::{Field, Forest, Kind, Memory, NameIndex};

use crate::error::{Error, Result};
use crate::model::Model;
use crate::table::Decimal;

const ML: &str = "ai.onnx.ml";
/// Protocol buffers cannot be longer.
const MOST_BYTES: usize = i32::MAX as usize;

/// The bytes of an ONNX model that gives the forest's predictions, in double precision. For a model
/// that was trained with markers of missing values, use [`Model::to_onnx`].
pub fn to_onnx(forest: &Forest) -> Result<Vec<u8>> {
    export(forest, &[], None)
}

impl Model {
    /// As [`to_onnx`], and the graph takes the numbers among the model's
    /// [markers](crate::Conventions::na) as missing values.
    pub fn to_onnx(&self) -> Result<Vec<u8>> {
        self.to_onnx_showing(None)
    }

    /// As [`to_onnx`](Self::to_onnx). The probabilities are only those of the given `classes`, in
    /// their order. These are positions in a prediction.
    pub fn to_onnx_showing(&self, classes: Option<&[usize]>) -> Result<Vec<u8>> {
        let number = |text: &String| match self.conventions.decimal {
            Some(Decimal::Comma | Decimal::Either) => text.replace(',', ".").parse().ok(),
            _ => text.parse().ok(),
        };
        let markers = self.conventions.na.iter().filter_map(number);
        export(
            &self.forest,
            &markers.filter(|marker: &f64| !marker.is_nan()).collect::<Vec<_>>(),
            classes,
        )
    }
}

fn export(forest: &Forest, markers: &[f64], classes: Option<&[usize]>) -> Result<Vec<u8>> {
    let schema = forest.schema();
    if forest.trees().iter().any(|tree| tree.shares_gaps()) {
        return Err(Error::new(
            "C4.5 shares a row with a missing value among branches, which ONNX's trees cannot do",
            "export a model of another `algorithm`",
        ));
    }
    let too_large = || {
        Error::new(
            "an ONNX file holds at most 2 GB, and this forest needs more",
            "lower `trees`, or raise `min_leaf`",
        )
    };
    let mut ensemble = Ensemble::default();
    for tree in 0..forest.trees().len() {
        forest.trees()[tree].claim_description(2)?;
        // The lists so far may double, and are copied twice on their way into the file.
        Memory::Trees.claim([ensemble.fewest_bytes(), 4])?;
        ensemble.add_tree(forest, tree);
        if ensemble.fewest_bytes() > MOST_BYTES {
            return Err(too_large());
        }
    }
    let mut graph = Graph { name: "shulin".into(), ..Graph::default() };
    let mut features = graph.add_inputs(schema.features());
    for &marker in markers {
        features = graph.replace_marker(features, marker, schema.features());
    }
    // The graph is the same in both versions of the format. The later one makes the runtimes that
    // would stall refuse it at once.
    let ir_version = if ensemble.stalls_older_runtimes() { 11 } else { 10 };
    let sums = graph.add(ML, "TreeEnsemble", [features], ensemble.into_attributes(schema.width()));
    let trees = graph.constant(Tensor::doubles(&[forest.trees().len() as f64]));
    let means = graph.add("", "Div", [sums, trees], Vec::new());
    for (target, span) in schema.targets().iter().zip(schema.spans()) {
        let suffix =
            if schema.targets().len() > 1 { format!("_{}", target.name) } else { String::new() };
        let shown =
            classes.map(|all| all.iter().copied().filter(|class| span.contains(class)).collect());
        graph.add_outputs(target, &suffix, &means, span, shown);
    }
    let names: Vec<&String> = graph
        .node
        .iter()
        .flat_map(|node| &node.output)
        .chain(graph.input.iter().map(|input| &input.name))
        .collect();
    NameIndex::check_distinct(&names).map_err(|clash| {
        Error::new(
            format!("ONNX needs inputs and outputs with different names, but {}", clash.problem),
            "rename the column, and train again",
        )
    })?;
    let opset_import = [("", 21), (ML, 5)]
        .map(|(domain, version)| OperatorSet { domain: domain.into(), version })
        .into();
    let model = proto::Model {
        ir_version,
        producer_name: "shulin".into(),
        graph: Some(graph),
        opset_import,
    };
    if model.encoded_len() > MOST_BYTES { Err(too_large()) } else { Ok(model.encode_to_vec()) }
}

impl Graph {
    /// Adds an operator, and returns the name of its result.
    fn add(
        &mut self,
        domain: &str,
        operator: &str,
        inputs: impl Into<Vec<String>>,
        attribute: Vec<Attribute>,
    ) -> String {
        let output = format!("shulin_{}", self.node.len());
        self.node.push(Node {
            input: inputs.into(),
            output: vec![output.clone()],
            op_type: operator.into(),
            attribute,
            domain: domain.into(),
        });
        output
    }

    fn constant(&mut self, value: Tensor) -> String {
        self.add("", "Constant", [], vec![Attribute::tensor("value", value)])
    }

    /// Returns the name of the matrix of features.
    fn add_inputs(&mut self, features: &[Field]) -> String {
        if features.iter().all(|field| field.kind.levels().is_none()) {
            self.input.push(ValueInfo::new("X", DOUBLE, Some(features.len())));
            return "X".into();
        }
        let second_axis = self.constant(Tensor::integers(&[1]));
        let mut columns = Vec::new();
        for Field { name, kind } in features {
            self.input.push(ValueInfo::new(
                name,
                if kind.levels().is_some() { STRING } else { DOUBLE },
                None,
            ));
            let numbers =
                kind.levels().map_or(name.clone(), |levels| self.add_positions(name, levels));
            columns.push(self.add("", "Unsqueeze", [numbers, second_axis.clone()], Vec::new()));
        }
        self.add("", "Concat", columns, vec![Attribute::int("axis", 1)])
    }

    /// Turns a number into NaN in the numeric columns of the matrix of features.
    fn replace_marker(&mut self, matrix: String, marker: f64, features: &[Field]) -> String {
        // Nothing equals NaN, so times and the positions of levels stay as they are.
        let of_column = |field: &Field| if field.kind == Kind::Numeric { marker } else { f64::NAN };
        let markers =
            self.constant(Tensor::doubles(&features.iter().map(of_column).collect::<Vec<_>>()));
        let is_marker = self.add("", "Equal", [matrix.clone(), markers], Vec::new());
        let missing = self.constant(Tensor::doubles(&[f64::NAN]));
        self.add("", "Where", [is_marker, missing, matrix], Vec::new())
    }

    /// Turns text into its position among the levels, or NaN.
    fn add_positions(&mut self, input: &str, levels: &[String]) -> String {
        // The encoder needs a key even where a column has no level.
        let blank = [String::new()];
        let (keys, positions) = if levels.is_empty() {
            (&blank[..], vec![f64::NAN])
        } else {
            (levels, (0..levels.len()).map(|at| at as f64).collect())
        };
        let attributes = vec![
            Attribute::tensor("keys_tensor", Tensor::strings(keys)),
            Attribute::tensor("values_tensor", Tensor::doubles(&positions)),
            Attribute::tensor("default_tensor", Tensor::doubles(&[f64::NAN])),
        ];
        self.add(ML, "LabelEncoder", [input.into()], attributes)
    }

    fn add_outputs(
        &mut self,
        target: &Field,
        suffix: &str,
        means: &str,
        span: std::ops::Range<usize>,
        shown: Option<Vec<usize>>,
    ) {
        let values = self.add_columns(means, span.clone());
        let Some(classes) = target.kind.levels() else {
            let second_axis = self.constant(Tensor::integers(&[1]));
            let numbers = self.add("", "Squeeze", [values, second_axis], Vec::new());
            return self.add_output(numbers, format!("prediction{suffix}"), DOUBLE, None);
        };
        let best = self.add(
            "",
            "ArgMax",
            [values.clone()],
            vec![Attribute::int("axis", 1), Attribute::int("keepdims", 0)],
        );
        let names = self.constant(Tensor::strings(classes));
        let labels = self.add("", "Gather", [names, best], Vec::new());
        self.add_output(labels, format!("prediction{suffix}"), STRING, None);
        let width = shown.as_ref().map_or(span.len(), Vec::len);
        let values = shown.map_or(values, |shown| self.add_columns(means, shown));
        self.add_output(values, format!("probabilities{suffix}"), DOUBLE, Some(width));
    }

    fn add_columns(&mut self, matrix: &str, columns: impl IntoIterator<Item = usize>) -> String {
        let columns: Vec<i64> = columns.into_iter().map(|column| column as i64).collect();
        let columns = self.constant(Tensor::integers(&columns));
        self.add("", "Gather", [matrix.into(), columns], vec![Attribute::int("axis", 1)])
    }

    fn add_output(&mut self, value: String, name: String, element: i32, columns: Option<usize>) {
        self.output.push(ValueInfo::new(&name, element, columns));
        self.node.push(Node {
            input: vec![value],
            output: vec![name],
            op_type: "Identity".into(),
            ..Node::default()
        });
    }
}
