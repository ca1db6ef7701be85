//! Numbers that are written with a unit: `$5,000`, `5.32%`, `72 kg`, `38万`.
//!
//! The number as written is the value, and units are never converted.

use unicode_normalization::UnicodeNormalization;

use super::spelling::{any_number, is_code, narrowed};

/// Currencies that are written with letters, before or after the number, as [`key`] spells them.
const CURRENCIES: &str = "usd eur gbp jpy cny rmb inr cad aud nzd chf hkd sgd twd krw sek nok dkk \
    pln czk huf rub try brl mxn zar aed sar idr thb php myr vnd rs rp rm kr zł kč dollar euro yen \
    yuan 元 円 块 美元 欧元 日元 港元 원 руб";
const MEASURES: &str = "kg mg μg mcg ng lb oz ton tonne gram pound kilo km cm mm μm nm in inch \
    inche ft feet yd mi mile meter metre m2 m3 cm2 cm3 km2 ft2 sqft sqm acre ha ml dl cl cc gal \
    liter litre ms sec second min minute hr hour day wk week mo month yr year mph kph kmh mpg rpm \
    bpm hp bhp kw mw kwh mwh wh mah mv kv hz khz mhz ghz pa hpa kpa mpa bar psi mmhg mol mmol μmol \
    umol iu kcal cal kj db ppm ppb kb mb gb tb mbp px ° °c °f 克 千克 公斤 斤 吨 米 厘米 毫米 公里 \
    千米 平米 平方米 平 升 毫升 秒 分钟 小时 天 周 个月 年 岁 度";
/// They multiply the number, so that one without them may be the same amount or a far smaller one.
const SCALES: &str = "% ‰ k mn bn thousand million billion lakh crore 千 万 百万 千万 亿 萬 億";
/// Units that are also common in codes such as `12K` and `5g`.
const LETTERS: &str = "g t m l L h s d y k K M W V";
/// They make a number a rank or a name.
const LABELS: &str = "st nd rd th 号 號 班 组 区 型 期 级 类 线";

/// How surely a text beside a number is its unit, least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trust {
    /// An ordinal's ending, or a code's letter: `1st`, `2A`.
    Label,
    /// Unknown letters that touch the number: `12AB`.
    Letters,
    /// An unknown word: `3 rooms`.
    Word,
    /// One of [`LETTERS`] that touches the number: `500g`.
    Letter,
    /// A known unit: `72 kg`.
    Known,
    /// A currency or percent sign.
    Sign,
}

/// A text that is a number with something beside it.
pub(super) struct Amount {
    /// With its sign, and still with its decimal mark and groups.
    pub number: String,
    pub unit: String,
    pub trust: Trust,
}

impl Amount {
    /// Negative amounts are `-$5`, `$-5`, `($5)` or `$(5)`.
    pub fn split(text: &str) -> Option<Self> {
        let is_in_number = |letter| matches!(letter, '0'..='9' | '.' | ',' | ' ' | '\'' | '’');
        if text.len() > 80 || text.chars().all(|letter| is_in_number(letter) || letter == '-') {
            return None;
        }
        let text = narrowed(text);
        let (is_negative, text) = unsigned(&text);
        let mut start = text.find(|letter| matches!(letter, '0'..='9' | '-' | '+' | '('))?;
        start -= usize::from(text[..start].strip_suffix('.').is_some_and(is_prefix_before_point));
        let (prefix, (is_negative_inside, rest)) = (&text[..start], unsigned(&text[start..]));
        let end = rest.find(|letter| !is_in_number(letter)).unwrap_or(rest.len());
        let digits = rest[..end + exponent_length(&rest[end..])].trim_end();
        let suffix = &rest[digits.len()..];
        let trust = match (prefix.trim(), suffix.trim()) {
            ("", "") => return None,
            ("", unit) => trust_of_suffix(unit, !suffix.starts_with(' '))?,
            (_, "") => trust_of_prefix(prefix)?,
            (_, unit) => trust_of_suffix(unit, false).and(trust_of_prefix(prefix))?,
        };
        let is_amount = digits.ends_with(|last: char| last.is_ascii_digit())
            && !(is_negative && is_negative_inside)
            && (trust == Trust::Sign || !is_code(digits))
            && any_number(digits).is_some();
        let sign = if is_negative || is_negative_inside { "-" } else { "" };
        let unit = [prefix.trim(), suffix.trim()].concat();
        is_amount.then(|| Self { number: [sign, digits].concat(), unit, trust })
    }
}

/// Whether a text is negative, by a minus or an accountant's brackets, and the text without these.
fn unsigned(text: &str) -> (bool, &str) {
    let bracketed = || text.strip_prefix('(')?.strip_suffix(')');
    match text.strip_prefix('-').or_else(bracketed) {
        Some(rest) => (true, rest.trim()),
        None => (false, text.strip_prefix('+').unwrap_or(text)),
    }
}

/// The point belongs to the number in `$.50`, and to the currency in `Rs.50`.
fn is_prefix_before_point(prefix: &str) -> bool {
    !prefix.ends_with(char::is_alphabetic)
}

fn exponent_length(text: &str) -> usize {
    let Some(signed) = text.strip_prefix(['e', 'E']) else { return 0 };
    let digits = signed.strip_prefix(['-', '+']).unwrap_or(signed);
    let rest = digits.trim_start_matches(|letter: char| letter.is_ascii_digit());
    if rest.len() < digits.len() { text.len() - rest.len() } else { 0 }
}

