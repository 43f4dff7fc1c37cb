//! The words of SPIR-V assembly.

use super::listing::{Place, ReadError, fail};

const GAPS: [&str; 4] = ["...", "[...]", "…", "[…]"];

pub struct Words<'a> {
    pub text: &'a str,
    pub places: Vec<Place>,
    /// The bytes at which a `...` stands for something that is left out. Those are no words.
    pub gaps: Vec<usize>,
}

impl<'a> Words<'a> {
    /// The words of `text[within]`. A string is one word, and so is each of `=`, `,`, `(` and `)`.
    pub fn of(text: &'a str, within: Place) -> Result<Words<'a>, ReadError> {
        let is_sign = |c: char| matches!(c, '=' | ',' | '(' | ')');
        let mut places = Vec::new();
        let mut gaps = Vec::new();
        let mut chars = text[within.clone()].char_indices().map(|(offset, c)| (within.start + offset, c)).peekable();
        while let Some((start, first)) = chars.next() {
            match first {
                ';' => _ = chars.find(|&(_, c)| c == '\n'),
                '"' => {
                    let mut is_escaped = false;
                    let closing = chars.find(|&(_, c)| {
                        let closes = c == '"' && !is_escaped;
                        is_escaped = c == '\\' && !is_escaped;
                        closes
                    });
                    let Some((end, _)) = closing else { return fail(&(start..start + 1), "this string never ends") };
                    places.push(start..end + 1);
                }
                _ if first.is_whitespace() => {}
                _ if is_sign(first) => places.push(start..start + 1),
                _ => {
                    while chars.next_if(|&(_, c)| !c.is_whitespace() && c != ';' && !is_sign(c)).is_some() {}
                    let place = start..chars.peek().map_or(within.end, |&(end, _)| end);
                    if GAPS.contains(&&text[place.clone()]) { gaps.push(start) } else { places.push(place) }
                }
            }
        }
        Ok(Words { text, places, gaps })
    }

    /// Empty past the end.
    pub fn get(&self, index: usize) -> &'a str {
        self.places.get(index).map_or("", |place| &self.text[place.clone()])
    }

    /// The name after the `Op`, if this word has the form of an opcode.
    pub fn opcode_name(&self, index: usize) -> Option<&'a str> {
        self.get(index).strip_prefix("Op").filter(|name| name.starts_with(|c: char| c.is_ascii_uppercase()))
    }

    pub fn starts_instruction(&self, index: usize) -> bool {
        self.opcode_name(index).is_some() || self.get(index + 1) == "="
    }
}

/// An integer as C++ streams read it: with a sign or without, in decimal, octal or hexadecimal.
pub fn integer(word: &str) -> Option<i128> {
    let (sign, digits) = match word.split_at_checked(1)? {
        ("-", digits) => (-1, digits),
        ("+", digits) => (1, digits),
        _ => (1, word),
    };
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&digits[2..], 16),
        [b'0', _, ..] => (digits, 8),
        _ => (digits, 10),
    };
    u64::from_str_radix(digits, radix).ok().map(|magnitude| sign * i128::from(magnitude))
}

/// The words that encode a quoted string.
pub fn encoded_string(quoted: &str) -> Vec<u32> {
    let mut bytes = Vec::new();
    let mut inside = quoted[1..quoted.len() - 1].bytes();
    while let Some(byte) = inside.next() {
        bytes.extend(if byte == b'\\' { inside.next() } else { Some(byte) });
    }
    bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}
