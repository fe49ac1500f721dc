//! Keys, as on a US keyboard, and the chords that an agent may not press.

use serde::{Deserialize, Serialize};

use super::Intent;
use crate::{FailureKind, Result, text::quoted};

/// The numbers are the bits of CDP's `modifiers`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Modifier {
    Alt = 1,
    #[serde(alias = "Ctrl")]
    Control = 2,
    #[serde(alias = "Cmd")]
    Meta = 4,
    Shift = 8,
}

impl Modifier {
    pub fn bits(all: &[Self]) -> u8 {
        all.iter().fold(0, |bits, modifier| bits | *modifier as u8)
    }

    pub fn is_in(self, bits: u8) -> bool {
        bits & self as u8 != 0
    }

    fn parse(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "alt" | "option" => Self::Alt,
            "control" | "ctrl" => Self::Control,
            "meta" | "cmd" | "command" => Self::Meta,
            "shift" => Self::Shift,
            _ => return None,
        })
    }
}

/// Names from the UI Events standard, with Windows virtual key codes.
const NAMED: &[(&str, u8)] = &[
    ("Backspace", 8),
    ("Tab", 9),
    ("Enter", 13),
    ("Escape", 27),
    ("PageUp", 33),
    ("PageDown", 34),
    ("End", 35),
    ("Home", 36),
    ("ArrowLeft", 37),
    ("ArrowUp", 38),
    ("ArrowRight", 39),
    ("ArrowDown", 40),
    ("Insert", 45),
    ("Delete", 46),
];

/// What a key gives without and with Shift, its `code`, and its virtual key code.
const PUNCTUATION: &[(&str, &str, u8)] = &[
    (" ", "Space", 32),
    (";:", "Semicolon", 186),
    ("=+", "Equal", 187),
    (",<", "Comma", 188),
    ("-_", "Minus", 189),
    (".>", "Period", 190),
    ("/?", "Slash", 191),
    ("`~", "Backquote", 192),
    ("[{", "BracketLeft", 219),
    ("\\|", "Backslash", 220),
    ("]}", "BracketRight", 221),
    ("'\"", "Quote", 222),
];
const SHIFTED_DIGITS: &str = ")!@#$%^&*(";

/// One key, and the modifiers that are held for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chord {
    pub key: String,
    pub code: String,
    pub key_code: u8,
    pub modifiers: u8,
}

impl Chord {
    /// The key that types a character.
    pub fn of(c: char) -> Self {
        let digit = SHIFTED_DIGITS.find(c).map(|at| at as u32).or(c.to_digit(10));
        let (code, key_code) = if c.is_ascii_alphabetic() {
            (format!("Key{}", c.to_ascii_uppercase()), c.to_ascii_uppercase() as u8)
        } else if let Some(digit) = digit {
            (format!("Digit{digit}"), b'0' + digit as u8)
        } else {
            let key = PUNCTUATION.iter().find(|(gives, ..)| gives.contains(c));
            key.map(|(_, code, number)| (code.to_string(), *number)).unwrap_or_default()
        };
        Self { key: c.into(), code, key_code, modifiers: 0 }
    }

    fn named(name: &str) -> Option<Self> {
        let mut characters = name.chars();
        if let (Some(only), None) = (characters.next(), characters.next()) {
            return (!only.is_control()).then(|| Self::of(only));
        }
        let lower = name.to_ascii_lowercase();
        let full = match lower.as_str() {
            "space" => return Some(Self::of(' ')),
            "esc" => "escape".into(),
            "return" => "enter".into(),
            "up" | "down" | "left" | "right" => format!("arrow{lower}"),
            _ => lower,
        };
        let named = NAMED.iter().map(|(key, number)| (key.to_string(), *number));
        let mut all = named.chain((1..=12).map(|n| (format!("F{n}"), 111 + n)));
        let (key, key_code) = all.find(|(key, _)| key.eq_ignore_ascii_case(&full))?;
        Some(Self { code: key.clone(), key, key_code, modifiers: 0 })
    }

    /// Reads `Enter`, `a` or `Control+Shift+ArrowLeft`.
    pub fn parse(text: &str) -> Result<Self> {
        let (mut name, mut modifiers) = (text, 0);
        while let Some((first, rest)) = name.split_once('+')
            && let Some(modifier) = Modifier::parse(first)
        {
            (name, modifiers) = (rest, modifiers | modifier as u8);
        }
        let mut chord = Self::named(name).ok_or_else(|| {
            FailureKind::Invalid.because(
                format!("`key` {} is not a key.", quoted(text)),
                "Use one character or a name, as in Enter, ArrowDown or Control+a.",
            )
        })?;
        chord.modifiers = modifiers;
        if chord.code.starts_with("Key") && Modifier::Shift.is_in(modifiers) {
            chord.key.make_ascii_uppercase();
        } else if chord.code.starts_with("Key") && chord.is_command() {
            chord.key.make_ascii_lowercase();
        }
        chord.refuse_reserved().map(|()| chord)
    }

    fn is_command(&self) -> bool {
        Modifier::Control.is_in(self.modifiers) || Modifier::Meta.is_in(self.modifiers)
    }

    fn refuse_reserved(&self) -> Result<()> {
        let [shift, alt] = [Modifier::Shift, Modifier::Alt].map(|key| key.is_in(self.modifiers));
        let (cause, next) = match (self.code.as_str(), self.is_command(), shift) {
            ("KeyV" | "KeyC" | "KeyX" | "Insert", true, _) | ("Insert" | "Delete", false, true) => {
                ("The clipboard is the user's, and no key reaches it.", "Use extract and fill.")
            }
            ("KeyT" | "KeyW" | "KeyN" | "KeyQ" | "Tab" | "PageUp" | "PageDown", true, _) => {
                ("That shortcut belongs to the browser.", "Use `tabs` or `navigate`.")
            }
            ("F4", ..) if alt => ("That shortcut belongs to the browser.", "Use `tabs`."),
            _ => return Ok(()),
        };
        Err(FailureKind::Refused.because(cause, next))
    }

    /// The character that it types into a field.
    pub fn character(&self) -> Option<&str> {
        let is_plain = !self.is_command() && !Modifier::Alt.is_in(self.modifiers);
        (is_plain && self.key.chars().count() == 1).then_some(&self.key)
    }

    /// The text of its `keypress` event, if it has one.
    pub fn text(&self) -> Option<&str> {
        self.character().or((self.key == "Enter" && !self.is_command()).then_some("\r"))
    }

    pub fn intent(&self) -> Intent {
        match self.key.as_str() {
            "Enter" => Intent::Enter { forced: self.is_command() },
            " " => Intent::Space,
            _ if self.character().is_some() => Intent::Character,
            _ => Intent::Key,
        }
    }
}