/// The currency signs of Latin-1, Thai and Unicode's block of them.
pub(super) fn is_currency_sign(letter: char) -> bool {
    matches!(letter, '$' | '¢'..='¥' | '฿' | '₠'..='⃀')
}

pub(super) fn is_currency(unit: &str) -> bool {
    unit.contains(is_currency_sign) || is_listed(CURRENCIES, &key(unit))
}

fn is_listed(list: &str, key: &str) -> bool {
    list.split(' ').any(|listed| listed == key)
}

/// Letters that touch the number make a code, as in `RM101`.
fn trust_of_prefix(prefix: &str) -> Option<Trust> {
    let unit = prefix.trim();
    let is_country = |letters: &str| {
        letters.len() <= 3 && letters.bytes().all(|letter| letter.is_ascii_uppercase())
    };
    if unit == "%" || unit.strip_suffix(is_currency_sign).is_some_and(is_country) {
        return Some(Trust::Sign);
    }
    // Rooms are numbered "Rm 12" more often than ringgits are written so.
    (prefix.ends_with([' ', '.']) && unit != "Rm" && is_listed(CURRENCIES, &key(unit)))
        .then_some(Trust::Known)
}

/// `None` if the text cannot be a unit at all, as in `3室2厅` or `12 Main Street West`.
fn trust_of_suffix(unit: &str, touches: bool) -> Option<Trust> {
    let key = key(unit);
    let is_sign = |letter: char| is_currency_sign(letter) || matches!(letter, '%' | '‰');
    let is_letter = |letter: char| letter.is_alphabetic() || is_sign(letter) || letter == '°';
    let (above, below) = key.split_once('/').unwrap_or((&key, ""));
    let is_known =
        |key: &str| [CURRENCIES, MEASURES, SCALES].iter().any(|list| is_listed(list, key));
    let is_known = is_known(above) || above.strip_prefix(['万', '亿']).is_some_and(is_known);
    let is_shaped_so = unit.split(' ').count() <= 2
        && key.chars().count() <= 16
        && !unit.starts_with('.')
        && (is_known || above.chars().all(is_letter))
        && (below.is_empty() || below.contains(char::is_alphabetic))
        && below.chars().all(|letter| letter.is_alphanumeric() || letter == '/')
        && !key.trim_matches('/').is_empty();
    is_shaped_so.then(|| match above {
        _ if above.contains(is_sign) => Trust::Sign,
        _ if is_listed(LETTERS, above) && touches && below.is_empty() => Trust::Letter,
        _ if is_known || is_listed(LETTERS, above) => Trust::Known,
        _ if is_listed(LABELS, &key) || (key.len() == 1 && key.is_ascii()) => Trust::Label,
        _ if touches && key.is_ascii() && below.is_empty() => Trust::Letters,
        _ => Trust::Word,
    })
}

/// What two spellings of one unit share: `KG` and `kgs.`, `m²` and `㎡`. A lone letter keeps its
/// case, as `m` is not `M`.
pub(super) fn key(unit: &str) -> String {
    let key: String = unit.nfkc().filter(|letter| !matches!(letter, ' ' | '.')).collect();
    if key.len() == 1 {
        return if key == "K" { "k".into() } else { key };
    }
    let key = key.to_lowercase();
    key.strip_suffix('s').filter(|one| one.len() > 1 && !one.ends_with('/')).unwrap_or(&key).into()
}

/// Whether numbers in a `found` unit belong in a column of the `expected` one. Empty is no unit.
pub(super) fn accepts(expected: &str, found: &str) -> bool {
    let sets_scale = || {
        let key = key(expected);
        let amount = key.split('/').next().unwrap_or_default();
        let multiplier = amount.trim_matches(is_currency_sign);
        is_listed(SCALES, multiplier)
            || expected == "M"
            || (multiplier != amount && matches!(multiplier, "m" | "b"))
            || amount.starts_with(['万', '亿', '萬', '億'])
            || amount.starts_with("千元")
    };
    expected == found || if found.is_empty() { !sets_scale() } else { key(expected) == key(found) }
}

/// Whether this is money that is written `5,000.25` nearly wherever it is used.
pub(super) fn implies_decimal_point(unit: &str) -> bool {
    unit.starts_with(['$', '£', '¥', '₹', '₩'])
        || unit.contains(['元', '円', '万', '亿'])
        || is_listed("us$ hk$ a$ usd gbp jpy cny rmb inr rs", &key(unit))
}

/// A number's digits with its unit, placed as is usual.
pub(super) fn write(digits: &str, unit: &str) -> String {
    let sign = unit.char_indices().find(|&(_, letter)| is_currency_sign(letter));
    let prefix = sign.map(|(at, sign)| &unit[..at + sign.len_utf8()]);
    let prefix = prefix.filter(|prefix| trust_of_prefix(prefix).is_some()).unwrap_or_default();
    let (minus, digits) = digits.split_at(usize::from(digits.starts_with('-')));
    let suffix = &unit[prefix.len()..];
    let is_spaced =
        prefix.is_empty() && suffix.starts_with(|first: char| first.is_ascii_alphabetic());
    [minus, prefix, digits, if is_spaced { " " } else { "" }, suffix].concat()
}
