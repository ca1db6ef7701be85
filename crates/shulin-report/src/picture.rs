//! A picture as SVG, and the same as PNG.

use std::collections::BTreeSet;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use resvg::{tiny_skia, usvg};

/// Built in, so that a PNG needs no font of the system's for Latin, Greek or Cyrillic text.
pub(crate) const FONT: &str = "DejaVu Sans";
const MOST_PIXELS: f32 = 1e8;
/// Many programs open no longer side.
const LONGEST_SIDE: f32 = 32_000.0;

/// Okabe and Ito's colours and then Tol's muted ones, which colour-blind readers can tell apart.
const COLOURS: [&str; 16] = [
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#555555",
    "#332288", "#999933", "#882255", "#44aa99", "#ddcc77", "#aa4499", "#117733", "#cc6677",
];

pub(crate) fn colour(position: usize) -> &'static str {
    COLOURS[position % COLOURS.len()]
}

/// A finished picture.
#[derive(Clone, Debug)]
pub struct Picture {
    /// It refers to nothing outside itself.
    pub svg: String,
}

/// The bytes of a picture's file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rendered {
    /// SVG or PNG.
    pub bytes: Vec<u8>,
    /// Set if some characters are drawn as boxes, because no installed font has them.
    pub warning: Option<String>,
}

/// Why a picture cannot be had in the form that was asked for.
#[derive(Clone, Debug)]
pub struct PictureError {
    /// What is wrong.
    pub problem: String,
    /// The way out.
    pub remedy: &'static str,
}

impl fmt::Display for PictureError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n  {}", self.problem, self.remedy)
    }
}

impl std::error::Error for PictureError {}

impl Picture {
    fn root_attribute(&self, name: &str) -> Option<&str> {
        let root = &self.svg[..self.svg.find('>')?];
        root.split_once(&format!(" {name}=\""))?.1.split('"').next()
    }

    pub(crate) fn size(&self) -> [f64; 2] {
        ["width", "height"]
            .map(|name| self.root_attribute(name).and_then(|own| own.parse().ok()).unwrap_or(0.0))
    }

    /// The SVG to put at a place in another, or in a page: it scales, and its ids are its own.
    pub(crate) fn embedded(&self, [x, y]: [f64; 2]) -> String {
        let ([width, height], mut hasher) = (self.size(), DefaultHasher::new());
        self.svg.hash(&mut hasher);
        let view = self
            .root_attribute("viewBox")
            .map_or(format!(r#" viewBox="0 0 {width} {height}""#), |_| String::new());
        let svg = self.svg.replacen("<svg", &format!(r#"<svg x="{x}" y="{y}"{view}"#), 1);
        svg.replace("kuva-clip-", &format!("clip-{:x}-", hasher.finish()))
    }

    /// Pictures side by side, two to a row; `None` if there are none.
    pub(crate) fn tiled(pictures: &[&Self]) -> Option<Self> {
        let [_, _, ..] = pictures else { return pictures.first().map(|&own| own.clone()) };
        let (mut body, mut width, mut height) = (String::new(), 0.0_f64, 0.0);
        for row in pictures.chunks(2) {
            let mut size = [0.0, 0.0_f64];
            for picture in row {
                body += &picture.embedded([size[0], height]);
                size = [size[0] + picture.size()[0], size[1].max(picture.size()[1])];
            }
            (width, height) = (width.max(size[0]), height + size[1]);
        }
        let root = format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">"#
        );
        Some(Self {
            svg: format!(r#"{root}<rect width="100%" height="100%" fill="white"/>{body}</svg>"#),
        })
    }

    /// Whether a file's name asks for PNG rather than SVG.
    pub fn is_png(path: &Path) -> Result<bool, PictureError> {
        match path.extension().map(std::ffi::OsStr::to_ascii_lowercase) {
            Some(ending) if ending == "png" || ending == "svg" => Ok(ending == "png"),
            _ => Err(PictureError {
                problem: "a picture is written as SVG or PNG".into(),
                remedy: "end its name with .svg or .png",
            }),
        }
    }

    /// The picture in the format that a file's name asks for.
    pub fn for_file(&self, path: &Path) -> Result<Rendered, PictureError> {
        let as_svg = || Ok(Rendered { bytes: self.svg.clone().into_bytes(), warning: None });
        if Self::is_png(path)? { self.to_png() } else { as_svg() }
    }

    /// The picture as PNG, with two pixels to a point unless that would be very large.
    pub fn to_png(&self) -> Result<Rendered, PictureError> {
        let refuse = |problem| PictureError { problem, remedy: "draw less of it, or write SVG" };
        let mut fonts = usvg::fontdb::Database::new();
        fonts.load_font_data(dejavu::sans::regular().into());
        fonts.load_font_data(dejavu::sans::bold().into());
        fonts.load_system_fonts();
        let options = usvg::Options { font_family: FONT.into(), ..Default::default() };
        let font = &usvg::FontdbResolver::new(|| fonts);
        let resolvers = usvg::Resolvers { font, ..Default::default() };
        let tree = usvg::Tree::from_str(&self.svg, &options, &resolvers)
            .map_err(|cause| refuse(cause.to_string()))?;
        let (width, height) = (tree.size().width(), tree.size().height());
        let fits = |scale: &f32| {
            scale * width.max(height) <= LONGEST_SIDE
                && scale * scale * width * height <= MOST_PIXELS
        };
        let too_large = || refuse(format!("a PNG of {width} × {height} pixels is too large"));
        let scale = [2.0, 1.0].into_iter().find(fits).ok_or_else(too_large)?;
        let size = |points: f32| (points * scale).ceil() as u32;
        let mut pixels = tiny_skia::Pixmap::new(size(width), size(height)).ok_or_else(too_large)?;
        pixels.fill(tiny_skia::Color::WHITE);
        resvg::render(&tree, tiny_skia::Transform::from_scale(scale, scale), &mut pixels.as_mut());
        let bytes = pixels.encode_png().map_err(|cause| refuse(cause.to_string()))?;
        let lacking = characters_without_a_font(tree.root());
        let warning = (!lacking.is_empty()).then(|| {
            let some = shulin::quote_some(lacking.iter().copied());
            format!("no installed font has {some}, so the PNG shows boxes; install one, such as Noto Sans CJK, or write SVG")
        });
        Ok(Rendered { bytes, warning })
    }
}

fn characters_without_a_font(root: &usvg::Group) -> BTreeSet<&str> {
    let (mut lacking, mut groups) = (BTreeSet::new(), vec![root]);
    while let Some(group) = groups.pop() {
        for node in group.children() {
            match node {
                usvg::Node::Group(group) => groups.push(group),
                usvg::Node::Text(text) => {
                    let glyphs = text.layouted().iter().flat_map(|span| &span.positioned_glyphs);
                    lacking
                        .extend(glyphs.filter(|glyph| glyph.id.0 == 0).map(|glyph| &*glyph.text));
                }
                _ => {}
            }
        }
    }
    lacking
}
