//! The few ONNX messages and fields that an export needs, with the tags of the ONNX specification.

use prost::Message;

/// Element types.
const UINT8: i32 = 2;
const INT64: i32 = 7;
pub const STRING: i32 = 8;
pub const DOUBLE: i32 = 11;

#[derive(Message)]
pub struct Model {
    #[prost(int64, tag = 1)]
    pub ir_version: i64,
    #[prost(string, tag = 2)]
    pub producer_name: String,
    #[prost(message, tag = 7)]
    pub graph: Option<Graph>,
    #[prost(message, repeated, tag = 8)]
    pub opset_import: Vec<OperatorSet>,
}

#[derive(Message)]
pub struct OperatorSet {
    #[prost(string, tag = 1)]
    pub domain: String,
    #[prost(int64, tag = 2)]
    pub version: i64,
}

#[derive(Message)]
pub struct Graph {
    #[prost(message, repeated, tag = 1)]
    pub node: Vec<Node>,
    #[prost(string, tag = 2)]
    pub name: String,
    #[prost(message, repeated, tag = 11)]
    pub input: Vec<ValueInfo>,
    #[prost(message, repeated, tag = 12)]
    pub output: Vec<ValueInfo>,
}

#[derive(Message)]
pub struct Node {
    #[prost(string, repeated, tag = 1)]
    pub input: Vec<String>,
    #[prost(string, repeated, tag = 2)]
    pub output: Vec<String>,
    #[prost(string, tag = 4)]
    pub op_type: String,
    #[prost(message, repeated, tag = 5)]
    pub attribute: Vec<Attribute>,
    #[prost(string, tag = 7)]
    pub domain: String,
}

#[derive(Message)]
pub struct Attribute {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(int64, optional, tag = 3)]
    i: Option<i64>,
    #[prost(message, tag = 5)]
    t: Option<Tensor>,
    #[prost(int64, repeated, tag = 8)]
    ints: Vec<i64>,
    #[prost(int32, tag = 20)]
    r#type: i32,
}

impl Attribute {
    pub fn int(name: &str, value: i64) -> Self {
        Self { name: name.into(), i: Some(value), r#type: 2, ..Self::default() }
    }

    pub fn tensor(name: &str, value: Tensor) -> Self {
        Self { name: name.into(), t: Some(value), r#type: 4, ..Self::default() }
    }

    pub fn ints(name: &str, ints: Vec<i64>) -> Self {
        Self { name: name.into(), ints, r#type: 7, ..Self::default() }
    }
}

/// Always of one dimension here.
#[derive(Message)]
pub struct Tensor {
    #[prost(int64, repeated, tag = 1)]
    dims: Vec<i64>,
    #[prost(int32, tag = 2)]
    data_type: i32,
    #[prost(string, repeated, tag = 6)]
    string_data: Vec<String>,
    #[prost(bytes, optional, tag = 9)]
    raw_data: Option<Vec<u8>>,
}

impl Tensor {
    fn raw(data_type: i32, len: usize, bytes: impl Iterator<Item = u8>) -> Self {
        Self {
            dims: vec![len as i64],
            data_type,
            raw_data: Some(bytes.collect()),
            string_data: Vec::new(),
        }
    }

    pub fn doubles(values: &[f64]) -> Self {
        Self::raw(DOUBLE, values.len(), values.iter().flat_map(|value| value.to_le_bytes()))
    }

    pub fn integers(values: &[i64]) -> Self {
        Self::raw(INT64, values.len(), values.iter().flat_map(|value| value.to_le_bytes()))
    }

    pub fn bytes(values: &[u8]) -> Self {
        Self::raw(UINT8, values.len(), values.iter().copied())
    }

    pub fn strings(values: &[String]) -> Self {
        Self {
            dims: vec![values.len() as i64],
            data_type: STRING,
            string_data: values.into(),
            raw_data: None,
        }
    }
}

#[derive(Message)]
pub struct ValueInfo {
    #[prost(string, tag = 1)]
    pub name: String,
    #[prost(message, tag = 2)]
    r#type: Option<Type>,
}

impl ValueInfo {
    /// A value with any number of rows, and `columns` columns unless it is a plain list.
    pub fn new(name: &str, elem_type: i32, columns: Option<usize>) -> Self {
        let rows = Dimension { dim_value: None, dim_param: Some("rows".into()) };
        let columns =
            columns.map(|columns| Dimension { dim_value: Some(columns as i64), dim_param: None });
        let shape = Some(Shape { dim: [rows].into_iter().chain(columns).collect() });
        Self {
            name: name.into(),
            r#type: Some(Type { tensor_type: Some(TensorType { elem_type, shape }) }),
        }
    }
}

#[derive(Message)]
struct Type {
    #[prost(message, tag = 1)]
    tensor_type: Option<TensorType>,
}

#[derive(Message)]
struct TensorType {
    #[prost(int32, tag = 1)]
    elem_type: i32,
    #[prost(message, tag = 2)]
    shape: Option<Shape>,
}

#[derive(Message)]
struct Shape {
    #[prost(message, repeated, tag = 1)]
    dim: Vec<Dimension>,
}

#[derive(Message)]
struct Dimension {
    #[prost(int64, optional, tag = 1)]
    dim_value: Option<i64>,
    #[prost(string, optional, tag = 2)]
    dim_param: Option<String>,
}
