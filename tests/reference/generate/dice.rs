//! Seeded choices, and the scalars to choose from.

use serde_json::Value;

pub struct Dice(u64);

const WORDS: &[&str] = &["red", "green", "blue", "v1", "web", "a-b", "x.y", "info", "one:two:three", "a/b/c"];

/// Strings, as they are spelt in a file.
const ODD_STRINGS: &[&str] = &[
    r#""""#,
    r#""true""#,
    "'no'",
    r#""007""#,
    r#""1.50""#,
    r#""null""#,
    "'~'",
    r#""12:30""#,
    r#""2024-05-06""#,
    r#""8080""#,
    r#""1e3""#,
    r#""0x1F""#,
    "'a: b'",
    "'x #y'",
    r#"" padded ""#,
    r#""tab\there""#,
    r#""two\nlines""#,
    r#""end \nspace\n""#,
    "'it''s'",
    r#""*star""#,
    r#""- dash""#,
    r#""{\"a\": 1}""#,
    "größe",
    r#""\U0001F600 smile""#,
    "'<a&b>'",
    "'='",
    "'<<'",
    r#""\e[0m""#,
    "1.2.3",
    "100m",
    "1Gi",
    "$(VAR_A)",
    "x-$(VAR_B)-$$(VAR_A)",
    r#""\u00a0x""#,
    r#""a\r\nb""#,
    r#""\n\nlate""#,
    "'%x'",
    "'@x'",
    "line one\nline two\n",
    "kept\n\n  indented\nno end",
    r#""quoted""#,
    "'single'",
];

/// Unquoted text that some YAML version takes for no string.
const TYPED: &[&str] = &[
    "1",
    "0",
    "-3",
    "42",
    "true",
    "False",
    "yes",
    "off",
    "y",
    "1.5",
    "1.0",
    "1e3",
    "0x1F",
    "0644",
    "0o17",
    "1_000",
    "+7",
    ".5",
    "12345678901234567890",
    "9007199254740993",
    "1000000",
    "2.5e-7",
    "1e21",
    "12:30",
    "2024-05-06",
    "2024-05-06T07:08:09Z",
    "-0",
    "089",
    "123456789.25",
];

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(seed.wrapping_mul(0xd134_2543_de82_ef95))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        ((self.0 ^ (self.0 >> 22)) >> 32) as usize % bound
    }

    pub fn chance(&mut self, percent: usize) -> bool {
        self.below(100) < percent
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// At least one and at most `most`.
    pub fn several<T>(&mut self, most: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..=self.below(most)).map(|_| make(self)).collect()
    }

    /// Some of `choices`, at least one, in any order.
    pub fn subset<T: Clone>(&mut self, choices: &[T], most: usize) -> Vec<T> {
        let mut left = choices.to_vec();
        self.several(most.min(choices.len()), |dice| left.remove(dice.below(left.len())))
    }

    pub fn maybe(&mut self, percent: usize, map: &mut Value, key: &str, make: impl FnOnce(&mut Self) -> Value) {
        if self.chance(percent) {
            map[key] = make(self);
        }
    }

    pub fn word(&mut self) -> Value {
        self.pick(WORDS).into()
    }

    pub fn string(&mut self) -> Value {
        match self.below(20) {
            0..11 => self.word(),
            11..18 => self.pick(ODD_STRINGS).into(),
            _ => {
                let parts = ["lorem", "ipsum", "a", "consectetur-adipiscing", "é", " ", "x: y", "it's", "\\t", "#"];
                let known = 4 + self.below(7);
                format!("\"{}\"", self.several(45, |dice| dice.pick(&parts[..known])).join(" ")).into()
            }
        }
    }

    pub fn null(&mut self) -> Value {
        self.pick(&["null", "null", "", "~"]).into()
    }

    pub fn scalar(&mut self) -> Value {
        match self.below(30) {
            0..20 => self.string(),
            20..29 => self.pick(TYPED).into(),
            _ => self.null(),
        }
    }

    pub fn pairs(&mut self, value: fn(&mut Self) -> Value) -> Value {
        let keys = self.subset(&["app", "tier", "team", "example.com/role", "k2", "k10", "Zone"], 3);
        keys.into_iter().map(|key| (key, value(self))).collect()
    }

    /// Data of any shape.
    pub fn tree(&mut self, depth: usize) -> Value {
        match if depth == 0 { 0 } else { self.below(12) } {
            0..5 => self.scalar(),
            5..7 => self.several(3, |dice| dice.tree(depth - 1)).into(),
            7 => self.pick(&[serde_json::json!({}), serde_json::json!([])]),
            _ => {
                let keys = self.subset(&["name", "size", "mode", "items", "a_b", "'on'", "\"3\"", "x y"], 3);
                keys.into_iter().map(|key| (key, self.tree(depth - 1))).collect()
            }
        }
    }
}
