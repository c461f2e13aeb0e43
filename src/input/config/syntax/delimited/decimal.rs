//! Tells decimal commas from thousands separators, by what the numbers of a file prove.

/// What one written number says of its last comma or point.
#[derive(Clone, Copy, PartialEq)]
enum LastMark {
    /// The mark can only be a decimal one, as in `0,081` or `1.164,5`.
    Decimal(char),
    /// The mark could also part thousands, as in `1,164`.
    Doubtful(char),
}

/// The decimal marks that some number of a file proves.
pub struct DecimalMarks {
    has_commas: bool,
    has_points: bool,
    /// Whether semicolons part the cells, as they do in countries where a point parts thousands.
    has_semicolons: bool,
}

impl DecimalMarks {
    /// Gathers the evidence from the cells of a file, which `separator` parts.
    pub fn proven_by<'a>(cells: impl Iterator<Item = &'a str>, separator: u8) -> Self {
        let mut marks = Self { has_commas: false, has_points: false, has_semicolons: separator == b';' };
        for cell in cells {
            marks.observe(cell);
        }
        marks
    }

    /// Adds the evidence of one more cell. It gives the mark of a number there that could also part thousands.
    pub fn observe(&mut self, cell: &str) -> Option<char> {
        let mut doubtful = None;
        for mark in pieces(cell).filter_map(last_mark) {
            match mark {
                LastMark::Decimal(',') => self.has_commas = true,
                LastMark::Decimal(_) => self.has_points = true,
                LastMark::Doubtful(symbol) => doubtful = Some(symbol),
            }
        }
        doubtful
    }

    /// Whether every point is a decimal one, as far as is known.
    #[inline]
    pub fn has_only_points(&self) -> bool {
        !self.has_commas && (self.has_points || !self.has_semicolons)
    }

    /// Rewrites a cell with decimal points and no thousands separators, or gives none if it has no marks.
    ///
    /// A doubtful comma stays, to be refused where the cell is read as a number. A doubtful point would pass
    /// there unnoticed, so the number that holds it is the error.
    pub fn with_points<'a>(&self, cell: &'a str) -> Result<Option<String>, &'a str> {
        if pieces(cell).all(|piece| last_mark(piece).is_none()) {
            return Ok(None);
        }
        let commas_are_decimal = self.has_commas && !self.has_points;
        let mut rewritten = String::with_capacity(cell.len());
        for piece in pieces(cell) {
            match last_mark(piece) {
                Some(LastMark::Decimal('.')) => rewritten += &piece.replace(',', ""),
                Some(LastMark::Decimal(_)) => rewritten += &piece.replace('.', "").replace(',', "."),
                Some(LastMark::Doubtful(',')) if commas_are_decimal => rewritten += &piece.replace(',', "."),
                Some(LastMark::Doubtful('.')) if !self.has_only_points() => return Err(piece),
                _ => rewritten += piece,
            }
        }
        Ok(Some(rewritten))
    }
}

/// The meaning of the last comma or point of a number. A number with no mark, or with marks out of place, has none.
fn last_mark(number: &str) -> Option<LastMark> {
    let position = number.rfind([',', '.'])?;
    let symbol = char::from(number.as_bytes()[position]);
    let whole = &number[..position];
    let decimals = &number[position + 1..];
    if decimals.is_empty() {
        return None;
    }
    let mut groups = whole.split([',', '.']);
    let leading = groups.next().unwrap_or_default();
    let could_lead_thousands = (1..=3).contains(&leading.len()) && !leading.starts_with('0');
    if leading.len() == whole.len() {
        let is_doubtful = could_lead_thousands && decimals.len() == 3;
        return Some(if is_doubtful { LastMark::Doubtful(symbol) } else { LastMark::Decimal(symbol) });
    }
    let is_in_thousands = could_lead_thousands && groups.all(|group| group.len() == 3);
    if is_in_thousands && !whole.contains(symbol) { Some(LastMark::Decimal(symbol)) } else { None }
}

/// Cuts a cell into numbers and what lies between them. A name, a formula or a bin gives no pieces.
fn pieces(cell: &str) -> impl Iterator<Item = &str> {
    let is_foreign = |c: char| (c.is_alphabetic() && !matches!(c, 'e' | 'E')) || matches!(c, '[' | ']');
    let numeric_text = if cell.contains(is_foreign) { "" } else { cell };
    let is_in_number = |byte: &u8| byte.is_ascii_digit() || b",.".contains(byte);
    let runs = numeric_text.as_bytes().chunk_by(move |left, right| is_in_number(left) == is_in_number(right));
    runs.filter_map(|run| str::from_utf8(run).ok())
}
