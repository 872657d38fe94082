//! Quantities such as `500m` and `1Gi`.

use std::cmp::Ordering;
use std::fmt;

use crate::yaml::{Node, Number};

const UNIT: i128 = 1_000_000_000;
const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// It compares by value, and prints in the notation that it was written in.
#[derive(Clone, Copy, Debug)]
pub struct Quantity {
    nanos: i128,
    notation: Notation,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Notation {
    Decimal,
    Binary,
    Exponent,
}

impl Quantity {
    pub fn of(node: &Node) -> Option<Self> {
        match node.as_scalar()?.number() {
            Some(Number::Int(int)) => Self::parse(&int.to_string()),
            Some(Number::Float(float)) => Self::parse(&float.to_string()),
            None => Self::parse(node.as_str()?.trim()),
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let (number, suffix) =
            unsigned.split_at(unsigned.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(unsigned.len()));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        // The server reads a sign, point or suffix with no digit as 0.
        let digits: u128 = ["0", whole, fraction].concat().parse().ok().filter(|_| !text.is_empty())?;
        let rank = |suffixes: &[&str]| suffixes.iter().position(|known| *known == suffix).map(|rank| rank as u32);
        let (notation, factor, exponent) = match (rank(&DECIMAL), rank(&BINARY)) {
            (Some(rank), _) => (Notation::Decimal, 1, 3 * rank as i32 - 9),
            (_, Some(rank)) => (Notation::Binary, 1024u128.pow(rank), 0),
            _ => (Notation::Exponent, 1, suffix.strip_prefix(['e', 'E'])?.parse::<i16>().ok()?.into()),
        };
        let (scaled, shift) =
            (digits.saturating_mul(factor), exponent + 9 - i32::from(u16::try_from(fraction.len()).ok()?));
        let power = 10u128.saturating_pow(shift.unsigned_abs());
        let size = if shift < 0 { scaled.div_ceil(power) } else { scaled.saturating_mul(power) };
        let size = size.min(1 << 120) as i128;
        Some(Self { nanos: if text.starts_with('-') { -size } else { size }, notation })
    }

    pub fn rounded_up_to_thousandths(self) -> Self {
        let size = (self.nanos.unsigned_abs().next_multiple_of(1_000_000)) as i128;
        Self { nanos: size * self.nanos.signum(), ..self }
    }

    pub fn is_whole(self) -> bool {
        self.nanos % UNIT == 0
    }

    pub fn is_multiple_of(self, unit: Self) -> bool {
        self.nanos.checked_rem(unit.nanos) == Some(0)
    }

    pub fn ratio_to(self, other: Self) -> f64 {
        self.nanos as f64 / other.nanos as f64
    }

    pub fn plus(self, other: Self) -> Self {
        Self { nanos: self.nanos.saturating_add(other.nanos), ..self }
    }

    pub fn sign(self) -> Ordering {
        self.nanos.cmp(&0)
    }
}

impl From<i64> for Quantity {
    fn from(number: i64) -> Self {
        Self { nanos: i128::from(number) * UNIT, notation: Notation::Decimal }
    }
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        self.nanos == other.nanos
    }
}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.nanos.cmp(&other.nanos))
    }
}

/// The largest suffix that leaves a whole number.
impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.nanos == 0 {
            return f.write_str("0");
        }
        let is_binary = self.notation == Notation::Binary && self.nanos % UNIT == 0 && self.nanos.abs() >= 1024 * UNIT;
        let (mut number, base, suffixes) =
            if is_binary { (self.nanos / UNIT, 1024, &BINARY[..]) } else { (self.nanos, 1000, &DECIMAL[..]) };
        let mut rank = 0;
        while number % base == 0 && rank + 1 < suffixes.len() {
            (number, rank) = (number / base, rank + 1);
        }
        match (self.notation, 3 * rank as i32 - 9) {
            (Notation::Exponent, exponent) if exponent != 0 => write!(f, "{number}e{exponent}"),
            _ => write!(f, "{number}{}", suffixes[rank]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prints_as_the_server_stores() {
        let pairs =
            "1000m=1 0.5=500m 1024Mi=1Gi 1.5Gi=1536Mi 1000M=1G 2000=2k 0.5Ki=512 0.0001=1m 12e5=1200e3 0Gi=0 Gi=0 .=0";
        for (written, stored) in pairs.split(' ').filter_map(|pair| pair.split_once('=')) {
            assert_eq!(Quantity::parse(written).unwrap().rounded_up_to_thousandths().to_string(), stored);
        }
        assert_eq!(Quantity::parse("1Gi"), Quantity::parse("1073741824"));
        for bad in ["", "1GB", "1K", "1 Gi", "1.2.3", "1e", ".."] {
            assert!(Quantity::parse(bad).is_none(), "{bad}");
        }
    }
}
