//! A tree as a picture: from the top down while that is narrow, and otherwise from left to right,
//! where any number of leaves can be read by scrolling down.

use std::fmt::Write;

use html_escape::encode_text;
use unicode_width::UnicodeWidthChar;

use super::TreeView;
use super::layout::{ACROSS, DOWN, Direction, Frame, arrange};
use crate::picture::{FONT, Picture, colour};
use crate::text::{abridge, number, p_value, shorten};

const MOST_TIPS: usize = 256;
const WIDEST_TOP_DOWN: f64 = 1100.0;
const MOST_IN_LEGEND: usize = 40;
/// Lines are broken at this many columns, and a label has at most this many lines.
const LINE_COLUMNS: usize = 34;
const MOST_LINES: usize = 3;
const FONT_SIZE: f64 = 12.0;
const LINE: f64 = 15.0;
const PADDING: f64 = 7.0;
const BAR: f64 = 5.0;
/// Bars for numbers are compared with each other, so all have this length.
const NUMBER_BAR: f64 = 56.0;
const MARGIN: f64 = 16.0;
const GREY: &str = "#595959";

/// The text of a box. Its last line is the prediction in bold, then the remark.
struct Card {
    node: usize,
    label: Vec<String>,
    prediction: String,
    remark: String,
}

impl TreeView<'_> {
    /// The diagram. A tree that is not cut already is cut to at most 256 tips.
    pub fn diagram(self) -> Picture {
        let mut view = self.cut_to_fit(MOST_TIPS);
        if view.max_depth == Some(1) {
            view.most_branches = MOST_TIPS;
        }
        let cards: Vec<Card> = view.shown().map(|node| view.card(node)).collect();
        let position = |node| cards.partition_point(|card| card.node < node);
        let frame = |card: &Card| {
            let place = view.places[card.node];
            let parent = (card.node > 0).then(|| position(place.parent));
            Frame { parent, depth: place.depth, size: card.size(), at: [0.0; 2] }
        };
        let mut frames: Vec<Frame> = cards.iter().map(frame).collect();
        let direction =
            if arrange(&mut frames, DOWN)[0] <= WIDEST_TOP_DOWN { DOWN } else { ACROSS };
        let [width, height] = arrange(&mut frames, direction);

        let title = view.title();
        let width = width.max(text_width(&title) * 1.3).max(320.0);
        let mut body = format!(
            r#"<text y="12" font-size="14" font-weight="bold">{}</text>"#,
            encode_text(&title)
        );
        let top = view.draw_legend(&mut body, width) + MARGIN;
        let _ = write!(body, "\n<g transform=\"translate(0 {top})\">\n");
        view.draw_edges(&mut body, &cards, &frames, direction);
        cards.iter().zip(&frames).for_each(|(card, frame)| view.draw_card(&mut body, card, frame));
        let (width, height) = ((width + 2.0 * MARGIN).ceil(), (top + height + 2.0 * MARGIN).ceil());
        let svg = format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="{FONT}, Verdana, sans-serif" font-size="{FONT_SIZE}" fill="#1a1a1a">
<rect width="{width}" height="{height}" fill="white"/>
<g transform="translate({MARGIN} {MARGIN})">
{body}</g>
</g>
</svg>
"##
        );
        Picture { svg }
    }

    fn title(&self) -> String {
        let targets = shorten(&self.target_names().join(", "), 60);
        let leaves = match self.places[0].leaves {
            1 => "1 leaf".into(),
            leaves => format!("{leaves} leaves"),
        };
        let is_cut = self.shown().count() < self.nodes.len();
        let cut = self
            .max_depth
            .filter(|_| is_cut)
            .map_or(String::new(), |at| format!(", shown to depth {at}"));
        let cut = match self.nodes[0].children.len() {
            all if all > self.most_branches => {
                format!(", the first {} of {all} branches", self.most_branches)
            }
            _ => cut,
        };
        format!("{targets}: {} tree, {leaves}{cut}", self.forest.plan().algorithm.title())
    }

    fn card(&self, node: usize) -> Card {
        let name = |feature: usize| abridge(&self.forest.schema().features()[feature].name, 26);
        let condition = self.condition(node).map(|own| own.about(&name(own.feature)));
        let mut label = wrap(&condition.unwrap_or_else(|| self.label(node)));
        let (report, mut remark) = (&self.nodes[node], self.size(node));
        let share = report.value.iter().copied().fold(0.0, f64::max);
        if self.is_tip(node) && self.class_names().is_some() && share < 1.0 && report.weight > 0.0 {
            remark = format!("{}% of {remark}", (share * 100.0).round().min(99.0));
        } else if !self.is_tip(node) && self.forest.schema().task() == shulin::Task::Regression {
            remark = format!("{} ({remark})", self.prediction(node));
        }
        if self.is_tip(node) {
            remark = format!("({remark})");
        }
        label.extend(self.hidden(node).map(|hidden| format!("({hidden})")));
        remark.extend(
            report
                .test
                .filter(|_| !self.is_tip(node))
                .map(|test| format!("; p = {}", p_value(test))),
        );
        let prediction =
            if self.is_tip(node) { abridge(&self.prediction(node), 24) } else { String::new() };
        Card { node, label, prediction, remark }
    }

    /// Returns where it ends.
    fn draw_legend(&self, svg: &mut String, width: f64) -> f64 {
        let (mut x, mut y) = (0.0, 34.0);
        if self.nodes[0].class_weights.is_empty() {
            let shown = if self.forest.schema().event().is_some() { "risk" } else { "prediction" };
            let (low, high) = self.value_range();
            let key = format!("Bars show the {shown}, from {} to {}", number(low), number(high));
            let _ = write!(svg, r#"<text y="{y}" fill="{GREY}">{key}</text>"#);
            return y;
        }
        let Some(names) = self.class_names().filter(|names| names.len() <= MOST_IN_LEGEND) else {
            return y - LINE;
        };
        for (class, name) in names.iter().enumerate() {
            let name = abridge(name, 24);
            let length = 14.0 + text_width(&name);
            if x > 0.0 && x + length > width.min(WIDEST_TOP_DOWN) {
                (x, y) = (0.0, y + LINE + 3.0);
            }
            let _ = write!(
                svg,
                r#"<rect x="{x:.1}" y="{}" width="10" height="10" fill="{}"/>"#,
                y - 10.0,
                colour(class)
            );
            let _ =
                write!(svg, r#"<text x="{:.1}" y="{y}">{}</text>"#, x + 14.0, encode_text(&name));
            x += length + 14.0;
        }
        y
    }

    /// A line is the thicker the more rows take it.
    fn draw_edges(&self, svg: &mut String, cards: &[Card], frames: &[Frame], direction: Direction) {
        let axis = direction.axis;
        for (card, frame) in cards.iter().zip(frames) {
            let Some(parent) = frame.parent.map(|parent| &frames[parent]) else { continue };
            let (from, to) = (parent.middle(1 - axis), frame.middle(1 - axis));
            let (start, end) = (parent.at[axis] + parent.size[axis], frame.at[axis]);
            let turn = end - direction.level_gap / 2.0;
            let points =
                [(start, from), (turn, from), (turn, to), (end, to)].map(|(along, aside)| {
                    if axis == 0 {
                        format!("{along:.1},{aside:.1}")
                    } else {
                        format!("{aside:.1},{along:.1}")
                    }
                });
            let thickness = 1.0 + 3.0 * self.nodes[card.node].weight / self.nodes[0].weight;
            let _ = writeln!(
                svg,
                r##"<polyline points="{}" fill="none" stroke="#a6a6a6" stroke-width="{thickness:.1}" stroke-linejoin="round"/>"##,
                points.join(" ")
            );
        }
    }

    fn draw_card(&self, svg: &mut String, card: &Card, frame: &Frame) {
        let ([x, y], [width, height], node) = (frame.at, frame.size, &self.nodes[card.node]);
        let tip = format!("[{}] {} ({})", card.node, self.label(card.node), self.counts(card.node));
        let _ = write!(
            svg,
            r#"<g transform="translate({x:.1} {y:.1})"><title>{}</title>"#,
            encode_text(&tip)
        );
        let class = self.classes(card.node).next().flatten();
        let opacity = if self.is_tip(card.node) && node.weight > 0.0 { 0.16 } else { 0.0 };
        let is_open = self.hidden(card.node).is_some() || node.weight == 0.0;
        let _ = write!(
            svg,
            r##"<rect width="{width:.1}" height="{height}" rx="3" fill="{}" fill-opacity="{opacity}" stroke="#737373"{}/>"##,
            colour(class.unwrap_or(0)),
            if is_open { r#" stroke-dasharray="4 3""# } else { "" }
        );
        let baseline = |line: usize| LINE * (line + 1) as f64;
        for (line, text) in card.label.iter().enumerate() {
            let _ = write!(
                svg,
                r#"<text x="{PADDING}" y="{}">{}</text>"#,
                baseline(line),
                encode_text(text)
            );
        }
        let gap = if card.prediction.is_empty() { 0 } else { 6 };
        let _ = write!(
            svg,
            r#"<text x="{PADDING}" y="{}"><tspan font-weight="bold">{}</tspan><tspan dx="{gap}" fill="{GREY}">{}</tspan></text>"#,
            baseline(card.label.len()),
            encode_text(&card.prediction),
            encode_text(&card.remark)
        );
        let whole = if class.is_some() { width - 2.0 * PADDING } else { NUMBER_BAR };
        let (mut start, y) = (PADDING, height - BAR - 4.0);
        let _ = write!(
            svg,
            r##"<rect x="{start}" y="{y}" width="{whole:.1}" height="{BAR}" fill="#d9d9d9"/>"##
        );
        for (class, length) in self.bar(card.node).map(|(class, share)| (class, share * whole)) {
            let fill = colour(class);
            if length >= 0.2 {
                let _ = write!(
                    svg,
                    r#"<rect x="{start:.1}" y="{y}" width="{length:.1}" height="{BAR}" fill="{fill}"/>"#
                );
            }
            start += length;
        }
        svg.push_str("</g>\n");
    }

    /// The first target's class shares, or where its number lies among those of the shown nodes.
    fn bar(&self, number: usize) -> impl Iterator<Item = (usize, f64)> + '_ {
        let (node, schema) = (&self.nodes[number], self.forest.schema());
        let span = schema.spans().next().filter(|_| node.weight > 0.0).unwrap_or_default();
        let (low, high) = self.value_range();
        let has_classes = !node.class_weights.is_empty();
        let share = move |value: f64| {
            if has_classes { value } else { (value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0) }
        };
        node.value[span].iter().map(move |&value| share(value)).enumerate()
    }

    fn value_range(&self) -> (f64, f64) {
        *self.value_range.get_or_init(|| {
            let values = self.shown().map(|number| self.nodes[number].value[0]);
            values.fold((f64::MAX, f64::MIN), |(low, high), own| (low.min(own), high.max(own)))
        })
    }
}

impl Card {
    fn size(&self) -> [f64; 2] {
        let last = text_width(&self.prediction) * 1.15 + 6.0 + text_width(&self.remark);
        let widest = self.label.iter().map(|line| text_width(line)).fold(last, f64::max);
        [(widest + 2.0 * PADDING).ceil(), LINE * (self.label.len() + 1) as f64 + BAR + 9.0]
    }
}

/// An estimate for a wide typeface, since the viewer of an SVG chooses the font.
fn text_width(text: &str) -> f64 {
    let ems = text.chars().map(|letter| match letter {
        _ if letter.width() == Some(2) => 1.02,
        'i' | 'j' | 'l' | ' ' | '.' | ',' | ':' | '\'' | 'I' => 0.33,
        'f' | 'r' | 't' | '(' | ')' | '-' | '/' => 0.42,
        'm' | 'w' | 'M' | 'W' | '%' | '…' | '@' => 0.98,
        '≤' | '≥' | '=' | '<' | '>' | '+' | '&' | '#' => 0.85,
        _ if letter.is_uppercase() => 0.73,
        _ => 0.63 * letter.width().unwrap_or(0) as f64,
    });
    ems.sum::<f64>() * FONT_SIZE
}

/// A long label loses its middle, since its end holds the threshold.
fn wrap(label: &str) -> Vec<String> {
    let options =
        textwrap::Options::new(LINE_COLUMNS).word_splitter(textwrap::WordSplitter::NoHyphenation);
    let mut lines: Vec<String> =
        textwrap::wrap(label, options).into_iter().map(Into::into).collect();
    if lines.len() > MOST_LINES {
        lines.drain(MOST_LINES - 1..lines.len() - 1);
        lines[MOST_LINES - 2].push_str(" …");
    }
    lines
}
